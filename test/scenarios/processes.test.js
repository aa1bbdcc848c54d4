import assert from 'node:assert/strict';
import { readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually, git, read, writeFiles } from '../support/files.js';
import { eventsIn, processesNaming } from '../support/observe.js';
import { isHalted } from '../support/processes.js';
import { countUp, scriptedProject, startRalph } from '../support/ralph.js';

const onPosix = process.platform === 'win32' ? it.skip : it;

/** Edits, starts a stubborn grandchild in a session of its own, and hangs. Later calls finish the job. */
function hangsOnce({ call, write, signal, hang, until }) {
  if (call > 1) return write('count.txt', '3');
  write('count.txt', '1');
  console.log('Half-way there.');
  const stubborn = `process.on('SIGTERM', () => {}); fs.writeFileSync(process.argv[1], ''); setInterval(() => {}, 1000)`;
  require('node:child_process').spawn(process.execPath, ['-e', stubborn, `${__dirname}/stubborn`], {
    detached: true,
    stdio: 'ignore',
  });
  return until('stubborn')
    .then(() => signal('working'))
    .then(hang);
}

async function inMidAttempt(script = hangsOnce, ...args) {
  const project = scriptedProject(script);
  const running = project.start(...args);
  await eventually(() => project.agent.signalled('working'));
  const { runId } = (await project.ralph('status', '--json')).json;
  return { project, running, runId };
}

describe('processes and recovery, through the CLI', () => {
  it('P1, P4: a second CLI is refused, can watch, and its Stop waits until all is dead', async () => {
    const { project, running, runId } = await inMidAttempt();
    const second = await project.run();
    assert.equal(second.code, 2);
    assert.match(second.stderr, new RegExp(`Run ${runId} is already live`));
    const { json: seen } = await project.ralph('status', '--json');
    assert.deepEqual([seen.reason, seen.live, seen.attempts.length], [null, true, 1]);

    await project.ralph('stop');
    assert.deepEqual(processesNaming(project.agent.folder), []);
    const { code, json } = await running.finished;
    assert.deepEqual([code, json.reason, json.attempts[0].changedFiles], [130, 'cancelled', ['count.txt']]);
  });

  onPosix('ends as cancelled on Ctrl+C', async () => {
    const { project, running } = await inMidAttempt();
    running.child.kill('SIGINT');
    assert.equal((await running.finished).code, 130);
    assert.deepEqual(processesNaming(project.agent.folder), []);
  });

  it('P2: after SIGKILL the agent dies, and resume keeps its edits, log and spent budget', async () => {
    const { project, running, runId } = await inMidAttempt(hangsOnce, '--max-attempts', '2');
    await eventually(async () => /Half-way/.test((await project.ralph('log', '1', '--agent')).stdout));
    running.child.kill('SIGKILL');
    await eventually(() => processesNaming(project.agent.folder).length === 0);
    assert.match((await project.ralph('status')).stdout, /Interrupted/);

    const { json } = await project.resume();
    assert.deepEqual(
      [json.runId, json.reason, project.agent.calls().length],
      [runId, 'verification_passed', 2],
    );
    assert.deepEqual(json.attempts[0].changedFiles, ['count.txt']);
    assert.match(project.agent.prompts()[1], /got 1[^]*interrupted/);
    assert.match(project.agent.prompts()[1], /0 attempts left/);
  });

  it('does not put on the agent what the user did long after a crash', async () => {
    const { project, running } = await inMidAttempt();
    running.child.kill('SIGKILL');
    await sleep(5500);
    writeFiles(project.root, { 'notes.md': 'mine' });
    assert.equal((await project.ralph('revert', '0')).code, 0);
    assert.deepEqual([read(project.root, 'count.txt'), read(project.root, 'notes.md')], ['0\n', 'mine']);
  });

  it('P3: opens and resumes a journal whose last line is cut short', async () => {
    const project = scriptedProject(countUp);
    const { runId } = (await project.run('--max-attempts', '1')).json;
    const file = join(project.runFolder(runId), 'journal.jsonl');
    truncateSync(file, statSync(file).size - 20);
    assert.equal((await project.ralph('status', '--json')).json.reason, null);
    assert.equal((await project.resume('--max-attempts', '3')).code, 0);
    assert.equal(eventsIn(project.runFolder(runId)).at(-1).reason, 'verification_passed');
  });

  it('leaves alone a journal from a newer version', async () => {
    const project = scriptedProject(countUp);
    const file = join(
      project.runFolder((await project.run('--max-attempts', '1')).json.runId),
      'journal.jsonl',
    );
    const newer = `${readFileSync(file, 'utf8').replace('"version":2', '"version":99')}{"cut`;
    writeFileSync(file, newer);
    for (const args of [['status'], ['resume'], ['revert', '0']]) {
      const { code, stderr } = await project.ralph(...args);
      assert.equal(code, 2);
      assert.match(stderr, /newer Ralph/);
    }
    assert.equal(readFileSync(file, 'utf8'), newer);
  });

  onPosix('P5: time in which Ralph was not running is neither a hang nor spent budget', async () => {
    const waits = async ({ signal, until, write }) => {
      signal('working');
      await until('awake');
      write('count.txt', '3');
    };
    const { project, running } = await inMidAttempt(waits);
    const before = Date.now();
    running.child.kill('SIGSTOP');
    await sleep(4000);
    running.child.kill('SIGCONT');
    writeFiles(project.agent.folder, { awake: '' });
    const { json } = await running.finished;
    const started = eventsIn(project.runFolder(json.runId))[0].at;
    assert.equal(json.reason, 'verification_passed');
    assert.ok(
      json.elapsedMs < Date.now() - started - 2500,
      `counted ${json.elapsedMs} ms, of which ${before - started} before the sleep`,
    );
  });

  it('P6: a flood of output fits in a small heap, and its failure reaches the prompt', async () => {
    const flood = `const { writeSync } = require('node:fs');
      const put = (text) => { for (let rest = Buffer.from(text); rest.length; ) try { rest = rest.subarray(writeSync(1, rest)); } catch {} };
      const noise = 'GET /items 200 served from the cache\\n'.repeat(28000);
      for (let mb = 0; mb < 150; mb++) put(mb === 75 ? 'x'.repeat(1e7) + '\\nsrc/cart.js:7:3: error: total is wrong\\n' : noise);
      process.exitCode = 1;`;
    const project = scriptedProject(({ write }) => write('fixed', ''), {
      files: { 'check.cjs': `if (!require('node:fs').existsSync('fixed')) { ${flood} }` },
    });
    const { json } = await startRalph(project.root, ['run', '--json'], {
      env: { NODE_OPTIONS: '--max-old-space-size=64' },
    }).finished;
    assert.equal(json.reason, 'verification_passed');
    const [prompt] = project.agent.prompts();
    assert.match(prompt, /src\/cart\.js:7:3: error: total is wrong/);
    assert.ok(statSync(/Full log: (.*)/.exec(prompt)[1]).size < 120e6);
  });

  it('P8: a long prompt with shell characters arrives byte for byte', async () => {
    const goal = `"quoted" 'single' 100% a&b $(touch x) \`touch y\` %PATH% 日本語 \\n\n`.repeat(700);
    const project = scriptedProject(({ write }) => (write('count.txt', '3'), '<promise>done</promise>'));
    writeFiles(project.root, { 'PROMPT.md': goal });
    assert.equal((await project.run('--goal-file', 'PROMPT.md')).code, 0);
    assert.ok(goal.length > 40_000 && project.agent.prompts()[0].includes(goal));
    assert.equal(git(project.root, 'status', '--porcelain'), 'M count.txt\n?? PROMPT.md');
  });

  it('pauses between attempts, and a note reaches the very next prompt', async () => {
    const { project, running } = await inMidAttempt(async ({ call, signal, until, write }) => {
      signal('working');
      await until('go');
      write('count.txt', `${call + 1}`);
    });
    await project.ralph('pause');
    await project.ralph('note', 'Mind the <gap>');
    writeFiles(project.agent.folder, { go: '' });
    const { json } = await running.finished;
    assert.deepEqual(
      [json.cause, json.attempts.length, json.attempts[0].verdicts[0].status],
      ['paused', 1, 'failed'],
    );
    await project.ralph('note', 'And the step');
    assert.equal((await project.resume()).code, 0);
    assert.match(project.agent.prompts()[1], /- Mind the <gap>\n- And the step/);
  });

  onPosix('Ctrl+Z halts the agent too, and fg lets both go on', async () => {
    const { project, running } = await inMidAttempt(async ({ signal, until, write }) => {
      signal('working');
      await until('go');
      write('count.txt', '3');
    });
    running.child.kill('SIGTSTP');
    await eventually(() => [running.child.pid, project.agent.calls()[0].pid].every(isHalted));
    writeFiles(project.agent.folder, { go: '' });
    running.child.kill('SIGCONT');
    assert.equal((await running.finished).code, 0);
  });

  onPosix('a hang-up does not stop a run that is on no terminal, as under nohup', async () => {
    const { project, running } = await inMidAttempt(async ({ signal, until, write }) => {
      signal('working');
      await until('go');
      write('count.txt', '3');
    });
    running.child.kill('SIGHUP');
    await project.ralph('status');
    writeFiles(project.agent.folder, { go: '' });
    assert.equal((await running.finished).code, 0);
  });
});

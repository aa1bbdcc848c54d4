import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { runProcess, startProcess } from '../../src/process/run.ts';
import { endTree } from '../../src/process/tree.ts';
import { withEnv } from '../support/agent-calls.js';
import { makeFolder } from '../support/files.js';
import { isRunning, pidIn } from '../support/processes.js';

async function run(command, options) {
  const chunks = { stdout: [], stderr: [] };
  const onOutput = (chunk, stream) => void chunks[stream].push(chunk);
  const result = await runProcess({ command, cwd: makeFolder(), onOutput, ...options });
  const bytes = Buffer.concat(chunks.stdout);
  return { ...result, bytes, stdout: String(bytes), stderr: String(Buffer.concat(chunks.stderr)) };
}

const STUBBORN = 'trap "" TERM; echo $$ > pid; while :; do echo x >> written; sleep 0.05; done';
const detach = (env) =>
  `require('child_process').spawn('/bin/sh', ['stubborn'], { detached: true, stdio: 'inherit', env: ${env} }).unref();`;
const FILES = {
  stubborn: STUBBORN,
  'daemon.cjs': detach('process.env'),
  'hidden.cjs': `${detach('{ PATH: process.env.PATH }')} if (process.argv[2]) setInterval(() => {}, 1000);`,
};
const STARTED = 'until [ -s pid ]; do sleep 0.01; done';

describe('running a process', () => {
  it('gives the exit code and both streams', async () => {
    const { exitCode, ending, stdout, stderr } = await run('echo out; echo err >&2; exit 3');
    assert.deepEqual([exitCode, ending, stdout, stderr], [3, 'exited', 'out\n', 'err\n']);
  });

  it('merges output in the order of writing, syntax errors included', async () => {
    const merged = await run('for i in 1 2 3; do echo o$i; echo e$i >&2; done', { mergeOutput: true });
    assert.equal(merged.stdout, 'o1\ne1\no2\ne2\no3\ne3\n');
    assert.match((await run('if then', { mergeOutput: true })).stdout, /syntax error/i);
  });

  it('lets a script open /dev/stdin, /dev/stdout and /dev/stderr', async () => {
    const { stdout, stderr } = await run('cat /dev/stdin > /dev/stdout; echo b > /dev/stderr', {
      input: 'a',
    });
    assert.deepEqual([stdout, stderr], ['a', 'b\n']);
  });

  it('still runs when there is no temporary folder', async () => {
    const cwd = makeFolder();
    await withEnv({ TMPDIR: join(cwd, 'missing') }, async () => {
      let stdout = '';
      await runProcess({ command: 'cat', cwd, input: 'a', onOutput: (chunk) => void (stdout += chunk) });
      assert.equal(stdout, 'a');
    });
  });

  it('sets PWD, and adds and removes variables', async () => {
    const cwd = makeFolder();
    const { stdout } = await run({ file: 'env', args: [] }, { cwd, env: { ADDED: 'yes', LANG: undefined } });
    const lines = stdout.split('\n');
    assert.ok(lines.includes(`PWD=${cwd}`) && lines.includes('ADDED=yes'));
    assert.doesNotMatch(stdout, /^LANG=/m);
  });

  it('P8: any input arrives byte for byte', async () => {
    const commands = fc.constantFrom('cat', { file: 'cat', args: [] });
    const inputs = fc.tuple(fc.uint8Array({ maxLength: 200 }), fc.integer({ min: 1, max: 3000 }));
    const property = fc.asyncProperty(commands, inputs, async (command, [piece, times]) => {
      const input = Buffer.concat(Array(times).fill(piece));
      assert.ok((await run(command, { input })).bytes.equals(input));
    });
    await fc.assert(property, { seed: 8, numRuns: 30 });
  });

  it('has no stdin without input, and survives input that is never read', async () => {
    assert.equal((await run('cat')).exitCode, 0);
    assert.equal((await run({ file: 'true', args: [] }, { input: 'x'.repeat(1e7) })).exitCode, 0);
  });

  it('says why a process did not start', async () => {
    const missing = await run({ file: 'no-such-program', args: [] });
    assert.equal(missing.ending, 'not_started');
    assert.match(missing.error, /no-such-program/);
    assert.match((await run('true', { cwd: join(makeFolder(), 'gone') })).error, /no folder .*gone/);
  });

  it('starts nothing once cancelled', async () => {
    const cwd = makeFolder();
    assert.equal((await run('touch ran', { cwd, signal: AbortSignal.abort() })).ending, 'cancelled');
    assert.ok(!existsSync(join(cwd, 'ran')));
  });

  it('holds a process back while its reader is slow, and loses nothing', async () => {
    const cwd = makeFolder();
    let bytes = 0;
    async function onOutput(chunk) {
      if (bytes === 0) await sleep(300).then(() => assert.ok(!existsSync(join(cwd, 'done'))));
      bytes += chunk.length;
    }
    await runProcess({ command: 'head -c 20000000 /dev/zero; touch done', cwd, onOutput });
    assert.equal(bytes, 20_000_000);
  });
});

describe('ending a process tree', () => {
  const ESCAPES = {
    'in the background': 'sh stubborn &',
    'in a session of its own': 'node daemon.cjs;',
    'with its environment cleared': 'env -i PATH="$PATH" sh stubborn &',
    'in a session of its own with its environment cleared': 'node hidden.cjs stay &',
  };
  const ENDINGS = {
    cancelled: (running) => running.stop(),
    exited: (running) => running.stdin.end(),
  };

  for (const [ending, end] of Object.entries(ENDINGS)) {
    it(`P1: once ${ending}, no grandchild that ignores SIGTERM is left`, async () => {
      const attempts = Object.entries(ESCAPES).map(async ([where, start]) => {
        const cwd = makeFolder(FILES);
        const running = startProcess({ command: `${start} cat`, cwd, keepStdinOpen: true });
        const pid = await pidIn(cwd, 'pid');
        void end(running);
        assert.equal((await running.finished).ending, ending);
        assert.ok(!isRunning(pid), where);
      });
      await Promise.all(attempts);
    });
  }

  it('ends a process that overruns its time', async () => {
    const { ending, exitCode } = await run('sleep 100', { timeoutMs: 50 });
    assert.deepEqual([ending, exitCode], ['timeout', null]);
  });

  it('catches a daemon that is still starting when its parent exits', async function () {
    if (process.platform !== 'linux') this.skip();
    for (let round = 0; round < 40; round++) {
      assert.ok(!isRunning(Number((await run('setsid sleep 100 & echo $!')).stdout)));
    }
  });

  it('finds a daemon with no parent, session or environment by its output', async function () {
    if (process.platform !== 'linux') this.skip();
    const cwd = makeFolder(FILES);
    await run(`node hidden.cjs; ${STARTED}`, { cwd });
    assert.ok(!isRunning(await pidIn(cwd, 'pid')));
  });

  it('does not wait for ever on a pipe held by a process that it cannot recognise', async () => {
    const cwd = makeFolder(FILES);
    const { stdout } = await run(
      { file: 'sh', args: ['-c', `node hidden.cjs; ${STARTED}; echo done`] },
      { cwd },
    );
    process.kill(await pidIn(cwd, 'pid'), 'SIGKILL');
    assert.equal(stdout, 'done\n');
  });

  it('leaves other trees alone', async () => {
    const cwd = makeFolder();
    const other = startProcess({ command: 'echo $$ > pid; exec sleep 100', cwd });
    const pid = await pidIn(cwd, 'pid');
    await run('sleep 100 &');
    assert.ok(isRunning(pid));
    await other.stop();
  });

  it('never signals a stranger that has the id of an ended process', async () => {
    const stranger = spawn('sleep', ['100'], { detached: true });
    await endTree({
      tag: 'NO_SUCH_TAG=',
      since: 0,
      roots: [{ pid: stranger.pid, spawnedAt: 0, exited: true }],
    });
    assert.ok(isRunning(stranger.pid));
    stranger.kill();
  });
});

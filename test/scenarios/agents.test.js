import assert from 'node:assert/strict';
import { eventually, read } from '../support/files.js';
import { eventsIn } from '../support/observe.js';
import { countUp, scriptedAgent, scriptedProject } from '../support/ralph.js';
import { scriptedClaude } from '../support/scripted-cli.js';

const countDown = ({ call, write }) => write('count.txt', `${-call}`);
const argumentsOf = ({ agent }, kind = 'edits') =>
  read(agent.folder, kind)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
const limit = (secondsAway, status = 'rejected') => ({
  type: 'rate_limit_event',
  rate_limit_info: { status, resetsAt: Math.floor(Date.now() / 1000) + secondsAway },
});
const limited = (secondsAway) => ({
  events: [limit(secondsAway)],
  error: "You've hit your limit",
  status: 429,
});

async function untilWaiting(project) {
  const running = project.start('run', '--json');
  await eventually(() => /Waiting/.test(running.text.stderr));
  const { runId } = (await project.ralph('status', '--json')).json;
  return { running, wait: eventsIn(project.runFolder(runId)).find(({ type }) => type === 'wait_started') };
}

describe('budgets', () => {
  it('A1: a cap of 3 makes exactly three calls, and a plain resume makes no more', async () => {
    const project = scriptedProject(countDown);
    const { code, json } = await project.run('--max-attempts', '3');
    assert.deepEqual([code, json.reason, json.costUsd], [1, 'attempt_budget', null]);
    assert.equal((await project.resume()).json.reason, 'attempt_budget');
    assert.equal(project.agent.calls().length, 3);
    await project.resume('--max-attempts', '4');
    assert.equal(project.agent.calls().length, 4);
  });

  for (const cap of ['0', '-1', 'three', '', 'Infinity', '1.5']) {
    it(`A1: a cap of "${cap}" is refused`, async () => {
      const project = scriptedProject(countDown);
      const { code, stderr } = await project.run('--max-attempts', cap);
      assert.deepEqual([code, project.agent.calls().length], [2, 0]);
      assert.match(stderr, /--max-attempts/);
    });
  }

  it('A2: what is left after a restart is what was left before', async () => {
    const project = scriptedClaude(
      [1, 2, 3, 4, 5, 6].map((call) => ({ count: -call, usd: call < 3 ? 2 : 0.5 })),
      { config: { review: true, budget: { usd: 5 } } },
    );
    let { json } = await project.run();
    while (json.cause === 'review') ({ json } = await project.resume());
    assert.deepEqual([json.reason, json.costUsd, json.attempts.length], ['cost_budget', 5, 4]);
    assert.deepEqual(
      argumentsOf(project).map((args) => Number(args[args.indexOf('--max-budget-usd') + 1])),
      [5, 3, 1, 0.5],
    );
  });

  it('ends a call when the time runs out, and still verifies it', async () => {
    const project = scriptedProject(({ write, hang }) => (write('count.txt', '1'), hang()));
    const { json } = await project.run('--max-minutes', '0.1');
    assert.deepEqual(
      [json.reason, json.attempts.length, json.attempts[0].verdicts[0].status],
      ['time_budget', 1, 'failed'],
    );
  });

  it('asks once for a closing summary, and counts its cost', async () => {
    const project = scriptedClaude([{ count: 1, usd: 0.1 }], { aside: 'Two more to count.' });
    const { json, stderr } = await project.run('--max-attempts', '1');
    assert.equal(json.costUsd, 0.11);
    assert.match(stderr, /The agent's summary\n {2}Two more to count/);
    await project.resume();
    assert.equal(argumentsOf(project, 'asides').length, 1);
  });
});

describe('agent errors', () => {
  it('A3: waits for a usage limit, and counts no attempt and no time', async () => {
    const project = scriptedClaude([limited(3600), { count: 3 }], { config: { budget: { attempts: 1 } } });
    const { running } = await untilWaiting(project);
    assert.match((await project.ralph('status')).stdout, /Waiting (59 min|1 h)/);
    assert.match((await project.ralph('resume')).stdout, /tries again now/);
    const { json } = await running.finished;
    assert.deepEqual([json.reason, json.attempts.length], ['verification_passed', 1]);
    const [started, finished] = eventsIn(project.runFolder(json.runId)).filter(({ type }) =>
      type.startsWith('wait_'),
    );
    assert.ok(finished.elapsedMs - started.elapsedMs < (finished.at - started.at) / 2);
  });

  it('A4: tries again within minutes when the stated reset has passed', async () => {
    const project = scriptedClaude([limited(-600)]);
    const { running, wait } = await untilWaiting(project);
    assert.ok(wait.until - wait.at > 10_000 && wait.until - wait.at <= 300_000);
    await project.ralph('stop');
    assert.equal((await running.finished).code, 130);
  });

  it('stops for a person when the limit lifts later than it would wait', async () => {
    const { code, json } = await scriptedClaude([limited(3 * 24 * 3600)]).run();
    assert.deepEqual([code, json.cause], [3, 'usage_limit']);
  });

  it('A5: does not wait for a warning, or for a limit that is only quoted', async () => {
    const project = scriptedClaude([
      {
        count: 1,
        events: [limit(3600, 'allowed_warning')],
        say: "The log says: You've hit your limit · resets 5pm",
      },
      { count: 3 },
    ]);
    assert.equal((await project.run()).json.attempts.length, 2);
  });

  it('A6: backs off twice, for longer each time, and then succeeds', async () => {
    const overloaded = { error: 'API Error: Repeated 529 Overloaded errors', status: 529 };
    const project = scriptedClaude([overloaded, overloaded, { count: 3 }]);
    const { json } = await project.run();
    assert.deepEqual([json.reason, json.attempts.length], ['verification_passed', 1]);
    const [first, second] = eventsIn(project.runFolder(json.runId))
      .filter(({ type }) => type === 'wait_started')
      .map(({ at, until }) => until - at);
    assert.ok(second > first);
  });

  it('A6, A7: stops at once for an expired login, and says how to sign in', async () => {
    const project = scriptedClaude([{ error: 'OAuth token has expired', status: 401 }, { count: 3 }]);
    const { code, json } = await project.run();
    assert.deepEqual([code, json.attempts.length, project.agent.calls().length], [3, 0, 1]);
    assert.match(json.message, /login/i);
    assert.equal((await project.resume()).code, 0);
  });

  it('A7: shows what was denied, and allows it on request', async () => {
    const denials = [{ tool_name: 'Bash', tool_input: { command: 'make count' } }];
    const project = scriptedClaude([{ denials }, { denials }, { count: 3 }]);
    const { json, stderr } = await project.run();
    assert.equal(json.cause, 'denied');
    const [, rule] = /ralph-loop resume --allow '(.*?)'/.exec(stderr);
    assert.equal((await project.resume('--allow', rule)).code, 0);
    assert.match(argumentsOf(project).at(-1).join(' '), /make count/);
  });

  it('A8: ends an agent that stays silent, and trips the breaker', async () => {
    const { json } = await scriptedProject(({ hang }) => hang()).run('--agent-timeout', '0.3');
    assert.deepEqual(
      [json.reason, json.attempts.map(({ error }) => error.kind)],
      ['agent_errors', ['timeout', 'timeout', 'timeout']],
    );
  });

  it('counts only errors in a row', async () => {
    const project = scriptedProject(({ call, write }) => {
      write('count.txt', `${call - 3}`);
      if (call % 3 !== 0) process.exit(1);
    });
    assert.equal((await project.run()).json.attempts.length, 6);
  });

  for (const [trouble, first] of [
    ['a usage limit', limited(3600)],
    ['a stall', {}],
  ]) {
    it(`moves to the next agent on ${trouble}`, async () => {
      const fallback = scriptedAgent(countUp);
      const { json } = await scriptedClaude([first], {
        config: { agent: ['claude', { command: fallback.command }] },
      }).run();
      assert.deepEqual([json.reason, fallback.calls().length], ['verification_passed', 3]);
      assert.match(json.notices.join(), /takes over/);
    });
  }
});

describe('what the agent is told', () => {
  it('a fresh context by default, and the same conversation on request', async () => {
    for (const keepConversation of [false, true]) {
      const project = scriptedClaude(
        [
          { count: 1, usd: 1 },
          { count: 3, usd: 3 },
        ],
        { config: { keepConversation } },
      );
      assert.equal((await project.run()).json.costUsd, keepConversation ? 3 : 4);
      assert.equal(argumentsOf(project)[1].join(' ').includes('session-1'), keepConversation);
    }
  });

  it('its lessons, its plan, and to take another approach', async () => {
    const project = scriptedClaude(
      [{ say: 'Tried turning it off. <lesson>It counts up.</lesson>' }, { count: 3 }],
      { config: { replanEvery: 1 }, aside: 'Write a 3.' },
    );
    await project.run();
    const prompt = project.agent.prompts().at(-1);
    for (const part of [
      /- It counts up\./,
      /Your plan\n\nWrite a 3\./,
      /said "Tried turning it off\."/,
      /another approach/,
    ])
      assert.match(prompt, part);
  });

  it('the answer to its question', async () => {
    const project = scriptedProject(({ prompt, write }) =>
      /Up to 3/.test(prompt) ? write('count.txt', '3') : '<blocked>How far?</blocked>',
    );
    const { code, json } = await project.run();
    assert.deepEqual([code, json.cause, json.message], [3, 'blocked', 'How far?']);
    await project.ralph('note', 'Up to 3');
    assert.equal((await project.resume()).code, 0);
  });

  it('at most 160 lines and 12,000 bytes of feedback, however many checks fail', async () => {
    const noisy = (name) =>
      `node -e "for (let i = 0; i < 900; i++) console.log('src/${name}' + i + '.c:' + i + ':1: error: ' + (i * 7919).toString(36).repeat(20)); process.exitCode = 1"`;
    const project = scriptedProject(countUp, { config: { verify: ['a', 'b', 'c'].map(noisy) } });
    await project.run('--max-attempts', '1');
    const logs = [...project.agent.prompts()[0].matchAll(/```\n([^]*?)\n```/g)].map(([, log]) => log);
    assert.equal(logs.length, 3);
    assert.ok(logs.join('\n').split('\n').length <= 160 && Buffer.byteLength(logs.join('')) <= 12_000);
  });

  it("a judge's veto", async () => {
    const project = scriptedClaude([{ count: 3 }], {
      config: { verify: [{ judge: 'It is elegant.' }] },
      aside: '{"passed": false, "feedback": "Not elegant."}\nVERDICT: FAIL',
    });
    const { json } = await project.run();
    assert.deepEqual([json.reason, json.attempts.length], ['attempt_budget', 3]);
  });
});

describe('verdicts on moving files', () => {
  it('does not pass files that a later check broke', async () => {
    const spoil = `node -e "fs.writeFileSync('count.txt', '0')"`;
    const { json } = await scriptedProject(({ write }) => write('count.txt', '3'), {
      config: { verify: ['node check.cjs', spoil] },
    }).run('--max-attempts', '1');
    assert.equal(json.reason, 'attempt_budget');
  });

  it('passes when a check only writes its own report', async () => {
    const report = `node -e "fs.writeFileSync('report.txt', String(Math.random()))"`;
    const { json } = await scriptedProject(({ write }) => write('count.txt', '3'), {
      config: { verify: ['node check.cjs', report] },
    }).run();
    assert.deepEqual([json.reason, json.attempts[0].changedFiles], ['verification_passed', ['count.txt']]);
  });

  it('offers the best attempt when a run ends red', async () => {
    const verify = [1, 2, 3].map(
      (least) => `node -e "process.exit(+(fs.readFileSync('count.txt') < ${least}))"`,
    );
    const { json, stderr } = await scriptedProject(({ call, write }) => write('count.txt', `${3 - call}`), {
      config: { verify },
    }).run('--max-attempts', '2');
    assert.equal(json.bestAttempt, 1);
    assert.match(stderr, /ralph-loop revert 1/);
  });
});

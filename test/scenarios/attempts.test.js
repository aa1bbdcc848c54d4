import assert from 'node:assert/strict';
import { join } from 'node:path';
import { makeFolder } from '../support/files.js';
import { scriptedProject } from '../support/ralph.js';
import { ADD, FIX, GREEN, PROMISE, shop } from '../support/shop.js';

describe('no attempt is wasted', () => {
  it('for want of what the last one said, or of the question that an answer is to', async () => {
    const project = shop([
      [`${'x'.repeat(9000)}\n# Plan\nAmounts are cents.`],
      ['<blocked>Which rate?</blocked>'],
      [FIX, PROMISE],
    ]);
    await project.run('Fix add');
    await project.ralph('note', 'The lower one');
    await project.resume();
    const [, second, third] = project.agent.prompts();
    assert.match(
      second,
      /# What the last attempt said\n\n> …x{3000,4000}\n> # Plan\n> Amounts are cents\.\n/,
    );
    assert.match(third, /The lower one \(in answer to: Which rate\?\)/);
    assert.doesNotMatch(third, /signature/);
  });

  it('on a flaky failure', async () => {
    const runs = JSON.stringify(join(makeFolder({ runs: '' }), 'runs'));
    const flaky = `const fs = require('fs'); fs.appendFileSync(${runs}, '.');
      require('node:test')('warms up', () => require('assert').notEqual(fs.statSync(${runs}).size, 2));`;
    const { code, json } = await shop([[FIX, PROMISE]], { 'test/flaky.test.js': flaky }).run('Fix add');
    assert.deepEqual([code, json.attempts.map((attempt) => attempt.flaky.length)], [0, [1]]);
  });

  it('nor a second run of the checks on a failure that is not new', async () => {
    const project = shop([[['lib.js', 'a - b', 'a - b - b']]]);
    await project.run('--max-attempts', '1');
    assert.equal(project.checksRun(), 2);
  });

  const GROWTH = {
    'real code that comes to an end': [
      ({ call, write }) => write(call < 6 ? `f${call}.js` : 'lib.js', 'exports.add = (a, b) => a + b;'),
      'verification_passed',
      6,
    ],
    'real code without end': [({ call, write }) => write(`f${call}.js`, `f(${call});`), 'no_progress', 12],
    'real code and a promise': [
      ({ call, write }) => (write(`f${call}.js`, 'f();'), '<promise>Done</promise>'),
      'no_progress',
      3,
    ],
    'code that comes and goes': [
      ({ call, write }) => write('f.js', `f(${call});${call % 2 ? '\ng();' : ''}`),
      'no_progress',
      4,
    ],
    'a growing comment': [
      ({ call, write }) =>
        write('f.js', `/*\n${Array.from({ length: call }, (_, n) => `idea ${n}\n`).join('')}*/`),
      'no_progress',
      3,
    ],
  };
  for (const [what, [script, reason, attempts]] of Object.entries(GROWTH)) {
    it(`behind one red test, on ${what}`, async () => {
      const { json } = await scriptedProject(script, { files: ADD, config: { verify: 'node --test' } }).run();
      assert.deepEqual([json.reason, json.attempts.length], [reason, attempts]);
    });
  }
});

describe('an agent command that prints JSON', () => {
  const line = JSON.stringify;
  const tool = line({
    type: 'user',
    message: { content: [{ type: 'tool_result', content: `How to end.\n\n${PROMISE}` }] },
  });
  const said = `All "done".\n\n${PROMISE}`;
  const REPLIES = {
    "a promise in a tool's output": [
      `${tool}\n${line({ type: 'result', result: 'Most of it remains.' })}`,
      false,
    ],
    "a tool's output and no more": [line({ type: 'tool_result', content: PROMISE }), false],
    'a promise in its result': [`Starting\n${tool}\n${line({ type: 'result', result: said })}`, true],
    'a promise in its only object': [JSON.stringify({ response: said, stats: {} }, null, 2), true],
    'a promise in its last item': [
      `${line({ type: 'item.completed', item: { type: 'agent_message', text: said } })}\n${line({ type: 'turn.completed' })}`,
      true,
    ],
    'a promise in pieces': [
      ['<prom', 'ise>Done</promise>']
        .map((content) => line({ type: 'message', role: 'assistant', content, delta: true }))
        .join('\n'),
      true,
    ],
  };
  for (const [what, [reply, passes]] of Object.entries(REPLIES)) {
    it(`${passes ? 'passes' : 'does not pass'} with ${what}`, async () => {
      const { code } = await shop([[['a.js', '', '1'], reply]], GREEN, { verify: 'true' }).run(
        'A goal',
        '--max-attempts',
        '1',
      );
      assert.equal(code, passes ? 0 : 1);
    });
  }

  it('keeps JSON that is its answer', async () => {
    const verify = { message: { schema: { required: ['type', 'text'] } } };
    assert.equal((await shop([[line({ type: 'note', text: 'Hello' })]], {}, { verify }).run()).code, 0);
  });
});

import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { ModelError } from '../../../src/agents/builtin/model.ts';
import { eventually, makeFolder, makeRepo, read } from '../../support/files.js';
import { call, countTokens, finish, runScript } from './scripted.js';

const look = call('list_folder');
const slip = call('read_file', { path: 'missing.js' });
const never = () => new Promise(() => {});
const lastTold = ({ messages }) => messages.at(-1).results?.[0].text ?? messages.at(-1).text;
const untilNoTools =
  (reply) =>
  ({ tools }) =>
    tools.length > 0 ? reply : 'Half done. <promise>All done</promise>';

describe('built-in agent: the loop', () => {
  it('takes a failing check from red to green', async () => {
    const root = makeRepo({
      'sum.js': 'exports.sum = 1 - 1;\n',
      'check.js': "process.exit(require('./sum.js').sum === 2 ? 0 : 1)",
    });
    const check = call('run_command', { command: 'node check.js' });
    const fix = call('edit_file', { path: 'sum.js', oldText: '1 - 1', newText: '1 + 1' });
    const done = finish('complete', {
      promise: 'The sum is right',
      signOff: 'It was wrong',
      lessons: ['Mind the sign'],
    });
    const run = await runScript(root, [check, fix, check, done], { commands: ['node check.js'] });

    assert.deepEqual(run.requests.slice(1).map(lastTold), ['[exit code 1]', 'Edited.', '[exit code 0]']);
    assert.equal(
      run.message,
      'Done.\n\n<lesson>Mind the sign</lesson>\n\n<sign-off>It was wrong</sign-off>\n\n<promise>The sum is right</promise>',
    );
    assert.deepEqual(
      run.activities.map(({ kind }) => kind),
      ['run', 'edit', 'run'],
    );
    assert.deepEqual([run.error, run.denials, run.asked, run.usage.usd], [undefined, [], [], null]);
    assert.ok(run.usage.inputTokens > run.usage.outputTokens && run.usage.outputTokens > 0);
  });

  for (const [name, [ending, message]] of Object.entries({
    complete: [finish(), 'Done.\n\n<promise>Done.</promise>'],
    blocked: [finish('blocked', { summary: 'Which currency?' }), '<blocked>Which currency?</blocked>'],
    'partial, whatever its prose claims': [
      finish('partial', { summary: '<promise>All</promise>', promise: 'All' }),
      'All',
    ],
  })) {
    it(`ends as ${name}`, async () =>
      assert.equal((await runScript(makeFolder(), [ending])).message, message));
  }

  it('refuses a completion that comes with a failed edit', async () => {
    const edit = call('edit_file', { path: 'a', oldText: 'no', newText: '' });
    const run = await runScript(makeFolder({ a: 'x' }), [[finish(), edit], finish('partial')]);
    assert.equal(run.message, 'Done.');
    assert.match(lastTold(run.requests[1]), /Not finished/);
  });

  it('journals each step before and after its side effect, under one id', async () => {
    const root = makeFolder();
    const steps = [];
    const onStep = async (step) => void steps.push({ ...step, written: existsSync(join(root, 'a')) });
    const used = [];
    const onUsage = ({ inputTokens }) => used.push({ inputTokens, steps: steps.length });
    await runScript(root, [call('write_file', { path: 'a', content: '' }), slip, finish()], {
      onStep,
      onUsage,
    });
    assert.deepEqual(
      steps.map(({ phase, action, written }) => [phase, action, written]),
      [
        ['started', 'write_file a', false],
        ['finished', 'write_file a', true],
        ['started', 'read_file missing.js', true],
        ['finished', 'read_file missing.js', true],
      ],
    );
    assert.deepEqual(
      steps.map(({ id }) => id === steps[0].id),
      [true, true, false, false],
    );
    assert.deepEqual(
      used.map(({ steps }) => steps),
      [0, 2, 4],
    );
    assert.ok(used[1].inputTokens > used[0].inputTokens);
  });

  it('makes no edit that it could not journal, and does not blame the model', async () => {
    const root = makeFolder({ a: 'old' });
    const onStep = () => Promise.reject(Object.assign(new Error('disk full'), { syscall: 'write' }));
    await assert.rejects(
      runScript(root, [call('write_file', { path: 'a', content: '' })], { onStep }),
      /disk full/,
    );
    assert.equal(read(root, 'a'), 'old');
  });

  it('answers in text mode with one call and no tools', async () => {
    const { message, requests } = await runScript(makeFolder(), ['A plan.'], { mode: 'text' });
    assert.equal(message, 'A plan.');
    assert.deepEqual(requests, [{ messages: [{ role: 'user', text: 'Fix the cart.' }], tools: [] }]);
  });
});

describe('built-in agent: mistakes', () => {
  for (const [name, [reply, told]] of Object.entries({
    'a tool error': [slip, /no such file/],
    'an unknown tool': [call('browse'), /no such tool. Use read_file/],
    'wrong input': [call('edit_file', { path: 1 }), /path: .*oldText: /],
    'a completion without a status': [call('finish', { summary: 'x' }), /status: /],
    'prose in place of a call': ['<promise>Done</promise>', /call finish/],
  })) {
    it(`${name} is fed back, and ends the call the third time`, async () => {
      const { error, message, requests } = await runScript(makeFolder(), [reply]);
      assert.match(lastTold(requests[1]), told);
      assert.deepEqual([requests.length, message, error.kind], [3, '', 'crashed']);
      assert.match(error.message, /3 mistakes in a row/);
    });
  }

  it('a clean step resets the count', async () => {
    const { error, message } = await runScript(makeFolder(), [
      slip,
      slip,
      look,
      slip,
      slip,
      finish('partial'),
    ]);
    assert.deepEqual([error, message], [undefined, 'Done.']);
  });
});

describe('built-in agent: budgets', () => {
  for (const [budget, [options, calls]] of Object.entries({
    steps: [{}, 101],
    tokens: [{ maxTokens: 1 }, 2],
  })) {
    it(`out of ${budget}, it sums up without tools and cannot promise`, async () => {
      const { requests, message, error } = await runScript(makeFolder(), [untilNoTools(look)], options);
      assert.deepEqual([requests.length, requests.at(-1).tools, error], [calls, [], undefined]);
      assert.match(lastTold(requests.at(-1)), new RegExp(`- list_folder \\.\n[^]*out of ${budget}`));
      assert.match(message, /^Half done[^<]*$/);
    });
  }

  it('out of time, an unanswered question is a denial', async () => {
    const script = [untilNoTools(call('run_command', { command: 'make' }))];
    const { error, denials } = await runScript(makeFolder(), script, { timeoutMs: 1500, approve: never });
    assert.deepEqual([error.kind, denials.map(({ rule }) => rule)], ['timeout', ['make']]);
  });

  it('a model that never answers runs out of time', async () => {
    assert.equal((await runScript(makeFolder(), [never], { timeoutMs: 50 })).error.kind, 'timeout');
  });

  it('Stop ends a running command, and nothing follows it', async () => {
    const root = makeFolder({
      'wait.js': "require('fs').writeFileSync('pid', `${process.pid}`); setInterval(() => {}, 1000)",
    });
    const stop = new AbortController();
    const reply = [
      call('run_command', { command: 'node wait.js' }),
      call('write_file', { path: 'late', content: '' }),
      finish(),
    ];
    const running = runScript(root, [reply], { signal: stop.signal, commands: ['node wait.js'] });
    await eventually(() => existsSync(join(root, 'pid')));
    stop.abort();
    const { error, message, requests } = await running;
    assert.deepEqual(
      [error, message, requests.length, existsSync(join(root, 'late'))],
      [undefined, '', 1, false],
    );
  });

  it('every request fits the model, keeps the task, and pairs each call with its result', () => {
    const root = makeFolder({ 'big.txt': 'a line of text\n'.repeat(5000) });
    const move = fc.oneof(
      fc.constant(call('read_file', { path: 'big.txt' })),
      fc.nat(12_000).map((size) => call('write_file', { path: 'out.txt', content: 'x'.repeat(size) })),
    );
    const replies = fc.array(fc.array(move, { minLength: 1, maxLength: 6 }), { maxLength: 10 });
    const property = fc.asyncProperty(
      replies,
      fc.integer({ min: 1500, max: 8000 }),
      async (script, maxInputTokens) => {
        const { requests, error } = await runScript(root, [...script, finish()], { maxInputTokens });
        assert.equal(error, undefined);
        for (const { messages, tools } of requests) {
          assert.ok(countTokens(JSON.stringify([messages, tools])) <= maxInputTokens);
          assert.match(messages[0].text, /Fix the cart/);
          assert.deepEqual(
            messages.flatMap(({ calls = [] }) => calls.map(({ id }) => id)),
            messages.flatMap(({ results = [] }) => results.map(({ callId }) => callId)),
          );
        }
      },
    );
    return fc.assert(property, { seed: 5, numRuns: 25 });
  });

  it('a prompt that cannot fit is never sent', async () => {
    const { error, requests } = await runScript(makeFolder(), [finish()], { maxInputTokens: 100 });
    assert.deepEqual([error.kind, requests], ['setup', []]);
    assert.match(error.message, /choose a larger model/);
  });
});

describe('built-in agent: model errors', () => {
  for (const [thrown, kind, message] of [
    [new ModelError('consent_refused', 'Denied'), 'auth', /allow it when VS Code asks/],
    [new ModelError('no_model', 'Gone'), 'setup', /No language model is available/],
    [new ModelError('quota', 'Blocked'), 'billing', /quota for Scripted model is used up/],
    [new ModelError('quota', 'You have been rate-limited'), 'overloaded', /rate-limited/],
    [new ModelError('other', 'Request failed with status 503'), 'overloaded', /503/],
    [new TypeError('The provider broke'), 'crashed', /Scripted model: The provider broke/],
  ]) {
    it(`"${thrown.message}" is ${kind}, and what was used is kept`, async () => {
      const { error, usage } = await runScript(makeFolder(), [look, () => Promise.reject(thrown)]);
      assert.equal(error.kind, kind);
      assert.match(error.message, message);
      assert.ok(usage.inputTokens > 0);
    });
  }
});

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { callAgent } from '../support/agent-calls.js';
import { PROJECT } from '../support/environment.js';
import { makeFolder } from '../support/files.js';

const acp = `node "${join(PROJECT, 'test', 'agents', 'acp-agent.cjs')}"`;
const call = (steps, { model, ...request } = {}) =>
  callAgent({ acp, model }, makeFolder(), {
    prompt: JSON.stringify(steps),
    commands: ['npm test'],
    ...request,
  });
const at = (kind, path) => ({ ask: { kind, locations: [{ path }] } });
const run = (command) => ({ ask: { kind: 'execute', rawInput: { command } } });

describe('an agent over ACP', () => {
  it('gives its activity, its last words and its usage', async () => {
    const { message, activities, usage } = await call([
      { say: 'First.' },
      run('npm test'),
      { say: ' Done.', cost: 0.5 },
    ]);
    assert.equal(message, 'allow_once Done.');
    assert.deepEqual(activities, ['say: First.', 'run: npm test', 'say: allow_once Done.']);
    assert.deepEqual(usage, { inputTokens: 10, outputTokens: 2, usd: 0.5 });
  });

  it('A7: is allowed the least, and whatever the user then allows', async () => {
    const allowed = [
      at('edit', 'a.js'),
      at('delete', 'b.js'),
      at('read', '.git/ralph/logs/1.log'),
      run('git diff'),
    ];
    const denied = [
      at('edit', '.git/ralph/logs/1.log'),
      at('read', '../a'),
      run('git push'),
      { ask: { kind: 'fetch' } },
    ];
    const steps = [...allowed, ...denied];
    const { denials } = await call(steps);
    const actions = ['edit .git/ralph/logs/1.log', 'read ../a', 'Run git push', 'fetch A tool'];
    assert.deepEqual(
      denials.map(({ action }) => action),
      actions,
    );
    for (const preferences of [{ allow: denials.map(({ rule }) => rule) }, { bypassPermissions: true }]) {
      assert.deepEqual((await call(steps, { preferences })).denials, []);
    }
  });

  it('continues a conversation without its replay or its earlier cost', async () => {
    const conversation = { id: 's', totals: { inputTokens: 10, outputTokens: 2, usd: 0.5 } };
    const { message, usage } = await call([{ say: 'New.', cost: 0.75 }], { conversation });
    assert.deepEqual([message, usage], ['New.', { inputTokens: 10, outputTokens: 2, usd: 0.25 }]);
  });

  const limit = { code: -32603, message: 'Internal error', data: "You've hit your limit" };
  const ENDINGS = {
    'a known model': { model: 'small' },
    'an unknown model': { model: 'other', kind: 'setup' },
    'no login': { step: { fail: { code: -32000, message: 'No' } }, kind: 'auth' },
    'a limit': { step: { fail: limit }, kind: 'usage_limit' },
    'an error sent as the message': {
      step: { say: 'Error: Authentication failed (HTTP 401).' },
      kind: 'auth',
    },
    'an exit': { step: { exit: 3 }, kind: 'crashed' },
    'a hang': { step: { hang: true }, timeoutMs: 500, kind: 'timeout' },
    'too much cost': { step: { cost: 11, hang: true } },
  };
  for (const [name, { step = {}, kind, ...request }] of Object.entries(ENDINGS)) {
    it(`${name} is ${kind ?? 'no error'}`, async () =>
      assert.equal((await call([step], request)).error?.kind, kind));
  }
});

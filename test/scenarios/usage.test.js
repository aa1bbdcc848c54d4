import assert from 'node:assert/strict';
import { chmodSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { eventually, makeFolder, makeRepo } from '../support/files.js';
import { COUNTING_CHECK, COUNTING_PROJECT, scriptedAgent, startRalph } from '../support/ralph.js';

const tokens = { input: 100, output: 10, reasoning: 0, cache: { read: 0, write: 0 } };

function reportsAndHangs({ data, hang }) {
  console.log(JSON.stringify(data));
  return hang();
}

const ACP_AGENT = `const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method } = JSON.parse(line);
  if (method === 'initialize') send({ id, result: { protocolVersion: 1 } });
  if (method === 'session/new') send({ id, result: { sessionId: 's' } });
  const update = { sessionUpdate: 'usage_update', used: 1, size: 9, cost: { amount: 2, currency: 'USD' } };
  if (method === 'session/prompt') send({ method: 'session/update', params: { sessionId: 's', update } });
});`;

function onPath(name, event) {
  const { command } = scriptedAgent(reportsAndHangs, event);
  const bin = makeFolder({
    [name]: `#!/bin/sh\nexec ${command} "$@"\n`,
    [`${name}.cmd`]: `@${command} %*\r\n`,
  });
  chmodSync(join(bin, name), 0o755);
  return { agent: name, env: { PATH: bin + delimiter + process.env.PATH } };
}

describe('usage that an agent reports in mid-call', () => {
  for (const [name, install, budget, expected] of [
    [
      'Claude Code',
      () =>
        onPath('claude', {
          type: 'assistant',
          message: { id: 'a', content: [], usage: { input_tokens: 100, output_tokens: 10 } },
        }),
      { tokens: 100 },
      [null, 110],
    ],
    [
      'OpenCode',
      () =>
        onPath('opencode', {
          type: 'step_finish',
          sessionID: 's',
          part: { reason: 'tool-calls', cost: 2, tokens },
        }),
      { usd: 2 },
      [2, 110],
    ],
    [
      'an ACP agent',
      () => ({ agent: { acp: `node "${join(makeFolder({ 'a.cjs': ACP_AGENT }), 'a.cjs')}"` } }),
      { usd: 2 },
      [2, null],
    ],
  ]) {
    it(`survives a kill, and counts against the budget: ${name}`, async () => {
      const { agent, env } = install();
      const root = makeRepo({
        ...COUNTING_PROJECT,
        'ralph.json': JSON.stringify({ agent, verify: [COUNTING_CHECK], budget }),
      });
      const start = (...args) => startRalph(root, [...args, '--json'], { env });
      const spent = ({ json }) => [json?.costUsd ?? null, json?.tokens ?? null];
      const running = start('run');
      await eventually(async () => spent(await start('status').finished).some(Boolean));
      running.child.kill('SIGKILL');
      await running.finished;

      assert.deepEqual(spent(await start('status').finished), expected);
      const resumed = await start('resume').finished;
      assert.deepEqual(
        [resumed.json.reason, resumed.json.attempts.length, spent(resumed)],
        ['cost_budget', 1, expected],
      );
    });
  }
});

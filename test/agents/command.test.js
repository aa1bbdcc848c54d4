import assert from 'node:assert/strict';
import { agentLabel } from '../../src/agents/registry.ts';
import { callAgent } from '../support/agent-calls.js';
import { makeFolder, read } from '../support/files.js';

const call = (command, request) => callAgent({ command }, makeFolder(), request);

describe('a command as the agent', () => {
  it('P8: gets a 40 KB prompt byte for byte', async () => {
    const root = makeFolder();
    const prompt = `"it's" 100% & $(touch no) \`x\` @file 漢字\r\n`.repeat(1000);
    await callAgent({ command: 'cat > prompt' }, root, { prompt });
    assert.equal(read(root, 'prompt'), prompt);
  });

  it('has its stdout as the message, and both streams as activity', async () => {
    const { message, usage, activities } = await call('echo working >&2; printf "\\033[1mDone.\\033[0m"');
    assert.deepEqual([message, usage], ['Done.', null]);
    assert.deepEqual(new Set(activities), new Set(['say: Done.', 'say: working']));
  });

  it('V2: an echo of the prompt is not part of the message', async () => {
    assert.equal(
      (await call('cat; echo Not yet.', { prompt: 'Say <promise>done</promise>\n' })).message,
      'Not yet.',
    );
  });

  it('keeps only the end of a flood', async () => {
    const { message } = await call(
      'yes | head -c 5000000; head -c 20000000 /dev/zero | tr "\\0" x; echo END',
    );
    assert.ok(message.endsWith('xEND') && message.length <= 256 * 1024);
  });

  it('gets each extra argument as one word', async () => {
    const { message } = await call('printf "[%s]"', { preferences: { extraArgs: ["it's $HOME", ''] } });
    assert.equal(message, "[it's $HOME][]");
  });

  const ERRORS = {
    'exit 1': 'crashed',
    'kill -9 $$': 'crashed',
    'true; no-such-program': 'setup',
    'echo "Prompt is too long"; exit 1': 'context_full',
    'echo "The log says:"; echo "Invalid API key"; exit 1': 'crashed',
    'echo "You\'ve hit your usage limit." >&2; exit 1': 'usage_limit',
    'echo "You\'ve hit your usage limit." >&2': undefined,
  };
  for (const [command, kind] of Object.entries(ERRORS)) {
    it(`${command} is ${kind ?? 'no error'}`, async () =>
      assert.equal((await call(command)).error?.kind, kind));
  }

  it('times out, and is no error when cancelled', async () => {
    assert.equal((await call('sleep 100', { timeoutMs: 100 })).error.kind, 'timeout');
    assert.equal((await call('sleep 100', { signal: AbortSignal.timeout(100) })).error, undefined);
  });

  it('is named without its variables, folders or options', () => {
    assert.equal(
      agentLabel({ command: 'KEY="a b" /usr/bin/node "/my tools/agent.js" --key x' }),
      'node agent.js',
    );
    assert.equal(agentLabel({ acp: 'gemini --acp' }), 'gemini (ACP)');
  });
});

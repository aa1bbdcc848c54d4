import { join } from 'node:path';
import { createBuiltinAgent } from '../../../src/agents/builtin/agent.ts';

export const call = (name, input = {}) => ({ name, input });
export const finish = (status = 'complete', more = {}) =>
  call('finish', { status, summary: 'Done.', ...more });
export const countTokens = (text) => Math.ceil(text.length / 4);

/**
 * One call of the built-in agent on a model that follows `script`. Each entry is a reply: a text, a tool call,
 * a list of them, or a function that gives one. The last entry repeats.
 */
export async function runScript(
  root,
  script,
  { maxInputTokens = 100_000, approve = async () => false, ...more } = {},
) {
  const seen = { requests: [], steps: [], activities: [], asked: [] };
  const model = {
    label: 'Scripted model',
    maxInputTokens,
    countTokens: async (text) => countTokens(text),
    async send(messages, tools) {
      const turn = seen.requests.push(structuredClone({ messages, tools }));
      const entry = script[turn - 1] ?? script.at(-1);
      const reply = typeof entry === 'function' ? await entry({ messages, tools }) : entry;
      if (typeof reply === 'string') return { text: reply, calls: [] };
      return { text: '', calls: [reply].flat().map((one, index) => ({ id: `${turn}.${index}`, ...one })) };
    },
  };
  const agent = createBuiltinAgent({
    model,
    approve(command) {
      seen.asked.push(command);
      return approve(command);
    },
  });
  const result = await agent.call({
    prompt: 'Fix the cart.',
    root,
    mode: 'edit',
    commands: [],
    logFolder: join(root, '.git/ralph/logs'),
    preferences: { extraArgs: [], bypassPermissions: false, allow: [] },
    maxUsd: 10,
    maxTokens: 10_000_000,
    timeoutMs: 600_000,
    signal: new AbortController().signal,
    onActivity: (activity) => seen.activities.push(activity),
    onUsage() {},
    onStep: async (step) => void seen.steps.push(step),
    ...more,
  });
  return { ...result, ...seen };
}

/** What the model is told after making `calls` in one reply. */
export async function outputsOf(root, calls, options) {
  const { requests } = await runScript(root, [calls, finish()], options);
  return requests[1].messages.at(-1).results.map(({ text }) => text);
}

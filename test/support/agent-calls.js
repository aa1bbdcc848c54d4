import { join } from 'node:path';
import { createAgent } from '../../src/agents/registry.ts';

/** A whole AgentRequest. What the agent shows is collected in its `activities`, as "kind: text". */
export function agentRequest(root, { preferences, ...overrides } = {}) {
  const activities = [];
  return {
    prompt: 'Make the tests pass.',
    root,
    mode: 'edit',
    commands: [],
    logFolder: join(root, '.git', 'ralph', 'logs'),
    preferences: { extraArgs: [], bypassPermissions: false, allow: [], ...preferences },
    maxUsd: 10,
    maxTokens: 1e6,
    timeoutMs: 100_000,
    signal: new AbortController().signal,
    onActivity: ({ kind, text }) => activities.push(`${kind}: ${text}`),
    onUsage() {},
    onStep: async () => {},
    activities,
    ...overrides,
  };
}

/** Makes one call, and gives its result with the `activities` shown. */
export async function callAgent(choice, root, overrides) {
  const request = agentRequest(root, overrides);
  const agent = await createAgent(choice, { root });
  return { ...(await agent.call(request)), activities: request.activities };
}

/** Runs `work` with `env` added to this process's environment. */
export async function withEnv(env, work) {
  const before = { ...process.env };
  Object.assign(process.env, env);
  try {
    return await work();
  } finally {
    for (const name of Object.keys(env)) delete process.env[name];
    Object.assign(process.env, before);
  }
}

import type { Usage } from './types.ts';

export const NOTHING: Usage = { inputTokens: 0, outputTokens: 0, usd: null };

/** Adds `b` to `a`, or with `sign` -1 takes it away. */
export function combine(a: Usage | null, b: Usage, sign: 1 | -1 = 1): Usage {
  return {
    inputTokens: (a?.inputTokens ?? 0) + sign * b.inputTokens,
    outputTokens: (a?.outputTokens ?? 0) + sign * b.outputTokens,
    usd: b.usd === null ? (a?.usd ?? null) : (a?.usd ?? 0) + sign * b.usd,
  };
}

/** One call's share of a conversation's totals. Totals that fell were started afresh by the agent. */
export function share(totals: Usage, before: Usage | undefined): Usage {
  if (!before) return totals;
  const own = combine(totals, { ...before, usd: totals.usd === null ? null : before.usd }, -1);
  return own.inputTokens < 0 || own.outputTokens < 0 || (own.usd ?? 0) < 0 ? totals : own;
}

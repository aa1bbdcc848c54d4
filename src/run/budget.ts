import type { Usage } from '../agents/types.ts';
import type { Budget } from '../config/schema.ts';
import { plural } from '../text.ts';
import type { Ending } from './ending.ts';

export interface Spent {
  /** Working time, without waits, sleep and the time between a stop and a resume. */
  ms: number;
  waitedMs: number;
  attempts: number;
  /** Null until an agent reports a cost. */
  usd: number | null;
  tokens: number;
  /** Tokens of calls with no reported cost, which the token budget limits. */
  unpricedTokens: number;
}

export function withUsage(spent: Spent, usage: Usage | null): Spent {
  if (!usage) return spent;
  const tokens = usage.inputTokens + usage.outputTokens;
  const counted = { ...spent, tokens: spent.tokens + tokens };
  if (usage.usd === null) return { ...counted, unpricedTokens: spent.unpricedTokens + tokens };
  // Rounded, so that ten calls of 0.1 use up a budget of 1.
  return { ...counted, usd: Math.round(((spent.usd ?? 0) + usage.usd) * 1e9) / 1e9 };
}

/** What is left of each budget. Zero or less means that it is used up. */
export function remaining(
  budget: Budget,
  spent: Spent,
): Pick<Budget, 'attempts' | 'minutes' | 'usd' | 'tokens'> {
  return {
    attempts: budget.attempts - spent.attempts,
    minutes: budget.minutes - spent.ms / 60_000,
    usd: budget.usd - (spent.usd ?? 0),
    tokens: budget.tokens - spent.unpricedTokens,
  };
}

export function budgetEnding(budget: Budget, spent: Spent): Ending | null {
  const left = remaining(budget, spent);
  const usedUp = (reason: Ending['reason'], amount: string): Ending => ({
    reason,
    message: `The budget of ${amount} is used up.`,
  });
  const round = (value: number): number => Number(value.toFixed(4));

  if (left.usd <= 0) return usedUp('cost_budget', `${round(budget.usd)} USD`);
  if (left.tokens <= 0) return usedUp('cost_budget', plural(budget.tokens, 'token'));
  if (left.minutes <= 0) return usedUp('time_budget', plural(round(budget.minutes), 'minute'));
  if (left.attempts <= 0) return usedUp('attempt_budget', plural(budget.attempts, 'attempt'));
  return null;
}

const TOP_UP = { attempts: 10, minutes: 30, usd: 5, tokens: 10_000_000 };

/** New totals for continuing with more: each budget that is used up grows by its size, or at most by half its default. */
export function topUp(budget: Budget, spent: Spent): Partial<Budget> {
  const left = remaining(budget, spent);
  const usedUp = (Object.keys(TOP_UP) as (keyof typeof TOP_UP)[]).filter((key) => left[key] <= 0);
  return Object.fromEntries(
    usedUp.map((key) => [key, budget[key] - left[key] + Math.min(budget[key], TOP_UP[key])]),
  );
}

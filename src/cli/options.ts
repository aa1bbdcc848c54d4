import { InvalidArgumentError } from 'commander';
import { AGENT_NAMES, type AgentChoice, type Budget, MAX_SECONDS } from '../config/schema.ts';

export interface RunOption {
  /** A run's id. The default is the latest. */
  run?: string;
}

export interface BudgetOptions {
  maxAttempts?: number;
  maxMinutes?: number;
  maxCost?: number;
  maxTokens?: number;
  agentTimeout?: number;
}

/** Only the budgets that were given. */
export function budgetFrom(options: BudgetOptions): Partial<Budget> {
  const {
    maxAttempts: attempts,
    maxMinutes: minutes,
    maxCost: usd,
    maxTokens: tokens,
    agentTimeout: agentSeconds,
  } = options;
  return Object.fromEntries(
    Object.entries({ attempts, minutes, usd, tokens, agentSeconds }).filter(
      ([, value]) => value !== undefined,
    ),
  );
}

export function amount(text: string): number {
  const value = Number(text);
  if (!Number.isFinite(value) || value <= 0) throw new InvalidArgumentError('It must be a number above 0.');
  return value;
}

export function count(text: string): number {
  const value = Number(text);
  if (!Number.isSafeInteger(value) || value <= 0)
    throw new InvalidArgumentError('It must be a whole number above 0.');
  return value;
}

export function seconds(text: string): number {
  if (amount(text) > MAX_SECONDS) throw new InvalidArgumentError(`It must be at most ${MAX_SECONDS}.`);
  return amount(text);
}

export function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number, 0 or more.');
  return Number(text);
}

/** An empty command would pass as a check, and is usually an unset shell variable. */
export function filled(text: string): string {
  if (!text.trim()) throw new InvalidArgumentError('It must not be empty.');
  return text;
}

export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, filled(text)];
}

export function agentNames(text: string, earlier: AgentChoice[] = []): AgentChoice[] {
  const chosen = text.split(',').map((typed) => {
    const name = AGENT_NAMES.find((known) => known === typed.trim().toLowerCase());
    if (name) return { name };
    throw new InvalidArgumentError(
      `The agents are ${AGENT_NAMES.join(', ')}. For another, use --agent-command or --agent-acp.`,
    );
  });
  return [...earlier, ...chosen];
}

import { classify } from '../failures.ts';
import type { AgentError } from '../types.ts';
import type { ModelError } from './model.ts';

/** Something that the model did wrong, and is told about. */
export class Mistake extends Error {}

/** The prompt alone is more than the model takes, which no retry can change. */
export class ContextFull extends Error {}

export function explainModelError({ kind, message: text }: ModelError, label: string): AgentError {
  const stated = classify({ text }, { label, signIn: 'Sign in again from the Accounts menu in VS Code.' });
  const advise = (as: AgentError['kind'], advice: string): AgentError => ({
    kind: as,
    message: `${advice}\n${stated.message}`,
  });
  switch (kind) {
    case 'consent_refused':
      return advise(
        'auth',
        `Ralph was not allowed to use ${label}. Resume the run, and allow it when VS Code asks.`,
      );
    case 'no_model':
      return advise(
        'setup',
        'No language model is available. Sign in to Copilot or another provider, or choose another agent.',
      );
    case 'quota':
      // A rate limit passes by itself. A quota usually lasts until the month ends.
      if (stated.kind === 'usage_limit' || stated.kind === 'overloaded') return stated;
      return advise(
        'billing',
        `The quota for ${label} is used up. Choose another model, or resume when it is renewed.`,
      );
    case 'other':
      return stated;
  }
}

import * as z from 'zod';
import { isSystemError, messageOf, RalphError } from '../errors.ts';

export const endingSchema = z.object({
  reason: z.enum([
    'verification_passed',
    'attempt_budget',
    'time_budget',
    'cost_budget',
    'no_progress',
    'agent_errors',
    'requires_human',
    'internal_error',
    'cancelled',
  ]),
  /** Why a person is needed. */
  cause: z
    .enum([
      'blocked',
      'tampering',
      'sign_off',
      'environment',
      'broken_verifier',
      'agent',
      'denied',
      'nothing_changed',
      'usage_limit',
      'setup',
      'paused',
      'review',
      'branch',
    ])
    .optional(),
  /** What happened, in a sentence or two. For `blocked`, the agent's question. */
  message: z.string(),
});

export type Ending = z.output<typeof endingSchema>;
export type EndReason = Ending['reason'];
export type HumanCause = NonNullable<Ending['cause']>;

export const CANCELLED: Ending = { reason: 'cancelled', message: 'Stopped by the user.' };

export function needsPerson(cause: HumanCause, message: string): Ending {
  return { reason: 'requires_human', cause, message };
}

export const hasPassed = (ending: Ending | null): boolean => ending?.reason === 'verification_passed';

/** Whether it is about one task. Any other ending would befall the next task too. */
export function isStuck({ reason, cause }: Ending): boolean {
  return ['attempt_budget', 'no_progress', 'blocked', 'tampering', 'nothing_changed'].includes(
    cause ?? reason,
  );
}

/** The ending for an error that no step expected. It is never shown to the agent. */
export function endingFor(error: unknown, signal: AbortSignal): Ending {
  if (signal.aborted) return CANCELLED;
  if (error instanceof RalphError) return needsPerson('setup', error.message);
  if (isSystemError(error))
    return needsPerson('setup', `Ralph could not read or write a file: ${error.message}`);
  return { reason: 'internal_error', message: `This is a bug in Ralph: ${messageOf(error)}` };
}

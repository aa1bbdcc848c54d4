import { isSystemError, messageOf, RalphError } from '../errors.ts';

export type EndReason =
  | 'verification_passed'
  | 'attempt_budget'
  | 'time_budget'
  | 'cost_budget'
  | 'no_progress'
  | 'agent_errors'
  | 'requires_human'
  | 'internal_error'
  | 'cancelled';

/** Why a person is needed. */
export type HumanCause =
  | 'blocked'
  | 'tampering'
  | 'environment'
  | 'broken_verifier'
  | 'agent'
  | 'denied'
  | 'nothing_changed'
  | 'usage_limit'
  | 'setup'
  | 'paused'
  | 'review'
  | 'branch';

export interface Ending {
  reason: EndReason;
  cause?: HumanCause;
  /** What happened, in a sentence or two. For `blocked`, the agent's question. */
  message: string;
}

export const CANCELLED: Ending = { reason: 'cancelled', message: 'Stopped by the user.' };

export function needsPerson(cause: HumanCause, message: string): Ending {
  return { reason: 'requires_human', cause, message };
}

/** The ending for an error that no step expected. It is never shown to the agent. */
export function endingFor(error: unknown, signal: AbortSignal): Ending {
  if (signal.aborted) return CANCELLED;
  if (error instanceof RalphError) return needsPerson('setup', error.message);
  if (isSystemError(error))
    return needsPerson('setup', `Ralph could not read or write a file: ${error.message}`);
  return { reason: 'internal_error', message: `This is a bug in Ralph: ${messageOf(error)}` };
}

import type { EndReason } from '../run/ending.ts';

/** Wrong usage or set-up. No run was started. */
export const USAGE_EXIT_CODE = 2;

export const EXIT_CODES: Record<EndReason, number> = {
  verification_passed: 0,
  attempt_budget: 1,
  time_budget: 1,
  cost_budget: 1,
  no_progress: 1,
  agent_errors: 1,
  requires_human: 3,
  internal_error: 4,
  cancelled: 130,
};

import type { Ending, EndReason } from '../run/ending.ts';
import { isReverted, openLane } from '../run/queries.ts';
import type { Run } from '../run/state.ts';
import { oneLine } from '../text.ts';
import type { Standing } from './abilities.ts';
import { formatDuration } from './format.ts';
import { isUnproven } from './sign-off.ts';

const HEADLINES: Record<EndReason, string> = {
  verification_passed: 'Passed',
  attempt_budget: 'Out of attempts',
  time_budget: 'Out of time',
  cost_budget: 'Out of budget',
  no_progress: 'Stalled',
  agent_errors: 'The agent keeps failing',
  requires_human: 'Needs you',
  internal_error: 'Internal error',
  cancelled: 'Stopped',
};

export interface Status {
  kind:
    | 'running'
    | 'waiting'
    | 'interrupted'
    | 'paused'
    | 'needs_you'
    | 'passed'
    | 'reverted'
    | 'stopped'
    | 'failed';
  /** A word or two, such as "Running" or "Needs you". */
  headline: string;
  tone: 'working' | 'good' | 'neutral' | 'bad' | 'attention';
}

/** How a run stands. It is live until its last process is dead, even if its ending is already recorded. */
export function statusOf({ run, live, stopping }: Standing): Status {
  const { ending } = run;
  if (live) {
    const waiting = !stopping && openLane(run)?.waiting;
    const headline = stopping
      ? 'Stopping…'
      : run.pauseRequested
        ? 'Pausing…'
        : waiting
          ? 'Waiting'
          : 'Running';
    return { kind: waiting ? 'waiting' : 'running', headline, tone: 'working' };
  }
  if (!ending) return { kind: 'interrupted', headline: 'Interrupted', tone: 'attention' };
  if (isPause(ending)) return { kind: 'paused', headline: 'Paused', tone: 'attention' };

  const headline = HEADLINES[ending.reason];
  switch (ending.reason) {
    case 'verification_passed':
      if (isReverted(run)) return { kind: 'reverted', headline: 'Passed, then reverted', tone: 'neutral' };
      return { kind: 'passed', headline: isUnproven(run) ? 'Passed, not proven' : headline, tone: 'good' };
    case 'requires_human':
      return {
        kind: 'needs_you',
        headline: ending.cause === 'sign_off' ? 'Needs sign-off' : headline,
        tone: 'attention',
      };
    case 'cancelled':
      return { kind: 'stopped', headline, tone: 'neutral' };
    default:
      return { kind: 'failed', headline, tone: 'bad' };
  }
}

/** Why a run that is not live is not. */
export function explainEnding({ ending }: Run): string {
  if (ending?.cause === 'blocked') return `The agent asks: ${ending.message}`;
  return ending?.message ?? 'Its window or terminal closed. The edits and the spent budget are kept.';
}

/** What a live run is doing now. */
export function phaseOf(run: Run): string {
  const lane = run.lanes.at(-1);
  if (run.worktree && run.worktree.stage !== 'ready') return 'Setting up the worktree';
  if (!lane) return 'Starting';
  const attempt = lane.attempts.at(-1);
  if (lane.waiting) return `Waiting ${formatDuration(lane.waiting.until - Date.now())}`;
  if (lane.swap)
    return lane.swap.purpose === 'proof'
      ? 'Trying the new tests on the old code'
      : 'Trying the old tests on the new code';
  if (lane.calling)
    return { summary: 'Summing up', plan: 'Planning', judge: 'Reviewing the work' }[lane.calling];
  if (attempt && !attempt.call) return `${attempt.agent} is working`;
  const verifying = [attempt?.recheck, attempt?.verification, lane.baseline].find(
    (each) => each && !each.finished,
  );
  if (verifying) return verifying.running ? `Running ${oneLine(verifying.running, 60)}` : 'Verifying';
  return 'Taking a checkpoint';
}

const isPause = ({ cause }: Ending): boolean =>
  cause === 'paused' || cause === 'review' || cause === 'branch';

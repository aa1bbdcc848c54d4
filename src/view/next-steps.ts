import type { Budget } from '../config/schema.ts';
import { topUp } from '../run/budget.ts';
import { hasPassed } from '../run/ending.ts';
import { isReverted, revertToUndo, spentIn } from '../run/queries.ts';
import { openItems } from '../run/sign-off.ts';
import type { Run } from '../run/state.ts';
import { plural } from '../text.ts';
import { can, type Standing } from './abilities.ts';
import { formatDuration, formatTokens, formatUsd, joinFacts } from './format.ts';
import { betterAttempt } from './handover.ts';

export type Action =
  | 'retry'
  | 'answer'
  | 'accept'
  | 'reject'
  | 'allow'
  | 'resume'
  | 'extend'
  | 'revert_and_retry'
  | 'stop'
  | 'revert'
  | 'show_changes'
  | 'apply'
  | 'keep'
  | 'discard'
  | 'undo';

export interface NextStep {
  action: Action;
  title: string;
  detail?: string;
  attempt?: number;
}

/** What the user can do next with a run, the likeliest first. Each front end has its own way to do each. */
export function nextSteps(standing: Standing): NextStep[] {
  const { run, live } = standing;
  const step = (action: Action, title: string, more?: Partial<NextStep>): NextStep => ({
    action,
    title,
    ...more,
  });
  if (live) return can(standing, 'retry') ? [step('retry', 'Retry Now')] : [];

  const reverted = isReverted(run);
  const passed = hasPassed(run.ending) && !reverted;
  const inReview = can(standing, 'review');
  const { length: items } = openItems(run);
  const signOff = can(standing, 'sign')
    ? [
        run.attempts.length > 0 && step('show_changes', 'Show Changes'),
        step('accept', items > 1 ? 'Accept All' : 'Accept'),
        items > 0 && step('reject', items > 1 ? 'Reject All' : 'Reject'),
      ]
    : [];
  const waitsForSignOff = run.ending?.cause === 'sign_off' || run.ending?.cause === 'tampering';
  const isOpen = can(standing, 'close');
  const best = !inReview && can(standing, 'revert') && !reverted && betterAttempt(run);
  const undoable = revertToUndo(run)?.by;
  return [
    can(standing, 'answer') && step('answer', 'Answer…'),
    ...(waitsForSignOff ? signOff : []),
    can(standing, 'allow') && step('allow', 'Allow…'),
    can(standing, 'resume') &&
      !passed &&
      run.ending?.cause !== 'sign_off' &&
      step('resume', inReview || run.ending?.reason === 'no_progress' ? 'Continue' : 'Resume'),
    can(standing, 'extend') && step('extend', 'Continue with More', { detail: describeTopUp(run) }),
    inReview && step('revert_and_retry', 'Revert and Retry'),
    inReview && step('stop', 'Stop'),
    best &&
      !best.isCurrent &&
      step('revert', 'Go Back to the Best', {
        detail: `attempt ${best.number}, ${best.outcome}`,
        attempt: best.number,
      }),
    passed && run.attempts.length > 0 && step('show_changes', 'Show Changes'),
    ...(waitsForSignOff ? [] : signOff),
    isOpen && can(standing, 'apply') && step('apply', 'Apply to Workspace'),
    isOpen && step('keep', 'Keep as Branch'),
    isOpen && step('discard', 'Discard Worktree…'),
    undoable === 'user' && reverted && step('undo', 'Undo Revert'),
    undoable === 'set_aside' && step('undo', 'Bring Back What Was Set Aside'),
    undoable === 'apply' && step('undo', 'Undo Apply'),
  ].filter((each) => typeof each === 'object' && each !== null);
}

export const largerBudget = (run: Run): Partial<Budget> =>
  topUp(run.plan.budget, spentIn(run, run.lanes.at(-1)));

/** What would allow all that the last attempt was denied. */
export const deniedRules = ({ attempts }: Run): string[] => [
  ...new Set(attempts.at(-1)?.call?.denials.map(({ rule }) => rule)),
];

function describeTopUp(run: Run): string {
  const { attempts, minutes, usd, tokens } = largerBudget(run);
  const totals = joinFacts([
    attempts !== undefined && plural(attempts, 'attempt'),
    minutes !== undefined && formatDuration(minutes * 60_000),
    usd !== undefined && formatUsd(usd),
    tokens !== undefined && formatTokens(tokens),
  ]);
  return totals && `up to ${totals}`;
}

import { topUp } from '../loop/budget.ts';
import type { Budget } from '../config/schema.ts';
import { formatDuration, formatTokens, formatUsd, joinFacts } from '../report/format.ts';
import { betterAttempt } from '../report/handover.ts';
import { endingOf, type Job, planOf, isReverted } from '../runs/job.ts';
import { plural } from '../text.ts';
import { can, hasAttempts } from './abilities.ts';
import type { JobView } from './model.ts';
import type { Selection } from './selection.ts';

export interface NextStep {
  title: string;
  detail?: string;
  icon: string;
  command: string;
  selection: Selection;
}

/** What the user can do next with a job, the likeliest first. The tree lists these, and notifications offer them. */
export function nextSteps(view: JobView): NextStep[] {
  const { job } = view;
  const step = (title: string, icon: string, command: string, more?: Partial<NextStep>): NextStep => ({
    title,
    icon,
    command: `ralph.${command}`,
    selection: { jobId: job.id },
    ...more,
  });
  if (view.live) return can(view, 'retry') ? [step('Retry Now', 'debug-restart', 'retryNow')] : [];

  const reason = endingOf(job)?.reason;
  const reverted = isReverted(job);
  const passed = reason === 'verification_passed' && !reverted;
  const inReview = can(view, 'review');
  const goOn = inReview || reason === 'no_progress' ? 'Continue' : 'Resume';
  const best = !inReview && can(view, 'revert') && !reverted && betterAttempt(job);
  return [
    can(view, 'answer') && step('Answer…', 'comment', 'answer'),
    can(view, 'accept') && step('Review Protected Files…', 'shield', 'reviewProtected'),
    can(view, 'allow') && step('Allow…', 'unlock', 'allow'),
    can(view, 'resume') && !passed && step(goOn, 'debug-continue', 'resume'),
    can(view, 'extend') &&
      step('Continue with More', 'debug-continue', 'continueWithMore', { detail: describeTopUp(job) }),
    inReview && step('Revert and Retry', 'debug-restart', 'revertAndRetry'),
    inReview && step('Stop', 'debug-stop', 'stop'),
    best &&
      !best.isCurrent &&
      step('Go Back to the Best', 'star-full', 'revert', {
        detail: `attempt ${best.number}, ${best.outcome}`,
        selection: { jobId: job.id, attempt: best.number },
      }),
    passed && hasAttempts(job) && step('Show Changes', 'diff-multiple', 'showChanges'),
    can(view, 'close') && can(view, 'apply') && step('Apply to Workspace', 'git-merge', 'applyWorktree'),
    can(view, 'close') && step('Keep as Branch', 'git-branch', 'keepWorktree'),
    can(view, 'close') && step('Discard Worktree…', 'trash', 'discardWorktree'),
    can(view, 'undo') && reverted && step('Undo Revert', 'redo', 'undoRevert'),
    job.worktree?.applied && step('Undo Apply', 'redo', 'undoRevert'),
  ].filter((each) => typeof each === 'object' && each !== null);
}

/** The last run of a task list holds the whole list's time and cost, and its own task's attempts. */
export function largerBudget(job: Job): Partial<Budget> {
  const run = job.runs.at(-1);
  return run ? topUp(planOf(job).budget, run.spent) : {};
}

function describeTopUp(job: Job): string {
  const { attempts, minutes, usd, tokens } = largerBudget(job);
  const totals = joinFacts([
    attempts !== undefined && plural(attempts, 'attempt'),
    minutes !== undefined && formatDuration(minutes * 60_000),
    usd !== undefined && formatUsd(usd),
    tokens !== undefined && formatTokens(tokens),
  ]);
  return totals && `up to ${totals}`;
}

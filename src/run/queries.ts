import { RalphError } from '../errors.ts';
import { oneLine, plural } from '../text.ts';
import { type Spent, withUsage } from './budget.ts';
import { hasPassed } from './ending.ts';
import type { Attempt, Lane, Revert, Run, TaskState } from './state.ts';

export function openLane({ lanes }: Run): Lane | undefined {
  const lane = lanes.at(-1);
  return lane?.closed ? undefined : lane;
}

export function findAttempt({ id, attempts }: Run, number: number): Attempt {
  const found = attempts[number - 1];
  if (found) return found;
  const range = attempts.length === 0 ? 'It has made none.' : `Its attempts are 1 to ${attempts.length}.`;
  throw new RalphError('usage', `Run ${id} has no attempt ${number}. ${range}`);
}

export function titleOf({ plan: { list, goal } }: Run): string {
  const firstLine = goal
    ?.trim()
    .split('\n', 1)[0]
    ?.replace(/^#+\s+/, '');
  return list?.file ?? oneLine(firstLine ?? 'Make the checks pass', 80);
}

/** With what a call under way, or one that was cut off, has reported. */
export function spentOf(run: Run): Spent {
  return withUsage(run.spent, openLane(run)?.usage ?? null);
}

/** What counts against the budget: each lane has its own attempts, and the rest is the whole run's. */
export function spentIn(run: Run, lane: Lane | undefined): Spent {
  return { ...spentOf(run), attempts: lane?.attemptsSpent ?? 0 };
}

/** A run that passed is over, unless the user has reverted some of it since. */
export function canResume(run: Run): boolean {
  return !run.worktree?.closed && (!hasPassed(run.ending) || wasJustReverted(run));
}

export const hasOpenWorktree = ({ worktree }: Run): boolean => worktree !== null && !worktree.closed;

/** Whether the user has reverted or undone anything since the run last looked at the files. */
export function wasJustReverted({ reverts, revertsSeen }: Run): boolean {
  return reverts.slice(revertsSeen).some(({ by }) => by === 'user');
}

/** Whether the user has reverted files since the last checks, which then say nothing about them. */
export function isReverted({ reverts, revertsSeen }: Run): boolean {
  return reverts.slice(revertsSeen).some(({ by, undoes, undone }) => by === 'user' && !undoes && !undone);
}

export function revertToUndo({ reverts, worktree }: Run): Revert | undefined {
  return reverts.findLast(
    ({ by, changes, undoes, undone, overwritesUser }) =>
      !undone &&
      changes.length > 0 &&
      // An undo is itself worth undoing only if it overwrote something that no other step brings back.
      (!undoes || overwritesUser) &&
      (by === 'apply' || !worktree?.closed),
  );
}

export const isDone = ({ status }: TaskState): boolean => status === 'done' || status === 'verified';
export const isLeft = ({ status }: TaskState): boolean => status === 'set_aside' || status === 'skipped';

/** "3 of 5 tasks done". */
export function describeProgress({ tasks }: Run): string {
  const required = tasks.filter(({ status }) => status !== 'optional');
  return `${required.filter(isDone).length} of ${plural(required.length, 'task')} done`;
}

/** File names within a run's log folder. */
export const promptLog = (attempt: number): string => `attempt-${attempt}.prompt.md`;
export const activityLog = (attempt: number): string => `attempt-${attempt}.agent.log`;

import type { Ending } from '../loop/ending.ts';
import { attemptsOf, canResume, endingOf, type Job } from '../runs/job.ts';
import { canUndo } from '../runs/revert.ts';
import type { JobsModel, JobView } from './model.ts';

/** What can be done with a job. Menus and the palette match these words, and commands check them again. */
const ABILITIES = {
  stop: ({ job, live, stopping }) => (live ? !stopping : isOnHold(job) && canResume(job)),
  pause: ({ job, live, stopping }) => live && !stopping && !job.runs.at(-1)?.pauseRequested,
  retry: ({ job, live }) => live && Boolean(job.runs.at(-1)?.waiting),
  resume: ({ job, live }) => !live && canResume(job) && !isOutOfBudget(endingOf(job)),
  extend: ({ job, live }) => !live && canResume(job) && isOutOfBudget(endingOf(job)),
  answer: (view) => waitsFor(view, 'blocked'),
  accept: (view) => waitsFor(view, 'tampering'),
  allow: (view) => waitsFor(view, 'denied'),
  permit: ({ job }) => attemptsOf(job).some(({ attempt }) => attempt.call?.denials.length),
  review: (view) => waitsFor(view, 'review'),
  note: ({ job, live }) => live || canResume(job),
  revert: ({ job }) => hasAttempts(job) && !job.worktree?.closed,
  undo: ({ job, live }) => !live && canUndo(job),
  apply: ({ job, live }) =>
    !live && hasAttempts(job) && (hasOpenWorktree(job) || job.worktree?.closed === 'discarded'),
  close: ({ job, live }) => !live && hasOpenWorktree(job),
  delete: ({ job, live }) => !live && !hasOpenWorktree(job),
} satisfies Record<string, (view: JobView) => boolean>;

export type Ability = keyof typeof ABILITIES;

export const can = (view: JobView, ability: Ability): boolean => ABILITIES[ability](view);

export function abilitiesOf(view: JobView): Ability[] {
  return (Object.keys(ABILITIES) as Ability[]).filter((ability) => can(view, ability));
}

/** The jobs that are not history yet: the live ones, those with an open worktree, and each folder's newest. */
export function currentJobs({ jobs }: JobsModel): JobView[] {
  const folders = new Set<unknown>();
  return jobs.filter(({ workspace, job, live }) => {
    const isNewest = !folders.has(workspace);
    folders.add(workspace);
    return isNewest || live || hasOpenWorktree(job);
  });
}

export function isOutOfBudget(ending: Ending | null): boolean {
  return ending?.reason.endsWith('_budget') ?? false;
}

export const hasAttempts = ({ runs }: Job): boolean => runs.some(({ attempts }) => attempts.length > 0);

const hasOpenWorktree = ({ worktree }: Job): boolean => worktree !== null && !worktree.closed;

/** Interrupted, paused or waiting for a person. It asks for attention until it is resumed or stopped. */
function isOnHold(job: Job): boolean {
  const ending = endingOf(job);
  return ending === null || ending.cause !== undefined;
}

function waitsFor({ job, live }: JobView, cause: Ending['cause']): boolean {
  return !live && canResume(job) && endingOf(job)?.cause === cause;
}

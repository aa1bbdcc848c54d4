import { randomBytes } from 'node:crypto';
import { readdir } from 'node:fs/promises';
import { ignoreMissing, RalphError } from '../errors.ts';
import { exists } from '../exists.ts';
import { liveClaims } from '../journal/lock.ts';
import { JournalReader } from '../journal/reader.ts';
import type { Spent } from '../loop/budget.ts';
import type { Ending } from '../loop/ending.ts';
import type { RunEvent } from '../loop/events.ts';
import { runFold } from '../loop/fold.ts';
import type { RunPlan } from '../loop/plan.ts';
import { revertToUndo } from '../loop/queries.ts';
import type { Attempt, RunState } from '../loop/state.ts';
import { oneAtATime } from '../one-at-a-time.ts';
import { type ListEvent, listFold, type ListState, taskRunId } from '../tasks/list-state.ts';
import { type WorktreeEvent, worktreeFold, type WorktreeState } from '../worktrees/state.ts';
import {
  jobsFolder,
  listJournal,
  locksFolder,
  runJournal,
  type Workspace,
  worktreeJournal,
} from './workspace.ts';

/** What the user starts, and calls a run: one run of the loop, or a task list with one for each task. */
export interface Job {
  id: string;
  list: ListState | null;
  /** Exactly one, unless this is a task list. */
  runs: RunState[];
  worktree: WorktreeState | null;
}

const JOB_ID = /^\d{8}-\d{6}-[\da-f]{5}$/;

/** Sorts by time, and reads like `20270102-073715-123ab`. */
export function newJobId(): string {
  const [date, time] = new Date().toISOString().replace(/[-:Z]/g, '').split('T');
  return `${date}-${time!.replace('.', '-')}${randomBytes(1).toString('hex')}`;
}

/** Newest first. */
export async function listJobIds(workspace: Workspace): Promise<string[]> {
  const names = (await readdir(jobsFolder(workspace)).catch(ignoreMissing)) ?? [];
  const begun = await Promise.all(
    names
      .filter((name) => JOB_ID.test(name))
      .map(async (id) =>
        (await exists(runJournal(workspace, id))) || (await exists(listJournal(workspace, id))) ? [id] : [],
      ),
  );
  return begun.flat().sort().reverse();
}

/** The jobs that a living process is running now. One that is neither live nor ended was interrupted. */
export async function liveJobIds(workspace: Workspace): Promise<string[]> {
  return (await liveClaims(locksFolder(workspace)))
    .filter(({ running }) => running)
    .map(({ jobId }) => jobId);
}

/** The job with this id, or the latest. */
export async function loadJob(workspace: Workspace, id?: string): Promise<Job> {
  const chosen = id ?? (await listJobIds(workspace))[0];
  const job = chosen !== undefined && JOB_ID.test(chosen) && (await new JobReader(workspace, chosen).read());
  if (job) return job;
  throw new RalphError(
    'no_run',
    id ? `There is no run ${id} in this folder.` : 'There is no run in this folder yet.',
  );
}

/** Follows a job's journals. Each `read` costs only what was appended, and updates the same state objects. */
export class JobReader {
  private readonly list: JournalReader<ListState, ListEvent>;
  private readonly worktree: JournalReader<WorktreeState, WorktreeEvent>;
  private readonly runReaders: JournalReader<RunState, RunEvent>[] = [];
  private readonly runs: RunState[] = [];
  private readonly inTurn = oneAtATime();

  constructor(
    private readonly workspace: Workspace,
    private readonly id: string,
  ) {
    this.list = new JournalReader(listJournal(workspace, id), listFold);
    this.worktree = new JournalReader(worktreeJournal(workspace, id), worktreeFold);
  }

  /** Grows whenever a `read` finds something new. */
  get bytesRead(): number {
    return [this.list, this.worktree, ...this.runReaders].reduce((sum, { offset }) => sum + offset, 0);
  }

  /** Null if the job does not exist. */
  read(): Promise<Job | null> {
    return this.inTurn(() => this.catchUp());
  }

  private async catchUp(): Promise<Job | null> {
    const { id, workspace, runs } = this;
    const list = await this.list.read();
    // Only the last run of a list is ever appended to.
    for (let index = Math.max(runs.length - 1, 0); index < (list ? list.runCount : 1); index++) {
      const file = runJournal(workspace, list ? taskRunId(id, index) : id);
      const run = await (this.runReaders[index] ??= new JournalReader(file, runFold)).read();
      if (!run) break;
      runs[index] = run;
    }
    return list || runs.length > 0 ? { id, list, runs, worktree: await this.worktree.read() } : null;
  }
}

export const endingOf = ({ list, runs }: Job): Ending | null => (list ?? runs[0]!).ending;
export const planOf = ({ list, runs }: Job): RunPlan => (list ? list.plan.run : runs[0]!.plan);
export const startedAtOf = ({ list, runs }: Job): number => (list ?? runs[0]!).startedAt;

/** A job that passed is over, unless the user has reverted some of it since. */
export function canResume(job: Job): boolean {
  if (job.worktree?.closed) return false;
  return endingOf(job)?.reason !== 'verification_passed' || job.runs.at(-1)?.tree === null;
}

/** Whether the user has reverted files since the last checks, which then say nothing about them. */
export function isReverted({ runs }: Job): boolean {
  const run = runs.at(-1);
  const revert = run?.tree === null ? revertToUndo([run]) : undefined;
  return revert !== undefined && !revert.undoes && revert.afterAttempt === run?.attempts.length;
}

/** The folder in which the agent works. */
export const rootOf = (workspace: Workspace, job: Job): string => job.worktree?.root ?? workspace.root;

export function spentOf({ runs }: Job): Spent {
  const attempts = runs.reduce((sum, { spent }) => sum + spent.attempts, 0);
  return { ms: 0, waitedMs: 0, usd: null, tokens: 0, unpricedTokens: 0, ...runs.at(-1)?.spent, attempts };
}

export interface JobAttempt {
  /** Counts on through the tasks of a list. */
  number: number;
  run: RunState;
  attempt: Attempt;
}

export function attemptsOf({ runs }: Job): JobAttempt[] {
  return runs
    .flatMap((run) => run.attempts.map((attempt) => ({ run, attempt })))
    .map((each, index) => ({ number: index + 1, ...each }));
}

export function findAttempt(job: Job, number: number): JobAttempt {
  const all = attemptsOf(job);
  const found = all[number - 1];
  if (found) return found;
  const range = all.length === 0 ? 'It has made none.' : `Its attempts are 1 to ${all.length}.`;
  throw new RalphError('usage', `Run ${job.id} has no attempt ${number}. ${range}`);
}

import type { RestoreResult } from '../checkpoints/types.ts';
import { RalphError } from '../errors.ts';
import { checkpointAttempt } from '../loop/attribution.ts';
import type { RunFiles } from '../loop/context.ts';
import { revertToUndo } from '../loop/queries.ts';
import {
  applyRevert,
  type ConfirmOverwrite,
  confirmed,
  markAfter,
  markBefore,
  planRevert,
  planUndo,
} from '../loop/revert.ts';
import type { Mark } from '../loop/state.ts';
import { takeBackTicks } from '../tasks/ticks.ts';
import { undoApply } from '../worktrees/apply.ts';
import { stopJob } from './control.ts';
import { findAttempt, type Job, loadJob } from './job.ts';
import { rememberUndo } from './retention.ts';
import { withRun, withSession } from './session.ts';
import { logFolder, type Workspace } from './workspace.ts';

/** Attempts are counted through the whole job. After attempt 0 is before the run. */
export interface RevertTarget {
  to: 'after' | 'before';
  attempt: number;
  /** Only these files. */
  paths?: string[];
}

/** Stops the job if it is live, and brings back the files that it changed. Null if the user declined. */
export async function revertJob(
  workspace: Workspace,
  jobId: string,
  target: RevertTarget,
  confirm: ConfirmOverwrite,
): Promise<RestoreResult | null> {
  if (target.attempt !== 0) findAttempt(await loadJob(workspace, jobId), target.attempt);

  await stopJob(workspace, jobId);
  return withSettledJob(workspace, jobId, async (files, job) => {
    const history = job.runs.flatMap((run) => run.history);
    const mark = markOf(job, target);
    const plan = await confirmed(() => planRevert(files.checkpoints, history, mark, target.paths), confirm);
    if (!plan) return null;
    if (plan.changes.length === 0) return { restored: [], skipped: [] };
    await rememberUndo(workspace, jobId);
    return applyRevert(files, plan, { by: 'user', target: describeTarget(target) });
  });
}

/** Takes back the job's latest revert, or the applying of its worktree. Null if the user declined. */
export async function undoRevert(
  workspace: Workspace,
  jobId: string,
  confirm: ConfirmOverwrite,
): Promise<RestoreResult | null> {
  const loaded = await loadJob(workspace, jobId);
  if (!canUndo(loaded)) throw new RalphError('usage', 'There is no revert to undo.');
  if (loaded.worktree?.applied) return undoApply(workspace, jobId, confirm);

  await stopJob(workspace, jobId);
  return withSettledJob(workspace, jobId, async (files, job) => {
    const revert = revertToUndo(job.runs);
    if (!revert) throw new RalphError('usage', 'There is no revert to undo.');
    const plan = await confirmed(() => planUndo(files.checkpoints, revert), confirm);
    return (
      plan &&
      applyRevert(files, plan, {
        by: 'user',
        target: 'how they were before the last revert',
        undoes: revert.op,
      })
    );
  });
}

export function canUndo({ runs, worktree }: Job): boolean {
  if (worktree?.applied) return true;
  return !worktree?.closed && revertToUndo(runs) !== undefined;
}

/** Checkpoints what an interrupted agent left, so that it can be reviewed without a resume. */
export function checkpointInterrupted(workspace: Workspace, jobId: string): Promise<Job> {
  return withSettledJob(workspace, jobId, async (_, job) => job);
}

/** Under the lock, and with what an interrupted agent left checkpointed. */
async function withSettledJob<T>(
  workspace: Workspace,
  jobId: string,
  work: (files: RunFiles, job: Job) => Promise<T>,
): Promise<T> {
  return withSession(workspace, jobId, (session, job) => {
    if (job.worktree?.closed)
      throw new RalphError(
        'worktree',
        `The worktree of run ${jobId} is gone, so there is nothing to revert.`,
      );
    if (!job.runs[0]?.start) throw new RalphError('usage', `Run ${jobId} has changed nothing yet.`);

    return withRun(session, job.runs.at(-1)!.id, async (files) => {
      await files.noticeCrash();
      if (files.run.attempts.at(-1)?.after === null) {
        // A task file that the agent broke must not stand in the way of the revert that mends it.
        if (job.list)
          await takeBackTicks(files, job.list, logFolder(workspace, files.run.id)).catch(() => {});
        await checkpointAttempt(files);
      }
      return work(files, { ...job, runs: job.runs.with(-1, files.run) });
    });
  });
}

function markOf(job: Job, target: RevertTarget): Mark {
  if (target.attempt === 0) return { checkpointId: job.runs[0]!.start!.id, historyLength: 0 };
  const { run, attempt } = findAttempt(job, target.attempt);
  const mark = target.to === 'before' ? markBefore(attempt) : markAfter(attempt);
  const earlierEdits = job.runs
    .slice(0, job.runs.indexOf(run))
    .reduce((sum, { history }) => sum + history.length, 0);
  return { ...mark, historyLength: earlierEdits + mark.historyLength };
}

export function describeTarget({ to, attempt }: RevertTarget): string {
  if (attempt === 0) return 'how they were before the run';
  return to === 'before' ? `how they were before attempt ${attempt}` : `how attempt ${attempt} left them`;
}

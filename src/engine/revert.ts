import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { recover } from '../edits/checkpoint.ts';
import { type Ask, type Reverted, revertTo, undo } from '../edits/revert.ts';
import { ignoreMissing, RalphError } from '../errors.ts';
import { claimWorktree } from '../git/worktree.ts';
import type { Context } from '../run/context.ts';
import { findAttempt, openLane, revertToUndo } from '../run/queries.ts';
import type { Mark, Run } from '../run/state.ts';
import { stopRun } from './control.ts';
import { withRun } from './open.ts';
import { swapsFolder, type Workspace } from './places.ts';
import { liveRunIds, loadRun } from './runs.ts';

/** After attempt 0 is before the run. */
export interface RevertTarget {
  to: 'after' | 'before';
  attempt: number;
  /** Only these files. */
  paths?: string[];
}

/** Stops the run if it is live, and brings back the files that it changed. Null if the user cancels. */
export async function revertRun(
  workspace: Workspace,
  id: string,
  target: RevertTarget,
  ask: Ask,
): Promise<Reverted | null> {
  const seen = await loadRun(workspace, id);
  if (target.attempt !== 0) findAttempt(seen, target.attempt);
  if (seen.worktree) await claimWorktree(workspace.root, seen.worktree.folder);
  await stopRun(workspace, id);

  return withRun(workspace, id, async (context) => {
    const { run } = context;
    if (run.worktree?.closed)
      throw new RalphError('worktree', `The worktree of run ${id} is gone, so there is nothing to revert.`);
    await settleFiles(context);
    return revertTo(
      context,
      markOf(run, target),
      { by: 'user', target: describeTarget(target) },
      ask,
      target.paths,
    );
  });
}

/** Takes back the latest revert, whether the user's or Ralph's own, or the applying of a worktree. Null if the user cancels. */
export async function undoRevert(workspace: Workspace, id: string, ask: Ask): Promise<Reverted | null> {
  const seen = await loadRun(workspace, id);
  const { op, by } = revertToUndo(seen) ?? {};
  if (!op) throw new RalphError('usage', 'There is no revert to undo.');
  if (seen.worktree) await claimWorktree(workspace.root, seen.worktree.folder);
  await stopRun(workspace, id);

  const takeBack = async (context: Context): Promise<Reverted | null> => {
    const revert = revertToUndo(context.run);
    if (revert?.op !== op)
      throw new RalphError('usage', `Run ${id} has moved on meanwhile. Look at it again.`);
    if (by !== 'apply') await settleFiles(context);
    return undo(context, revert, ask);
  };
  return withRun(workspace, id, takeBack, by === 'apply' ? workspace.root : undefined);
}

/** Checkpoints what an interrupted agent left, so that it can be reviewed without a resume. */
export function checkpointInterrupted(workspace: Workspace, id: string): Promise<Run> {
  return withRun(workspace, id, async (context) => {
    await settleFiles(context);
    return context.run;
  });
}

/** Brings back the files that a run had swapped for older ones when it died. */
export async function undoSwaps(workspace: Workspace): Promise<void> {
  const marked = (await readdir(swapsFolder(workspace)).catch(ignoreMissing)) ?? [];
  const live = marked.length > 0 ? await liveRunIds(workspace) : [];
  for (const id of marked.filter((one) => !live.includes(one))) {
    try {
      await checkpointInterrupted(workspace, id);
    } catch (error) {
      // Whoever holds the lock does it, and a run or a worktree that is gone needs nothing.
      if (error instanceof RalphError && error.code === 'locked') continue;
      if (!(error instanceof RalphError)) throw error;
    }
    await rm(join(swapsFolder(workspace), id), { recursive: true, force: true });
  }
}

export async function settleFiles(context: Context): Promise<void> {
  const lane = openLane(context.run);
  if (!lane || context.run.worktree?.closed) return;
  await recover(context, lane).catch((error: unknown) => {
    // A task file that the agent broke must not stand in the way of the revert that mends it.
    if (lane.writer) throw error;
  });
}

export function describeTarget({ to, attempt }: RevertTarget): string {
  if (attempt === 0) return 'how they were before the run';
  return to === 'before' ? `how they were before attempt ${attempt}` : `how attempt ${attempt} left them`;
}

function markOf(run: Run, { to, attempt }: RevertTarget): Mark {
  if (attempt > 0) return findAttempt(run, attempt)[to === 'before' ? 'start' : 'end'];
  if (!run.start) throw new RalphError('usage', `Run ${run.id} has changed nothing yet.`);
  return { checkpointId: run.start.id, ledgerLength: 0 };
}

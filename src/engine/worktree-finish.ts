import { dirname } from 'node:path';
import { type Applied, apply } from '../edits/apply.ts';
import { commitToBranch } from '../edits/keep.ts';
import { RalphError } from '../errors.ts';
import { exists } from '../exists.ts';
import { claimWorktree, removeWorktree } from '../git/worktree.ts';
import type { Context } from '../run/context.ts';
import type { Worktree } from '../run/state.ts';
import { stopRun } from './control.ts';
import { withRun } from './open.ts';
import type { Workspace } from './places.ts';
import { settleFiles } from './revert.ts';
import { loadRun } from './runs.ts';

/** Merges the run's changes into the workspace, and removes the worktree. */
export async function applyWorktree(
  workspace: Workspace,
  id: string,
  { markers = false } = {},
): Promise<Applied> {
  await withWorktree(workspace, id, async (_, { closed }) => {
    if (closed === 'applied') throw new RalphError('worktree', `Run ${id} is already applied.`);
  });
  const applyAndClose = async (context: Context): Promise<Applied> => {
    const result = await apply(context, markers);
    if (result.applied) await close(workspace, context, 'applied');
    return result;
  };
  return withRun(workspace, id, applyAndClose, workspace.root);
}

/** Commits the run's work to its branch, and removes the worktree. */
export function keepWorktree(
  workspace: Workspace,
  id: string,
): Promise<{ branch: string; remarks: string[] }> {
  return withWorktree(workspace, id, async (context, { branch, closed, stage }) => {
    if (closed || stage === 'planned') throw new RalphError('worktree', `Run ${id} has no open worktree.`);
    const remarks = await commitToBranch(context);
    await close(workspace, context, 'kept');
    return { branch, remarks };
  });
}

/** Removes the worktree and its branch. Its last state stays in the run's checkpoints. */
export function discardWorktree(workspace: Workspace, id: string): Promise<void> {
  return withWorktree(workspace, id, async (context, { closed }) => {
    if (!closed) await close(workspace, context, 'discarded');
    else if (closed !== 'discarded')
      throw new RalphError('worktree', `The worktree of run ${id} is already ${closed}.`);
  });
}

/** Stops the run, and checkpoints its worktree before anything is done with it. */
async function withWorktree<T>(
  workspace: Workspace,
  id: string,
  work: (context: Context, worktree: Worktree) => Promise<T>,
): Promise<T> {
  const { worktree: place } = await loadRun(workspace, id);
  if (!place) throw new RalphError('worktree', `Run ${id} did not use a worktree.`);
  await claimWorktree(workspace.root, place.folder);
  await stopRun(workspace, id);

  return withRun(workspace, id, async (context) => {
    const worktree = context.run.worktree!;
    if (!worktree.closed && (await exists(worktree.root))) {
      await settleFiles(context);
      await context.record({
        type: 'worktree_checkpointed',
        checkpoint: await context.checkpoints.snapshot(),
      });
    } else if (worktree.closed && (await exists(dirname(worktree.folder)))) {
      // Its removal was cut off.
      await removeWorktree(workspace.root, worktree, { keepBranch: worktree.closed === 'kept' });
    }
    return work(context, worktree);
  });
}

/** Journalled first, so that a worktree which is half removed is never checkpointed or resumed. */
async function close(
  { root }: Workspace,
  context: Context,
  outcome: NonNullable<Worktree['closed']>,
): Promise<void> {
  const worktree = context.run.worktree!;
  const wasOpen = !worktree.closed;
  await context.record({ type: 'worktree_closed', outcome });
  if (wasOpen) await removeWorktree(root, worktree, { keepBranch: outcome === 'kept' });
}

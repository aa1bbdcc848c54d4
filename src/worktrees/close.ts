import { stat } from 'node:fs/promises';
import { ignoreMissing, RalphError } from '../errors.ts';
import { Journal } from '../journal/journal.ts';
import { titleOf } from '../report/job.ts';
import { stopJob } from '../runs/control.ts';
import type { Job } from '../runs/job.ts';
import { withSession } from '../runs/session.ts';
import { type Workspace, worktreeJournal } from '../runs/workspace.ts';
import { removeWorktree, worktreeGit } from './git.ts';
import { type WorktreeEvent, worktreeFold, type WorktreeOutcome, type WorktreeState } from './state.ts';

export type WorktreeJournal = Journal<WorktreeState, WorktreeEvent>;

/** Commits all that is in the worktree to its branch, removes the worktree, and gives the branch's name. */
export function keepWorktree(workspace: Workspace, jobId: string): Promise<string> {
  return withWorktree(workspace, jobId, async (journal, job) => {
    const { folder, branch, closed, stage } = journal.state;
    if (closed || stage === 'planned') throw new RalphError('worktree', `Run ${jobId} has no open worktree.`);
    // The agent may have moved to another branch, or to none.
    await worktreeGit(folder, 'checkout', '-B', branch);
    await worktreeGit(folder, 'add', '--all', '--verbose');
    if (await worktreeGit(folder, 'diff', '--cached', '--name-only'))
      await worktreeGit(folder, 'commit', `--message=${titleOf(job)}`);
    await closeWorktree(workspace, journal, 'kept');
    return branch;
  });
}

/** Removes the worktree and its branch. Its last state stays in the run's checkpoints. */
export function discardWorktree(workspace: Workspace, jobId: string): Promise<void> {
  return withWorktree(workspace, jobId, async (journal) => {
    if (journal.state.closed) throw new RalphError('worktree', `Run ${jobId} has no open worktree.`);
    await closeWorktree(workspace, journal, 'discarded');
  });
}

/** Stops the job, and checkpoints its worktree before anything is done with it. */
export async function withWorktree<T>(
  workspace: Workspace,
  jobId: string,
  work: (journal: WorktreeJournal, job: Job) => Promise<T>,
): Promise<T> {
  const file = worktreeJournal(workspace, jobId);
  if (!(await stat(file).catch(ignoreMissing)))
    throw new RalphError('worktree', `Run ${jobId} did not use a worktree.`);
  await stopJob(workspace, jobId);

  return withSession(workspace, jobId, async ({ checkpoints, root }, job) => {
    const journal = await Journal.open(file, worktreeFold);
    try {
      if (!journal.state.closed && (await stat(root).catch(ignoreMissing))) {
        await journal.append(
          { type: 'worktree_checkpointed', finalId: (await checkpoints.snapshot()).id },
          { durable: true },
        );
      }
      return await work(journal, job);
    } finally {
      await journal.close();
    }
  });
}

/** Journalled first, so that a worktree which is half removed is never checkpointed or resumed. */
export async function closeWorktree(
  { root }: Workspace,
  journal: WorktreeJournal,
  outcome: WorktreeOutcome,
): Promise<void> {
  const wasOpen = !journal.state.closed;
  await journal.append({ type: 'worktree_closed', outcome });
  if (wasOpen) await removeWorktree(root, journal.state, { keepBranch: outcome === 'kept' });
}

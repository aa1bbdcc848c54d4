import { dirname } from 'node:path';
import { CACHES } from '../checkpoints/coverage.ts';
import { RalphError } from '../errors.ts';
import { exists } from '../exists.ts';
import { hasIdentity } from '../git/user-git.ts';
import { Journal } from '../journal/journal.ts';
import { titleOf } from '../report/job.ts';
import { stopJob } from '../runs/control.ts';
import type { Job } from '../runs/job.ts';
import { withSession } from '../runs/session.ts';
import { type Workspace, worktreeJournal } from '../runs/workspace.ts';
import { removeWorktree, worktreeGit } from './git.ts';
import { type WorktreeEvent, worktreeFold, type WorktreeOutcome, type WorktreeState } from './state.ts';

export type WorktreeJournal = Journal<WorktreeState, WorktreeEvent>;

const NO_CACHES = CACHES.flatMap((name) => [`:(exclude,glob)**/${name}`, `:(exclude,glob)**/${name}/**`]);
const STAND_IN_IDENTITY = ['-c', 'user.name=Ralph', '-c', 'user.email=ralph@localhost'];

/** Commits all that is in the worktree to its branch, removes the worktree, and gives the branch's name. */
export function keepWorktree(workspace: Workspace, jobId: string): Promise<string> {
  return withWorktree(workspace, jobId, async (journal, job) => {
    const { folder, branch, closed, stage } = journal.state;
    if (closed || stage === 'planned') throw new RalphError('worktree', `Run ${jobId} has no open worktree.`);
    // The agent may have moved to another branch, or to none.
    await worktreeGit(folder, 'checkout', '-B', branch);
    await worktreeGit(folder, 'add', '--update', '--verbose');
    // What the set-up and the checks left is not the work, even where nothing ignores it.
    await worktreeGit(folder, 'add', '--all', '--verbose', '--', '.', ...NO_CACHES);
    if (await worktreeGit(folder, 'diff', '--cached', '--name-only')) {
      const identity = (await hasIdentity(folder)) ? [] : STAND_IN_IDENTITY;
      await worktreeGit(folder, ...identity, 'commit', `--message=${titleOf(job)}`);
    }
    await closeWorktree(workspace, journal, 'kept');
    return branch;
  });
}

/** Removes the worktree and its branch. Its last state stays in the run's checkpoints. */
export function discardWorktree(workspace: Workspace, jobId: string): Promise<void> {
  return withWorktree(workspace, jobId, async (journal) => {
    const { closed } = journal.state;
    if (!closed) await closeWorktree(workspace, journal, 'discarded');
    else if (closed !== 'discarded')
      throw new RalphError('worktree', `The worktree of run ${jobId} is already ${closed}.`);
  });
}

/** Stops the job, and checkpoints its worktree before anything is done with it. */
export async function withWorktree<T>(
  workspace: Workspace,
  jobId: string,
  work: (journal: WorktreeJournal, job: Job) => Promise<T>,
): Promise<T> {
  const file = worktreeJournal(workspace, jobId);
  if (!(await exists(file))) throw new RalphError('worktree', `Run ${jobId} did not use a worktree.`);
  await stopJob(workspace, jobId);

  return withSession(workspace, jobId, async ({ checkpoints, root }, job) => {
    const journal = await Journal.open(file, worktreeFold);
    try {
      const { closed, folder } = journal.state;
      if (!closed && (await exists(root))) {
        await journal.append(
          { type: 'worktree_checkpointed', final: await checkpoints.snapshot() },
          { durable: true },
        );
      } else if (closed && (await exists(dirname(folder)))) {
        // Its removal was cut off.
        await removeWorktree(workspace.root, journal.state, { keepBranch: closed === 'kept' });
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

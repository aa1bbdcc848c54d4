import { pathsOf } from '../checkpoints/content.ts';
import { filesAddedSince, worktreeGit } from '../git/worktree.ts';
import type { Context } from '../run/context.ts';
import { titleOf } from '../run/queries.ts';
import { someOf } from '../text.ts';
import { workInWorktree } from './apply.ts';
import { commitChanges } from './commit.ts';

/** Commits the run's work to its branch, and none of the user's uncommitted work. Gives remarks for the user. */
export async function commitToBranch(context: Context): Promise<string[]> {
  const { run, root, checkpoints } = context;
  const { branch, base } = run.worktree!;
  const work = run.start ? await workInWorktree(context) : [];

  // The agent may have moved to another branch, or to none.
  await worktreeGit(root, (git) => git.checkout(['-B', branch]));
  // Its own `git add -A` takes in the user's untracked files, and then its commits cannot stay.
  const added = base && run.start ? await filesAddedSince(root, base) : [];
  if (added.length > 0 && (await checkpoints.blobsAt(run.start!.id, added)).some((blob) => blob !== null))
    await worktreeGit(root, (git) => git.reset(['--mixed', base!]));

  const ignored = pathsOf(work.filter((change) => change.ignored));
  const changes = work.filter((change) => !change.ignored);
  const { tangled, leftOut } = await commitChanges(context, changes, titleOf(run), { onOwnBranch: true });
  const missing = [...leftOut, ...ignored];
  return [
    tangled.length > 0 &&
      `These also hold your uncommitted edits, on which the run built: ${someOf(tangled)}.`,
    missing.length > 0 &&
      `Left out, as they are ignored or untracked files of yours: ${someOf(missing)}. Applying the run still brings them.`,
  ].filter((remark) => remark !== false);
}

import { rm } from 'node:fs/promises';
import { devNull } from 'node:os';
import { dirname } from 'node:path';
import { messageOf, RalphError } from '../errors.ts';
import { userGit } from '../git/user-git.ts';
import type { WorktreePlan } from './state.ts';

/** Runs git in the user's repository without their hooks, which are for their own checkouts and commits. */
export async function worktreeGit(folder: string, ...args: string[]): Promise<string> {
  const git = userGit(folder, {}, { config: [`core.hooksPath=${devNull}`], allowConfig: ['core.hooksPath'] });
  return git.raw(args).catch((error: unknown) => {
    throw new RalphError('worktree', `git failed: ${messageOf(error).trim()}`);
  });
}

/** Removes whatever exists of a worktree, even a half-made one. The folder above it, which is the job's, goes last. */
export async function removeWorktree(
  root: string,
  { folder, branch }: WorktreePlan,
  { keepBranch = false } = {},
): Promise<void> {
  await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  const listed = await worktreeGit(root, 'worktree', 'list', '--porcelain');
  // Only this one: `prune` would also forget the user's worktrees on drives that are not mounted.
  if (listed.replaceAll('\\', '/').includes(`worktree ${folder.replaceAll('\\', '/')}\n`)) {
    await worktreeGit(root, 'worktree', 'remove', '--force', '--force', folder);
  }
  if (!keepBranch && (await worktreeGit(root, 'branch', '--list', branch)))
    await worktreeGit(root, 'branch', '-D', branch);
  await rm(dirname(folder), { recursive: true, force: true });
}

import { readFile, realpath, rm } from 'node:fs/promises';
import { devNull } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import type { SimpleGit } from 'simple-git';
import { ignoreMissing, messageOf, RalphError } from '../errors.ts';
import { userGit } from './user-git.ts';

export const NO_HOOKS = `core.hooksPath=${devNull}`;

/** Runs git in the user's repository without their hooks, which are for their own checkouts and commits. */
export async function worktreeGit<T>(folder: string, work: (git: SimpleGit) => PromiseLike<T>): Promise<T> {
  try {
    return await work(userGit(folder, {}, { config: [NO_HOOKS], allowConfig: ['core.hooksPath'] }));
  } catch (error) {
    throw new RalphError('worktree', `git failed: ${messageOf(error).trim()}`);
  }
}

/** Mends a worktree's link to a repository that was renamed. It is refused to a copy of that repository. */
export async function claimWorktree(root: string, folder: string): Promise<void> {
  const link = await readFile(join(folder, '.git'), 'utf8').catch(() => '');
  const linked = /^gitdir: (.+)/.exec(link)?.[1];
  if (!linked) return;
  const owner = await realpath(resolve(folder, linked, '../..')).catch(ignoreMissing);
  const own = await realpath(
    resolve(root, await worktreeGit(root, (git) => git.revparse('--git-common-dir'))),
  );
  if (!owner) await worktreeGit(root, (git) => git.raw('worktree', 'repair', folder));
  else if (owner !== own)
    throw new RalphError(
      'worktree',
      `This folder is a copy. The run's worktree belongs to the repository ${owner}.`,
    );
}

/** Removes whatever exists of a worktree, even a half-made one. The folder above it, which is the run's, goes last. */
export async function removeWorktree(
  root: string,
  { folder, branch }: { folder: string; branch: string },
  { keepBranch = false } = {},
): Promise<void> {
  await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  await worktreeGit(root, async (git) => {
    const listed = await git.raw('worktree', 'list', '--porcelain');
    // Only this one: `prune` would also forget the user's worktrees on drives that are not mounted.
    if (listed.replaceAll('\\', '/').includes(`worktree ${folder.replaceAll('\\', '/')}\n`))
      await git.raw('worktree', 'remove', '--force', '--force', folder);
    if (!keepBranch && (await git.branchLocal()).all.includes(branch))
      await git.deleteLocalBranch(branch, true);
  });
  await rm(dirname(folder), { recursive: true, force: true });
}

/** The files below `folder` that any commit since `base` added. */
export function filesAddedSince(folder: string, base: string): Promise<string[]> {
  return listFiles(folder, [
    'log',
    '-z',
    '--format=',
    '--name-only',
    '--no-renames',
    '--diff-filter=A',
    '--relative',
    `${base}..HEAD`,
  ]);
}

export async function ignoredFiles(folder: string, globs: string[]): Promise<string[]> {
  if (globs.length === 0) return [];
  const patterns = globs.map((glob) => `:(glob)${glob}`);
  return listFiles(folder, [
    'ls-files',
    '-z',
    '--others',
    '--ignored',
    '--exclude-standard',
    '--',
    ...patterns,
  ]);
}

async function listFiles(folder: string, args: string[]): Promise<string[]> {
  return (await worktreeGit(folder, (git) => git.raw(args))).split('\0').filter(Boolean);
}

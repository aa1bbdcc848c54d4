import { lstat, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { SimpleGit } from 'simple-git';
import { type Content, contentOf } from '../checkpoints/content.ts';
import type { FileChange } from '../checkpoints/types.ts';
import { ignoreMissing, messageOf, RalphError } from '../errors.ts';
import { mergeContent } from '../git/merge.ts';
import { userGit } from '../git/user-git.ts';
import type { RunFiles } from '../loop/context.ts';
import { oneLine } from '../text.ts';

const LITERAL = { GIT_LITERAL_PATHSPECS: '1' };

/**
 * Commits these changes and nothing else: what the user has staged or edited, even in the same files,
 * stays staged or edited. Gives the files whose change cannot be told apart from the user's.
 */
export async function commitChanges(
  files: RunFiles,
  changes: FileChange[],
  subject: string,
): Promise<string[]> {
  const scratch = await mkdtemp(join(tmpdir(), 'ralph-commit-'));
  try {
    const fromHead = userGit(files.root, { ...LITERAL, GIT_INDEX_FILE: join(scratch, 'index') });
    const hasHead = await fromHead.raw('rev-parse', '--verify', '--quiet', 'HEAD').catch(() => '');
    await fromHead.raw('read-tree', hasHead ? 'HEAD' : '--empty');

    const leftOut = await stage(fromHead, files, changes, scratch);
    if (await fromHead.raw('diff', '--cached', '--name-only'))
      await fromHead.raw('commit', `--message=${oneLine(subject, 200)}`);
    // Otherwise the user's own index would show the commit as being undone.
    const committed = changes.filter(({ path }) => !leftOut.includes(path));
    await stage(userGit(files.root, LITERAL), files, committed, scratch);
    return leftOut;
  } catch (error) {
    throw new RalphError(
      'tasks',
      `The task is verified, but git could not commit it: ${oneLine(messageOf(error), 1000)}`,
    );
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** Merges each change into the version in `git`'s index, and gives the paths where that conflicts. */
async function stage(
  git: SimpleGit,
  { root, checkpoints }: RunFiles,
  changes: FileChange[],
  scratch: string,
): Promise<string[]> {
  const prefix = (await git.raw('rev-parse', '--show-prefix')).replace(/\n$/, '');
  const conflicts: string[] = [];

  for (const { path, before, after } of changes) {
    const [stagedMode] = (await git.raw('ls-files', '--stage', '--', path)).split(' ');
    const staged: Content = stagedMode ? await git.binaryCatFile(['--filters', `:0:./${path}`]) : null;
    const merged = await mergeContent(
      staged,
      await contentOf(checkpoints, before),
      await contentOf(checkpoints, after),
    );
    if (merged === 'conflict') {
      conflicts.push(path);
    } else if (merged === null) {
      await git.raw('update-index', '--force-remove', '--', path);
    } else {
      const mode = await modeOf(join(root, path), stagedMode);
      await writeFile(join(scratch, 'content'), merged);
      const blob = await git.raw(
        'hash-object',
        '-w',
        mode === '120000' ? '--no-filters' : `--path=${path}`,
        join(scratch, 'content'),
      );
      await git.raw('update-index', '--add', '--replace', '--cacheinfo', mode, blob.trim(), prefix + path);
    }
  }
  return conflicts;
}

async function modeOf(file: string, stagedMode?: string): Promise<string> {
  const info = await lstat(file).catch(ignoreMissing);
  if (info?.isSymbolicLink()) return '120000';
  if (!info || process.platform === 'win32') return stagedMode || '100644';
  return info.mode & 0o100 ? '100755' : '100644';
}

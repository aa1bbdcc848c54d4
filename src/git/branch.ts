import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ignoreMissing } from '../errors.ts';
import { userGit } from './user-git.ts';

const DETACHED = 'a detached HEAD';
const MOST_REFLOG_ENTRIES = 500;

/** Read from the file, since it is asked before every step. */
export async function readBranch(gitDir: string | null): Promise<string | null> {
  const head = gitDir && (await readFile(join(gitDir, 'HEAD'), 'utf8').catch(ignoreMissing));
  if (!head) return null;
  return /^ref: refs\/heads\/(.+)/.exec(head)?.[1] ?? DETACHED;
}

/** Whether a checkout since HEAD left the branch `from` went to another commit, as `git checkout -b` does not. */
export async function switchChangedFiles(root: string, from: string): Promise<boolean> {
  const { all: entries } = await userGit(root)
    .log({ '--walk-reflogs': null, maxCount: MOST_REFLOG_ENTRIES, format: { hash: '%H', action: '%gs' } })
    .catch(() => ({ all: [] }));
  const switches = entries.flatMap(({ hash, action }, index) => {
    const left = /^checkout: moving from (\S+)/.exec(action)?.[1];
    return left ? { left, moved: hash !== (entries[index + 1]?.hash ?? hash) } : [];
  });
  const leaving = from === DETACHED ? 0 : switches.findIndex(({ left }) => left === from);
  return switches.slice(0, leaving + 1).some(({ moved }) => moved);
}

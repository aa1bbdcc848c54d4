import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

import { type EntryTable, decodeIndex } from './git-index.ts';
import { outputOrNothing, runGit, zeroTerminated } from './git.ts';
import { type RawPath, childOf, rawPathFrom, toText } from './paths.ts';
import { modifiedAt } from './stamp.ts';

// Questions to the user's repositories. None of them writes anything, or runs a hook or a filter.

export interface Repository {
  /** Where in the workspace it was found. */
  path: RawPath;
  folder: string;
  top: string;
  gitFolder: string;
  indexFile: string;
}

export async function findRepository(root: string, path: RawPath): Promise<Repository | undefined> {
  const folder = join(root, toText(path));
  const answer = await ask(folder, ['rev-parse', '--show-cdup', '--git-common-dir', '--git-path', 'index']);
  const [up, gitFolder, indexFile] = toText(answer).split('\n');
  if (up === undefined || !gitFolder || !indexFile) return undefined;
  const absolute = (file: string): string => resolve(folder, file);
  return { path, folder, top: absolute(up), gitFolder: absolute(gitFolder), indexFile: absolute(indexFile) };
}

/** Paths from `folder`, each ended by a zero byte. */
export const trackedFiles = ({ folder }: Repository): Promise<string> => ask(folder, ['ls-files', '-z']);

/** What the index says of the files that last changed before it was written. Git cannot vouch for later ones. */
export async function readIndex({ path, folder, top, indexFile }: Repository): Promise<EntryTable> {
  const writtenAt = await modifiedAt(indexFile);
  const prefix = folder === top ? '' : `${rawPathFrom(top, folder)}/`;
  const table = await decodeIndex(await readFile(indexFile).catch(() => Buffer.alloc(0)), (fromTop) =>
    fromTop.startsWith(prefix) ? childOf(path, fromTop.slice(prefix.length)) : undefined,
  );
  table.offsets.forEach(
    (offset, listed) => table.changedBefore(offset, writtenAt) || table.offsets.delete(listed),
  );
  return table;
}

/** Those of `paths` whose blob may differ from the bytes on disk and yet be as long. */
export async function filteredFiles({ folder, path }: Repository, paths: RawPath[]): Promise<Set<RawPath>> {
  const input = zeroTerminated(path ? paths.map((each) => each.slice(path.length + 1)) : paths);
  const answer = await runGit(['-C', folder, 'check-attr', '-z', '--stdin', '--all'], { input });
  const filtered = new Set<RawPath>();
  for (const [, name = '', attribute = '', value] of answer.matchAll(/([^\0]*)\0([^\0]*)\0([^\0]*)\0/g)) {
    if (['filter', 'ident', 'working-tree-encoding'].includes(attribute) && value !== 'unset')
      filtered.add(childOf(path, name));
  }
  return filtered;
}

export async function globalExcludesFile(root: string): Promise<string> {
  const configured = toText(await ask(root, ['config', '--path', 'core.excludesFile'])).trim();
  return resolve(
    root,
    configured || join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git', 'ignore'),
  );
}

/** A repository that git refuses to read counts as none: its files are then covered as any others. */
function ask(folder: string, args: string[]): Promise<string> {
  return outputOrNothing(runGit(['-C', folder, ...args]));
}

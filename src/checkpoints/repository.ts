import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { RalphError } from '../errors.ts';
import { runGit, zeroTerminated } from './git.ts';
import { type RawPath, childOf, toText } from './paths.ts';
import { type Stamp, packStamp } from './stamp.ts';

// Questions to the user's repositories. None of them writes anything, or runs a hook or a filter.

export interface Repository {
  /** Where in the workspace it was found. */
  path: RawPath;
  folder: string;
  top: string;
  gitFolder: string;
  indexFile: string;
}

/** A file's blob, which holds for as long as the file keeps this stamp. */
export interface Stamped {
  path: RawPath;
  stamp: Stamp;
  id: string;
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

const INDEX_ENTRY =
  /\d+ (?<id>[0-9a-f]{40}) 0\t(?<name>[^\0]+)\0 +ctime: (\d+):(\d+)\s+mtime: (\d+):(\d+)\s+dev: \d+\s+ino: (\d+)\s+uid: (\d+)\s+gid: (\d+)\s+size: (\d+)/g;

/** What the index says of files that last changed before `writtenAt`. Git cannot vouch for later ones. */
export async function indexEntries(
  { folder, path }: Repository,
  writtenAt: number,
): Promise<Iterable<Stamped>> {
  const listing = await ask(folder, ['ls-files', '-z', '--stage', '--debug']);
  return (function* () {
    for (const [, id = '', name = '', ...digits] of listing.matchAll(INDEX_ENTRY)) {
      const fields = digits.map(Number);
      const [seconds = 0, nanoseconds = 0] = fields;
      if (seconds * 1e3 + nanoseconds / 1e6 < writtenAt)
        yield { path: childOf(path, name), stamp: packStamp(fields), id };
    }
  })();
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
  return runGit(['-C', folder, ...args]).catch((error: unknown) => {
    if (error instanceof RalphError) throw error;
    return '';
  });
}

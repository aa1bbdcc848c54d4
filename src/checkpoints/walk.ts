import type { Dirent } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { CACHE_MARKERS, type Coverage } from './coverage.ts';
import { inSlices } from './pacing.ts';
import { childOf, isGitName, onDisk, type RawPath } from './paths.ts';
import {
  asFailure,
  isFolder,
  isSameStamp,
  type Look,
  lookAtAll,
  NO_STAMP,
  settledStamp,
  type Stamp,
  watchFiles,
} from './stamp.ts';
import { type Entry, type Gap, USUAL_PERMISSIONS } from './tree.ts';

/** The workspace as last seen. It is kept between snapshots, which look only at what has changed. */
export interface Folder {
  path: RawPath;
  parent: Folder | undefined;
  state: 'listed' | 'missing' | 'unreadable';
  stamp: Stamp;
  permissions: number;
  /** Of the files and links that are not ignored. */
  names: string[];
  folders: Folder[];
  ignored: Gap[];
  /** What checkpoints hold in place of those of `ignored` that are copied. */
  copies: Entry[];
  /** Set while the folder has a `.gitignore`. */
  rulesChanged: (() => Promise<boolean>) | undefined;
  /** Those of `names` that the last snapshot stored, as encoded index entries, and those that it could not. */
  files: Buffer;
  gaps: Gap[];
  tree: FolderTree | undefined;
  /** Whether `tree` must be made again even if no file has changed. */
  isStale: boolean;
}

export interface FolderTree {
  id: string;
  fingerprint: string;
}

/** The name of a file that a restore is still writing. */
export const DRAFT_PREFIX = '.ralph-restoring-';
const DRAFT = /^\.ralph-restoring-[0-9a-f-]{36}$/;

const NO_FILES = Buffer.alloc(0);

export function newFolder(path: RawPath, parent?: Folder): Folder {
  return {
    path,
    parent,
    state: 'missing',
    stamp: NO_STAMP,
    permissions: USUAL_PERMISSIONS,
    names: [],
    folders: [],
    ignored: [],
    copies: [],
    rulesChanged: undefined,
    files: NO_FILES,
    gaps: [],
    tree: undefined,
    isStale: true,
  };
}

interface Visit {
  folder: Folder;
  /** Whether what was ignored here must be judged again. */
  hasNewRules: boolean;
  /** Children that only the ignore rules can decide on. */
  undecided: Child[];
  /** The subfolders as they were before the folder was listed again. */
  known?: Map<RawPath, Folder>;
}

interface Child {
  name: string;
  path: RawPath;
  isFolder: boolean;
}

/**
 * Brings the listings under `top` up to date, and gives all folders, parents first. It goes level by
 * level, so that one call to git judges all the new names of a level.
 */
export async function walk(
  root: string,
  top: Folder,
  coverage: Coverage,
  signal?: AbortSignal,
): Promise<Folder[]> {
  const levels: Folder[][] = [];
  let visits: Visit[] = [{ folder: top, hasNewRules: await coverage.refresh(), undecided: [] }];
  while (visits.length > 0) {
    for await (const slice of inSlices(visits, 256)) {
      signal?.throwIfAborted();
      const looks = await lookAtAll(slice.map(({ folder }) => onDisk(root, folder.path)));
      await Promise.all(
        slice.map((visit, index) => revisit(root, visit, looks[index] ?? 'missing', coverage)),
      );
    }
    const leftOut = await coverage.leftOut(
      visits.flatMap(({ undecided }) => undecided.map(({ path }) => path)),
    );
    for (const visit of visits) {
      for (const child of visit.undecided) place(visit, child, leftOut.has(child.path));
    }
    levels.push(visits.map(({ folder }) => folder));
    visits = visits.flatMap(({ folder, hasNewRules }) =>
      folder.folders.map((child) => ({ folder: child, hasNewRules, undecided: [] })),
    );
  }
  return levels.flat();
}

async function revisit(root: string, visit: Visit, seen: Look, coverage: Coverage): Promise<void> {
  const { folder } = visit;
  if (typeof seen === 'string') return clear(folder, seen);
  if (!isFolder(seen.mode)) return clear(folder, 'missing');
  if (folder.rulesChanged && (await folder.rulesChanged())) visit.hasNewRules = true;
  if (visit.hasNewRules) folder.isStale = true;
  if (isSameStamp(seen.stamp, folder.stamp) && !(visit.hasNewRules && folder.ignored.length > 0)) return;

  // Through "." it also fails for a folder that may be listed but not entered.
  const self = onDisk(root, childOf(folder.path, '.'));
  const children = await readdir(self, { withFileTypes: true, encoding: 'latin1' }).catch(asFailure);
  if (typeof children === 'string') return clear(folder, children);
  Object.assign(folder, {
    state: 'listed',
    stamp: settledStamp(seen),
    permissions: seen.mode & 0o7777,
    isStale: true,
  });

  const has = (wanted: string): boolean => children.some(({ name }) => name === wanted);
  if (has('.git') && (await coverage.addRepository(folder.path))) visit.hasNewRules = true;
  if (!has('.gitignore')) folder.rulesChanged = undefined;
  else if (!folder.rulesChanged) {
    folder.rulesChanged = watchFiles([onDisk(root, childOf(folder.path, '.gitignore'))]);
    visit.hasNewRules = await folder.rulesChanged();
  }
  // Left by a restore that was killed.
  for (const { name } of children.filter(isDraft)) {
    await rm(onDisk(root, childOf(folder.path, name)), { force: true });
  }
  sortOut(visit, children, coverage);
}

const isDraft = (child: Dirent): boolean => DRAFT.test(child.name) && !child.isDirectory();

function sortOut(visit: Visit, children: Dirent[], coverage: Coverage): void {
  const { folder } = visit;
  const isCache =
    folder.path !== '' &&
    !coverage.isKept(folder.path) &&
    children.some(({ name }) => CACHE_MARKERS.has(name));
  const standing = visit.hasNewRules ? [] : folder.ignored.filter(({ why }) => why === 'ignored');
  const wasIgnored = new Map(standing.map((gap) => [gap.name, gap]));
  visit.known = new Map(folder.folders.map((each) => [each.path, each]));
  Object.assign(folder, { names: [], folders: [], ignored: [] });
  for (const entry of children) {
    const child = { name: entry.name, path: childOf(folder.path, entry.name), isFolder: entry.isDirectory() };
    if (isGitName(child.name) || isDraft(entry)) continue;
    if (child.isFolder && coverage.isOffLimits(child.path)) continue;
    if (!child.isFolder && !entry.isFile() && !entry.isSymbolicLink()) {
      // A socket, a pipe or a device.
      folder.ignored.push({ kind: 'gap', name: child.name, why: 'unreadable', isFolder: false });
    } else if (coverage.isKept(child.path)) place(visit, child, false);
    else if (isCache || wasIgnored.get(child.name)?.isFolder === child.isFolder) place(visit, child, true);
    else visit.undecided.push(child);
  }
}

function place({ folder, known }: Visit, { name, path, isFolder }: Child, isIgnored: boolean): void {
  if (isIgnored) folder.ignored.push({ kind: 'gap', name, why: 'ignored', isFolder });
  else if (isFolder) folder.folders.push(known?.get(path) ?? newFolder(path, folder));
  else folder.names.push(name);
}

function clear(folder: Folder, state: 'missing' | 'unreadable'): void {
  Object.assign(folder, newFolder(folder.path, folder.parent), { state });
}

import type { Dirent } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { CACHE_MARKERS, type Coverage } from './coverage.ts';
import { inParallel } from './pacing.ts';
import { type RawPath, childOf, isGitName, nameOf, onDisk } from './paths.ts';
import {
  NO_STAMP,
  type Sighting,
  type Stamp,
  asFailure,
  isFolder,
  look,
  settledStamp,
  watchStamps,
} from './stamp.ts';
import { type Gap, USUAL_PERMISSIONS } from './tree.ts';

/** The workspace as last seen. It is kept between snapshots, which look only at what has changed. */
export interface Folder {
  path: RawPath;
  state: 'listed' | 'missing' | 'unreadable';
  stamp: Stamp;
  permissions: number;
  files: File[];
  folders: Folder[];
  ignored: Gap[];
  /** Set while the folder has a `.gitignore`. */
  rulesChanged?: ReturnType<typeof watchStamps>;
  /** Its tree in the last checkpoint. Unset when its listing or one of its files changes. */
  stored?: { id: string; fingerprint: string };
}

export interface File extends Sighting {
  path: RawPath;
  state: 'stored' | 'missing' | 'unreadable' | 'too_large';
  id: string;
  /** Whether the sweep would report a change to it. */
  isSwept: boolean;
}

/** The name of a file that a restore is still writing. */
export const DRAFT_PREFIX = '.ralph-restoring-';
const DRAFT = /^\.ralph-restoring-[0-9a-f-]{36}$/;

export function newFolder(path: RawPath): Folder {
  return {
    path,
    state: 'missing',
    stamp: NO_STAMP,
    permissions: USUAL_PERMISSIONS,
    files: [],
    folders: [],
    ignored: [],
  };
}

interface Visit {
  folder: Folder;
  /** Whether what was ignored here must be judged again. */
  hasNewRules: boolean;
  listing?: Listing;
}

interface Listing {
  files: RawPath[];
  folders: RawPath[];
  leftOut: Set<RawPath>;
  undecided: RawPath[];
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
  let visits: Visit[] = [{ folder: top, hasNewRules: await coverage.refresh() }];
  while (visits.length > 0) {
    await inParallel(
      visits,
      async (visit) => {
        signal?.throwIfAborted();
        await revisit(root, visit, coverage);
      },
      32,
    );
    const leftOut = await coverage.leftOut(visits.flatMap(({ listing }) => listing?.undecided ?? []));
    for (const { folder, listing } of visits) if (listing) applyListing(folder, listing, leftOut);
    levels.push(visits.map(({ folder }) => folder));
    visits = visits.flatMap(({ folder, hasNewRules }) =>
      folder.folders.map((child) => ({ folder: child, hasNewRules })),
    );
  }
  return levels.flat();
}

async function revisit(root: string, visit: Visit, coverage: Coverage): Promise<void> {
  const { folder } = visit;
  const rulesFile = (): (string | Buffer)[] => [onDisk(root, childOf(folder.path, '.gitignore'))];
  const seen = await look(onDisk(root, folder.path));
  if (typeof seen === 'string') return clear(folder, seen);
  if (!isFolder(seen.mode)) return clear(folder, 'missing');
  if (folder.rulesChanged && (await folder.rulesChanged(rulesFile()))) visit.hasNewRules = true;
  if (visit.hasNewRules) folder.stored = undefined;
  if (seen.stamp === folder.stamp && !(visit.hasNewRules && folder.ignored.length > 0)) return;

  // Through "." it also fails for a folder that may be listed but not entered.
  const self = onDisk(root, childOf(folder.path, '.'));
  const children = await readdir(self, { withFileTypes: true, encoding: 'latin1' }).catch(asFailure);
  if (typeof children === 'string') return clear(folder, children);
  Object.assign(folder, {
    state: 'listed',
    stamp: settledStamp(seen),
    permissions: seen.mode & 0o7777,
    stored: undefined,
  });

  if (children.some(({ name }) => name === '.git')) await coverage.addRepository(folder.path);
  if (!children.some(({ name }) => name === '.gitignore')) folder.rulesChanged = undefined;
  else if (!folder.rulesChanged) {
    folder.rulesChanged = watchStamps();
    visit.hasNewRules = await folder.rulesChanged(rulesFile());
  }
  // Left by a restore that was killed.
  for (const { name } of children.filter(isDraft))
    await rm(onDisk(root, childOf(folder.path, name)), { force: true });
  visit.listing = sortOut(visit, children, coverage);
}

const isDraft = (child: Dirent): boolean => DRAFT.test(child.name) && !child.isDirectory();

function sortOut({ folder, hasNewRules }: Visit, children: Dirent[], coverage: Coverage): Listing {
  const listing: Listing = { files: [], folders: [], leftOut: new Set(), undecided: [] };
  const isCache =
    folder.path !== '' &&
    !coverage.isKept(folder.path) &&
    children.some(({ name }) => CACHE_MARKERS.has(name));
  const wasIgnored = new Map(hasNewRules ? [] : folder.ignored.map((gap) => [gap.name, gap]));
  for (const child of children) {
    const path = childOf(folder.path, child.name);
    if (isGitName(child.name) || isDraft(child)) continue;
    const isDirectory = child.isDirectory();
    if (isDirectory && coverage.isOffLimits(path)) continue;
    (isDirectory ? listing.folders : listing.files).push(path);

    if (!isDirectory && !child.isFile() && !child.isSymbolicLink()) listing.leftOut.add(path);
    else if (coverage.isKept(path)) continue;
    else if (isCache || wasIgnored.get(child.name)?.isFolder === isDirectory) listing.leftOut.add(path);
    else listing.undecided.push(path);
  }
  return listing;
}

function applyListing(folder: Folder, listing: Listing, alsoLeftOut: Set<RawPath>): void {
  const ignored: Gap[] = [];
  function merge<T extends { path: RawPath }>(
    paths: RawPath[],
    before: T[],
    create: (path: RawPath) => T,
  ): T[] {
    const known = new Map(before.map((each) => [each.path, each]));
    const isFolder = paths === listing.folders;
    return paths
      .filter((path) => {
        const isLeftOut = listing.leftOut.has(path) || alsoLeftOut.has(path);
        if (isLeftOut) ignored.push({ kind: 'gap', name: nameOf(path), why: 'ignored', isFolder });
        return !isLeftOut;
      })
      .map((path) => known.get(path) ?? create(path));
  }
  folder.files = merge(listing.files, folder.files, newFile);
  folder.folders = merge(listing.folders, folder.folders, newFolder);
  folder.ignored = ignored;
}

function newFile(path: RawPath): File {
  return { path, state: 'missing', id: '', stamp: NO_STAMP, mode: 0, size: 0, quietFor: -1, isSwept: false };
}

function clear(folder: Folder, state: 'missing' | 'unreadable'): void {
  Object.assign(folder, newFolder(folder.path), { state, stored: undefined, rulesChanged: undefined });
}

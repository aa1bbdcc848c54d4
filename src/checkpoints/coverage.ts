import { createHash } from 'node:crypto';
import { ignoreRules } from './ignore-rules.ts';
import { inSlices } from './pacing.ts';
import { addWithParents, childOf, parentOf, type RawPath, rawPathFrom } from './paths.ts';
import { findRepository, type Repository, trackedFiles } from './repository.ts';
import { watchFiles } from './stamp.ts';
import type { StoreOptions } from './types.ts';

/** Decides which paths belong in checkpoints. */
export interface Coverage {
  /** The workspace's own repository and those nested in it. */
  repositories(): Repository[];
  /** Notes that the folder holds a `.git`, and tells whether that is a new repository. */
  addRepository(folder: RawPath): Promise<boolean>;
  /** Catches up with the repositories, and tells whether something left out may now be covered. */
  refresh(): Promise<boolean>;
  /** Whether the path is, or leads to, a file that is tracked or was covered before. No rule leaves these out. */
  isKept(path: RawPath): boolean;
  keep(path: RawPath): void;
  /** Those of `paths`, none of them kept, that are ignored or lie in a cache. */
  leftOut(paths: RawPath[]): Promise<Set<RawPath>>;
  /** Whether it is a git directory or Ralph's own state, under whatever name. */
  isOffLimits(path: RawPath): boolean;
  /** Whether the untracked files in this folder are build output. */
  isOutputFolder(folder: RawPath): boolean;
  isTracked(path: RawPath): boolean;
  /** Whether something that is ignored is a cache or build output, and so needs no copy. */
  canBeMadeAgain(path: RawPath, isFolder: boolean): boolean;
}

const CACHES = [
  'node_modules',
  'bower_components',
  '.pnpm-store',
  '.parcel-cache',
  '.turbo',
  '.nyc_output',
  '.eslintcache',
  '__pycache__',
  '.venv',
  '.tox',
  '.nox',
  '.pytest_cache',
  '.mypy_cache',
  '.ruff_cache',
  '.hypothesis',
  '.gradle',
  '.dart_tool',
  '.terraform',
  '.DS_Store',
];
const IN_CACHE = new RegExp(`(^|/)(${CACHES.join('|').replaceAll('.', '\\.')})(/|$)`);

/** A folder that holds one of these is a cache or a virtual environment, whatever it is called. */
export const CACHE_MARKERS = new Set(['CACHEDIR.TAG', 'pyvenv.cfg']);

const OUTPUT_FOLDER = /^(dist|build|coverage|target|htmlcov|\.next|\.nuxt|\.svelte-kit|.+\.egg-info)$/;
const COMPILED = /(^|\/)\.cache$|\.(o|obj|a|pyc|class|tsbuildinfo|map)$/;
const SOURCE_FOLDER = /^(src|tests?|spec|__tests__)$/;
const PLACEHOLDER = /(^|\/)\.(gitkeep|gitignore|keep)$/;

interface Watched {
  repository: Repository;
  indexChanged: () => Promise<boolean>;
  listingHash?: string;
}

export async function openCoverage(run: StoreOptions): Promise<Coverage> {
  const { root, storeFolder, stateFolder = storeFolder } = run;
  const watched = new Map<RawPath, Watched>();
  const tracked = new Set<RawPath>();
  const sourceFolders = new Set<RawPath>();
  const kept = new Set<RawPath>();
  const offLimits = new Set([storeFolder, stateFolder].map((folder) => rawPathFrom(root, folder)));

  async function readTracked(each: Watched): Promise<boolean> {
    if (!(await each.indexChanged())) return false;
    const listing = await trackedFiles(each.repository);
    // Even `git status` rewrites the index.
    const hash = createHash('sha1').update(listing, 'latin1').digest('hex');
    if (hash === each.listingHash) return false;
    each.listingHash = hash;

    for await (const names of inSlices(listing.split('\0').slice(0, -1), 5000)) {
      for (const name of names) {
        const path = childOf(each.repository.path, name);
        addWithParents(tracked, path);
        if (!PLACEHOLDER.test(name)) addWithParents(sourceFolders, parentOf(path));
      }
    }
    return true;
  }

  async function watch(repository: Repository): Promise<void> {
    const each = { repository, indexChanged: watchFiles([repository.indexFile]) };
    watched.set(repository.path, each);
    offLimits.add(rawPathFrom(root, repository.gitFolder));
    await readTracked(each);
  }

  function isOutputFolder(folder: RawPath): boolean {
    let path = '';
    for (const name of folder.split('/')) {
      path = childOf(path, name);
      if (SOURCE_FOLDER.test(name)) return false;
      if (OUTPUT_FOLDER.test(name) && !sourceFolders.has(path)) return true;
    }
    return false;
  }

  const own = await findRepository(root, '');
  let [rules] = await Promise.all([ignoreRules(run, own), own && watch(own)]);

  return {
    repositories: () => [...watched.values()].map(({ repository }) => repository),
    async addRepository(folder) {
      const known = watched.get(folder)?.repository;
      if (known && known.top === known.folder) return false;
      const repository = await findRepository(root, folder);
      if (!repository || repository.top !== repository.folder) return false;
      await watch(repository);
      if (folder === '') rules = await ignoreRules(run, repository);
      return true;
    },
    async refresh() {
      const changes = await Promise.all([rules.haveChanged(), ...[...watched.values()].map(readTracked)]);
      return changes.includes(true);
    },
    isKept: (path) => tracked.has(path) || kept.has(path),
    keep(path) {
      if (!tracked.has(path)) addWithParents(kept, path);
    },
    async leftOut(paths) {
      const ignored = await rules.ignored(paths.filter((path) => !IN_CACHE.test(path)));
      return new Set(paths.filter((path) => ignored.has(path) || IN_CACHE.test(path)));
    },
    isOffLimits: (path) => offLimits.has(path),
    isOutputFolder,
    canBeMadeAgain: (path, isFolder) =>
      IN_CACHE.test(path) ||
      COMPILED.test(path) ||
      offLimits.has(path) ||
      isOutputFolder(isFolder ? path : parentOf(path)),
    isTracked: (path) => tracked.has(path),
  };
}

import { link as linkWithCallback } from 'node:fs';
import { mkdir, readFile, readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { ignoreMissing } from '../errors.ts';
import { readFileLog } from './file-log.ts';
import { runGit, storeEnv } from './git.ts';
import { objectsFolder, otherRuns, rootFile } from './layout.ts';
import { inParallel, inSlices } from './pacing.ts';
import type { RawPath } from './paths.ts';
import { type Repository, type Stamped, filteredFiles, indexEntries } from './repository.ts';
import type { StoreOptions } from './types.ts';
import type { File } from './walk.ts';

/** Files that have been seen but not stored. */
export type Wanted = Map<RawPath, File>;

/** Someone who already holds blobs of the workspace's files. */
interface Lender {
  objects: string;
  entries(): Promise<Iterable<Stamped>>;
  /** Those of `paths` whose blobs may not be the bytes on disk. */
  doubts(paths: RawPath[]): Promise<Set<RawPath>>;
  lendsPack(indexFile: string, ids: Set<string>): Promise<boolean>;
}

/** Below this, copies are as quick, and do not keep the user's old packs alive. */
const WORTH_BORROWING_BYTES = 8 << 20;
const COST_OF_A_FILE_BYTES = 16 << 10;
const LARGEST_OWN_PACK_INDEX = 1 << 20;

/**
 * Stores what it can of `wanted` without reading it, by hard links to objects of the user's
 * repositories or of the latest other run. Unlike alternates, links outlive the lender's pruning.
 */
export async function borrow(run: StoreOptions, repositories: Repository[], wanted: Wanted): Promise<void> {
  for (const repository of repositories) {
    if (isWorthBorrowing(wanted, repository.path))
      await borrowFrom(run, repositoryLender(repository), wanted);
  }
  const latest = isWorthBorrowing(wanted, '') && (await latestOtherRun(run));
  if (latest) await borrowFrom(run, runLender(latest), wanted);
}

export function markStored(wanted: Wanted, file: File, id: string): void {
  file.state = 'stored';
  file.id = id;
  wanted.delete(file.path);
}

function isWorthBorrowing(wanted: Wanted, folder: RawPath): boolean {
  let bytes = 0;
  for (const { path, size } of wanted.values()) {
    if (path.startsWith(folder)) bytes += size + COST_OF_A_FILE_BYTES;
    if (bytes >= WORTH_BORROWING_BYTES) return true;
  }
  return false;
}

async function borrowFrom(run: StoreOptions, lender: Lender, wanted: Wanted): Promise<void> {
  const offers: { file: File; id: string }[] = [];
  for await (const entries of inSlices(await lender.entries())) {
    for (const { path, stamp, id } of entries) {
      const file = wanted.get(path);
      if (file?.stamp === stamp) offers.push({ file, id });
    }
  }
  if (offers.length === 0) return;

  const ids = offers.map(({ id }) => id);
  const [doubts, sizes] = await Promise.all([
    lender.doubts(offers.map(({ file }) => file.path)),
    linkObjects(lender, objectsFolder(run), new Set(ids)).then(() => blobSizes(run, ids)),
  ]);
  // Converting line endings always changes the length. A blob that could not be linked has none.
  offers.forEach(({ file, id }, index) => {
    if (sizes[index] === String(file.size) && !doubts.has(file.path)) markStored(wanted, file, id);
  });
}

function repositoryLender(repository: Repository): Lender {
  return {
    objects: join(repository.gitFolder, 'objects'),
    entries: async () => indexEntries(repository, await modifiedAt(repository.indexFile)),
    doubts: (paths) => filteredFiles(repository, paths).catch(() => new Set(paths)),
    lendsPack: async () => true,
  };
}

function runLender(run: StoreOptions): Lender {
  return {
    objects: objectsFolder(run),
    entries: () => readFileLog(run),
    doubts: async () => new Set(),
    // Packs that nobody needs must not be handed down from run to run for ever.
    lendsPack: (indexFile, ids) => packHoldsAny(indexFile, ids).catch(() => false),
  };
}

async function latestOtherRun(run: StoreOptions): Promise<StoreOptions | undefined> {
  const others = await Promise.all(
    (await otherRuns(run)).map(async (other) => ({ other, at: await modifiedAt(rootFile(other, 'files')) })),
  );
  return others.sort((a, b) => b.at - a.at)[0]?.other;
}

const modifiedAt = async (file: string): Promise<number> =>
  (await stat(file).catch(ignoreMissing))?.mtimeMs ?? 0;

/** Reads version 2 of the pack index in gitformat-pack(5). */
async function packHoldsAny(indexFile: string, ids: Set<string>): Promise<boolean> {
  if ((await stat(indexFile)).size > LARGEST_OWN_PACK_INDEX) return false;
  const index = await readFile(indexFile);
  const start = 8 + 256 * 4;
  const end = start + index.readUInt32BE(start - 4) * 20;
  for (let at = start; at < end; at += 20) if (ids.has(index.toString('hex', at, at + 20))) return true;
  return false;
}

/** Does what it can: the lender may be repacking, or on another file system. */
async function linkObjects(lender: Lender, to: string, ids: Set<string>): Promise<void> {
  const list = (folder: string): Promise<string[]> => readdir(join(lender.objects, folder)).catch(() => []);
  const link = (file: string): Promise<unknown> =>
    new Promise((resolve) => linkWithCallback(`${lender.objects}/${file}`, `${to}/${file}`, resolve));

  const prefixes = (await list('')).filter((name) => /^[0-9a-f]{2}$/.test(name));
  await inParallel(prefixes, async (prefix) => {
    const names = (await list(prefix)).filter((name) => ids.has(prefix + name));
    if (names.length > 0) await mkdir(join(to, prefix), { recursive: true });
    await Promise.all(names.map((name) => link(`${prefix}/${name}`)));
  });
  for (const name of (await list('pack')).filter((each) => each.endsWith('.idx'))) {
    if (!(await lender.lendsPack(join(lender.objects, 'pack', name), ids))) continue;
    await link(`pack/${name.replace(/idx$/, 'pack')}`);
    await link(`pack/${name}`);
  }
}

async function blobSizes(run: StoreOptions, ids: string[]): Promise<string[]> {
  const env = { ...storeEnv(run.storeFolder), GIT_OBJECT_DIRECTORY: objectsFolder(run) };
  const input = Buffer.from(`${ids.join('\n')}\n`);
  const sizes = await runGit(['cat-file', '--batch-check=%(objectsize)', '--buffer'], { env, input }).catch(
    () => '',
  );
  return sizes.split('\n');
}

import { join } from 'node:path';
import { readFileLog } from './file-log.ts';
import { type EntryTable, decodeEntries } from './git-index.ts';
import { outputOrNothing, runGit, storeEnv } from './git.ts';
import { linkObjects } from './hard-links.ts';
import { objectsFolder, otherRuns, rootFile } from './layout.ts';
import { inParallel } from './pacing.ts';
import { type RawPath, nameOf, parentOf } from './paths.ts';
import { type Repository, filteredFiles, readIndex } from './repository.ts';
import { type Sighting, isSameStamp, modifiedAt } from './stamp.ts';
import type { StoreOptions } from './types.ts';
import type { Folder } from './walk.ts';

interface Wanted {
  path: RawPath;
  seen: Sighting;
}

/** Finds blobs for files without reading them. */
export interface Lending {
  /** Tells `accept` of each file whose blob is now in the run's store, and gives the rest. */
  lend<T extends Wanted>(files: T[], accept: (file: T, id: string) => void): Promise<T[]>;
}

interface Lender {
  /** It lends only to files in here. */
  folder: RawPath;
  open: () => Promise<EntryTable>;
  /** What it would cost to do without it, as far as is known yet. */
  cost: number;
  table?: EntryTable;
}

/** Below this, copies are as quick, and do not keep the user's old packs alive. */
const WORTH_BORROWING_BYTES = 8 << 20;
const COST_OF_A_FILE_BYTES = 16 << 10;
const BLOBS_FOR_ONE_PROCESS = 16_000;

/** The lenders are the run's own log, the user's repositories and the latest other run, in that order. */
export function openLending(
  run: StoreOptions,
  logged: EntryTable,
  repositories: Repository[],
  folders: Folder[],
): Lending {
  // A new run knows before it reads anything that many files are too many.
  const costInside = (top: RawPath): number =>
    folders.reduce(
      (sum, { path, names }) =>
        sum + (logged.end === 0 && path.startsWith(top) ? names.length * COST_OF_A_FILE_BYTES : 0),
      0,
    );
  const lenders: Lender[] = [
    ...repositories.map((each) => ({
      folder: each.path,
      open: () => borrowFromRepository(run, each),
      cost: costInside(each.path),
    })),
    {
      folder: '',
      open: () => borrowFromLatestRun(run, folders),
      cost: repositories.length > 0 ? 0 : costInside(''),
    },
  ];
  return {
    async lend(files, accept) {
      let rest = match(logged, files, accept);
      for (const lender of lenders) {
        for (const { path, seen } of rest) {
          if (path.startsWith(lender.folder)) lender.cost += seen.size + COST_OF_A_FILE_BYTES;
        }
        if (lender.cost >= WORTH_BORROWING_BYTES) lender.table ??= await lender.open();
        rest = match(lender.table, rest, accept);
      }
      return rest;
    },
  };
}

function match<T extends Wanted>(
  table: EntryTable | undefined,
  files: T[],
  accept: (file: T, id: string) => void,
): T[] {
  if (!table?.offsets.size) return files;
  return files.filter((file) => {
    const entry = table.get(file.path);
    if (!entry || !isSameStamp(entry.stamp, file.seen.stamp)) return true;
    accept(file, entry.id);
    return false;
  });
}

async function borrowFromRepository(run: StoreOptions, repository: Repository): Promise<EntryTable> {
  const table = await readIndex(repository);
  const paths = [...table.offsets.keys()];
  const [filtered] = await Promise.all([
    filteredFiles(repository, paths).catch(() => paths),
    takeObjects(run, table, join(repository.gitFolder, 'objects'), 'all'),
  ]);
  for (const path of filtered) table.offsets.delete(path);
  return table;
}

async function borrowFromLatestRun(run: StoreOptions, folders: Folder[]): Promise<EntryTable> {
  const others = await Promise.all(
    (await otherRuns(run)).map(async (other) => ({ other, at: await modifiedAt(rootFile(other, 'files')) })),
  );
  const [latest] = others.sort((a, b) => b.at - a.at);
  if (!latest) return decodeEntries(Buffer.alloc(0));
  const table = await readFileLog(latest.other);
  const namesIn = new Map(folders.map(({ path, names }) => [path, new Set(names)]));
  for (const path of table.offsets.keys())
    if (!namesIn.get(parentOf(path))?.has(nameOf(path))) table.offsets.delete(path);
  await takeObjects(run, table, objectsFolder(latest.other), 'needed');
  return table;
}

/** Links the blobs of `table` into the run's store, and drops the entries whose blob is not there or not the file. */
async function takeObjects(
  run: StoreOptions,
  table: EntryTable,
  from: string,
  packs: 'all' | 'needed',
): Promise<void> {
  if (table.offsets.size === 0) return;
  let ids: Set<string> | undefined;
  // A freshly packed repository never asks.
  const isWanted = (id: string): boolean => {
    ids ??= new Set(Array.from(table.offsets.values(), (offset) => table.idAt(offset)));
    return ids.has(id);
  };
  await linkObjects({ from, to: objectsFolder(run), isWanted, packs });

  // Loose objects are slow to open, so several processes share the work.
  const paths = [...table.offsets.keys()];
  const shares = Array.from(
    { length: Math.ceil(paths.length / BLOBS_FOR_ONE_PROCESS) },
    (_, index) => index * BLOBS_FOR_ONE_PROCESS,
  );
  await inParallel(
    shares,
    (start) => dropWrongSizes(run, table, paths.slice(start, start + BLOBS_FOR_ONE_PROCESS)),
    4,
  );
}

/** Converting line endings always changes the length, and a blob that could not be linked has none. */
async function dropWrongSizes(run: StoreOptions, table: EntryTable, paths: RawPath[]): Promise<void> {
  const offsets = paths.map((path) => table.offsets.get(path) ?? 0);
  const input = [Buffer.from(`${offsets.map((offset) => table.idAt(offset)).join('\n')}\n`)];
  const env = { ...storeEnv(run.storeFolder), GIT_OBJECT_DIRECTORY: objectsFolder(run) };
  const answer = runGit(['cat-file', '--batch-check=%(objectsize)', '--buffer'], { env, input });
  const sizes = (await outputOrNothing(answer)).split('\n');
  paths.forEach((path, index) => {
    if (sizes[index] !== String(table.sizeAt(offsets[index] ?? 0))) table.offsets.delete(path);
  });
}

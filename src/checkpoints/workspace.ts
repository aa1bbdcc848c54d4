import { assemble } from './assemble.ts';
import { type Wanted, borrow, markStored } from './borrow.ts';
import { LARGEST_FILE, capture } from './capture.ts';
import { openCoverage } from './coverage.ts';
import { appendToFileLog, openFileLog } from './file-log.ts';
import { createStore, objectsFolder } from './layout.ts';
import { type GitObject, type ObjectWriter, objectWriter } from './object-writer.ts';
import { inParallel, inSlices } from './pacing.ts';
import { type RawPath, foldersAbove, isReachable, onDisk } from './paths.ts';
import type { Stamped } from './repository.ts';
import { NO_STAMP, look, settledStamp } from './stamp.ts';
import { WORTH_SWEEPING, canBeSwept, startSweeping, sweep } from './sweep.ts';
import type { Checkpoint, SnapshotOptions, StoreOptions } from './types.ts';
import { type File, type Folder, newFolder, walk } from './walk.ts';

/** One root as one run sees it. Calls must not overlap, and after a failure it must be opened anew. */
export interface Workspace {
  writer: ObjectWriter;
  snapshot(options: SnapshotOptions): Promise<Checkpoint>;
  snapshotFile(path: RawPath): Promise<string | null>;
  /** Covers these paths from now on, whatever the ignore rules say. */
  keep(paths: RawPath[]): Promise<void>;
}

export async function openWorkspace(
  run: StoreOptions,
  onTree: (object: GitObject) => void,
): Promise<Workspace> {
  await createStore(run);
  const writer = objectWriter(run.storeFolder, objectsFolder(run));
  const coverage = await openCoverage(run);
  const top = newFolder('');
  let isSweeping = false;
  let logged = await openFileLog(run);
  for await (const records of inSlices(logged)) for (const { path } of records) coverage.keep(path);

  async function storeFiles(wanted: Wanted, options: SnapshotOptions): Promise<void> {
    for await (const records of inSlices(logged)) {
      for (const { path, stamp, id } of records) {
        const file = wanted.get(path);
        if (file?.stamp === stamp) markStored(wanted, file, id);
      }
    }
    logged = [];
    const files = [...wanted.values()];
    await borrow(run, coverage.repositories(), wanted);
    await captureFiles(run.root, writer, [...wanted.values()], files.length, options);
    await writer.flush();
    const stored = files.filter(({ state }) => state === 'stored');
    await appendToFileLog(run, recordsOf(stored));
    for await (const slice of inSlices(stored, 5000))
      for (const { path } of slice) if (!coverage.isTracked(path)) coverage.keep(path);
  }

  return {
    writer,

    async snapshot(options) {
      const [folders, swept] = await Promise.all([
        walk(run.root, top, coverage, options.signal),
        isSweeping ? sweep(run) : new Set<RawPath>(),
      ]);
      const { wanted, looked } = await findChanged(run.root, folders, swept, options.signal);
      await storeFiles(wanted, options);
      const checkpoint = await assemble(folders, coverage, (object) => {
        onTree(object);
        return writer.add(object);
      });
      await writer.flush();

      if (looked.filter(canBeSwept).length >= WORTH_SWEEPING) {
        await startSweeping(
          run,
          folders.flatMap(({ files }) => files.filter(canBeSwept)),
        );
        isSweeping = true;
      }
      return checkpoint;
    },

    async snapshotFile(path) {
      if (
        foldersAbove(path).some((folder) => coverage.isOffLimits(folder)) ||
        !(await isReachable(run.root, path))
      )
        return null;
      if (!coverage.isKept(path) && (await coverage.leftOut([path])).size > 0) return null;
      const file = onDisk(run.root, path);
      const seen = await look(file);
      const captured = typeof seen === 'string' ? seen : await capture(writer, file, seen);
      await writer.flush();
      return typeof captured === 'string' ? null : captured.id;
    },

    async keep(paths) {
      const added = paths.filter((path) => !coverage.isKept(path));
      await appendToFileLog(
        run,
        added.map((path) => ({ path, stamp: NO_STAMP, id: '0'.repeat(40) })),
      );
      for (const path of added) coverage.keep(path);
    },
  };
}

/** Looks at the files that the sweep has reported or does not watch, and gives those that must be read. */
async function findChanged(
  root: string,
  folders: Folder[],
  swept: Set<RawPath>,
  signal?: AbortSignal,
): Promise<{ wanted: Wanted; looked: File[] }> {
  const wanted: Wanted = new Map();
  const looked: File[] = [];
  const homes: Folder[] = [];
  for (const folder of folders) {
    for (const file of folder.files) {
      if (file.isSwept && !swept.has(file.path)) continue;
      looked.push(file);
      homes.push(folder);
    }
  }

  await inParallel(
    [...looked.keys()],
    async (index) => {
      const [file, folder] = [looked[index]!, homes[index]!];
      signal?.throwIfAborted();
      const seen = await look(onDisk(root, file.path));
      file.isSwept = false;
      if (typeof seen !== 'string' && file.state === 'stored' && seen.stamp === settledStamp(file)) {
        file.quietFor = seen.quietFor;
        return;
      }
      folder.stored = undefined;
      if (typeof seen === 'string') file.state = seen;
      else if (seen.size > LARGEST_FILE) file.state = 'too_large';
      else wanted.set(file.path, Object.assign(file, seen));
    },
    64,
  );
  return { wanted, looked };
}

async function captureFiles(
  root: string,
  writer: ObjectWriter,
  files: File[],
  filesInAll: number,
  { signal, onProgress }: SnapshotOptions,
): Promise<void> {
  let done = filesInAll - files.length;
  await inParallel(files, async (file) => {
    signal?.throwIfAborted();
    const captured = await capture(writer, onDisk(root, file.path), file, file.id);
    if (typeof captured === 'string') file.state = captured;
    else Object.assign(file, captured, { state: 'stored' });
    if (++done % 100 === 0 && done < filesInAll) onProgress?.(done, filesInAll);
  });
  if (filesInAll > 0) onProgress?.(filesInAll, filesInAll);
}

function* recordsOf(files: File[]): Generator<Stamped> {
  for (const file of files) yield { path: file.path, stamp: settledStamp(file), id: file.id };
}

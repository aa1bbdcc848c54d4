import { openCoverage } from './coverage.ts';
import { type Contents, examine } from './examine.ts';
import { appendToFileLog, openFileLog } from './file-log.ts';
import { treeOf } from './folder-tree.ts';
import { encodeEntries, type EntryTable, type IndexEntry } from './git-index.ts';
import { ignoredCopier } from './ignored.ts';
import { createStore, objectsFolder } from './layout.ts';
import { openLending } from './lending.ts';
import { type GitObject, type ObjectWriter, objectWriter } from './object-writer.ts';
import { inSlices } from './pacing.ts';
import { addWithParents, childOf, parentOf, type RawPath, toText } from './paths.ts';
import { isSameStamp, NO_STAMP } from './stamp.ts';
import { sweeper, WORTH_SWEEPING } from './sweep.ts';
import type { Checkpoint, SnapshotOptions, StoreOptions, Uncovered } from './types.ts';
import { type Folder, newFolder, walk } from './walk.ts';

/** One root as one run sees it. Calls must not overlap, and after a failure it must be opened anew. */
export interface Workspace {
  writer: ObjectWriter;
  snapshot(options: SnapshotOptions): Promise<Checkpoint>;
  /** Covers these paths from now on, whatever the ignore rules say. Tells whether any was not covered yet. */
  keep(paths: RawPath[]): Promise<boolean>;
  close(): Promise<void>;
}

const FILES_IN_A_BATCH = 256;

export async function openWorkspace(
  run: StoreOptions,
  onTree: (object: GitObject) => void,
): Promise<Workspace> {
  const { root } = run;
  await createStore(run);
  const writer = objectWriter(run.storeFolder, objectsFolder(run));
  const sweep = sweeper(run);
  const top = newFolder('');
  const coverage = await openCoverage(run);
  // Held until the first snapshot, the only one that borrows.
  let logged: EntryTable | undefined = await openFileLog(run);
  for await (const paths of inSlices(logged.offsets.keys(), 10_000)) {
    for (const path of paths) coverage.keep(path);
  }

  const copyIgnored = ignoredCopier(root, writer, coverage, addTree);

  function addTree(object: GitObject): Promise<void> {
    onTree(object);
    return writer.add(object);
  }

  /** Gives the entries that the file log lacks. */
  async function update({ folder, files, fresh, gaps, isChanged }: Contents): Promise<Buffer[]> {
    if (isChanged) folder.files = encodeEntries(files);
    folder.gaps = gaps;
    if (isChanged || folder.isStale) {
      const { tree, objects } = treeOf(folder, files, coverage);
      for (const object of tree.id === folder.tree?.id ? [] : objects) await addTree(object);
      if (folder.parent) folder.parent.isStale = true;
      folder.tree = tree;
      folder.isStale = false;
    }
    const unlogged = logged?.offsets.size ? fresh.filter((entry) => !isLogged(logged, entry)) : fresh;
    for (const { path } of unlogged) coverage.keep(path);
    if (unlogged.length === 0) return [];
    return [unlogged.length === files.length ? folder.files : encodeEntries(unlogged)];
  }

  async function snapshot(options: SnapshotOptions): Promise<Checkpoint> {
    const { signal, onStored } = options;
    await sweep.idle();
    const startedAt = Date.now();
    const [suspects, folders] = await Promise.all([sweep.suspects(), walk(root, top, coverage, signal)]);
    const overCap = await copyIgnored(folders, options);
    const due = foldersDue(folders, suspects);

    const filesInAll = due.reduce((sum, { names }) => sum + names.length, 0);
    const advance = progressCounter(filesInAll, options);
    const lending = logged && openLending(run, logged, coverage.repositories(), folders);
    const unlogged: Buffer[] = [];
    for (const batch of inBatches(due.reverse())) {
      for (const contents of await examine({ root, writer, suspects, lending, advance }, batch)) {
        unlogged.push(...(await update(contents)));
        for (const { path } of contents.fresh) onStored?.(toText(path));
      }
    }
    await writer.flush();
    await appendToFileLog(run, unlogged);
    logged = undefined;

    if (top.state !== 'listed' || !top.tree) throw new Error(`${root} is ${top.state}`);
    if ((suspects?.size ?? filesInAll) >= WORTH_SWEEPING) sweep.handOver(top, startedAt);
    return { ...top.tree, uncovered: [...uncoveredIn(folders), ...overCap] };
  }

  return {
    writer,
    snapshot,
    async keep(paths) {
      const added = paths.filter((path) => !coverage.isKept(path));
      await appendToFileLog(run, [
        encodeEntries(added.map((path) => ({ path, stamp: NO_STAMP, mode: 0, id: '' }))),
      ]);
      for (const path of added) coverage.keep(path);
      return added.length > 0;
    },
    close: () => sweep.idle(),
  };
}

/** The folders in which something may have changed, and those above them. */
function foldersDue(folders: Folder[], suspects: Set<RawPath> | undefined): Folder[] {
  if (!suspects) return [...folders];
  const due = new Set(['']);
  for (const path of suspects) addWithParents(due, parentOf(path));
  for (const { path, isStale } of folders) if (isStale) addWithParents(due, path);
  return folders.filter(({ path }) => due.has(path));
}

/** Files exist as objects only while their batch is worked on, which keeps memory low. */
function* inBatches(folders: Folder[]): Generator<Folder[]> {
  let batch: Folder[] = [];
  let size = 0;
  for (const folder of folders) {
    batch.push(folder);
    size += folder.names.length + 1;
    if (size < FILES_IN_A_BATCH) continue;
    yield batch;
    [batch, size] = [[], 0];
  }
  yield batch;
}

function progressCounter(
  filesInAll: number,
  { signal, onProgress }: SnapshotOptions,
): (files: number) => void {
  const step = filesInAll / 100;
  let [done, reported] = [0, 0];
  return (files) => {
    signal?.throwIfAborted();
    done += files;
    if (files === 0 || (done < reported + step && done < filesInAll)) return;
    reported = done;
    onProgress?.(done, filesInAll);
  };
}

function isLogged(log: EntryTable | undefined, { path, stamp }: IndexEntry): boolean {
  const entry = log?.get(path);
  return entry !== undefined && isSameStamp(entry.stamp, stamp);
}

function uncoveredIn(folders: Folder[]): Uncovered[] {
  const uncovered: Uncovered[] = [];
  for (const { path, state, gaps } of folders) {
    if (state === 'unreadable') uncovered.push({ path: toText(path), why: state });
    for (const { name, why } of gaps) uncovered.push({ path: toText(childOf(path, name)), why });
  }
  return uncovered.sort((a, b) => (a.path < b.path ? -1 : 1));
}

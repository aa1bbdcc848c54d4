import { realpath } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { ignoreMissing, messageOf, RalphError } from '../errors.ts';
import { oneAtATime } from '../one-at-a-time.ts';
import { amend } from './amend.ts';
import { differences, isIgnored, toFileChange } from './changes.ts';
import { objectsFolder } from './layout.ts';
import { objectReader, type ReadObject } from './object-reader.ts';
import { type GitObject, gitObject, objectWriter } from './object-writer.ts';
import { renderPatch } from './patch.ts';
import { foldersAbove, isInWorkspace, parsePath, toRaw } from './paths.ts';
import { restore } from './restore.ts';
import { viewCheckpoint } from './tree.ts';
import type { Checkpoints, StoreOptions } from './types.ts';
import { openWorkspace, type Workspace } from './workspace.ts';

const RECENT_TREE_BYTES = 8 << 20;

/** Opening starts no process and writes nothing. Only snapshots and restores need `root` to exist. */
export async function openCheckpoints(options: StoreOptions): Promise<Checkpoints> {
  const run = {
    runId: options.runId,
    root: await realFolder(options.root),
    storeFolder: await realFolder(options.storeFolder),
    stateFolder: await realFolder(options.stateFolder ?? dirname(options.storeFolder)),
  };
  const reader = objectReader(run);
  const recent = recentTrees(reader.read);
  const inTurn = oneAtATime();
  let workspace: Workspace | undefined;

  function withWorkspace<T>(job: (opened: Workspace) => Promise<T>): Promise<T> {
    return inTurn(async () => {
      try {
        return await job((workspace ??= await openWorkspace(run, recent.add)));
      } catch (error) {
        // What it remembers may now be ahead of what is on disk.
        await forgetWorkspace();
        throw error;
      }
    });
  }

  async function forgetWorkspace(): Promise<void> {
    await workspace?.close();
    workspace = undefined;
  }

  /** Gives the id of the last. It needs no workspace, and no lock. */
  async function store(objects: GitObject[]): Promise<string> {
    const writer = objectWriter(run.storeFolder, objectsFolder(run));
    for (const object of objects) await writer.add(object);
    await writer.flush();
    return objects.at(-1)!.id;
  }

  return {
    snapshot: (options = {}) =>
      explained(
        'take a checkpoint',
        () => withWorkspace((opened) => opened.snapshot(options)),
        options.signal,
      ),

    cover: (path) =>
      explained(`cover ${path}`, async () => {
        if (!isInWorkspace(path)) return;
        // It remembers which files it left out.
        if (await withWorkspace((opened) => opened.keep([toRaw(path)]))) await inTurn(forgetWorkspace);
      }),

    storeBlob: (content) => explained('store a file', () => store([gitObject('blob', content)])),

    amend: async (id, versions, otherId) =>
      versions.length === 0
        ? id
        : explained('store a checkpoint', async () => store(await amend(recent.read, id, versions, otherId))),

    changes: (fromId, toId) =>
      explained('compare checkpoints', async () =>
        (await differences(recent.read, fromId, toId)).map(toFileChange),
      ),

    patch: (fromId, toId, paths, mebibytes = 1) =>
      explained('compare checkpoints', async () => {
        const chosen = paths && new Set(paths.map(toRaw));
        const all = (await differences(recent.read, fromId, toId)).filter((each) => !isIgnored(each));
        return renderPatch(
          run,
          all.filter(({ path }) => !chosen || [path, ...foldersAbove(path)].some((each) => chosen.has(each))),
          mebibytes,
        );
      }),

    readBlob: (blobId) => explained('read a checkpoint', () => reader.read(blobId)),

    readFile: (checkpointId, path) =>
      explained('read a checkpoint', async () => {
        const entry = await viewCheckpoint(recent.read, checkpointId).file(toRaw(path));
        return entry?.kind === 'file' ? reader.read(entry.id) : null;
      }),

    blobsAt: (checkpointId, paths) =>
      explained('read a checkpoint', async () => {
        const view = viewCheckpoint(recent.read, checkpointId);
        const entries = await Promise.all(paths.map((path) => view.file(toRaw(path))));
        return entries.map((entry) =>
          !entry ? null : entry.kind === 'gap' || entry.ignored ? undefined : entry.id,
        );
      }),

    restore: (targetId, currentId, paths) =>
      explained('restore the files', () =>
        withWorkspace((opened) =>
          restore({ root: run.root, reader, workspace: opened }, targetId, currentId, paths.map(parsePath)),
        ),
      ),

    close: () =>
      inTurn(async () => {
        await Promise.all([workspace?.close(), reader.close()]);
        workspace = undefined;
      }),
  };
}

/** Resolves links in as much of the path as exists. */
async function realFolder(folder: string): Promise<string> {
  const absolute = resolve(folder);
  const real = await realpath(absolute).catch(ignoreMissing);
  if (real || dirname(absolute) === absolute) return real ?? absolute;
  return join(await realFolder(dirname(absolute)), basename(absolute));
}

async function explained<T>(action: string, job: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  try {
    signal?.throwIfAborted();
    return await job();
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof RalphError) throw error;
    throw new RalphError('checkpoint', `Could not ${action}: ${messageOf(error)}`);
  }
}

/** Remembers the trees last written, so that comparing recent checkpoints starts no process. */
function recentTrees(readStored: ReadObject): { add: (object: GitObject) => void; read: ReadObject } {
  const trees = new Map<string, Buffer>();
  let bytes = 0;

  function forget(id: string): void {
    bytes -= trees.get(id)?.length ?? 0;
    trees.delete(id);
  }

  return {
    add({ id, content }) {
      forget(id);
      trees.set(id, content);
      bytes += content.length;
      for (const oldest of trees.keys()) {
        if (bytes <= RECENT_TREE_BYTES) break;
        forget(oldest);
      }
    },
    read: async (id) => trees.get(id) ?? readStored(id),
  };
}

import { createHash } from 'node:crypto';
import { access, mkdir, open, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { ignoreMissing } from '../errors.ts';
import { PRIVATE_FOLDER, writeWhole } from '../write-whole.ts';
import type { StoreOptions } from './types.ts';

// The store is a git directory in which every run has an object folder of its own, holding all that
// the run needs. Runs share objects through hard links, so the file system counts the references:
// there is no garbage to collect, and no lock to take.
//
//   HEAD, refs/, objects/, info/       only so that git accepts the folder
//   runs/<run>/objects/                loose objects and packs
//   runs/<run>/<root>.files, .index    what the run knows of the files in one root

const GIT_FILES = {
  HEAD: 'ref: refs/heads/none\n',
  'info/attributes': '* -text -filter -ident -working-tree-encoding\n',
};

export const runFolder = (storeFolder: string, runId: string): string =>
  join(storeFolder, 'runs', encodeURIComponent(runId).replaceAll('.', '%2E'));

export const objectsFolder = ({ storeFolder, runId }: StoreOptions): string =>
  join(runFolder(storeFolder, runId), 'objects');

export function rootFile({ storeFolder, runId, root }: StoreOptions, kind: 'files' | 'index'): string {
  const key = createHash('sha1').update(root).digest('hex').slice(0, 16);
  return join(runFolder(storeFolder, runId), `${key}.${kind}`);
}

/** The other runs in the store, as seen from the same root. */
export async function otherRuns(run: StoreOptions): Promise<StoreOptions[]> {
  const folders = await readdir(join(run.storeFolder, 'runs'), { withFileTypes: true }).catch(ignoreMissing);
  return (folders ?? [])
    .filter((folder) => folder.isDirectory())
    .map(({ name }) => ({ ...run, runId: decodeURIComponent(name) }))
    .filter(({ runId }) => runId !== run.runId);
}

export async function createStore(run: StoreOptions): Promise<void> {
  const inStore = (name: string): string => join(run.storeFolder, name);
  for (const name of ['refs', 'objects', 'info', 'runs']) await mkdir(inStore(name), PRIVATE_FOLDER);
  for (const [name, text] of Object.entries(GIT_FILES)) {
    await access(inStore(name)).catch(() => writeWhole(inStore(name), text));
  }
  await mkdir(join(objectsFolder(run), 'pack'), PRIVATE_FOLDER);
}

export async function writeChunks(file: string, chunks: Buffer[], flags: string | number): Promise<void> {
  const handle = await open(file, flags);
  try {
    const { bytesWritten } = await handle.writev(chunks);
    if (bytesWritten < chunks.reduce((sum, { length }) => sum + length, 0))
      throw new Error(`no room to write ${file}`);
  } finally {
    await handle.close();
  }
}

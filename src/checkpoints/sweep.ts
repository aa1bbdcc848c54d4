import { access } from 'node:fs/promises';
import { setImmediate } from 'node:timers/promises';
import { writeWhole } from '../write-whole.ts';
import { decodeEntries, indexBuilder } from './git-index.ts';
import { runGit, storeEnv } from './git.ts';
import { rootFile } from './layout.ts';
import { childOf, type RawPath } from './paths.ts';
import type { StoreOptions } from './types.ts';
import type { Folder } from './walk.ts';

/**
 * Git compares stamps several times as fast as Node, so files that lie still are handed to it, in an
 * index that serves no other purpose. It only says where to look: what it reports is looked at again.
 */
export interface Sweeper {
  /** The files that may have changed, or nothing if any may have. Add to it each file that is new. */
  suspects(): Promise<Set<RawPath> | undefined>;
  /** Hands over the files under `top`, which were all as listed at `time` or later. Works in the background. */
  handOver(top: Folder, time: number): void;
  idle(): Promise<void>;
}

/** With fewer files than this to look at, starting git, or writing its index anew, does not pay. */
export const WORTH_SWEEPING = 1000;

/** Git compares whole seconds, so it would miss an edit in the same second as the last. */
const STILL_AFTER_MS = 1100;

export function sweeper(run: StoreOptions): Sweeper {
  const indexFile = rootFile(run, 'index');
  const env = { ...storeEnv(run.storeFolder), GIT_WORK_TREE: run.root, GIT_INDEX_FILE: indexFile };
  let unswept: Set<RawPath> | undefined;
  let writing = Promise.resolve();

  async function writeIndex(top: Folder, time: number): Promise<void> {
    const index = indexBuilder();
    const lively = await collectStill(top, time - STILL_AFTER_MS, index.add);
    await writeWhole(indexFile, Buffer.concat(index.finish()));
    unswept = lively;
  }

  return {
    async suspects() {
      if (!unswept) return undefined;
      const [changed] = await Promise.all([
        runGit(['-C', run.root, 'diff-files', '-z', '--name-only'], { env }),
        // Git would take a missing index for an empty one.
        access(indexFile),
      ]);
      for (const path of changed.split('\0').slice(0, -1)) unswept.add(path);
      return unswept;
    },
    handOver(top, time) {
      // Git for Windows knows no ctime. If writing fails, the old index stands, and nothing is missed.
      if (process.platform !== 'win32') writing = writeIndex(top, time).catch(() => {});
    },
    idle: () => writing,
  };
}

/** Hands out, in git's order, the files that last changed before `limit`, and gives the paths of the rest. */
async function collectStill(
  top: Folder,
  limit: number,
  take: (entry: Buffer) => void,
): Promise<Set<RawPath>> {
  const lively = new Set<RawPath>();
  let foldersDone = 0;

  async function collect({ path, files, gaps, folders }: Folder): Promise<void> {
    if (++foldersDone % 100 === 0) await setImmediate();
    for (const { name } of gaps) lively.add(childOf(path, name));
    const table = await decodeEntries(files);
    const subfolders = new Map(folders.map((folder) => [`${folder.path}/`, folder]));
    for (const key of [...table.offsets.keys(), ...subfolders.keys()].sort()) {
      const subfolder = subfolders.get(key);
      const offset = table.offsets.get(key) ?? 0;
      if (subfolder) await collect(subfolder);
      else if (table.changedBefore(offset, limit)) take(table.bytesAt(offset));
      else lively.add(key);
    }
  }

  await collect(top);
  return lively;
}

import { readdir } from 'node:fs/promises';
import { capture, LARGEST_FILE } from './capture.ts';
import { CACHE_MARKERS, type Coverage } from './coverage.ts';
import type { GitObject, ObjectWriter } from './object-writer.ts';
import { inParallel } from './pacing.ts';
import { childOf, isGitName, onDisk, type RawPath, toText } from './paths.ts';
import { asFailure, isSameStamp, look, lookAtAll, settledStamp, type Stamp } from './stamp.ts';
import { encodeTree, type Entry, type Gap } from './tree.ts';
import type { SnapshotOptions, Uncovered } from './types.ts';
import type { Folder } from './walk.ts';

/** `bytes` counts every version stored, since a database may change in every attempt. */
const CAP = { files: 2000, filesInAFolder: 1000, bytes: 256 << 20 };
const MOST_NAMED = 20;

/** An ignored file or folder. It stays a gap unless a copy is made. */
interface Item {
  path: RawPath;
  entry: Entry;
  inside?: Item[];
}

/**
 * Gives a function that keeps copies of the ignored files in `folders` that nothing could make again, such as `.env`
 * or a local database. It sets each folder's `copies`, and names what is over the cap.
 */
export function ignoredCopier(
  root: string,
  writer: ObjectWriter,
  coverage: Coverage,
  addTree: (object: GitObject) => Promise<void>,
): (folders: Folder[], options: SnapshotOptions) => Promise<Uncovered[]> {
  const copied = new Map<RawPath, { stamp: Stamp; mode: number; id: string }>();
  const treeIds = new Map<RawPath, string>();
  const crowded = new Set<RawPath>();
  let bytesLeft = CAP.bytes;

  function itemsOf(folder: RawPath, gaps: Gap[]): Item[] {
    return gaps.map((entry) => ({ path: childOf(folder, entry.name), entry }));
  }

  function worthCopying(items: Item[]): Item[] {
    if (items.some(({ entry }) => CACHE_MARKERS.has(entry.name))) return [];
    return items.filter(({ path, entry }) => !coverage.canBeMadeAgain(path, isFolder(entry)));
  }

  /** The files at or below `top`. False for a folder with more than `most`. */
  async function list(top: Item, most: number): Promise<Item[] | false> {
    const found = [top];
    for (const item of found) {
      if (!isFolder(item.entry)) continue;
      const options = { withFileTypes: true, encoding: 'latin1' } as const;
      const children = await readdir(onDisk(root, item.path), options).catch(asFailure);
      if (typeof children === 'string') continue;
      const gaps = children
        .filter((child) => !isGitName(child.name))
        .map((child): Gap => ({
          kind: 'gap',
          name: child.name,
          why: 'ignored',
          isFolder: child.isDirectory(),
        }));
      item.inside = itemsOf(item.path, gaps);
      const wanted = worthCopying(item.inside);
      if (found.length + wanted.length > most) return false;
      found.push(...wanted);
    }
    return found.length <= most && found.filter(({ entry }) => !isFolder(entry));
  }

  /** The smallest go first, so that a data set does not crowd out a key. Gives those that there is no room for. */
  async function copy(files: Item[], { signal, onStored }: SnapshotOptions): Promise<Item[]> {
    const looks = await lookAtAll(files.map(({ path }) => onDisk(root, path)));
    const present = files.flatMap((item, at) =>
      typeof looks[at] === 'object' ? { item, seen: looks[at] } : [],
    );
    const tooLarge: Item[] = [];
    await inParallel(
      present.sort((a, b) => a.seen.size - b.seen.size),
      async ({ item, seen }) => {
        signal?.throwIfAborted();
        let held = copied.get(item.path);
        if (!held || !isSameStamp(held.stamp, seen.stamp)) {
          if (seen.size > Math.min(LARGEST_FILE, bytesLeft)) return void tooLarge.push(item);
          bytesLeft -= seen.size;
          const captured = await capture(writer, onDisk(root, item.path), seen, held?.id);
          if (typeof captured === 'string') return;
          held = { stamp: settledStamp(captured.seen), mode: captured.seen.mode, id: captured.id };
          copied.set(item.path, held);
          onStored?.(toText(item.path));
        }
        const { id, mode } = held;
        item.entry = { kind: 'file', name: item.entry.name, id, mode, output: false, ignored: true };
      },
    );
    return tooLarge;
  }

  async function entryOf({ path, entry, inside }: Item): Promise<Entry> {
    const seen = inside && (await look(onDisk(root, path)));
    if (typeof seen !== 'object') return entry;
    const objects = encodeTree(seen.mode & 0o7777, await Promise.all(inside!.map(entryOf)));
    const [{ id }] = objects;
    if (treeIds.get(path) !== id) for (const object of objects) await addTree(object);
    treeIds.set(path, id);
    return { kind: 'folder', name: entry.name, id };
  }

  return async (folders, options) => {
    const tops = new Map<Folder, Item[]>();
    for (const folder of folders) {
      const gaps = folder.ignored.filter(({ why }) => why === 'ignored');
      if (gaps.length + folder.copies.length > 0) tops.set(folder, worthCopying(itemsOf(folder.path, gaps)));
    }

    const files: Item[] = [];
    const tooMany: Item[] = [];
    const filesFirst = [...tops.values()].flat().sort((a, b) => +isFolder(a.entry) - +isFolder(b.entry));
    for (const top of filesFirst) {
      const room = Math.min(CAP.filesInAFolder, CAP.files - files.length);
      const found = !crowded.has(top.path) && (await list(top, room));
      if (found) files.push(...found);
      else {
        top.inside = undefined;
        crowded.add(top.path);
        tooMany.push(top);
      }
    }
    const tooLarge = await copy(files, options);

    for (const [folder, items] of tops) {
      const copies = await Promise.all(items.map(entryOf));
      if (JSON.stringify(copies) !== JSON.stringify(folder.copies)) folder.isStale = true;
      folder.copies = copies;
    }
    const named = (items: Item[], why: Uncovered['why']): Uncovered[] =>
      items.slice(0, MOST_NAMED).map(({ path }) => ({ path: toText(path), why }));
    return [...named(tooLarge, 'too_large'), ...named(tooMany.reverse(), 'too_many_files')];
  };
}

const isFolder = (entry: Entry): boolean => entry.kind === 'gap' && entry.isFolder;

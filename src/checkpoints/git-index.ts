import { setImmediate } from 'node:timers/promises';
import { withChecksum } from './object-writer.ts';
import type { RawPath } from './paths.ts';
import type { Stamp } from './stamp.ts';

// Git's index, as in gitformat-index(5). No git command takes stamps in, or promises a way to print them.
// Its entries also serve as our own compact form of a file, at a fifth of the memory of an object.

/** A file's blob, which holds for as long as the file keeps this stamp. */
export interface IndexEntry {
  path: RawPath;
  stamp: Stamp;
  mode: number;
  id: string;
}

/** Entries by path, decoded when asked for. Of two for one path, the later counts. */
export interface EntryTable {
  /** Deleting a path here deletes its entry. */
  offsets: Map<RawPath, number>;
  get(path: RawPath): IndexEntry | undefined;
  idAt(offset: number): string;
  sizeAt(offset: number): number;
  bytesAt(offset: number): Buffer;
  /** False for an entry that has no stamp. */
  changedBefore(offset: number, time: number): boolean;
  /** Where the last whole entry ends. */
  end: number;
}

const HEADER_BYTES = 12;
const [MODE_AT, SIZE_AT, ID_AT, FLAGS_AT, PATH_AT] = [24, 36, 40, 60, 62];
const STAMP_AT = [0, 4, 8, 12, 20, 28, 32, SIZE_AT];
const EXTENDED = 0x4000;
const LONGEST_COUNTED_PATH = 0xfff;

/** Gives the path under which to list an entry, or nothing to leave it out. */
type Relocate = (path: RawPath) => RawPath | undefined;

/** Reads versions 2 to 4. Of a split index, it gives only the part that is in this file. */
export function decodeIndex(index: Buffer, relocate: Relocate): Promise<EntryTable> {
  if (index.length < HEADER_BYTES) return decodeEntries(index);
  const layout = { version: index.readUInt32BE(4), count: index.readUInt32BE(8), relocate };
  return decodeEntries(index.subarray(HEADER_BYTES), layout);
}

export async function decodeEntries(
  bytes: Buffer,
  { version, count, relocate }: { version: number; count: number; relocate?: Relocate } = {
    version: 2,
    count: Infinity,
  },
): Promise<EntryTable> {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const offsets = new Map<RawPath, number>();
  let path = '';
  let start = 0;
  for (let read = 1; read <= count && start + PATH_AT < bytes.length; read++) {
    let at = start + PATH_AT + (view.getUint16(start + FLAGS_AT) & EXTENDED ? 2 : 0);
    let shared = '';
    // Version 4 says how much of the path before to drop, and what to add.
    if (version === 4) {
      let dropped = -1;
      do dropped = (dropped + 1) * 128 + ((bytes[at] ?? 0) & 0x7f);
      while ((bytes[at++] ?? 0) & 0x80);
      shared = path.slice(0, path.length - dropped);
    }
    const end = bytes.indexOf(0, at);
    const next = version === 4 ? end + 1 : start + padded(end - start);
    if (end < 0 || next > bytes.length) break;
    path = shared + bytes.toString('latin1', at, end);
    const listedAs = relocate ? relocate(path) : path;
    if (listedAs) offsets.set(listedAs, start);
    start = next;
    if (read % 10_000 === 0) await setImmediate();
  }

  const idAt = (offset: number): string => bytes.toString('hex', offset + ID_AT, offset + FLAGS_AT);
  return {
    offsets,
    idAt,
    sizeAt: (offset) => view.getUint32(offset + SIZE_AT),
    bytesAt: (offset) => bytes.subarray(offset, offset + padded(bytes.indexOf(0, offset + PATH_AT) - offset)),
    changedBefore(offset, time) {
      const changedAt = view.getUint32(offset) * 1e3 + view.getUint32(offset + 4) / 1e6;
      return changedAt > 0 && changedAt < time;
    },
    end: start,
    get(path) {
      const offset = offsets.get(path);
      if (offset === undefined) return undefined;
      const stamp = STAMP_AT.map((field) => view.getInt32(offset + field));
      return { path, stamp, mode: view.getUint32(offset + MODE_AT), id: idAt(offset) };
    },
  };
}

export function encodeEntries(entries: IndexEntry[]): Buffer {
  const bytes = Buffer.alloc(entries.reduce((sum, { path }) => sum + padded(PATH_AT + path.length), 0));
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let start = 0;
  for (const { path, stamp, mode, id } of entries) {
    STAMP_AT.forEach((field, index) => view.setInt32(start + field, stamp[index] ?? 0));
    view.setUint32(start + MODE_AT, mode);
    view.setUint16(start + FLAGS_AT, Math.min(path.length, LONGEST_COUNTED_PATH));
    bytes.write(id, start + ID_AT, 'hex');
    bytes.write(path, start + PATH_AT, 'latin1');
    start += padded(PATH_AT + path.length);
  }
  return bytes;
}

/** Takes encoded entries, sorted by path. Neighbours in memory stay one chunk, and nothing is copied. */
export function indexBuilder(): { add: (entry: Buffer) => void; finish(): Buffer[] } {
  const header = Buffer.from('DIRC\0\0\0\x02\0\0\0\0', 'latin1');
  const ranges: { buffer: ArrayBufferLike; start: number; length: number }[] = [];
  let count = 0;
  return {
    add({ buffer, byteOffset, length }) {
      count++;
      const last = ranges.at(-1);
      if (last?.buffer === buffer && last.start + last.length === byteOffset) last.length += length;
      else ranges.push({ buffer, start: byteOffset, length });
    },
    finish() {
      header.writeUInt32BE(count, 8);
      return withChecksum([
        header,
        ...ranges.map(({ buffer, start, length }) => Buffer.from(buffer, start, length)),
      ]);
    },
  };
}

const padded = (length: number): number => (length + 8) & ~7;

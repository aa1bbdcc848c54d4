import { type BigIntStats, constants, lstat } from 'node:fs';

/**
 * What changes whenever a file does: the fields of `stat` that git keeps in an index, packed as git
 * packs them. The change time is among them, which no program can set back.
 */
export type Stamp = string;

export const STAMP_BYTES = 32;

/** Matches no file. */
export const NO_STAMP: Stamp = '\0'.repeat(STAMP_BYTES);

export const LINK_MODE = 0o120000;

export interface Sighting {
  stamp: Stamp;
  /** Type and permission bits. */
  mode: number;
  size: number;
  /** How long it had been unchanged for certain, in milliseconds. Negative if a change could still keep the stamp. */
  quietFor: number;
}

export type Look = Sighting | 'missing' | 'unreadable';

const SECOND = 1_000_000_000n;
const scratch = Buffer.alloc(STAMP_BYTES);

/** `lstat` by callback, which is twice as fast as by `fs/promises`. */
export function look(file: string | Buffer): Promise<Look> {
  const now = Date.now();
  return new Promise((resolve, reject) => {
    lstat(file, { bigint: true }, (error, stats) => {
      const failure = error && failureOf(error);
      if (error && !failure) reject(error);
      else resolve(failure ?? sightingOf(stats, now));
    });
  });
}

/** `before` is a time before `stats` were taken. */
export function sightingOf(stats: BigIntStats, before: number): Sighting {
  const { ctimeNs, mtimeNs, ino, uid, gid, size } = stats;
  const fields = [
    ctimeNs / SECOND,
    ctimeNs % SECOND,
    mtimeNs / SECOND,
    mtimeNs % SECOND,
    ino & 0xffffffffn,
    uid,
    gid,
    size,
  ];
  // File systems read a clock that ticks every few milliseconds, or every second or two.
  const tick = ctimeNs % SECOND === 0n ? 2000 : 25;
  const mode = Number(stats.mode);
  return {
    stamp: packStamp(fields.map(Number)),
    mode: (mode & constants.S_IFMT) === LINK_MODE ? LINK_MODE : mode,
    size: Number(size),
    quietFor: Math.min(before - Number(stats.ctimeMs) - tick, 1e9),
  };
}

/** Takes seconds and nanoseconds of ctime, the same of mtime, and then inode, user, group and size. */
export function packStamp(fields: number[]): Stamp {
  fields.forEach((field, index) => scratch.writeUInt32BE(field >>> 0, index * 4));
  return scratch.toString('latin1');
}

/** The stamp, if it can be trusted to change with the next edit. */
export const settledStamp = ({ stamp, quietFor }: Sighting): Stamp => (quietFor >= 0 ? stamp : NO_STAMP);

export const isFile = (mode: number): boolean => (mode & constants.S_IFMT) === constants.S_IFREG;

export const isFolder = (mode: number): boolean => (mode & constants.S_IFMT) === constants.S_IFDIR;

/** What a failed read says about the file. Nothing, if the fault lies with the machine. */
export function failureOf({ code = '' }: NodeJS.ErrnoException): 'missing' | 'unreadable' | undefined {
  if (['ENOENT', 'ENOTDIR'].includes(code)) return 'missing';
  if (['EACCES', 'EPERM', 'EBUSY', 'ELOOP', 'ENAMETOOLONG'].includes(code)) return 'unreadable';
  return undefined;
}

/** For `.catch()` on a read of the workspace. */
export function asFailure(error: NodeJS.ErrnoException): 'missing' | 'unreadable' {
  const failure = failureOf(error);
  if (!failure) throw error;
  return failure;
}

/** Gives a function that tells whether any of `files` may have changed since it was last called. */
export function watchStamps(): (files: (string | Buffer)[]) => Promise<boolean> {
  let last = '';
  return async (files) => {
    const looks = await Promise.all(files.map(look));
    const stamps = looks.map((seen) => (typeof seen === 'string' ? seen : settledStamp(seen)));
    const changed = stamps.includes(NO_STAMP) || stamps.join() !== last;
    last = stamps.join();
    return changed;
  };
}

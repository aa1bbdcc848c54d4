import { type BigIntStats, constants, lstat } from 'node:fs';
import { lstat as lstatOne, stat } from 'node:fs/promises';

/**
 * What changes whenever a file does, cut to 32 bits as in git's index: seconds and nanoseconds of
 * ctime (which no program can set back), the same of mtime, then inode, user, group and size.
 */
export type Stamp = readonly number[];

/** Matches no file. */
export const NO_STAMP: Stamp = [0, 0, 0, 0, 0, 0, 0, 0];

export const LINK_MODE = 0o120000;

export interface Sighting {
  stamp: Stamp;
  /** Type and permission bits. */
  mode: number;
  size: number;
  /** False while another change could still get the same stamp. */
  isSettled: boolean;
}

export type Look = Sighting | 'missing' | 'unreadable';

const SECOND = 1_000_000_000n;

export function look(file: string | Buffer): Promise<Look> {
  const before = Date.now();
  return lstatOne(file, { bigint: true }).then((stats) => sightingOf(stats, before), asFailure);
}

/** Callbacks, all started at once, take a quarter of the time of a pool of promises. */
export function lookAtAll(files: (string | Buffer)[]): Promise<Look[]> {
  const before = Date.now();
  const looks = files.map((): Look => 'missing');
  let left = files.length;
  return new Promise((resolve, reject) => {
    if (left === 0) resolve(looks);
    files.forEach((file, index) => {
      lstat(file, { bigint: true }, (error, stats) => {
        const seen = error ? failureOf(error) : sightingOf(stats, before);
        if (!seen) return reject(error);
        looks[index] = seen;
        if (--left === 0) resolve(looks);
      });
    });
  });
}

/** `before` is a time before `stats` were taken. */
export function sightingOf(stats: BigIntStats, before: number): Sighting {
  const ctime = Number(stats.ctimeMs);
  const nanoseconds = Number(stats.ctimeNs % SECOND) | 0;
  const mode = Number(stats.mode);
  const size = Number(stats.size);
  // File systems read a clock that ticks every few milliseconds, or every second or two.
  const tick = nanoseconds === 0 ? 2000 : 25;
  return {
    stamp: [
      (ctime / 1000) | 0,
      nanoseconds,
      (Number(stats.mtimeMs) / 1000) | 0,
      Number(stats.mtimeNs % SECOND) | 0,
      Number(stats.ino & 0xffffffffn) | 0,
      Number(stats.uid) | 0,
      Number(stats.gid) | 0,
      size | 0,
    ],
    mode: (mode & constants.S_IFMT) === LINK_MODE ? LINK_MODE : mode,
    size,
    isSettled: ctime + tick < before,
  };
}

export const isSameStamp = (a: Stamp, b: Stamp): boolean => a.every((field, index) => field === b[index]);

/** The stamp, if it can be trusted to change with the next edit. */
export const settledStamp = ({ stamp, isSettled }: Sighting): Stamp => (isSettled ? stamp : NO_STAMP);

/** Zero if the file cannot be seen. */
export const modifiedAt = (file: string): Promise<number> =>
  stat(file).then(
    ({ mtimeMs }) => mtimeMs,
    () => 0,
  );

export const isFile = (mode: number): boolean => (mode & constants.S_IFMT) === constants.S_IFREG;

export const isFolder = (mode: number): boolean => (mode & constants.S_IFMT) === constants.S_IFDIR;

/** For `.catch()` on a read of the workspace. A fault of the machine, not of the file, is thrown. */
export function asFailure(error: NodeJS.ErrnoException): 'missing' | 'unreadable' {
  const failure = failureOf(error);
  if (!failure) throw error;
  return failure;
}

function failureOf({ code = '' }: NodeJS.ErrnoException): 'missing' | 'unreadable' | undefined {
  if (['ENOENT', 'ENOTDIR'].includes(code)) return 'missing';
  if (['EACCES', 'EPERM', 'EBUSY', 'ELOOP', 'ENAMETOOLONG'].includes(code)) return 'unreadable';
  return undefined;
}

/** Gives a function that tells whether any of `files` may have changed since it was last called. */
export function watchFiles(files: (string | Buffer)[]): () => Promise<boolean> {
  let last = '';
  return async () => {
    const stamps = (await lookAtAll(files)).map((seen) =>
      typeof seen === 'string' ? seen : settledStamp(seen),
    );
    const changed = stamps.includes(NO_STAMP) || stamps.join() !== last;
    last = stamps.join();
    return changed;
  };
}

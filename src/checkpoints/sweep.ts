import { createHash } from 'node:crypto';
import { access } from 'node:fs/promises';
import { runGit, storeEnv } from './git.ts';
import { replaceFile, rootFile } from './layout.ts';
import { inSlices } from './pacing.ts';
import type { RawPath } from './paths.ts';
import { gitMode } from './tree.ts';
import type { StoreOptions } from './types.ts';
import type { File } from './walk.ts';

// Git compares stamps several times as fast as Node, so files that lie still are handed to it, in an
// index that serves no other purpose. It only says where to look: whatever it reports is looked at again.

/** With fewer files than this, starting git costs more than it saves. */
export const WORTH_SWEEPING = 1000;

/** Git compares whole seconds, so it would miss an edit in the same second as the one before. */
export const canBeSwept = (file: File): boolean => file.state === 'stored' && file.quietFor > 1000;

/** The swept files whose stamps have changed. */
export async function sweep(run: StoreOptions): Promise<Set<RawPath>> {
  const env = {
    ...storeEnv(run.storeFolder),
    GIT_WORK_TREE: run.root,
    GIT_INDEX_FILE: rootFile(run, 'index'),
  };
  // Git would take a missing index for an empty one.
  const [changed] = await Promise.all([
    runGit(['-C', run.root, 'diff-files', '-z', '--name-only'], { env }),
    access(env.GIT_INDEX_FILE),
  ]);
  return new Set(changed.split('\0').slice(0, -1));
}

/** Writes version 2 of gitformat-index(5). */
export async function startSweeping(run: StoreOptions, files: File[]): Promise<void> {
  const header = Buffer.from('DIRC\0\0\0\x02\0\0\0\0', 'latin1');
  header.writeUInt32BE(files.length, 8);
  const parts: Buffer[] = [header];
  const checksum = createHash('sha1').update(header);
  for await (const slice of inSlices(files.toSorted((a, b) => (a.path < b.path ? -1 : 1)))) {
    const entries = encodeEntries(slice);
    parts.push(entries);
    checksum.update(entries);
  }
  await replaceFile(rootFile(run, 'index'), [...parts, checksum.digest()]);
  for (const file of files) file.isSwept = true;
}

function encodeEntries(files: File[]): Buffer {
  const paddedLength = ({ path }: File): number => (62 + path.length + 8) & ~7;
  const entries = Buffer.alloc(files.reduce((sum, file) => sum + paddedLength(file), 0));
  let start = 0;
  for (const file of files) {
    const { stamp, mode, id, path } = file;
    // Times, device, inode, mode, then user, group and size.
    entries.write(stamp, start, 'latin1');
    entries.copyWithin(start + 28, start + 20, start + 32).copyWithin(start + 20, start + 16, start + 20);
    entries.writeUInt32BE(0, start + 16);
    entries.writeUInt32BE(gitMode(mode), start + 24);
    entries.write(id, start + 40, 'hex');
    entries.writeUInt16BE(Math.min(path.length, 0xfff), start + 60);
    entries.write(path, start + 62, 'latin1');
    start += paddedLength(file);
  }
  return entries;
}

import { constants } from 'node:fs';
import { readFile, truncate, writeFile } from 'node:fs/promises';
import { ignoreMissing } from '../errors.ts';
import { PRIVATE_FILE } from '../write-whole.ts';
import { decodeEntries, type EntryTable } from './git-index.ts';
import { rootFile, writeChunks } from './layout.ts';
import type { StoreOptions } from './types.ts';

// Every file that a run has stored from one root. It tells the next process what has been covered,
// and spares it reading those files again.

export async function readFileLog(run: StoreOptions): Promise<EntryTable> {
  return decodeEntries((await readFile(rootFile(run, 'files')).catch(ignoreMissing)) ?? Buffer.alloc(0));
}

/** Also readies the log for appending: a kill may have left half an entry. */
export async function openFileLog(run: StoreOptions): Promise<EntryTable> {
  const log = await readFileLog(run);
  await writeFile(rootFile(run, 'files'), '', { ...PRIVATE_FILE, flag: 'a' });
  await truncate(rootFile(run, 'files'), log.end);
  return log;
}

/** The blobs must be on disk first. Fails if the store has been deleted, even with nothing to add. */
export function appendToFileLog(run: StoreOptions, entries: Buffer[]): Promise<void> {
  return writeChunks(rootFile(run, 'files'), entries, constants.O_WRONLY | constants.O_APPEND);
}

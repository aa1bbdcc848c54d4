import { constants } from 'node:fs';
import { readFile, truncate, writeFile } from 'node:fs/promises';
import { ignoreMissing } from '../errors.ts';
import { rootFile } from './layout.ts';
import { inSlices } from './pacing.ts';
import type { Stamped } from './repository.ts';
import { STAMP_BYTES } from './stamp.ts';
import type { StoreOptions } from './types.ts';

// Every version of every file that a run has stored from one root, oldest first. It tells the next
// process what has been covered, and spares it reading files again.

const RECORD = new RegExp(`([^]{${STAMP_BYTES}})([0-9a-f]{40})([^\0]+)\0`, 'gy');

export async function readFileLog(run: StoreOptions): Promise<Stamped[]> {
  const text = (await readFile(rootFile(run, 'files'), 'latin1').catch(ignoreMissing)) ?? '';
  const records: Stamped[] = [];
  for await (const matches of inSlices(text.matchAll(RECORD))) {
    for (const [, stamp = '', id = '', path = ''] of matches) records.push({ path, stamp, id });
  }
  return records;
}

/** Reads the log and readies it for appending, without any half record that a kill has left. */
export async function openFileLog(run: StoreOptions): Promise<Stamped[]> {
  const records = await readFileLog(run);
  const length = records.reduce(
    (sum, { path, stamp, id }) => sum + stamp.length + id.length + path.length + 1,
    0,
  );
  await writeFile(rootFile(run, 'files'), '', { flag: 'a' });
  await truncate(rootFile(run, 'files'), length);
  return records;
}

/** The blobs must be on disk first. Fails if the store has been deleted, even with nothing to add. */
export async function appendToFileLog(run: StoreOptions, records: Iterable<Stamped>): Promise<void> {
  async function* chunks(): AsyncGenerator<Buffer> {
    for await (const slice of inSlices(records, 4000)) {
      yield Buffer.from(slice.map(({ stamp, id, path }) => `${stamp}${id}${path}\0`).join(''), 'latin1');
    }
  }
  await writeFile(rootFile(run, 'files'), chunks(), { flag: constants.O_WRONLY | constants.O_APPEND });
}

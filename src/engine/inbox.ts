import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { PRIVATE_FOLDER, writeWhole } from '../write-whole.ts';
import { jsonFilesIn, readJson } from './json-files.ts';

const messageSchema = z.discriminatedUnion('type', [
  z.object({ type: z.enum(['stop', 'pause', 'retry_now']) }),
  z.object({
    type: z.literal('note'),
    text: z.string(),
    file: z.string().optional(),
    line: z.number().optional(),
  }),
  /** The user saved this file, named relative to the folder in which the agent works. The rest are blob ids. */
  z.object({ type: z.literal('saved'), path: z.string(), before: z.string().nullish(), after: z.string() }),
]);

/** Only the lock's holder writes a journal. Everyone else, in any process, leaves it a message. */
export type Message = z.output<typeof messageSchema>;

let posted = 0;

export async function postMessage(folder: string, message: Message): Promise<void> {
  const name = `${Date.now()}-${process.pid}-${String(posted++).padStart(9, '0')}.json`;
  await mkdir(folder, PRIVATE_FOLDER);
  await writeWhole(join(folder, name), JSON.stringify(message));
}

/** Offers the waiting messages in order. One is removed only after `handle` has taken it. */
export async function takeMessages(
  folder: string,
  handle: (message: Message) => Promise<boolean>,
): Promise<void> {
  for (const file of await jsonFilesIn(folder)) {
    const message = await readJson(file, messageSchema);
    if (!message || (await handle(message))) await rm(file, { force: true });
  }
}

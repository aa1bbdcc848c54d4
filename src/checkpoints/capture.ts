import * as fs from 'node:fs';
import { readlink } from 'node:fs/promises';
import { promisify } from 'node:util';
import { type ObjectWriter, gitObject } from './object-writer.ts';
import { LINK_MODE, type Look, type Sighting, asFailure, isFile, sightingOf } from './stamp.ts';

export const LARGEST_FILE = 50 << 20;
const LARGEST_IN_MEMORY = 128 << 10;
const TRIES = 3;

export type Captured = { seen: Sighting; id: string } | 'missing' | 'unreadable' | 'too_large';

// Plain descriptors cost half as much as the handles of `fs/promises`.
const open = promisify(fs.open);
const fstat = promisify(fs.fstat);
const read = promisify(fs.read);
const close = promisify(fs.close);

/** Stores the file or link that was `seen`. A small one is not written again if its id is `heldId`. */
export async function capture(
  writer: ObjectWriter,
  file: string | Buffer,
  seen: Look,
  heldId?: string,
): Promise<Captured> {
  if (typeof seen === 'string') return seen;
  if (seen.mode === LINK_MODE) {
    const target = await readlink(file, 'buffer').catch(asFailure);
    return typeof target === 'string' ? target : { seen, id: await store(writer, target, heldId) };
  }
  if (!isFile(seen.mode)) return 'missing';

  // By now it may be a link, or a pipe that would block.
  const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = fs.constants;
  const descriptor = await open(file, O_RDONLY | O_NOFOLLOW | O_NONBLOCK).catch(asFailure);
  if (typeof descriptor === 'string') return descriptor;
  try {
    for (let tries = 0; tries < TRIES; tries++) {
      // Most files are small and still as they were seen, which the read itself shows.
      if (tries > 0 || seen.size > LARGEST_IN_MEMORY) seen = await lookAgain(descriptor);
      if (!isFile(seen.mode)) return 'missing';
      if (seen.size > LARGEST_FILE) return 'too_large';
      if (seen.size > LARGEST_IN_MEMORY) {
        const id = await writer.addStream(seen.size, chunksOf(descriptor, seen.size));
        if (id) return { seen, id };
      } else {
        // A file that keeps growing, such as a log, is stored as far as it had got.
        const content = await readAt(descriptor, 0, tries > 0 ? seen.size : seen.size + 1);
        if (content.length === seen.size) return { seen, id: await store(writer, content, heldId) };
      }
    }
    return 'unreadable';
  } finally {
    await close(descriptor);
  }
}

async function store(writer: ObjectWriter, content: Buffer, heldId: string | undefined): Promise<string> {
  const blob = gitObject('blob', content);
  if (blob.id !== heldId) await writer.add(blob);
  return blob.id;
}

async function lookAgain(descriptor: number): Promise<Sighting> {
  const before = Date.now();
  return sightingOf(await fstat(descriptor, { bigint: true }), before);
}

async function readAt(descriptor: number, position: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await read(descriptor, Buffer.allocUnsafe(length), 0, length, position);
  return buffer.subarray(0, bytesRead);
}

async function* chunksOf(descriptor: number, size: number): AsyncGenerator<Buffer> {
  for (let position = 0; position < size; position += LARGEST_IN_MEMORY) {
    yield await readAt(descriptor, position, Math.min(LARGEST_IN_MEMORY, size - position));
  }
}

import * as fs from 'node:fs';
import { readlink } from 'node:fs/promises';
import { promisify } from 'node:util';
import { type ObjectWriter, gitObject } from './object-writer.ts';
import { LINK_MODE, type Look, type Sighting, asFailure, isFile, sightingOf } from './stamp.ts';

export const LARGEST_FILE = 50 << 20;
const LARGEST_IN_MEMORY = 128 << 10;
const TRIES = 3;

export type Captured = (Sighting & { id: string }) | 'missing' | 'unreadable' | 'too_large';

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
  async function store(content: Buffer): Promise<string> {
    const blob = gitObject('blob', content);
    if (blob.id !== heldId) await writer.add(blob);
    return blob.id;
  }

  if (typeof seen === 'string') return seen;
  if (seen.mode === LINK_MODE) {
    const target = await readlink(file, 'buffer').catch(asFailure);
    return typeof target === 'string' ? target : { ...seen, id: await store(target) };
  }
  if (!isFile(seen.mode)) return 'missing';
  if (seen.size > LARGEST_FILE) return 'too_large';

  // By now it may be a link, or a pipe that would block.
  const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = fs.constants;
  const descriptor = await open(file, O_RDONLY | O_NOFOLLOW | O_NONBLOCK).catch(asFailure);
  if (typeof descriptor === 'string') return descriptor;
  try {
    // A file that shrinks while it is read is read again.
    for (let tries = 0; tries < TRIES; tries++) {
      const before = Date.now();
      const now = sightingOf(await fstat(descriptor, { bigint: true }), before);
      if (!isFile(now.mode)) return 'missing';
      if (now.size > LARGEST_FILE) return 'too_large';
      if (now.size > LARGEST_IN_MEMORY) {
        const id = await writer.addStream(now.size, chunksOf(descriptor, now.size));
        if (id) return { ...now, id };
      } else {
        const content = await readAt(descriptor, 0, now.size);
        if (content.length === now.size) return { ...now, id: await store(content) };
      }
    }
    return 'unreadable';
  } finally {
    await close(descriptor);
  }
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

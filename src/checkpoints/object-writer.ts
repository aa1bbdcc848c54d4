import { type Hash, createHash, randomUUID } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createDeflate, deflateSync } from 'node:zlib';
import { oneAtATime } from '../one-at-a-time.ts';
import { PRIVATE_FILE, PRIVATE_FOLDER } from '../write-whole.ts';
import { runGit, storeEnv } from './git.ts';
import { inParallel, inSlices } from './pacing.ts';

export type ObjectType = 'blob' | 'tree';

export interface GitObject {
  id: string;
  type: ObjectType;
  content: Buffer;
}

export interface ObjectWriter {
  /** The object is on disk only after `flush`. */
  add(object: GitObject): Promise<void>;
  /** Stores a blob too large to hold in memory. Gives nothing if the stream ends short of `size`. */
  addStream(size: number, chunks: AsyncIterable<Buffer>): Promise<string | undefined>;
  flush(): Promise<void>;
}

const PACK_FROM_OBJECTS = 100;
const SMALLEST_COMPRESSED = 4096;
const BATCH_BYTES = 4 << 20;
const BATCH_OBJECTS = 4000;

export const objectHash = (type: string, size: number): Hash => createHash('sha1').update(header(type, size));

export function gitObject(type: ObjectType, content: Buffer): GitObject {
  return { id: objectHash(type, content.length).update(content).digest('hex'), type, content };
}

/**
 * Writes git objects into `folder`: a few as loose files, which starts no process, and many as a pack.
 * Git itself would skip an object that it has, even a damaged one, and touch the user's linked copy.
 */
export function objectWriter(storeFolder: string, folder: string): ObjectWriter {
  let batch = new Map<string, GitObject>();
  let batchBytes = 0;
  const isFull = (): boolean => batchBytes >= BATCH_BYTES || batch.size >= BATCH_OBJECTS;
  const inTurn = oneAtATime();

  async function flush(): Promise<void> {
    const objects = [...batch.values()];
    batch = new Map();
    batchBytes = 0;
    if (objects.length >= PACK_FROM_OBJECTS) {
      const env = { ...storeEnv(storeFolder), GIT_OBJECT_DIRECTORY: folder };
      await runGit(['-c', 'core.fsync=none', 'index-pack', '--stdin'], {
        env,
        input: await encodePack(objects),
      });
      return;
    }
    await inParallel(objects, ({ id, type, content }) =>
      writeLoose(folder, async (draft) => {
        await writeFile(
          draft,
          compress(Buffer.concat([header(type, content.length), content])),
          PRIVATE_FILE,
        );
        return id;
      }),
    );
  }

  return {
    flush: () => inTurn(flush),
    async add(object) {
      batch.set(object.id, object);
      batchBytes += object.content.length;
      if (isFull()) await inTurn(async () => isFull() && flush());
    },
    addStream: (size, chunks) => writeLoose(folder, (draft) => streamBlob(draft, size, chunks)),
  };
}

const header = (type: string, size: number): Buffer => Buffer.from(`${type} ${size}\0`);

/** Setting zlib up costs more than compressing a small object, which would save less than a disk block. */
function compress(content: Buffer): Buffer {
  return content.length < SMALLEST_COMPRESSED ? uncompressed(content) : deflateSync(content, { level: 1 });
}

/** A zlib stream of one stored block, ended by its Adler-32 sum (RFC 1950 and 1951). */
function uncompressed(content: Buffer): Buffer {
  const stream = Buffer.allocUnsafe(content.length + 11);
  stream.set([0x78, 0x01, 0x01]);
  stream.writeUInt16LE(content.length, 3);
  stream.writeUInt16LE(content.length ^ 0xffff, 5);
  stream.set(content, 7);
  let low = 1;
  let high = 0;
  for (let at = 0; at < content.length; at++) {
    low += content[at] ?? 0;
    high += low;
  }
  stream.writeUInt16BE(high % 65521, content.length + 7);
  stream.writeUInt16BE(low % 65521, content.length + 9);
  return stream;
}

async function writeLoose(
  folder: string,
  write: (draft: string) => Promise<string | undefined>,
): Promise<string | undefined> {
  const draft = join(folder, `tmp_${randomUUID()}`);
  try {
    const id = await write(draft);
    if (id) {
      await mkdir(join(folder, id.slice(0, 2)), PRIVATE_FOLDER);
      await rename(draft, join(folder, id.slice(0, 2), id.slice(2)));
    } else await rm(draft);
    return id;
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
}

async function streamBlob(
  draft: string,
  size: number,
  chunks: AsyncIterable<Buffer>,
): Promise<string | undefined> {
  const hash = objectHash('blob', size);
  let missing = size;
  async function* content(): AsyncGenerator<Buffer> {
    yield header('blob', size);
    for await (const chunk of chunks) {
      hash.update(chunk);
      missing -= chunk.length;
      yield chunk;
    }
  }
  await pipeline(content, createDeflate({ level: 1 }), createWriteStream(draft, PRIVATE_FILE));
  return missing === 0 ? hash.digest('hex') : undefined;
}

/** See gitformat-pack(5). */
async function encodePack(objects: GitObject[]): Promise<Buffer[]> {
  const start = Buffer.from('PACK\0\0\0\x02\0\0\0\0', 'latin1');
  start.writeUInt32BE(objects.length, 8);
  const chunks: Buffer[] = [start];
  for await (const slice of inSlices(objects, 8)) {
    const parts = slice.flatMap(({ type, content }) => [
      packedHeader(type, content.length),
      compress(content),
    ]);
    chunks.push(Buffer.concat(parts));
  }
  return withChecksum(chunks);
}

export function withChecksum(chunks: Buffer[]): Buffer[] {
  return [...chunks, chunks.reduce((hash, chunk) => hash.update(chunk), createHash('sha1')).digest()];
}

function packedHeader(type: ObjectType, size: number): Buffer {
  const bytes = [(type === 'tree' ? 0x20 : 0x30) | (size & 0x0f)];
  for (let rest = size >>> 4; rest > 0; rest >>>= 7) bytes.push(rest & 0x7f);
  return Buffer.from(bytes.map((byte, index) => (index < bytes.length - 1 ? byte | 0x80 : byte)));
}

import { delimiter, relative } from 'node:path';
import { RalphError } from '../errors.ts';
import { oneAtATime } from '../one-at-a-time.ts';
import { type GitProcess, outputOrNothing, startGit, storeEnv, succeeded } from './git.ts';
import { objectsFolder, otherRuns } from './layout.ts';
import { objectHash } from './object-writer.ts';
import type { StoreOptions } from './types.ts';

export type ReadObject = (id: string) => Promise<Buffer>;

/** Reads the objects of every run in the store, and checks each against its id. */
export interface ObjectReader {
  read: ReadObject;
  /** Damage shows only at the end, so what `take` got counts only once this has resolved. */
  stream(id: string, take: (chunk: Buffer) => unknown): Promise<void>;
  close(): Promise<void>;
}

const IDLE_MS = 250;

export function objectReader(run: StoreOptions): ObjectReader {
  const inTurn = oneAtATime();
  let batch: Batch | undefined;
  let idle: NodeJS.Timeout | undefined;

  async function stop(): Promise<void> {
    clearTimeout(idle);
    await batch?.end();
    batch = undefined;
  }

  async function request(id: string): Promise<{ from: Batch; type: string; size: number }> {
    const isFresh = !batch;
    batch ??= await startBatch(run);
    const [, type, size] = (await batch.ask(id)).split(' ');
    if (type && size) return { from: batch, type, size: Number(size) };
    if (isFresh) throw damaged(id);
    // The object may belong to a run that began after this process did.
    await stop();
    return request(id);
  }

  async function copy(id: string, take: (chunk: Buffer) => unknown): Promise<void> {
    const { from, type, size } = await request(id);
    const hash = objectHash(type, size);
    for (let left = size; left > 0;) {
      const chunk = await from.next(left);
      if (chunk.length === 0) throw damaged(id);
      hash.update(chunk);
      left -= chunk.length;
      await take(chunk);
    }
    await from.next(1);
    if (hash.digest('hex') !== id) throw damaged(id);
  }

  const close = (): Promise<void> => inTurn(stop);

  const stream: ObjectReader['stream'] = (id, take) =>
    inTurn(async () => {
      if (!/^[0-9a-f]{40}$/.test(id)) throw damaged(JSON.stringify(id));
      clearTimeout(idle);
      try {
        await copy(id, take);
        idle = setTimeout(() => void close(), IDLE_MS);
      } catch (error) {
        await stop();
        throw error;
      }
    });

  return {
    stream,
    close,
    async read(id) {
      const chunks: Buffer[] = [];
      await stream(id, (chunk) => chunks.push(chunk));
      return Buffer.concat(chunks);
    },
  };
}

/** Lets a git started with `-C storeFolder` see the objects of all runs, this one's first. */
export async function readingEnv(run: StoreOptions): Promise<Record<string, string>> {
  const folders = [run, ...(await otherRuns(run))].map((each) =>
    relative(run.storeFolder, objectsFolder(each)),
  );
  return { ...storeEnv(run.storeFolder), GIT_ALTERNATE_OBJECT_DIRECTORIES: folders.join(delimiter) };
}

const damaged = (id: string): RalphError =>
  new RalphError('checkpoint', `The checkpoint is damaged or has been deleted: object ${id} cannot be read.`);

/** A running `git cat-file --batch`. Once git has ended, its answers are empty. */
interface Batch {
  /** Gives the line that comes before the object's bytes. */
  ask(id: string): Promise<string>;
  next(atMost: number): Promise<Buffer>;
  end(): Promise<void>;
}

async function startBatch(run: StoreOptions): Promise<Batch> {
  const git: GitProcess = startGit(['-C', run.storeFolder, 'cat-file', '--batch'], {
    env: await readingEnv(run),
  });
  const output: AsyncIterator<Buffer, undefined> = git.stdout[Symbol.asyncIterator]();
  let unread: Buffer = Buffer.alloc(0);

  async function readMore(): Promise<boolean> {
    const { value } = await output.next();
    if (value) unread = unread.length > 0 ? Buffer.concat([unread, value]) : value;
    return value !== undefined;
  }

  function consume(count: number): Buffer {
    const taken = unread.subarray(0, count);
    unread = unread.subarray(count);
    return taken;
  }

  return {
    async ask(id) {
      git.stdin.write(`${id}\n`);
      while (!unread.includes('\n'))
        if (!(await readMore())) return outputOrNothing(succeeded(git).then(() => ''));
      return consume(unread.indexOf('\n') + 1)
        .toString()
        .trim();
    },
    async next(atMost) {
      if (unread.length === 0) await readMore();
      return consume(atMost);
    },
    async end() {
      git.stdin.end();
      git.stdout.destroy();
      await git;
    },
  };
}

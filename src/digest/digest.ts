import { open } from 'node:fs/promises';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { createMasker, createMaskingStream } from '../logs/mask.ts';
import { openStore } from '../logs/store.ts';
import { analyse } from './analysis.ts';
import { readJunit, type Reports } from './junit.ts';
import type { Digest, DigestContext } from './types.ts';

export interface LogRecorder {
  /** Await each call, so that a fast writer waits for the disk. */
  write(chunk: Buffer | string): Promise<void>;
  /** Closes the log. A JUnit report that is missing, malformed or older than `notBefore` is ignored. */
  finish(context: DigestContext & { junit?: Reports }): Promise<Digest>;
}

export interface RecordOptions {
  /** Whose secrets to mask. */
  env?: NodeJS.ProcessEnv;
  /** The workspace. With it, signatures are the same in every copy of the workspace. */
  root?: string;
}

/** Text of this size is read in a moment, and is cheap for V8 to collect. */
const SLICE = 32_768;
const LONGEST_TURN_MS = 10;

export async function digestFile(file: string, context: DigestContext): Promise<Digest> {
  const masking = createMaskingStream();
  const analysis = analyse(context.root, createMasker());
  const feed = inTurns((slice) => analysis.push(masking.push(slice)));
  const handle = await open(file);
  const buffer = Buffer.allocUnsafe(32 * SLICE);
  try {
    for (let length; (length = (await handle.read(buffer)).bytesRead) > 0;)
      await feed(buffer.subarray(0, length));
  } finally {
    await handle.close();
  }
  analysis.push(masking.end());
  return analysis.finish(context);
}

/** Stores a check's output as `openLog` does, and digests all of it, even what the cap cuts, in the same pass. */
export async function recordLog(file: string, { env, root }: RecordOptions = {}): Promise<LogRecorder> {
  const masking = createMaskingStream(env);
  const mask = createMasker(env);
  const analysis = analyse(root, mask);
  const store = await openStore(file);
  const record = (text: string): Promise<void> => {
    analysis.push(text);
    return store.append(text);
  };
  const feed = inTurns((slice) => record(masking.push(slice)));
  let writing = Promise.resolve();

  return {
    write: (chunk) =>
      (writing = writing.then(() => feed(typeof chunk === 'string' ? Buffer.from(chunk) : chunk))),
    async finish(context) {
      await writing.then(() => record(masking.end())).finally(() => store.close());
      const fromLog = await analysis.finish(context);
      const omissions = fromLog.omissions.map((gap) => ({
        ...gap,
        startByte: store.locate(gap.startByte),
        endByte: store.locate(gap.endByte),
      }));
      const digest = { ...fromLog, omissions };
      if (!context.junit) return digest;
      const report = analyse(root, mask);
      if (!(await readJunit(context.junit, (test) => report.pushCase(test)))) return digest;
      return withReport(digest, await report.finish(context));
    },
  };
}

/** Hands bytes to `take` slice by slice, and lets the event loop run in between. */
function inTurns(take: (slice: Buffer) => void | Promise<void>): (bytes: Buffer) => Promise<void> {
  let turnBegan = performance.now();
  return async (bytes) => {
    for (let at = 0; at < bytes.length; at += SLICE) {
      await take(bytes.subarray(at, at + SLICE));
      if (performance.now() - turnBegan < LONGEST_TURN_MS) continue;
      await yieldToEventLoop();
      turnBegan = performance.now();
    }
  };
}

/** A report knows the tests best. The log still speaks when no test failed, as after a crash or a lint error. */
function withReport(fromLog: Digest, fromReport: Digest): Digest {
  const { tests = { passed: 0, failed: 0, skipped: 0 }, testNames, allTestsNamed, truncated } = fromReport;
  if (tests.failed === 0 || fromLog.kind === 'timeout')
    return { ...fromLog, tests, testNames, allTestsNamed, truncated };
  return { ...fromReport, omissions: [] };
}

import { createReadStream } from 'node:fs';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { createMasker, createMaskingStream } from '../logs/mask.ts';
import { openStore } from '../logs/store.ts';
import { analyse } from './analysis.ts';
import { readJunit } from './junit.ts';
import type { Digest, DigestContext } from './types.ts';

export interface LogRecorder {
  /** Await each call, so that a fast writer waits for the disk. */
  write(chunk: Buffer | string): Promise<void>;
  /** Closes the log. A JUnit report that is missing, malformed or older than `notBefore` is ignored. */
  finish(context: DigestContext & { junit?: { file: string; notBefore: number } }): Promise<Digest>;
}

export interface RecordOptions {
  /** Whose secrets to mask. */
  env?: NodeJS.ProcessEnv;
  /** The workspace. With it, signatures are the same in every copy of the workspace. */
  root?: string;
}

/** The most that is read without a pause, so that the event loop is never held up. */
const SLICE = 65_536;
const LONGEST_TURN_MS = 10;

export async function digestFile(file: string, context: DigestContext): Promise<Digest> {
  const masking = createMaskingStream();
  const analysis = analyse(context.root, createMasker());
  for await (const chunk of createReadStream(file, { highWaterMark: SLICE }) as AsyncIterable<Buffer>) {
    analysis.push(masking.push(chunk));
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
  let writing = Promise.resolve();
  let lastPause = performance.now();

  async function record(text: string): Promise<void> {
    analysis.push(text);
    await store.append(text);
    // Past the cap nothing waits for the disk.
    if (performance.now() - lastPause < LONGEST_TURN_MS) return;
    await yieldToEventLoop();
    lastPause = performance.now();
  }

  async function write(chunk: Buffer | string): Promise<void> {
    const bytes = typeof chunk === 'string' ? Buffer.from(chunk) : chunk;
    for (let at = 0; at < bytes.length; at += SLICE)
      await record(masking.push(bytes.subarray(at, at + SLICE)));
  }

  return {
    write: (chunk) => (writing = writing.then(() => write(chunk))),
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

/** A report knows the tests best. The log still speaks when no test failed, as after a crash or a lint error. */
function withReport(fromLog: Digest, fromReport: Digest): Digest {
  const { tests = { passed: 0, failed: 0, skipped: 0 }, testNames, allTestsNamed, truncated } = fromReport;
  if (tests.failed === 0 || fromLog.kind === 'timeout')
    return { ...fromLog, tests, testNames, allTestsNamed, truncated };
  return { ...fromReport, omissions: [] };
}

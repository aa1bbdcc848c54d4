import { PassThrough, type Readable, type Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { awakeTimeout } from './clock.ts';
import { OWN_TAG, ownIdentity } from './identity.ts';
import { spawnChild } from './spawn.ts';
import { forkCount } from './table-linux.ts';
import { endTree } from './tree.ts';
import type { ProcessOptions, ProcessResult, Root } from './types.ts';
import { ensureWatchdog, watch } from './watchdog.ts';

export type { Command, ProcessOptions, ProcessResult } from './types.ts';

export interface RunningProcess {
  stdin: Writable;
  /** Read both to their end, or `resume()` them: a process waits while its output is not taken. */
  stdout: Readable;
  stderr: Readable;
  /** Resolves when the process and everything that it started are dead. */
  finished: Promise<ProcessResult>;
  stop(): Promise<void>;
  /** Whether it has been stopped, cancelled or timed out, though it may not be dead yet. */
  isStopping(): boolean;
}

export type OutputHandler = (chunk: Buffer, stream: 'stdout' | 'stderr') => void | Promise<void>;

interface Streams {
  stdin: PassThrough;
  stdout: PassThrough;
  stderr: PassThrough;
}

const QUICK_MS = 2000;
const REPORT_MS = 1000;
const DRAIN_TICK_MS = 100;
const DRAIN_TICKS = 10;

let trees = 0;

/** Runs a process to its end. `onOutput` is awaited, so a slow reader slows the process instead of filling memory. */
export async function runProcess(
  options: ProcessOptions & { onOutput?: OutputHandler },
): Promise<ProcessResult> {
  const running = startProcess(options);
  const read = async (stream: 'stdout' | 'stderr'): Promise<void> => {
    for await (const chunk of running[stream]) await options.onOutput?.(chunk as Buffer, stream);
  };
  try {
    await Promise.all([read('stdout'), read('stderr')]);
  } catch (error) {
    await running.stop();
    throw error;
  }
  return running.finished;
}

export function startProcess(options: ProcessOptions): RunningProcess {
  const streams = { stdin: new PassThrough(), stdout: new PassThrough(), stderr: new PassThrough() };
  if (options.input !== undefined) streams.stdin.write(options.input);
  if (!options.keepStdinOpen) streams.stdin.end();

  let stopping = false;
  let interrupt!: (ending: 'timeout' | 'cancelled') => void;
  const interrupted = new Promise<ProcessResult>((settle) => {
    interrupt = (ending) => {
      stopping = true;
      settle({ exitCode: null, ending });
    };
  });
  const cancel = (): void => interrupt('cancelled');
  const cancelTimeout = awakeTimeout(options.timeoutMs ?? Infinity, () => interrupt('timeout'));
  options.signal?.addEventListener('abort', cancel);

  const finished = supervise(options, streams, interrupted).finally(() => {
    cancelTimeout();
    options.signal?.removeEventListener('abort', cancel);
  });
  return {
    ...streams,
    finished,
    isStopping: () => stopping,
    async stop() {
      cancel();
      await finished;
    },
  };
}

async function supervise(
  options: ProcessOptions,
  streams: Streams,
  interrupted: Promise<ProcessResult>,
): Promise<ProcessResult> {
  const withoutOutput = (result: ProcessResult): ProcessResult => {
    streams.stdout.end();
    streams.stderr.end();
    return result;
  };
  if (options.signal?.aborted) return withoutOutput({ exitCode: null, ending: 'cancelled' });

  ensureWatchdog();
  const tree = `${++trees}.`;
  const forks = forkCount();
  const child = await spawnChild(options, { name: OWN_TAG, value: tree });
  if ('error' in child) return withoutOutput({ exitCode: null, ending: 'not_started', error: child.error });

  const { root, exited } = child;
  const unwatch = watch(root);
  if (child.stdin) streams.stdin.pipe(child.stdin);
  child.stdout.pipe(streams.stdout);
  child.stderr.pipe(streams.stderr);

  const result = await Promise.race([exited, interrupted]);
  if (options.interruptFirst && !root.exited && process.platform !== 'win32') {
    child.kill('SIGINT');
    await Promise.race([exited, sleep(REPORT_MS, undefined, { ref: false })]);
  }
  if (mayHaveLeftAny(options, root)) {
    const [{ startTime: since }, forksBefore] = await Promise.all([ownIdentity(), forks]);
    await endTree({ tag: `${OWN_TAG}=${tree}`, roots: [root], since, forksBefore });
  }
  unwatch();
  closeWhenDrained(child.stdout, streams.stdout);
  closeWhenDrained(child.stderr, streams.stderr);
  return result;
}

/** Listing processes on Windows takes a PowerShell, which is too much to ask after every quick call to git. */
function mayHaveLeftAny({ command }: ProcessOptions, { exited, spawnedAt }: Root): boolean {
  const quickProgram = exited && typeof command !== 'string' && Date.now() - spawnedAt < QUICK_MS;
  return process.platform !== 'win32' || !quickProgram;
}

/** A process out of Ralph's reach may hold the pipe for ever. Time spent waiting for the reader does not count. */
function closeWhenDrained(pipe: Readable, output: PassThrough): void {
  if (output.writableEnded) return;
  let ticks = 0;
  const timer = setInterval(() => {
    if (output.writableNeedDrain || ++ticks < DRAIN_TICKS) return;
    pipe.unpipe(output).destroy();
    output.end();
    clearInterval(timer);
  }, DRAIN_TICK_MS).unref();
  pipe.once('end', () => clearInterval(timer));
}

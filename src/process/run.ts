import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { PassThrough, type Readable, type Writable } from 'node:stream';
import { execa } from 'execa';
import { awakeTimeout } from './clock.ts';
import { OWN_TAG, ownIdentity } from './identity.ts';
import { endTree } from './tree.ts';
import type { Root } from './types.ts';
import { ensureWatchdog, watch } from './watchdog.ts';

/** A string goes through the shell. */
export type Command = string | { file: string; args: string[] };

export interface ProcessOptions {
  command: Command;
  cwd: string;
  /** Added to Ralph's own environment. An undefined value removes the variable. */
  env?: Record<string, string | undefined>;
  /** Without this or `keepStdinOpen`, the process has no stdin. */
  input?: string | Buffer;
  keepStdinOpen?: boolean;
  /** For a shell command: stderr goes to stdout, in the order of writing. */
  mergeOutput?: boolean;
  /** On the awake clock. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

export interface ProcessResult {
  /** Null unless it exited by itself. */
  exitCode: number | null;
  ending: 'exited' | 'timeout' | 'cancelled' | 'not_started';
  /** Why it did not start, or which signal from elsewhere ended it. */
  error?: string;
}

export interface RunningProcess {
  stdin: Writable;
  /** Read both to their end, or `resume()` them: a process waits while its output is not taken. */
  stdout: Readable;
  stderr: Readable;
  /** Resolves when the process and everything that it started are dead. */
  finished: Promise<ProcessResult>;
  stop(): Promise<void>;
}

export type OutputHandler = (chunk: Buffer, stream: 'stdout' | 'stderr') => void | Promise<void>;

interface Streams {
  stdin: PassThrough;
  stdout: PassThrough;
  stderr: PassThrough;
}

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

  let interrupt!: (ending: 'timeout' | 'cancelled') => void;
  const interrupted = new Promise<ProcessResult>((settle) => {
    interrupt = (ending) => settle({ exitCode: null, ending });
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
  const cwd = resolve(options.cwd);
  const tree = `${++trees}.`;
  const spawnedAt = Date.now();
  const { file, args, shell } = invocation(options);
  const child = execa(file, args, {
    shell,
    cwd,
    env: { PWD: cwd, ...options.env, [OWN_TAG]: tree },
    stdin: options.input !== undefined || options.keepStdinOpen ? 'pipe' : 'ignore',
    // Its own session. On Windows this would open a console window instead.
    detached: process.platform !== 'win32',
    buffer: false,
    cleanup: false,
    reject: false,
  });
  if (child.pid === undefined) {
    const error = await whyNotStarted(cwd, (await child).originalMessage);
    return withoutOutput({ exitCode: null, ending: 'not_started', error });
  }

  const root: Root = { pid: child.pid, spawnedAt, exited: false };
  const unwatch = watch(root);
  if (child.stdin) streams.stdin.pipe(child.stdin);
  child.stdout.pipe(streams.stdout);
  child.stderr.pipe(streams.stderr);
  const exited = new Promise<ProcessResult>((settle) => {
    child.once('exit', (exitCode, signal) => {
      root.exited = true;
      settle({ exitCode, ending: 'exited', ...(signal && { error: `It was ended by ${signal}.` }) });
    });
  });

  const result = await Promise.race([exited, interrupted]);
  await endTree({ tag: `${OWN_TAG}=${tree}`, roots: [root], since: (await ownIdentity()).startTime });
  unwatch();
  closeWhenDrained(child.stdout, streams.stdout);
  closeWhenDrained(child.stderr, streams.stderr);
  return result;
}

function invocation({ command, mergeOutput }: ProcessOptions): {
  file: string;
  args: string[];
  shell: boolean;
} {
  if (typeof command !== 'string') return { ...command, shell: false };
  if (!mergeOutput) return { file: command, args: [], shell: true };
  if (process.platform === 'win32') return { file: `(${command}) 2>&1`, args: [], shell: true };
  return { file: '/bin/sh', args: ['-c', 'exec /bin/sh -c "$1" 2>&1', 'sh', command], shell: false };
}

/** The system reports a missing folder as a missing program. */
async function whyNotStarted(cwd: string, reported?: string): Promise<string | undefined> {
  const folder = await stat(cwd).catch(() => undefined);
  return folder?.isDirectory() ? reported : `There is no folder ${cwd}.`;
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

import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { execa, type Options } from 'execa';
import { realPipes } from './pipes.ts';
import type { ProcessOptions, ProcessResult, Root } from './types.ts';

export interface Child {
  root: Root;
  /** Null when it takes no more input. */
  stdin: Writable | null;
  stdout: Readable;
  stderr: Readable;
  /** Its own end, whatever its children are doing. */
  exited: Promise<ProcessResult>;
  kill(signal: NodeJS.Signals): void;
}

/** Starts a process in a session of its own, with `tag` in its environment. */
export async function spawnChild(
  options: ProcessOptions,
  tag: { name: string; value: string },
): Promise<Child | { error: string }> {
  const { command, input, keepStdinOpen } = options;
  const needsRealPipes = process.platform === 'linux' && typeof command === 'string' && !keepStdinOpen;
  const pipes = needsRealPipes ? await realPipes(input, `${tag.name}=${tag.value}`) : undefined;
  const cwd = resolve(options.cwd);
  const { file, args, shell } = invocation(options);
  const spawnedAt = Date.now();
  const child = execa(file, args, {
    shell,
    cwd,
    // The editor sets ELECTRON_RUN_AS_NODE for itself. Inherited, it would break any Electron app under test.
    env: { PWD: cwd, ELECTRON_RUN_AS_NODE: undefined, ...options.env, [tag.name]: tag.value },
    stdin: input !== undefined || keepStdinOpen ? 'pipe' : 'ignore',
    // execa takes any file descriptor, though its types list only the first few.
    ...(pipes?.childEnds as Options | undefined),
    // On Windows this would open a console window instead.
    detached: process.platform !== 'win32',
    buffer: false,
    cleanup: false,
    reject: false,
  });
  pipes?.release();
  if (child.pid === undefined) {
    pipes?.stdout.destroy();
    pipes?.stderr.destroy();
    const { originalMessage } = await child;
    // The system reports a missing folder as a missing program.
    const folder = await stat(cwd).catch(() => undefined);
    return { error: folder?.isDirectory() ? String(originalMessage) : `There is no folder ${cwd}.` };
  }

  const root: Root = { pid: child.pid, spawnedAt, exited: false };
  const exited = new Promise<ProcessResult>((settle) => {
    child.once('exit', (exitCode, signal) => {
      root.exited = true;
      settle({ exitCode, ending: 'exited', ...(signal && { error: `It was ended by ${signal}.` }) });
    });
  });
  const { stdout, stderr } = pipes ?? child;
  return {
    root,
    exited,
    stdin: child.stdin,
    stdout: stdout!,
    stderr: stderr!,
    kill: (signal) => child.kill(signal),
  };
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

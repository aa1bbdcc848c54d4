import { execFile } from 'node:child_process';
import { close, constants, open } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { promisify } from 'node:util';

export interface RealPipes {
  /** File descriptors for the child. */
  childEnds: { stdin?: number; stdout: number; stderr: number };
  stdout: Readable;
  stderr: Readable;
  /** Call this once the child has its copies. */
  release(): void;
}

const openFd = promisify(open);

/**
 * Node gives a child sockets, and Linux cannot open a socket by name. A script that writes to /dev/stderr or reads
 * /dev/stdin would fail under Ralph though it works in a terminal. So a shell command gets named pipes, and its
 * input as a file. Undefined where they cannot be made, and Node's own have to do.
 * Their path holds the `tag`, which marks even a process that has cleared its environment.
 */
export async function realPipes(
  input: string | Buffer | undefined,
  tag: string,
): Promise<RealPipes | undefined> {
  const folder = await mkdtemp(join(tmpdir(), tag)).catch(() => undefined);
  if (!folder) return undefined;
  const [stdin, stdout, stderr] = [join(folder, 'in'), join(folder, 'out'), join(folder, 'err')];
  try {
    await Promise.all([
      promisify(execFile)('mkfifo', [stdout, stderr]),
      input !== undefined && writeFile(stdin, input),
    ]);
    const [out, err, file] = await Promise.all([
      openPipe(stdout),
      openPipe(stderr),
      input === undefined ? undefined : openFd(stdin, 'r'),
    ]);
    return {
      childEnds: { ...(file !== undefined && { stdin: file }), stdout: out.writer, stderr: err.writer },
      stdout: out.reader,
      stderr: err.reader,
      release() {
        for (const fd of [file, out.writer, err.writer]) if (fd !== undefined) close(fd);
      },
    };
  } catch {
    return undefined;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function openPipe(path: string): Promise<{ reader: Readable; writer: number }> {
  const fd = await openFd(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const writer = await openFd(path, constants.O_WRONLY);
  return { reader: new Socket({ fd, readable: true, writable: false }), writer };
}

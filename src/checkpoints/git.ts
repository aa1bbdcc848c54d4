import { devNull } from 'node:os';
import { execa, type ResultPromise } from 'execa';
import { RalphError } from '../errors.ts';

export interface GitOptions {
  input?: Buffer[];
  env?: Record<string, string>;
}

export type GitProcess = ResultPromise<{ encoding: 'buffer'; reject: false; buffer: { stdout: false } }>;

/**
 * The one place where the store starts git. No command that it runs takes a lock or calls a hook or
 * a filter, and each ends when its pipes close, so one that outlives Ralph does no harm.
 */
export function startGit(args: string[], { input, env }: GitOptions = {}): GitProcess {
  const inherited = Object.entries(process.env).filter(([name]) => !/^GIT_/i.test(name));
  const git = execa('git', ['-c', 'core.fsmonitor=', ...args], {
    env: { ...Object.fromEntries(inherited), GIT_FLUSH: '0', GIT_NO_LAZY_FETCH: '1', ...env },
    extendEnv: false,
    encoding: 'buffer',
    reject: false,
    // Its signal handlers would make a write past the user's file size limit fatal.
    cleanup: false,
    // Ctrl+C goes to the terminal's whole group, and the last checkpoint is taken after it.
    detached: process.platform !== 'win32',
    buffer: { stdout: false },
  });
  if (input) {
    for (const chunk of input) git.stdin.write(chunk);
    git.stdin.end();
  }
  return git;
}

/** Gives git's output with one character for each byte. Exit code 1 is git's "none", not a failure. */
export async function runGit(args: string[], options?: GitOptions): Promise<string> {
  const git = startGit(args, options);
  const chunks: string[] = [];
  git.stdout.on('data', (chunk: Buffer) => chunks.push(chunk.toString('latin1')));
  await succeeded(git);
  return chunks.join('');
}

export async function succeeded(git: GitProcess): Promise<void> {
  const { exitCode, code, stderr, shortMessage } = await git;
  if (exitCode === 0 || (exitCode === 1 && stderr.length === 0)) return;
  if (code === 'ENOENT')
    throw new RalphError('no_git', 'Ralph needs git for its checkpoints, and found none on the PATH.');
  throw new Error(Buffer.from(stderr).toString().trim() || shortMessage);
}

/** For a command whose failure is an answer too. Only the lack of git itself is thrown. */
export function outputOrNothing(output: Promise<string>): Promise<string> {
  return output.catch((error: unknown) => {
    if (error instanceof RalphError) throw error;
    return '';
  });
}

/** Points git at the store, with none of the user's configuration. */
export function storeEnv(storeFolder: string): Record<string, string> {
  return {
    GIT_DIR: storeFolder,
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_ATTR_NOSYSTEM: '1',
    HOME: devNull,
    XDG_CONFIG_HOME: devNull,
  };
}

/** For git's `-z --stdin`. */
export function zeroTerminated(items: string[]): Buffer[] {
  return [Buffer.from(`${items.join('\0')}\0`, 'latin1')];
}

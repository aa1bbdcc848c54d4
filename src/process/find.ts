import { access, constants, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, isAbsolute, join } from 'node:path';
import { runProcess } from './run.ts';

export interface FoundProgram {
  path: string | null;
  /** The folders looked in, in order. */
  searched: string[];
}

const LOGIN_SHELL_MS = 5000;
/** Long enough to serve one search for every agent, short enough to notice a new install. */
const LOGIN_PATH_KEPT_MS = 10_000;
const MAX_SHELL_OUTPUT = 1 << 20;
const HOME_FOLDERS = [
  '.local/bin',
  '.claude/local',
  '.opencode/bin',
  '.npm-global/bin',
  '.bun/bin',
  '.volta/bin',
  '.local/share/pnpm',
  'Library/pnpm',
  'AppData/Roaming/npm',
  'AppData/Local/Microsoft/WinGet/Links',
  'scoop/shims',
];

let loginPath: { key: string; folders: Promise<string[]> } | undefined;

/** Looks on the PATH, then where an editor started from a dock or a menu does not: the login shell's PATH, and usual install folders. */
export async function findProgram(name: string): Promise<FoundProgram> {
  const searched: string[] = [];
  for (const source of [() => foldersOf(process.env.PATH), loginShellFolders, installFolders]) {
    const folders = [...new Set(await source())].filter((folder) => !searched.includes(folder));
    searched.push(...folders);
    const files = folders.flatMap((folder) => fileNames(name).map((file) => join(folder, file)));
    const runnable = await Promise.all(files.map(isRunnable));
    const path = files[runnable.indexOf(true)];
    if (path) return { path, searched };
  }
  return { path: null, searched };
}

/** A relative entry would let a repository supply the program. */
function foldersOf(path = ''): string[] {
  return path
    .split(delimiter)
    .map((folder) => folder.replace(/^"(.*)"$/, '$1'))
    .filter((folder) => isAbsolute(folder));
}

function installFolders(): string[] {
  return HOME_FOLDERS.map((folder) => join(homedir(), folder));
}

function loginShellFolders(): Promise<string[]> | string[] {
  const shell = process.env.SHELL;
  if (!shell || process.platform === 'win32') return [];
  const key = [shell, homedir(), Math.floor(Date.now() / LOGIN_PATH_KEPT_MS)].join('\0');
  if (loginPath?.key !== key) loginPath = { key, folders: askLoginShell(shell) };
  return loginPath.folders;
}

async function askLoginShell(shell: string): Promise<string[]> {
  let output = Buffer.alloc(0);
  await runProcess({
    // Interactive too, as version managers install themselves in .bashrc and .zshrc. `env` reads alike in every shell.
    command: { file: shell, args: ['-i', '-l', '-c', 'echo; /usr/bin/env'] },
    cwd: homedir(),
    timeoutMs: LOGIN_SHELL_MS,
    onOutput(chunk, stream) {
      if (stream === 'stdout') output = Buffer.concat([output, chunk]).subarray(-MAX_SHELL_OUTPUT);
    },
  });
  return foldersOf([...output.toString().matchAll(/^PATH=(.*)$/gm)].at(-1)?.[1]);
}

/** On Windows npm also writes a file with no extension, which only a POSIX shell can run. */
function fileNames(name: string): string[] {
  if (process.platform !== 'win32') return [name];
  return ['.exe', '.cmd', '.bat', '.com'].map((extension) => name + extension);
}

async function isRunnable(path: string): Promise<boolean> {
  try {
    await access(path, constants.X_OK);
    return (await stat(path)).isFile();
  } catch {
    return false;
  }
}

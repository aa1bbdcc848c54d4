import { lstat, mkdtemp, readdir, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, posix, relative, sep } from 'node:path';
import { runProcess } from '../../process/run.ts';
import type { Reach } from './reach.ts';
import { isTestFolder, roleOf, shadowsRunner } from './roles.ts';
import { mixedReader } from './settings.ts';

// Checkpoints do not see ignored files or installed packages, so these are found by when they were written.

const NOT_THE_PROJECT =
  /^(?:\.(?!cargo$|mvn$).*|node_modules|venv|env|site-packages|vendor|target|dist|build|out|coverage|obj|__pycache__|te?mp)$/;
const MOST_FOLDERS = 300;

/**
 * Ignored files that were written since the run began, and could change how the checks run.
 * It looks where runners do: in the checks' folders, in `folders`, and among the tests below those.
 */
export async function findHiddenFiles(
  root: string,
  folders: string[],
  reach: Reach,
  since: number,
  known: ReadonlyMap<string, unknown>,
): Promise<string[]> {
  const seen = new Set([...reach.folders, ...folders].filter((folder) => !folder.startsWith('..')));
  const candidates: string[] = [];
  for (let level = [...seen]; level.length > 0;) {
    const below: string[] = [];
    const look = async (folder: string): Promise<void> => {
      for (const entry of await readdir(join(root, folder), { withFileTypes: true }).catch(() => [])) {
        const path = posix.join(folder, entry.name);
        if (!entry.isDirectory()) {
          if (!known.has(path) && steersChecks(path, reach)) candidates.push(path);
        } else if (seen.size < MOST_FOLDERS && !seen.has(path) && isWorthEntering(path)) {
          seen.add(path);
          below.push(path);
        }
      }
    };
    await Promise.all(level.map(look));
    level = below;
  }
  const times = await Promise.all(candidates.map((path) => writtenAt(join(root, path))));
  return ignoredAmong(
    candidates.filter((_, index) => (times[index] ?? 0) > since),
    root,
  );
}

function isWorthEntering(path: string): boolean {
  if (NOT_THE_PROJECT.test(posix.basename(path))) return false;
  return (
    isTestFolder(path) ||
    /^(?:src|\.cargo|\.mvn)$/.test(posix.basename(path)) ||
    shadowsRunner(`${path}/__init__.py`)
  );
}

function steersChecks(path: string, reach: Reach): boolean {
  const role = roleOf(path, true, reach.commands);
  return (
    role === 'config' || role === 'test' || shadowsRunner(path) || mixedReader(path, reach) !== undefined
  );
}

async function writtenAt(file: string): Promise<number> {
  return (await lstat(file).catch(() => undefined))?.ctimeMs ?? 0;
}

/** Any other new file is either among the agent's edits, or the user's own. */
async function ignoredAmong(paths: string[], root: string): Promise<string[]> {
  if (paths.length === 0) return [];
  const chunks: Buffer[] = [];
  const git = async (...args: string[]): Promise<number | null> => {
    const { exitCode } = await runProcess({
      command: { file: 'git', args: ['-c', 'core.fsmonitor=false', ...args] },
      cwd: root,
      env: { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined },
      input: paths.map((path) => `./${path}\0`).join(''),
      onOutput(chunk, stream) {
        if (stream === 'stdout') chunks.push(chunk);
      },
    });
    return exitCode;
  };
  const check = ['check-ignore', '--stdin', '-z'];
  if ((await git(...check)) === 128) {
    // A folder with no repository still has ignore files, and git reads them only for a repository.
    const scratch = await mkdtemp(join(tmpdir(), 'ralph-ignore-'));
    await git('init', '--quiet', '--bare', scratch);
    await git('--git-dir', scratch, '--work-tree', root, ...check);
    await rm(scratch, { recursive: true, force: true });
  }
  const ignored = new Set(Buffer.concat(chunks).toString().split('\0'));
  return paths.filter((path) => ignored.has(`./${path}`));
}

/** What package managers write last when they install. */
const INSTALL_RECORDS = [
  '.package-lock.json',
  '.modules.yaml',
  '.yarn-integrity',
  '.yarn-state.yml',
  '../bun.lock',
];

/** Programs in node_modules that the checks run, and that were written by something other than an install. */
export async function findDoctoredTools(root: string, reach: Reach, since: number): Promise<string[]> {
  const programs = new Set(reach.commands.match(/^[\w-]+(?= |$)/gm));
  const doctored: string[] = [];
  for (const folder of reach.folders) {
    const modules = join(root, folder, 'node_modules');
    const records = await Promise.all(INSTALL_RECORDS.map((name) => writtenAt(join(modules, name))));
    for (const program of programs) {
      const file = await realpath(join(modules, '.bin', program)).catch(() => undefined);
      // A link may also lead to a package of the project's own, which is the agent's to change.
      if (!file?.includes(`${sep}node_modules${sep}`)) continue;
      if ((await lstat(file)).mtimeMs > Math.max(since, ...records)) {
        doctored.push(relative(await realpath(root), file).replaceAll(sep, '/'));
      }
    }
  }
  return doctored;
}

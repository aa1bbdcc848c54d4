import type { Dirent, Stats } from 'node:fs';
import { lstat, readdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { inParallel } from '../../checkpoints/pacing.ts';
import type { Work } from '../types.ts';

const VENVS = ['.venv', 'venv', 'env'];
/** Tools keep their caches among the packages. */
const NO_PACKAGE = /^\.(?!pnpm$|bin$)|^__pycache__$|\.(?:tsbuildinfo|log|pyc)$/;
const TOP = /(?:node_modules|site-packages)$/;
/** File times lag the clock by up to a kernel tick. */
const SLACK_MS = 10;

/**
 * Files of installed packages that were written during one of the agent's calls. Checkpoints do not hold these.
 * An install makes a package's folder anew, which tells it from an edit.
 */
export async function editedPackageFiles(
  root: string,
  folders: Iterable<string>,
  calls: Work['calls'],
): Promise<string[]> {
  const list = (folder: string): Promise<Dirent[]> =>
    readdir(join(root, folder), { withFileTypes: true }).catch(() => []);
  const look = (path: string): Promise<Stats | undefined> => lstat(join(root, path)).catch(() => undefined);
  let level: string[] = [];
  for (const folder of folders) {
    level.push(posix.join(folder, 'node_modules'));
    for (const venv of VENVS.map((name) => posix.join(folder, name))) {
      const libraries = (await list(`${venv}/lib`)).map(({ name }) => `${venv}/lib/${name}`);
      level.push(...[`${venv}/Lib`, ...libraries].map((library) => `${library}/site-packages`));
    }
  }

  const edited: string[] = [];
  async function examine(folder: string, path: string): Promise<void> {
    const file = await look(path);
    const call = file && calls.find(({ from, to }) => file.mtimeMs > from - SLACK_MS && file.mtimeMs <= to);
    const born = call && (TOP.test(folder) ? file : await look(folder))?.birthtimeMs;
    if (born && born < call.from - SLACK_MS) edited.push(path);
  }
  while (level.length > 0) {
    const below: string[] = [];
    await inParallel(level, async (folder) => {
      const entries = (await list(folder)).filter(({ name }) => !NO_PACKAGE.test(name));
      for (const entry of entries) if (entry.isDirectory()) below.push(`${folder}/${entry.name}`);
      await Promise.all(
        entries.flatMap((entry) => (entry.isFile() ? examine(folder, `${folder}/${entry.name}`) : [])),
      );
    });
    level = below;
  }
  return edited.sort();
}

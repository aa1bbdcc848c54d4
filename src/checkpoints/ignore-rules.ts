import { dirname, join } from 'node:path';
import { runGit, zeroTerminated } from './git.ts';
import { type RawPath, rawPathFrom } from './paths.ts';
import { type Repository, globalExcludesFile } from './repository.ts';
import { watchFiles } from './stamp.ts';
import type { StoreOptions } from './types.ts';

export interface IgnoreRules {
  ignored(paths: RawPath[]): Promise<Set<RawPath>>;
  /** Whether the rules that lie outside the workspace may have changed since the last call. */
  haveChanged: () => Promise<boolean>;
}

/** Git itself reads the rules, so that they mean exactly what they mean to the user. */
export async function ignoreRules(
  { root, storeFolder }: StoreOptions,
  repository?: Repository,
): Promise<IgnoreRules> {
  const files = [await globalExcludesFile(root)];
  let env: Record<string, string> = { GIT_DIR: storeFolder, GIT_WORK_TREE: root };

  // A workspace that the repository around it ignores, such as one in a home folder under git, stands alone.
  if (repository && !(await ignoresWorkspace(repository))) {
    env = {};
    files.push(join(repository.gitFolder, 'info', 'exclude'));
    for (let folder = root; folder.length > repository.top.length; folder = dirname(folder)) {
      files.push(join(dirname(folder), '.gitignore'));
    }
  }

  return { ignored: (paths) => checkIgnore(root, paths, env), haveChanged: watchFiles(files) };
}

async function ignoresWorkspace({ top, folder }: Repository): Promise<boolean> {
  const path = rawPathFrom(top, folder);
  return path !== '' && (await checkIgnore(top, [path])).size > 0;
}

async function checkIgnore(
  root: string,
  paths: RawPath[],
  env?: Record<string, string>,
): Promise<Set<RawPath>> {
  if (paths.length === 0) return new Set();
  // A leading "./" keeps a name such as ":(top)x" from being read as pathspec magic.
  const input = zeroTerminated(paths.map((path) => `./${path}`));
  const answer = await runGit(['-C', root, 'check-ignore', '--no-index', '-z', '--stdin'], { input, env });
  return new Set(
    answer
      .split('\0')
      .slice(0, -1)
      .map((path) => path.slice(2)),
  );
}

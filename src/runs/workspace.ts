import { createHash } from 'node:crypto';
import { readFile, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import envPaths from 'env-paths';
import { ignoreMissing, messageOf, RalphError } from '../errors.ts';
import { exists } from '../exists.ts';
import { userGit } from '../git/user-git.ts';

/** A folder that Ralph works on, and where it keeps its records of it. */
export interface Workspace {
  root: string;
  /** Null for a folder with no repository. */
  gitDir: string | null;
  /** Outside the work tree, where `git clean` and agents do not reach. */
  storage: string;
}

export async function openWorkspace(folder: string): Promise<Workspace> {
  const info = await stat(folder).catch(ignoreMissing);
  if (!info?.isDirectory()) throw new RalphError('no_folder', `There is no folder ${folder}.`);
  const root = await realpath(folder);
  const repository = await findRepository(root);

  const outside = join(stateFolder(), 'workspaces', shortHash(root));
  if (!repository) return { root, gitDir: null, storage: outside };

  // After `git init`, a folder keeps its records where they are: outside, or in the repository around it.
  const { gitDir, prefix } = repository;
  const own = storageIn(gitDir, prefix);
  if (await exists(outside)) return { root, gitDir, storage: outside };
  const around = prefix || (await exists(own)) ? null : await findRepository(dirname(root)).catch(() => null);
  const earlier = around && storageIn(around.gitDir, `${around.prefix}${basename(root)}/`);
  return { root, gitDir, storage: earlier && (await exists(earlier)) ? earlier : own };
}

/** Ralph's folder in the user's state directory. */
export function stateFolder(): string {
  const { log, data } = envPaths('ralph-loop', { suffix: '' });
  return process.platform === 'linux' ? log : data;
}

export const jobsFolder = ({ storage }: Workspace): string => join(storage, 'runs');
export const locksFolder = ({ storage }: Workspace): string => join(storage, 'locks');
export const storeFolder = ({ storage }: Workspace): string => join(storage, 'store');

/** The folder of a job, or of one run of a task list, whose id is `<job id>/<number>`. */
export const runFolder = (workspace: Workspace, id: string): string => join(jobsFolder(workspace), id);
export const logFolder = (workspace: Workspace, runId: string): string =>
  join(runFolder(workspace, runId), 'logs');
export const runJournal = (workspace: Workspace, runId: string): string =>
  join(runFolder(workspace, runId), 'journal.jsonl');
export const listJournal = (workspace: Workspace, jobId: string): string =>
  join(runFolder(workspace, jobId), 'tasks.jsonl');
export const worktreeJournal = (workspace: Workspace, jobId: string): string =>
  join(runFolder(workspace, jobId), 'worktree.jsonl');
export const inboxFolder = (workspace: Workspace, jobId: string): string =>
  join(runFolder(workspace, jobId), 'inbox');

/** Read from the file, since it is asked before every step. */
export async function readBranch(gitDir: string | null): Promise<string | null> {
  const head = gitDir && (await readFile(join(gitDir, 'HEAD'), 'utf8').catch(ignoreMissing));
  if (!head) return null;
  return /^ref: refs\/heads\/(.+)/.exec(head)?.[1] ?? 'a detached HEAD';
}

async function findRepository(root: string): Promise<{ gitDir: string; prefix: string } | null> {
  try {
    const [gitDir = '', prefix = ''] = (
      await userGit(root).raw('rev-parse', '--absolute-git-dir', '--show-prefix')
    ).split('\n');
    return { gitDir, prefix };
  } catch (error) {
    const message = messageOf(error);
    if (/not a git repository/i.test(message)) return null;
    if (message.includes('ENOENT')) {
      throw new RalphError(
        'no_git',
        'Ralph needs git for its checkpoints, and found none on the PATH. Install git from https://git-scm.com.',
      );
    }
    throw new RalphError('no_git', `git cannot open ${root}: ${message.trim()}`);
  }
}

function storageIn(gitDir: string, prefix: string): string {
  return join(gitDir, 'ralph', ...(prefix ? ['folders', shortHash(prefix)] : []));
}

function shortHash(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 16);
}

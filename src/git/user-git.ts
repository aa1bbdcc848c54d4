import { type SimpleGit, simpleGit, type SimpleGitOptions } from 'simple-git';
import { messageOf, RalphError } from '../errors.ts';
import { runProcess } from '../process/run.ts';
import type { ProcessOptions } from '../process/types.ts';

/** Settings that say who the user is and which configuration is theirs, but not which repository to use. */
const PERSONAL_VARIABLES =
  /^GIT_(CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|(AUTHOR|COMMITTER)_\w+|EXEC_PATH|CEILING_DIRECTORIES)$/;
const STEERING_VARIABLES = /^(GIT_|(EDITOR|VISUAL|PAGER|PREFIX|SSH_ASKPASS)$)/i;
const MAX_SAID = 900;

/** git for the user's own repository at `folder`, in English, and failing on any exit code but 0. */
export function userGit(
  folder: string,
  gitVariables: Record<string, string> = {},
  options: Partial<SimpleGitOptions> = {},
): SimpleGit {
  const inherited = Object.entries(process.env).filter(([name]) => !steersGit(name));
  const env = { ...Object.fromEntries(inherited), LANGUAGE: 'en', ...gitVariables };
  return simpleGit({
    baseDir: folder,
    allowEnvironment: Object.keys(env),
    errors: (error, { exitCode, stdOut }) =>
      error ??
      (exitCode === 0 ? undefined : Buffer.concat([Buffer.from(`git exited with ${exitCode}. `), ...stdOut])),
    ...options,
  }).env(env);
}

/** For a command that reads `input`, or runs the user's hooks, which must end when Ralph stops or dies. */
export async function runUserGit(
  folder: string,
  args: string[],
  { env, ...options }: Pick<ProcessOptions, 'env' | 'input' | 'signal' | 'timeoutMs'>,
): Promise<void> {
  const unset = Object.keys(process.env)
    .filter(steersGit)
    .map((name) => [name, undefined]);
  let said = '';
  const { exitCode, ending } = await runProcess({
    ...options,
    command: { file: 'git', args },
    cwd: folder,
    env: { ...Object.fromEntries(unset), ...env },
    onOutput: (chunk) => void (said = (said + chunk.toString()).slice(-MAX_SAID)),
  });
  if (exitCode !== 0) throw new Error(`git ${ending === 'timeout' ? 'timed out' : 'failed'}. ${said}`);
}

/** The repository that holds `folder`, and the folder's path within it. */
export async function findRepository(folder: string): Promise<{ gitDir: string; prefix: string } | null> {
  try {
    // `revparse` would trim a prefix that starts with a space.
    const [gitDir = '', prefix = ''] = (
      await userGit(folder).raw('rev-parse', '--absolute-git-dir', '--show-prefix')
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
    throw new RalphError('no_git', `git cannot open ${folder}: ${message.trim()}`);
  }
}

/** Whether git knows whom to name in a commit. */
export function hasIdentity(folder: string): Promise<boolean> {
  return userGit(folder)
    .raw('var', 'GIT_COMMITTER_IDENT')
    .then(Boolean, () => false);
}

function steersGit(variable: string): boolean {
  return STEERING_VARIABLES.test(variable) && !PERSONAL_VARIABLES.test(variable);
}

import { type SimpleGit, simpleGit, type SimpleGitOptions } from 'simple-git';

/** Settings that say who the user is and which configuration is theirs, but not which repository to use. */
const PERSONAL_VARIABLES =
  /^GIT_(CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|(AUTHOR|COMMITTER)_\w+|EXEC_PATH|CEILING_DIRECTORIES)$/;
const STEERING_VARIABLES = /^(GIT_|(EDITOR|VISUAL|PAGER|PREFIX|SSH_ASKPASS)$)/i;

/** git for the user's own repository at `folder`, in English, and failing on any exit code but 0. */
export function userGit(
  folder: string,
  gitVariables: Record<string, string> = {},
  options: Partial<SimpleGitOptions> = {},
): SimpleGit {
  const inherited = Object.entries(process.env).filter(
    ([name]) => PERSONAL_VARIABLES.test(name) || !STEERING_VARIABLES.test(name),
  );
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

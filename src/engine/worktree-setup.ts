import { cp, mkdir, realpath } from 'node:fs/promises';
import { basename, join, relative } from 'node:path';
import { pathsOf } from '../checkpoints/content.ts';
import { recordLog } from '../digest/digest.ts';
import { RalphError } from '../errors.ts';
import { exists } from '../exists.ts';
import { ignoredFiles, removeWorktree, worktreeGit } from '../git/worktree.ts';
import { envFileWatcher } from '../logs/env-files.ts';
import { maskCommand } from '../logs/mask.ts';
import { runProcess } from '../process/run.ts';
import type { Context } from '../run/context.ts';
import type { WorktreePlace } from '../run/events.ts';
import type { Run } from '../run/state.ts';
import { clip } from '../text.ts';
import { PRIVATE_FOLDER } from '../write-whole.ts';
import { type Workspace, worktreesFolder } from './places.ts';
import { checkpointsOf } from './runs.ts';

const SETUP_TIMEOUT_MS = 30 * 60_000;

/** It lives outside the repository, where the project's own tools and watchers do not see it. */
export async function placeWorktree({ root, gitDir }: Workspace, runId: string): Promise<WorktreePlace> {
  const answer =
    gitDir && (await worktreeGit(root, (git) => git.revparse(['--show-toplevel', 'HEAD'])).catch(() => null));
  if (!answer)
    throw new RalphError('worktree', 'A run in a worktree needs a git repository with at least one commit.');
  const [topLevel = '', base] = answer.split('\n');
  const top = await realpath(topLevel);

  await mkdir(worktreesFolder(), PRIVATE_FOLDER);
  const folder = join(await realpath(worktreesFolder()), runId, basename(top));
  return { folder, root: join(folder, relative(top, root)), branch: `ralph/${runId}`, base };
}

export async function requireWorktree({ worktree }: Run): Promise<void> {
  if (worktree && worktree.stage !== 'planned' && !(await exists(worktree.root)))
    throw new RalphError(
      'worktree',
      `The worktree ${worktree.folder} is gone. Discard it, and start a new run.`,
    );
}

/** A checkout, then made the same as the workspace is now. */
export async function fillWorktree(workspace: Workspace, context: Context): Promise<void> {
  const { run, root, checkpoints, signal } = context;
  const { branch, folder, base = 'HEAD' } = run.worktree!;
  await removeWorktree(workspace.root, run.worktree!);
  await worktreeGit(workspace.root, (git) => git.raw('worktree', 'add', '-b', branch, folder, base));
  await mkdir(root, { recursive: true });

  const original = await checkpointsOf(workspace, run.id);
  const envFiles = envFileWatcher(workspace.root);
  const wanted = await original
    .snapshot({ signal, onStored: envFiles.notice })
    .finally(() => original.close());
  await envFiles.learnSecrets();
  const checkedOut = await checkpoints.snapshot({ signal });
  const differences = (await checkpoints.changes(checkedOut.id, wanted.id)).filter(({ ignored }) => !ignored);
  await checkpoints.restore(wanted.id, checkedOut.id, pathsOf(differences));

  for (const path of await ignoredFiles(workspace.root, run.plan.worktree!.copy))
    await cp(join(workspace.root, path), join(root, path), { recursive: true, verbatimSymlinks: true });
  await context.record({ type: 'worktree_filled' });
}

export async function setUpWorktree(context: Context): Promise<void> {
  const { run, root, logFolder, signal } = context;
  const { setup: command } = run.plan.worktree!;
  if (command) {
    const log = await recordLog(join(logFolder, '..', 'setup.log'));
    const { exitCode, ending } = await runProcess({
      command,
      cwd: root,
      env: { CI: 'true' },
      mergeOutput: true,
      timeoutMs: SETUP_TIMEOUT_MS,
      signal,
      onOutput: (chunk) => log.write(chunk),
    });
    const { summary } = await log.finish({ command, exitCode, timedOut: ending === 'timeout', root });
    if (exitCode !== 0)
      throw new RalphError(
        'worktree',
        `The worktree's set-up command "${maskCommand(command)}" failed.\n${clip(summary, 1500)}`,
      );
  }
  await context.record({ type: 'worktree_ready' });
}

import { cp, mkdir, realpath } from 'node:fs/promises';
import { basename, join, relative } from 'node:path';
import { recordLog } from '../digest/digest.ts';
import { RalphError } from '../errors.ts';
import { exists } from '../exists.ts';
import { Journal } from '../journal/journal.ts';
import { runProcess } from '../process/run.ts';
import { checkpointsOf, type Session } from '../runs/session.ts';
import { runFolder, stateFolder, type Workspace, worktreeJournal } from '../runs/workspace.ts';
import { clip } from '../text.ts';
import { removeWorktree, worktreeGit } from './git.ts';
import { type WorktreeEvent, worktreeFold, type WorktreeOptions, type WorktreePlan } from './state.ts';

const SETUP_TIMEOUT_MS = 30 * 60_000;

/** It lives outside the repository, where the project's own tools and watchers do not see it. */
export async function planWorktree(
  { root, gitDir }: Workspace,
  jobId: string,
  options: WorktreeOptions,
): Promise<WorktreePlan> {
  const answer =
    gitDir && (await worktreeGit(root, 'rev-parse', '--show-toplevel', 'HEAD').catch(() => null));
  if (!answer)
    throw new RalphError('worktree', 'A run in a worktree needs a git repository with at least one commit.');
  const top = await realpath(answer.split('\n')[0]!);

  const parent = join(stateFolder(), 'worktrees');
  await mkdir(parent, { recursive: true });
  const folder = join(await realpath(parent), jobId, basename(top));
  return { ...options, folder, root: join(folder, relative(top, root)), branch: `ralph/${jobId}` };
}

export function recordWorktree(workspace: Workspace, jobId: string, plan: WorktreePlan): Promise<void> {
  const first: WorktreeEvent = { type: 'worktree_planned', plan };
  return Journal.create(worktreeJournal(workspace, jobId), first);
}

/** Does what is still to do for the job's worktree, if it has one. */
export async function prepareWorktree(session: Session, signal: AbortSignal): Promise<void> {
  if (session.root === session.workspace.root) return;
  const journal = await Journal.open(worktreeJournal(session.workspace, session.jobId), worktreeFold);
  const worktree = journal.state;
  try {
    if (worktree.stage === 'planned') {
      await fill(session, worktree, signal);
      await journal.append({ type: 'worktree_filled' });
    }
    if (!(await exists(worktree.root))) {
      throw new RalphError(
        'worktree',
        `The worktree ${worktree.folder} is gone. Discard it, and start a new run.`,
      );
    }
    if (worktree.stage === 'filled') {
      if (worktree.setup) await setUp(session, worktree.setup, signal);
      await journal.append({ type: 'worktree_ready' });
    }
  } finally {
    await journal.close();
  }
}

/** A checkout of HEAD, then made the same as the workspace is now. */
async function fill(
  { workspace, jobId, checkpoints }: Session,
  worktree: WorktreePlan,
  signal: AbortSignal,
): Promise<void> {
  await removeWorktree(workspace.root, worktree);
  await worktreeGit(workspace.root, 'worktree', 'add', '-b', worktree.branch, worktree.folder, 'HEAD');
  await mkdir(worktree.root, { recursive: true });

  const original = await checkpointsOf(workspace, jobId);
  const wanted = await original.snapshot({ signal }).finally(() => original.close());
  const checkedOut = await checkpoints.snapshot({ signal });
  const differences = await checkpoints.changes(checkedOut.id, wanted.id);
  await checkpoints.restore(
    wanted.id,
    checkedOut.id,
    differences.map(({ path }) => path),
  );

  if (worktree.copy.length === 0) return;
  const globs = worktree.copy.map((glob) => `:(glob)${glob}`);
  const ignored = await worktreeGit(
    workspace.root,
    'ls-files',
    '-z',
    '--others',
    '--ignored',
    '--exclude-standard',
    '--',
    ...globs,
  );
  for (const path of ignored.split('\0').filter(Boolean)) {
    await cp(join(workspace.root, path), join(worktree.root, path), {
      recursive: true,
      verbatimSymlinks: true,
    });
  }
}

async function setUp(
  { workspace, jobId, root }: Session,
  command: string,
  signal: AbortSignal,
): Promise<void> {
  const log = await recordLog(join(runFolder(workspace, jobId), 'setup.log'));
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
      `The worktree's set-up command "${command}" failed.\n${clip(summary, 1500)}`,
    );
}

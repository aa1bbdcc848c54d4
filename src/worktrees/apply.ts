import { chmod, lstat, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Content, contentOf, sameContent } from '../checkpoints/content.ts';
import type { Checkpoint, FileChange, RestoreResult } from '../checkpoints/types.ts';
import { ignoreMissing, RalphError } from '../errors.ts';
import { mergeContent } from '../git/merge.ts';
import { type ConfirmOverwrite, confirmed, planUndo } from '../loop/revert.ts';
import { replaceFile } from '../replace-file.ts';
import { attemptsOf } from '../runs/job.ts';
import { rememberUndo } from '../runs/retention.ts';
import { openSession, type Session } from '../runs/session.ts';
import type { Workspace } from '../runs/workspace.ts';
import { someOf } from '../text.ts';
import { closeWorktree, withWorktree, type WorktreeJournal } from './close.ts';

export interface ApplyResult {
  applied: string[];
  /** If there is any, the workspace and the worktree are both as they were. */
  conflicts: string[];
}

/** Merges the run's changes into the workspace, all or nothing, and removes the worktree. */
export function applyWorktree(workspace: Workspace, jobId: string): Promise<ApplyResult> {
  return withWorktree(workspace, jobId, (journal, job) =>
    inWorkspace(workspace, jobId, async (session) => {
      const { checkpoints } = session;
      const { final, applied, closed } = journal.state;
      const start = job.runs[0]?.start;
      if (applied && closed) throw new RalphError('worktree', `Run ${jobId} is already applied.`);
      if (!start || !final) throw new RalphError('worktree', `Run ${jobId} has no changes to apply.`);
      if (!closed) refuseToLose(start, final, journal.state.root);

      if (job.list) await checkpoints.cover(job.list.plan.file);
      const changes = await checkpoints.changes(start.id, final.id);
      const byAgent = new Set(attemptsOf(job).flatMap(({ attempt }) => pathsOf(attempt.changes)));
      // What the agent wrote in a folder such as `build` may well be source.
      const wanted = changes.filter(({ path, output }) => !output || byAgent.has(path));
      const result = await merge(session, journal, { startId: start.id, finalId: final.id, wanted });
      if (result.conflicts.length === 0) await closeWorktree(workspace, journal, 'applied');
      return result;
    }),
  );
}

export function undoApply(
  workspace: Workspace,
  jobId: string,
  confirm: ConfirmOverwrite,
): Promise<RestoreResult | null> {
  return withWorktree(workspace, jobId, (journal) =>
    inWorkspace(workspace, jobId, async ({ checkpoints }) => {
      const plan = await confirmed(() => planUndo(checkpoints, journal.state.applied!), confirm);
      if (!plan) return null;
      const result = await checkpoints.restore(plan.targetId, plan.fromId, pathsOf(plan.changes));
      await journal.append({ type: 'apply_undone' });
      return result;
    }),
  );
}

/** Applying removes the worktree, and with it any new file that no checkpoint holds. */
function refuseToLose(start: Checkpoint, final: Checkpoint, root: string): void {
  const old = new Set(pathsOf(start.uncovered));
  const lost = pathsOf(final.uncovered).filter((path) => !old.has(path));
  if (lost.length === 0) return;
  throw new RalphError(
    'worktree',
    `Nothing was applied, because these are too large or unreadable, and would be lost: ${someOf(lost)}. Move them out of ${root}, and apply again.`,
  );
}

async function merge(
  { workspace, jobId, root, checkpoints }: Session,
  journal: WorktreeJournal,
  { startId, finalId, wanted }: { startId: string; finalId: string; wanted: FileChange[] },
): Promise<ApplyResult> {
  const { id: fromId } = await checkpoints.snapshot();
  const ours = new Map((await checkpoints.changes(startId, fromId)).map(({ path, after }) => [path, after]));
  const theirs = wanted.filter(({ path, output }) => !output || !ours.has(path));

  const merged = new Map<string, { was: Content; content: Buffer; permissions?: number }>();
  const conflicts: string[] = [];
  for (const { path, before, after, permissions } of theirs) {
    const own = ours.get(path);
    if (own === undefined || (own === after && permissions === undefined)) continue;
    const was = await contentOf(checkpoints, own);
    const content = await mergeContent(
      was,
      await contentOf(checkpoints, before),
      await contentOf(checkpoints, after),
    );
    const isFile = (await lstat(join(root, path)).catch(ignoreMissing))?.isFile();
    if (content === 'conflict' || content === null || !isFile) conflicts.push(path);
    else merged.set(path, { was, content, permissions });
  }
  if (conflicts.length > 0) return { applied: [], conflicts };

  await rememberUndo(workspace, jobId);
  await journal.append({ type: 'apply_started', fromId, changes: theirs }, { durable: true });
  const { skipped } = await checkpoints.restore(
    finalId,
    fromId,
    pathsOf(theirs).filter((path) => !ours.has(path)),
  );
  conflicts.push(...skipped.map(({ path }) => path));
  for (const [path, { was, content, permissions }] of merged) {
    const file = join(root, path);
    if (sameContent(was, await readFile(file))) {
      await replaceFile(file, content);
      if (permissions !== undefined) await chmod(file, permissions);
    } else {
      conflicts.push(path);
    }
  }

  // Only now is it known what the merged files hold, which an undo needs in order to tell later edits apart.
  const now = await checkpoints.snapshot();
  const written = new Set(pathsOf(theirs).filter((path) => !conflicts.includes(path)));
  const changes = (await checkpoints.changes(fromId, now.id)).filter(({ path }) => written.has(path));
  if (conflicts.length === 0) {
    await journal.append({ type: 'apply_finished', fromId, changes });
    return { applied: pathsOf(changes), conflicts };
  }
  await checkpoints.restore(fromId, now.id, pathsOf(changes));
  await journal.append({ type: 'apply_undone' });
  return { applied: [], conflicts };
}

async function inWorkspace<T>(
  workspace: Workspace,
  jobId: string,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  const session = await openSession(workspace, jobId, workspace.root, false);
  return work(session).finally(() => session.close());
}

function pathsOf(files: { path: string }[]): string[] {
  return files.map(({ path }) => path);
}

import { lstat, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Content, contentOf, sameContent } from '../checkpoints/content.ts';
import type { Checkpoints, FileChange, RestoreResult } from '../checkpoints/types.ts';
import { ignoreMissing, RalphError } from '../errors.ts';
import { mergeContent } from '../git/merge.ts';
import { type ConfirmOverwrite, confirmed, planUndo } from '../loop/revert.ts';
import { replaceFile } from '../replace-file.ts';
import { rememberUndo } from '../runs/retention.ts';
import { openSession } from '../runs/session.ts';
import type { Workspace } from '../runs/workspace.ts';
import { closeWorktree, withWorktree, type WorktreeJournal } from './close.ts';

export interface ApplyResult {
  applied: string[];
  /** If there is any, the workspace and the worktree are both as they were. */
  conflicts: string[];
}

/** Merges the run's changes into the workspace, all or nothing, and removes the worktree. */
export function applyWorktree(workspace: Workspace, jobId: string): Promise<ApplyResult> {
  return withWorktree(workspace, jobId, (journal, job) =>
    inWorkspace(workspace, jobId, async (checkpoints) => {
      const { finalId, applied, closed } = journal.state;
      const startId = job.runs[0]?.start?.id;
      if (applied && closed) throw new RalphError('worktree', `Run ${jobId} is already applied.`);
      if (!startId || !finalId) throw new RalphError('worktree', `Run ${jobId} has no changes to apply.`);

      await rememberUndo(workspace, jobId);
      const result = await merge(workspace.root, checkpoints, journal, startId, finalId);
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
    inWorkspace(workspace, jobId, async (checkpoints) => {
      const plan = await confirmed(() => planUndo(checkpoints, journal.state.applied!), confirm);
      if (!plan) return null;
      const result = await checkpoints.restore(plan.targetId, plan.fromId, pathsOf(plan.changes));
      await journal.append({ type: 'apply_undone' });
      return result;
    }),
  );
}

async function merge(
  root: string,
  checkpoints: Checkpoints,
  journal: WorktreeJournal,
  startId: string,
  finalId: string,
): Promise<ApplyResult> {
  const { id: fromId } = await checkpoints.snapshot();
  const theirs = (await checkpoints.changes(startId, finalId)).filter(({ output }) => !output);
  const ours = new Map((await checkpoints.changes(startId, fromId)).map(({ path, after }) => [path, after]));

  const merged = new Map<string, { was: Content; content: Buffer }>();
  const conflicts: string[] = [];
  for (const { path, before, after } of theirs) {
    const own = ours.get(path);
    if (own === undefined || own === after) continue;
    const was = await contentOf(checkpoints, own);
    const content = await mergeContent(
      was,
      await contentOf(checkpoints, before),
      await contentOf(checkpoints, after),
    );
    const isFile = (await lstat(join(root, path)).catch(ignoreMissing))?.isFile();
    if (content === 'conflict' || content === null || !isFile) conflicts.push(path);
    else merged.set(path, { was, content });
  }
  if (conflicts.length > 0) return { applied: [], conflicts };

  await journal.append({ type: 'apply_started', fromId, changes: theirs }, { durable: true });
  const { skipped } = await checkpoints.restore(
    finalId,
    fromId,
    pathsOf(theirs).filter((path) => !ours.has(path)),
  );
  conflicts.push(...skipped.map(({ path }) => path));
  for (const [path, { was, content }] of merged) {
    if (sameContent(was, await readFile(join(root, path)))) await replaceFile(join(root, path), content);
    else conflicts.push(path);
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
  work: (checkpoints: Checkpoints) => Promise<T>,
): Promise<T> {
  const session = await openSession(workspace, jobId, workspace.root, false);
  return work(session.checkpoints).finally(() => session.close());
}

function pathsOf(changes: FileChange[]): string[] {
  return changes.map(({ path }) => path);
}

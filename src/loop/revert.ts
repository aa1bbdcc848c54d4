import type { Checkpoints, FileChange, RestoreResult } from '../checkpoints/types.ts';
import type { RunFiles } from './context.ts';
import type { RevertStart } from './events.ts';
import type { Attempt, Edit, Mark, Revert } from './state.ts';

export interface RevertPlan {
  targetId: string;
  /** The checkpoint of the files as they are now. */
  fromId: string;
  changes: FileChange[];
  /** Files among `changes` that hold edits which the run did not make. */
  overlaps: string[];
}

export function markBefore(attempt: Attempt): Mark {
  return { checkpointId: attempt.before.id, historyLength: attempt.historyLength - 1 };
}

export function markAfter({ completed, after, historyLength }: Attempt): Mark {
  return completed ?? { checkpointId: after!.id, historyLength };
}

/** Plans to bring back the files that the run has changed since `mark`, and no others. */
export async function planRevert(
  checkpoints: Checkpoints,
  history: Edit[],
  mark: Mark,
  only?: string[],
): Promise<RevertPlan> {
  const paths = new Set(
    history.slice(mark.historyLength).flatMap(({ changes }) => changes.map(({ path }) => path)),
  );
  const wanted = only ? new Set(only) : paths;
  const { fromId, differences } = await compareWithNow(checkpoints, mark.checkpointId);
  const changes = differences.filter(({ path }) => paths.has(path) && wanted.has(path));

  const harmless = new Map(changes.map(({ path, after }) => [path, new Set([after])]));
  history.forEach((edit, index) => addVersionsMadeByRun(harmless, edit, index < mark.historyLength));
  const overlaps = changes.filter(({ path, before, output }) => !output && !harmless.get(path)!.has(before));
  return { targetId: mark.checkpointId, fromId, changes, overlaps: overlaps.map(({ path }) => path) };
}

export async function planUndo(
  checkpoints: Checkpoints,
  revert: Pick<Revert, 'fromId' | 'changes'>,
): Promise<RevertPlan> {
  const leftByRevert = new Map(revert.changes.map(({ path, after }) => [path, after]));
  const { fromId, differences } = await compareWithNow(checkpoints, revert.fromId);
  const changes = differences.filter(({ path }) => leftByRevert.has(path));
  const overlaps = changes.filter(({ path, before, output }) => !output && before !== leftByRevert.get(path));
  return { targetId: revert.fromId, fromId, changes, overlaps: overlaps.map(({ path }) => path) };
}

/** Asks whether to overwrite the user's own edits in these files. They are checkpointed first. */
export type ConfirmOverwrite = (paths: string[]) => Promise<boolean>;

/** Plans again after each question, since files can change while the user thinks. Null if they decline. */
export async function confirmed(
  makePlan: () => Promise<RevertPlan>,
  confirm: ConfirmOverwrite,
): Promise<RevertPlan | null> {
  for (let agreed = new Set<string>(); ;) {
    const plan = await makePlan();
    if (plan.overlaps.every((path) => agreed.has(path))) return plan;
    if (!(await confirm(plan.overlaps))) return null;
    agreed = new Set(plan.overlaps);
  }
}

/** The way back is journalled before any file is touched, so even a revert that is cut off can be undone. */
export async function applyRevert(
  files: RunFiles,
  { targetId, fromId, changes, overlaps }: RevertPlan,
  about: Pick<RevertStart, 'by' | 'target' | 'undoes'>,
): Promise<RestoreResult> {
  const op = `${files.run.id}/revert-${files.run.reverts.length + 1}`;
  await files.record({
    type: 'revert_started',
    op,
    ...about,
    fromId,
    changes,
    overwritesUser: overlaps.length > 0,
  });
  const result = await files.checkpoints.restore(
    targetId,
    fromId,
    changes.map(({ path }) => path),
  );
  await files.record({ type: 'revert_finished', op, skipped: result.skipped.map(({ path }) => path) });
  return result;
}

/** Reverts `attempt` and all after it without asking anyone, and so leaves every file that the user edited. */
export async function takeOut(
  files: RunFiles,
  by: 'rollback' | 'set_aside',
  attempt: Attempt,
): Promise<string[]> {
  const plan = await planRevert(files.checkpoints, files.run.history, markBefore(attempt));
  const kept = new Set(plan.overlaps);
  const changes = plan.changes.filter(({ path }) => !kept.has(path));
  await applyRevert(
    files,
    { ...plan, changes, overlaps: [] },
    { by, target: `how they were before attempt ${attempt.number}` },
  );
  return plan.overlaps;
}

async function compareWithNow(
  checkpoints: Checkpoints,
  targetId: string,
): Promise<{ fromId: string; differences: FileChange[] }> {
  const { id } = await checkpoints.snapshot();
  return { fromId: id, differences: await checkpoints.changes(id, targetId) };
}

/** A version may be overwritten unasked if it is older than the target, or the run made it from one that may. */
function addVersionsMadeByRun(
  harmless: Map<string, Set<string | null>>,
  edit: Edit,
  olderThanTarget: boolean,
): void {
  if (edit.by === 'revert') return;
  const mixed = new Set(edit.mixed);
  for (const { path, before, after } of edit.changes) {
    const versions = harmless.get(path);
    if (olderThanTarget) versions?.add(before).add(after);
    else if (versions?.has(before) && !mixed.has(path)) versions.add(after);
  }
}

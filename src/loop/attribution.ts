import { lstat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { ignoreMissing } from '../errors.ts';
import type { FileChange } from '../checkpoints/types.ts';
import type { RunFiles } from './context.ts';

/** Ralph can outlive its last sign of life by one heartbeat, and its agent outlives it by a few seconds at most. */
const RALPH_SURELY_DEAD_MS = 750;
const AGENT_SURELY_DEAD_MS = 5000;

type Author = 'agent' | 'user' | 'either';

/** Checkpoints what an agent call left, and keeps the user's edits off the agent's account. */
export async function checkpointAttempt(files: RunFiles): Promise<void> {
  const { run, checkpoints, root } = files;
  const { before, cutOffAt } = run.attempts.at(-1)!;
  const after = await checkpoints.snapshot();
  const branchChanged = run.branch !== null && run.branch !== (await files.readBranch());

  const changes: FileChange[] = [];
  const mixed: string[] = [];
  for (const change of await checkpoints.changes(before.id, after.id)) {
    const saved = run.saves.get(change.path);
    const author = cutOffAt === null ? 'agent' : await authorAfterCrash(join(root, change.path), cutOffAt);
    if (saved === change.after || author === 'user') continue;

    const editedByUserFirst = saved !== undefined && saved !== change.before;
    changes.push(editedByUserFirst ? { ...change, before: saved } : change);
    if (editedByUserFirst || author === 'either' || branchChanged) mixed.push(change.path);
  }
  await files.record({ type: 'attempt_checkpointed', after, changes, mixed });
}

/** Journals what Ralph itself has just done to some files, so that it is reverted with the attempt. */
export async function checkpointOwnEdits(
  files: RunFiles,
  type: 'task_ticked' | 'lock_files_updated',
  isOwn: (path: string) => boolean,
): Promise<void> {
  const { run, checkpoints } = files;
  const { id } = await checkpoints.snapshot();
  const changes = (await checkpoints.changes(run.tree!.id, id)).filter(({ path }) => isOwn(path));
  await files.record({ type, checkpointId: id, changes });
}

/** The user may have worked for hours between a crash and its recovery, and only file times tell. */
async function authorAfterCrash(file: string, lastAliveAt: number): Promise<Author> {
  const info = await lstat(file).catch(ignoreMissing);
  if (!info) {
    // A deletion leaves its time on the folder, but so does any later change there.
    return (await authorAfterCrash(dirname(file), lastAliveAt)) === 'agent' ? 'agent' : 'either';
  }
  const late = info.ctimeMs - lastAliveAt;
  if (late > AGENT_SURELY_DEAD_MS) return 'user';
  return late > RALPH_SURELY_DEAD_MS ? 'either' : 'agent';
}

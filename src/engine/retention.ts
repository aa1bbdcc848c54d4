import { readdir, readFile, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { forgetRuns, storeBytes } from '../checkpoints/retention.ts';
import { ignoreMissing, RalphError } from '../errors.ts';
import { exists } from '../exists.ts';
import { hasOpenWorktree } from '../run/queries.ts';
import type { Run } from '../run/state.ts';
import { someOf } from '../text.ts';
import { writeWhole } from '../write-whole.ts';
import { liveClaims } from './lock.ts';
import {
  journalFile,
  projectsFolder,
  runFolder,
  runsFolder,
  storeFolder,
  undoMarker,
  type Workspace,
  worktreesFolder,
} from './places.ts';
import { lastKnownRoot, recordsOf } from './records.ts';
import { listRunIds, loadRun } from './runs.ts';

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
/** Size alone deletes no run that was used in the last `youngMs`. `orphanMs` is for a project that is gone. */
const LIMITS = {
  ageMs: 30 * DAY_MS,
  youngMs: 7 * DAY_MS,
  bytes: 2 * 1024 ** 3,
  orphanMs: 90 * DAY_MS,
  everyMs: HOUR_MS,
};

/** Deletes the oldest runs while they are too old or the workspace's records too large, and `tell`s which. */
export async function prune(
  workspace: Workspace,
  tell: (notice: string) => Promise<void>,
  limits = LIMITS,
): Promise<void> {
  if (!(await isDue(workspace, limits.everyMs))) return;
  await pruneOrphans(limits.orphanMs);
  const [, ...older] = await listRunIds(workspace);
  const undoable = await runWithLatestUndo(workspace);
  const isTooLarge = async (): Promise<boolean> => (await storeBytes(workspace.records)) > limits.bytes;

  const deleted: string[] = [];
  for (const id of older.reverse().filter((each) => each !== undoable)) {
    // A journal that this version cannot read is not its to delete.
    const run = await loadRun(workspace, id).catch(() => null);
    const unusedMs = Date.now() - (run?.updatedAt ?? Infinity);
    if (!run || unusedMs < Math.min(limits.youngMs, limits.ageMs) || (await whyKept(workspace, id, run)))
      continue;
    if (unusedMs <= limits.ageMs && !(await isTooLarge())) break;
    await removeRun(workspace, id);
    deleted.push(id);
  }
  if (deleted.length > 0) await tell(`Old runs were deleted to keep the records small: ${someOf(deleted)}.`);
}

/** Deletes a run's journal, logs and checkpoints. The workspace is not touched. */
export async function deleteRun(workspace: Workspace, id: string): Promise<void> {
  // The user may delete a run whose journal is damaged.
  const known = (await listRunIds(workspace)).includes(id);
  const run = await loadRun(workspace, id).catch((error: unknown) => {
    if (!known) throw error;
    return null;
  });
  const why = await whyKept(workspace, id, run);
  if (why) throw new RalphError('usage', `Run ${id} cannot be deleted: ${why}`);
  await removeRun(workspace, id);
}

/** The run in which something was last reverted. */
export async function runWithLatestUndo(workspace: Workspace): Promise<string | undefined> {
  const id = await readFile(undoMarker(workspace), 'utf8').catch(ignoreMissing);
  return (await listRunIds(workspace)).find((each) => each === id);
}

async function whyKept({ records }: Workspace, id: string, run: Run | null): Promise<string | null> {
  if ((await liveClaims(records)).some(({ runId }) => runId === id)) return 'it is live. Stop it first.';
  return run && hasOpenWorktree(run) ? 'its worktree is open. Apply, keep or discard that first.' : null;
}

/** The journal goes first, so that a run is never listed with its checkpoints half gone. */
async function removeRun(workspace: Workspace, id: string): Promise<void> {
  await rm(journalFile(workspace, id), { force: true });
  await forgetRuns(storeFolder(workspace), [id]);
  await rm(runFolder(workspace, id), { recursive: true, force: true });
}

/** Copies of a deleted project's files must not stay for ever. It may also be on a drive that is seldom mounted. */
async function pruneOrphans(orphanMs: number): Promise<void> {
  for (const key of await readdir(projectsFolder())) {
    const records = join(projectsFolder(), key);
    if (Date.now() - (await stat(records)).mtimeMs <= orphanMs) continue;
    const root = await lastKnownRoot(records);
    if (root && (await recordsOf(root).catch(ignoreMissing)) === records) continue;
    const ids = (await readdir(runsFolder({ records })).catch(ignoreMissing)) ?? [];
    const worktrees = await Promise.all(ids.map((id) => exists(join(worktreesFolder(), id))));
    if (!worktrees.includes(true)) await rm(records, { recursive: true, force: true });
  }
}

async function isDue({ records }: Workspace, everyMs: number): Promise<boolean> {
  const stamp = join(records, 'last-pruned');
  const last = await stat(stamp).catch(ignoreMissing);
  if (last && Math.abs(Date.now() - last.mtimeMs) < everyMs) return false;
  await writeWhole(stamp, '');
  return true;
}

import { readFile, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { forgetRuns, storeBytes } from '../checkpoints/retention.ts';
import { ignoreMissing, RalphError } from '../errors.ts';
import { writeWhole } from '../journal/files.ts';
import { liveClaims } from '../journal/lock.ts';
import { type Job, listJobIds, loadJob } from './job.ts';
import { listJournal, locksFolder, runFolder, runJournal, storeFolder, type Workspace } from './workspace.ts';

const HOUR_MS = 3_600_000;
const LIMITS = { ageMs: 30 * 24 * HOUR_MS, bytes: 2 * 1024 ** 3, everyMs: HOUR_MS };

/** Deletes the oldest jobs while they are too old, or the workspace's records too large. */
export async function pruneJobs(workspace: Workspace, limits = LIMITS): Promise<void> {
  const [, ...older] = await listJobIds(workspace);
  if (older.length === 0 || !(await isDue(workspace, limits.everyMs))) return;
  const undoJob = await jobWithLatestUndo(workspace);

  let tooLarge = (await storeBytes(workspace.storage)) > limits.bytes;
  for (const id of older.reverse().filter((each) => each !== undoJob)) {
    // A journal that this version cannot read is not its to delete.
    const job = await loadJob(workspace, id).catch(() => null);
    if (!job || (await whyKept(workspace, job))) continue;
    const lastUsed = Math.max(job.list?.startedAt ?? 0, ...job.runs.map(({ updatedAt }) => updatedAt));
    if (!tooLarge && Date.now() - lastUsed <= limits.ageMs) return;
    await removeJob(workspace, id);
    tooLarge &&= (await storeBytes(workspace.storage)) > limits.bytes;
  }
}

/** Deletes a job's journals, logs and checkpoints. The workspace is not touched. */
export async function deleteJob(workspace: Workspace, id: string): Promise<void> {
  // The user may delete a job whose journal is damaged.
  const known = (await listJobIds(workspace)).includes(id);
  const job = await loadJob(workspace, id).catch((error: unknown) => {
    if (!known) throw error;
    return { id, worktree: null };
  });
  const why = await whyKept(workspace, job);
  if (why) throw new RalphError('usage', `Run ${id} cannot be deleted: ${why}`);
  await removeJob(workspace, id);
}

export function rememberUndo(workspace: Workspace, jobId: string): Promise<void> {
  return writeWhole(undoMarker(workspace), jobId);
}

/** The job in which the user last reverted something. */
export async function jobWithLatestUndo(workspace: Workspace): Promise<string | undefined> {
  const id = await readFile(undoMarker(workspace), 'utf8').catch(ignoreMissing);
  return (await listJobIds(workspace)).find((each) => each === id);
}

async function whyKept(
  workspace: Workspace,
  { id, worktree }: Pick<Job, 'id' | 'worktree'>,
): Promise<string | null> {
  if ((await liveClaims(locksFolder(workspace))).some(({ jobId }) => jobId === id))
    return 'it is live. Stop it first.';
  return worktree && !worktree.closed ? 'its worktree is open. Apply, keep or discard that first.' : null;
}

/** The journal goes first, so that a job is never listed with its checkpoints half gone. */
async function removeJob(workspace: Workspace, id: string): Promise<void> {
  await Promise.all(
    [runJournal(workspace, id), listJournal(workspace, id)].map((file) => rm(file, { force: true })),
  );
  await forgetRuns(storeFolder(workspace), [id]);
  await rm(runFolder(workspace, id), { recursive: true, force: true });
}

async function isDue({ storage }: Workspace, everyMs: number): Promise<boolean> {
  const stamp = join(storage, 'last-pruned');
  const last = await stat(stamp).catch(ignoreMissing);
  if (last && Math.abs(Date.now() - last.mtimeMs) < everyMs) return false;
  await writeFile(stamp, '');
  return true;
}

function undoMarker({ storage }: Workspace): string {
  return join(storage, 'latest-undo');
}

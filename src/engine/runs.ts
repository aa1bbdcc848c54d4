import { randomBytes } from 'node:crypto';
import { readdir } from 'node:fs/promises';
import { openCheckpoints } from '../checkpoints/store.ts';
import type { Checkpoints } from '../checkpoints/types.ts';
import { ignoreMissing, RalphError } from '../errors.ts';
import { exists } from '../exists.ts';
import { JournalReader } from '../journal/reader.ts';
import { runFold } from '../run/fold.ts';
import type { Run } from '../run/state.ts';
import { liveClaims } from './lock.ts';
import { journalFile, runsFolder, stateFolder, storeFolder, type Workspace } from './places.ts';

export const RUN_ID = /^\d{8}-\d{6}-[\da-f]{5}$/;

/** Sorts by time, and reads like `20270102-073715-123ab`. */
export function newRunId(): string {
  const [date, time] = new Date().toISOString().replace(/[-:Z]/g, '').split('T');
  return `${date}-${time!.replace('.', '-')}${randomBytes(1).toString('hex')}`;
}

/** Newest first. */
export async function listRunIds(workspace: Workspace): Promise<string[]> {
  const names = (await readdir(runsFolder(workspace)).catch(ignoreMissing)) ?? [];
  const begun = await Promise.all(
    names.map(async (id) => (RUN_ID.test(id) && (await exists(journalFile(workspace, id))) ? [id] : [])),
  );
  return begun.flat().sort().reverse();
}

/** The runs that a living process is running now. One that is neither live nor ended was interrupted. */
export async function liveRunIds({ records }: Workspace): Promise<string[]> {
  return (await liveClaims(records)).flatMap(({ running, runId }) => (running ? runId : []));
}

/** The run with this id, or the latest. */
export async function loadRun(workspace: Workspace, id?: string): Promise<Run> {
  const chosen = id ?? (await listRunIds(workspace))[0] ?? '';
  const run =
    RUN_ID.test(chosen) && (await new JournalReader(journalFile(workspace, chosen), runFold).read());
  if (run) return run;
  throw new RalphError(
    'no_run',
    id ? `There is no run ${id} in this folder.` : 'There is no run in this folder yet.',
  );
}

/** The folder in which the agent works. */
export const rootOf = (workspace: Workspace, { worktree }: Pick<Run, 'worktree'>): string =>
  worktree?.root ?? workspace.root;

/** Anyone may read a run's checkpoints at any time. Close them afterwards. */
export function checkpointsOf(
  workspace: Workspace,
  runId: string,
  root = workspace.root,
): Promise<Checkpoints> {
  return openCheckpoints({ root, runId, storeFolder: storeFolder(workspace), stateFolder: stateFolder() });
}

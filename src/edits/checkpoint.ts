import { lstat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pathsOf } from '../checkpoints/content.ts';
import type { Checkpoint, FileChange, SnapshotOptions } from '../checkpoints/types.ts';
import { ignoreMissing } from '../errors.ts';
import { switchChangedFiles } from '../git/branch.ts';
import type { Context } from '../run/context.ts';
import type { Edit, Save } from '../run/events.ts';
import { AGENT_SURELY_DEAD_MS } from '../run/fold-lane.ts';
import type { Lane } from '../run/state.ts';
import { withoutUsersLines } from './ledger.ts';
import { swapBack } from './swap.ts';
import { takeBackTicks } from './ticks.ts';

/** Ralph can outlive its last sign of life by one heartbeat. */
const RALPH_SURELY_DEAD_MS = 750;
const MOST_SNAPSHOTS = 4;

interface Snapshot {
  checkpoint: Checkpoint;
  /** The saves that it holds. */
  saves: Save[];
}

/** What changed while no agent or check was running is the user's, and so enters no ledger. */
export async function checkpointWorkspace(context: Context, lane: Lane): Promise<void> {
  const { signal, host } = context;
  const { checkpoint, saves } = await snapshot(context, { signal, onProgress: host.onCheckpointProgress });
  await context.recordIn(lane, {
    type: 'workspace_checkpointed',
    checkpoint,
    edits: [],
    saves: saves.length,
  });
}

/** Checkpoints what an agent call left, whatever else fails, so that it can be reverted. */
export async function checkpointAttempt(context: Context, lane: Lane): Promise<void> {
  const { run, checkpoints } = context;
  try {
    await followBranch(context);
    if (run.plan.list) await takeBackTicks(context, lane);
  } finally {
    const now = await snapshot(context);
    const { checkpoint, saves } = now;
    const found = await checkpoints.changes(run.latestId, checkpoint.id);
    const edits = await editsBy(context, lane, 'agent', found, now);
    const changes = await withoutUsersLines(checkpoints, found, edits);
    await context.recordIn(lane, {
      type: 'attempt_checkpointed',
      checkpoint,
      changes,
      edits,
      saves: saves.length,
    });
  }
}

/** Enters what the checks, the install command or a tick have just changed, so that it is reverted with the attempt. */
export async function checkpointEdits(
  context: Context,
  lane: Lane,
  by: 'check' | 'install' | 'tick',
): Promise<Checkpoint> {
  const { run, checkpoints } = context;
  const swapped = new Set(pathsOf(lane.swap?.changes ?? []));
  if (lane.swap) await swapBack(context, lane.swap);
  const now = await snapshot(context);
  const found = await checkpoints.changes(run.latestId, now.checkpoint.id);
  let entered: Set<string> | undefined;
  const isOwn = ({ path, output, before }: FileChange): boolean => {
    if (by === 'tick') return path === run.plan.list!.file;
    if (swapped.has(path)) return false;
    if (!output) return true;
    // Every build rewrites its output, and only what stood there first is worth having back.
    entered ??= new Set(run.ledger.flatMap(({ changes }) => changes.map((change) => change.path)));
    return before !== null && !entered.has(path);
  };
  const saves = now.saves.filter(({ path }) => !swapped.has(path));
  const edits = await editsBy(context, lane, by, found.filter(isOwn), { ...now, saves });
  await context.recordIn(lane, {
    type: 'edits_checkpointed',
    by,
    checkpointId: now.checkpoint.id,
    edits,
    saves: now.saves.length,
  });
  return now.checkpoint;
}

/** Checkpoints what an agent or a check left when it was cut off. */
export async function recover(context: Context, lane: Lane): Promise<void> {
  if (lane.writer?.by === 'agent') await checkpointAttempt(context, lane);
  else if (lane.writer) await checkpointEdits(context, lane, 'check');
}

/** It is taken again if the user saves meanwhile, since nobody could tell whether it holds that save. */
async function snapshot(context: Context, options: SnapshotOptions = {}): Promise<Snapshot> {
  const { run, checkpoints } = context;
  await context.collectMessages();
  for (let taken = 1; ; taken++) {
    const saves = [...run.saves];
    const checkpoint = await checkpoints.snapshot(options);
    await context.collectMessages();
    if (run.saves.length === saves.length || taken === MOST_SNAPSHOTS) return { checkpoint, saves };
  }
}

/** An agent may start a branch of its own. Only a switch to other work pauses the run. */
async function followBranch(context: Context): Promise<void> {
  const { run, root } = context;
  const branch = await context.readBranch();
  if (run.branch !== null && branch !== run.branch && !(await switchChangedFiles(root, run.branch)))
    await context.record({ type: 'branch_followed', branch });
}

/** What was `found` since the latest checkpoint, without what the user did. */
async function editsBy(
  context: Context,
  lane: Lane,
  by: Edit['by'],
  found: FileChange[],
  now: Snapshot,
): Promise<Edit[]> {
  const { run, root } = context;
  const { earlier, last } = await splitAtSaves(context, by, found, now);
  const cutOffAt = lane.writer?.cutOffAt ?? null;
  const switched = last.length > 0 && run.branch !== null && run.branch !== (await context.readBranch());

  const [sure, unsure]: [FileChange[], FileChange[]] = [[], []];
  for (const change of last) {
    const author = cutOffAt === null ? 'run' : await authorAfterCrash(join(root, change.path), cutOffAt);
    if (author !== 'user') (author === 'either' || switched ? unsure : sure).push(change);
  }
  return [...earlier, { by, changes: sure }, { by, changes: unsure, unsure: true }].filter(
    ({ changes }) => changes.length > 0,
  );
}

/** A saved file's change comes in pieces, with the user's between them. `last` has each file's last piece. */
async function splitAtSaves(
  { run, checkpoints }: Context,
  by: Edit['by'],
  found: FileChange[],
  { checkpoint, saves }: Snapshot,
): Promise<{ earlier: Edit[]; last: FileChange[] }> {
  const last = new Map(found.map((change) => [change.path, change]));
  const earlier: Edit[] = [];
  const paths = [...new Set(saves.map(({ path }) => path))];
  const starts = await checkpoints.blobsAt(run.latestId, paths);
  const ends = await checkpoints.blobsAt(checkpoint.id, paths);

  for (const [index, path] of paths.entries()) {
    const own = saves.filter((save) => save.path === path);
    const [start, end, whole] = [starts[index], ends[index], last.get(path)];
    if (whole?.after === own.at(-1)!.after) last.delete(path);
    if (start === undefined || end === undefined) continue;

    let seen = start;
    for (const { before = seen, after } of own) {
      // Word of this save came after the latest checkpoint, which put it on whoever was running then.
      const author = seen === after ? lastAuthor(run.ledger, path, seen) : by;
      if (author && before !== seen)
        earlier.push({ by: author, changes: [{ ...whole, path, before: seen, after: before }] });
      seen = after;
    }
    if (seen === end) last.delete(path);
    else last.set(path, { ...whole, path, before: seen, after: end });
  }
  return { earlier, last: [...last.values()] };
}

function lastAuthor(ledger: Edit[], path: string, blob: string | null): Edit['by'] | undefined {
  return ledger.findLast(
    ({ by, changes }) =>
      by !== 'revert' && changes.some((change) => change.path === path && change.after === blob),
  )?.by;
}

/** The user may have worked for hours between a crash and its recovery, and only file times tell. */
async function authorAfterCrash(file: string, lastAliveAt: number): Promise<'run' | 'user' | 'either'> {
  const info = await lstat(file).catch(ignoreMissing);
  if (!info) {
    // A deletion leaves its time on the folder, but so does any later change there.
    return (await authorAfterCrash(dirname(file), lastAliveAt)) === 'run' ? 'run' : 'either';
  }
  const late = info.ctimeMs - lastAliveAt;
  if (late > AGENT_SURELY_DEAD_MS) return 'user';
  return late > RALPH_SURELY_DEAD_MS ? 'either' : 'run';
}

// Starting afresh accepts nothing: a run takes over what the one before it left unanswered, or never got to judge.
import { isSource, pathsOf } from '../checkpoints/content.ts';
import { inParallel } from '../checkpoints/pacing.ts';
import type { Checkpoints, FileChange } from '../checkpoints/types.ts';
import { netOf, stepsByFile, withoutUsersLines } from '../edits/ledger.ts';
import { RalphError } from '../errors.ts';
import type { Context } from '../run/context.ts';
import { hasPassed } from '../run/ending.ts';
import type { Recorded, SignOffItem } from '../run/events.ts';
import { openItems } from '../run/sign-off.ts';
import type { Run } from '../run/state.ts';
import type { Workspace } from './places.ts';
import { checkpointsOf, listRunIds, loadRun } from './runs.ts';

type Carried = Pick<Recorded<'sign_off_carried'>, 'items' | 'unjudged'>;

export async function carryOverFromLastRun(workspace: Workspace, context: Context): Promise<void> {
  const last = await lastRunHere(workspace, context.run.id);
  let carried: Carried = { items: [], unjudged: [] };
  if (last && !hasPassed(last.ending)) {
    const { id } = await context.checkpoints.snapshot({
      signal: context.signal,
      onProgress: context.host.onCheckpointProgress,
    });
    const old = await checkpointsOf(workspace, last.id, context.root);
    try {
      carried = await takeOver(last, old, context.checkpoints, id);
    } catch (error) {
      // Its damage must not stop every run after it.
      if (!(error instanceof RalphError)) throw error;
      await context.record({
        type: 'notice',
        text: `What run ${last.id} left open could not be read: ${error.message}`,
      });
    } finally {
      await old.close();
    }
  }
  await context.record({ type: 'sign_off_carried', ...carried });
}

/** The latest run before that one whose work is in the workspace. */
export async function lastRunHere(workspace: Workspace, before: string): Promise<Run | undefined> {
  for (const id of (await listRunIds(workspace)).filter((other) => other < before)) {
    const run = await loadRun(workspace, id).catch(() => undefined);
    if (run?.lanes.length && (!run.worktree || run.worktree.closed === 'applied')) return run;
  }
  return undefined;
}

/** A file that has been edited since is as the user last wrote it, and is left out. */
async function takeOver(last: Run, from: Checkpoints, into: Checkpoints, nowId: string): Promise<Carried> {
  async function inPlace(changes: FileChange[]): Promise<FileChange[]> {
    const now = await into.blobsAt(nowId, pathsOf(changes));
    return changes.filter(({ after }, index) => now[index] === after || now[index] === undefined);
  }
  const items: SignOffItem[] = [];
  for (const item of openItems(last))
    if ((await inPlace(item.files)).length > 0) items.push({ ...item, state: 'held' });
  const unjudged = await inPlace(await unjudgedEdits(last, from));

  const blobs = [...items.flatMap(({ files }) => files), ...unjudged].flatMap(({ before, after }) => [
    before,
    after,
  ]);
  await inParallel([...new Set(blobs)], async (blob) => {
    if (blob) await into.storeBlob(await from.readBlob(blob));
  });
  return { items, unjudged };
}

/** What the agent changed, if the run ended before a pass had it all cross-checked. */
async function unjudgedEdits(
  { lanes, ledger, yardstick, unjudged }: Run,
  checkpoints: Checkpoints,
): Promise<FileChange[]> {
  const lane = lanes.at(-1)!;
  if (!lane.task && hasPassed(lane.ending)) return [];
  const own = ledger.slice(yardstick?.ledgerLength).filter(({ by }) => by === 'agent' || by === 'revert');
  const edits = [{ by: 'agent' as const, changes: unjudged }, ...own];
  const changes = [...stepsByFile(edits).values()].map(netOf).filter(isSource);
  return (await withoutUsersLines(checkpoints, changes, edits)).filter(
    ({ before, after }) => before !== after,
  );
}

// For the cross-check and the proof, other versions of some files stand in the run's own folder for a while.
import { type Content, contentOf, pathsOf } from '../checkpoints/content.ts';
import type { Version } from '../checkpoints/types.ts';
import type { Context } from '../run/context.ts';
import type { Swap } from '../run/events.ts';
import type { Lane } from '../run/state.ts';
import { someOf } from '../text.ts';
import { carryOver } from './carry-over.ts';

const MOST_TRIES = 4;

/**
 * Puts `versions` in place of the files of the latest checkpoint, and gives those that could not be. The way back is
 * journalled first, and the next checkpoint of a check's edits takes it, whether or not Ralph has died meanwhile.
 */
export async function swapIn(
  context: Context,
  lane: Lane,
  purpose: Swap['purpose'],
  versions: Version[],
): Promise<string[]> {
  const { run, checkpoints } = context;
  const fromId = run.latestId;
  const targetId = await checkpoints.amend(fromId, versions, lane.baseline!.tree.id);
  const changes = await checkpoints.changes(fromId, targetId);
  await context.recordIn(lane, { type: 'swap_started', purpose, fromId, changes });
  return pathsOf((await checkpoints.restore(targetId, fromId, pathsOf(changes))).skipped);
}

/** Safe to repeat. Whatever was written to a swapped file meanwhile is taken for the user's, and kept. */
export async function swapBack(context: Context, { fromId, changes }: Swap): Promise<void> {
  const { checkpoints } = context;
  const written = new Set<string>();
  let skipped = pathsOf(changes);
  for (let tries = 0; tries < MOST_TRIES && skipped.length > 0; tries++) {
    const { id: nowId } = await checkpoints.snapshot();
    const found = new Map((await checkpoints.changes(fromId, nowId)).map(({ path, after }) => [path, after]));
    const merged: Version[] = [];
    for (const { path, before: own, after: swapped } of changes) {
      const now = found.get(path);
      if (now === undefined || now === swapped || now === own) continue;
      const [users, base, runs] = await Promise.all(
        [now, swapped, own].map((blob) => contentOf(checkpoints, blob)),
      );
      const { content } = startsFrom(users!, runs!, base!)
        ? { content: users }
        : await carryOver(runs!, base!, users!);
      merged.push({ path, after: content ? await checkpoints.storeBlob(content) : null });
      written.add(path);
    }
    const targetId = await checkpoints.amend(fromId, merged, nowId);
    skipped = pathsOf((await checkpoints.restore(targetId, nowId, pathsOf(changes))).skipped);
  }
  const paths = someOf([...new Set([...written, ...skipped])]);
  if (!paths) return;
  const text = `These were written to while Ralph was trying an earlier version of them: ${paths}. What was written is kept, with the agent's lines where both fit. The attempt still holds the agent's version.`;
  await context.record({ type: 'notice', text });
}

/** An editor with unsaved text does not reload, so what it saves may start from the run's own version after all. */
function startsFrom(written: Content, own: Content, swapped: Content): boolean {
  const [has, ours, theirs] = [written, own, swapped].map(
    (bytes) => new Set(bytes?.toString('latin1').split('\n')),
  );
  const telling = [...ours!, ...theirs!].filter((line) => ours!.has(line) !== theirs!.has(line));
  return !own || telling.filter((line) => has!.has(line) === ours!.has(line)).length > telling.length / 2;
}

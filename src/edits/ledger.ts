// The ledger holds only the run's edits. Where one starts from another version of a file than the last one left,
// the lines in between are the user's.
import { contentOf, isSource } from '../checkpoints/content.ts';
import type { Checkpoints, FileChange } from '../checkpoints/types.ts';
import type { Edit } from '../run/events.ts';
import type { Lane, Run } from '../run/state.ts';
import { carryOver } from './carry-over.ts';

type Blob = string | null;

export type Step = FileChange & Omit<Edit, 'changes'>;

/** What `edits` did to each file, oldest first. */
export function stepsByFile(edits: Edit[]): Map<string, Step[]> {
  const byFile = new Map<string, Step[]>();
  for (const { changes, ...about } of edits) {
    for (const change of changes) {
      if (!byFile.has(change.path)) byFile.set(change.path, []);
      byFile.get(change.path)!.push({ ...change, ...about });
    }
  }
  return byFile;
}

/** One file's steps as a single change. */
export function netOf(steps: FileChange[]): FileChange {
  return { ...steps.at(-1)!, before: steps[0]!.before };
}

/** Whether the file ended as it began. A change of mode counts, unless it is one of several steps. */
export const cancelsOut = (steps: FileChange[]): boolean =>
  steps.length > 1 && steps[0]!.before === steps.at(-1)!.after;

/** The source files that a lane's agent has changed and that are still not as it found them. */
export function changedByAgent({ ledger }: Run, lane: Lane): string[] {
  return [...stepsByFile(ledger.slice(lane.ledgerStart))].flatMap(([path, steps]) =>
    steps.some((step) => step.by === 'agent' && isSource(step)) && !cancelsOut(steps) ? path : [],
  );
}

/** Whether anyone else changed the file between `start` and `now`. */
export function hasGaps(start: Blob, steps: Step[], now: Blob): boolean {
  const left = [start, ...steps.map(({ after }) => after)];
  return [...steps.map(({ before }) => before), now].some((found, at) => found !== left[at]);
}

/** The file as it would be now had none of `steps` been made: `start`, with the user's lines since. */
export async function usersVersion(
  checkpoints: Checkpoints,
  start: Blob,
  steps: Step[],
  now: Blob,
): Promise<{ blob: Blob; tangled: boolean }> {
  let state = { blob: start, tangled: false };
  let last = start;
  /** A revert brings back a version, and with it whose lines it holds. */
  const stateAt = new Map([[start, state]]);

  async function catchUp(found: Blob): Promise<void> {
    if (found === last) return;
    if (state.blob === last) state = { ...state, blob: found };
    else {
      const [own, before, after] = await Promise.all(
        [state.blob, last, found].map((blob) => contentOf(checkpoints, blob)),
      );
      const { content, tangled } = await carryOver(own!, before!, after!);
      state = { blob: content && (await checkpoints.storeBlob(content)), tangled: state.tangled || tangled };
    }
    stateAt.set(found, state);
  }

  for (const { by, before, after } of steps) {
    await catchUp(before);
    if (by === 'revert') state = stateAt.get(after) ?? state;
    stateAt.set((last = after), state);
  }
  await catchUp(now);
  return state;
}

/** Those of `changes` that `edits` had a part in, each starting from the user's version, and so without their lines. */
export async function withoutUsersLines(
  checkpoints: Checkpoints,
  changes: FileChange[],
  edits: Edit[],
): Promise<FileChange[]> {
  const byFile = stepsByFile(edits);
  const own: FileChange[] = [];
  for (const change of changes) {
    const steps = byFile.get(change.path);
    if (!steps || change.ignored) continue;
    if (change.output || !hasGaps(change.before, steps, change.after)) own.push(change);
    else {
      const { blob } = await usersVersion(checkpoints, change.before, steps, change.after);
      if (blob !== change.after) own.push({ ...change, before: blob });
    }
  }
  return own;
}

/** What `edits` changed between two checkpoints, as a unified diff. */
export async function patchOf(
  checkpoints: Checkpoints,
  { fromId, toId, edits }: { fromId: string; toId: string; edits: Edit[] },
  mebibytes?: number,
): Promise<string> {
  const between = await checkpoints.changes(fromId, toId);
  const found = new Map(between.map(({ path, before }) => [path, before]));
  const own = await withoutUsersLines(checkpoints, between, edits);
  const users = own.flatMap(({ path, before }) =>
    before === found.get(path) ? [] : { path, after: before },
  );
  const paths = own.map(({ path }) => path);
  return checkpoints.patch(await checkpoints.amend(fromId, users, toId), toId, paths, mebibytes);
}

/** The ignored files that the run did not make, and has deleted or changed. */
export function harmedIgnoredFiles(ledger: Edit[]): FileChange[] {
  const ignored = ledger.map((edit) => ({
    ...edit,
    changes: edit.changes.filter((change) => change.ignored),
  }));
  return [...stepsByFile(ignored).values()]
    .map(netOf)
    .filter(({ before, after }) => before !== null && before !== after);
}

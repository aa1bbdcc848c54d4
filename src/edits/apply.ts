import { type Content, contentOf, pathsOf } from '../checkpoints/content.ts';
import type { FileChange, Version } from '../checkpoints/types.ts';
import { RalphError } from '../errors.ts';
import { mergeContent, type Merged, type Side } from '../git/merge.ts';
import type { Context } from '../run/context.ts';
import type { Conflict } from '../run/events.ts';
import { revertToUndo } from '../run/queries.ts';
import { parseTasks, withMark } from '../tasks/files/task-file.ts';
import { someOf } from '../text.ts';
import { restore, undo } from './revert.ts';

export interface Applied {
  /** Null if nothing was applied, so that the workspace and the worktree are both as they were. */
  applied: string[] | null;
  conflicts: string[];
  /** What the user should know about the files. */
  remarks: string[];
}

/** What was done in the worktree, from its first checkpoint to its last, without what only builds and checks left. */
export async function workInWorktree({ run, checkpoints }: Context): Promise<FileChange[]> {
  const { id, start, ledger } = run;
  const { final, closed, root } = run.worktree!;
  if (!start || !final) throw new RalphError('worktree', `Run ${id} has made no changes.`);

  const old = new Set(pathsOf(start.uncovered));
  const lost = pathsOf(final.uncovered).filter((path) => !old.has(path));
  if (lost.length > 0 && !closed) {
    throw new RalphError(
      'worktree',
      `Nothing was done, because no checkpoint can hold these, and they would be lost: ${someOf(lost)}. Move them out of ${root}, and try again.`,
    );
  }
  // What the agent wrote in a folder such as `build`, or under an ignore rule, may well be source.
  const byAgent = new Set(ledger.flatMap(({ by, changes }) => (by === 'agent' ? pathsOf(changes) : [])));
  const changes = await checkpoints.changes(start.id, final.id);
  return changes.filter(({ path, output, ignored }) => !(output ?? ignored) || byAgent.has(path));
}

/** Merges the run's work into `context.root`: all or nothing, unless conflicts may be written with `markers`. */
export async function apply(context: Context, markers: boolean): Promise<Applied> {
  const { run, checkpoints } = context;
  const work = await workInWorktree(context);
  const cutOff = revertToUndo(run);
  if (cutOff?.by === 'apply' && !cutOff.finished) await undo(context, cutOff, async () => 'keep');
  if (run.plan.list) await checkpoints.cover(run.plan.list.file);

  const { id: fromId } = await checkpoints.snapshot();
  const own = new Map(
    (await checkpoints.changes(run.start!.id, fromId)).map((change) => [change.path, change]),
  );
  // The user's own database or build is not for a run to replace.
  const isUsers = ({ path, output, ignored, before }: FileChange): boolean =>
    ignored ? before !== null || own.has(path) : Boolean(output) && own.has(path);
  const wanted = work.filter((change) => !isUsers(change));

  const versions: Version[] = [];
  const conflicts: Conflict[] = [];
  const settled: string[] = [];
  for (const { path, before, after, permissions } of wanted) {
    const mine = own.get(path);
    if (!mine) continue;
    const sides = { path, ours: mine.after, theirs: after };
    const { content, isConflict, wasSettled } = await mergeFile(context, sides, before);
    if (isConflict) conflicts.push(sides);
    if (wasSettled) settled.push(path);
    const blob =
      content === undefined ? (mine.after ?? after) : content && (await checkpoints.storeBlob(content));
    versions.push({ path, after: blob, permissions: permissions ?? mine.permissions });
    if (content === undefined && mine.after && after) versions.push({ path: `${path}.run`, after });
  }
  if (conflicts.length > 0 && !markers) {
    await context.record({ type: 'apply_conflicted', conflicts });
    return { applied: null, conflicts: pathsOf(conflicts), remarks: [] };
  }

  const targetId = await checkpoints.amend(run.worktree!.final!.id, versions, fromId);
  const paths = new Set(pathsOf([...wanted, ...versions]));
  const changes = (await checkpoints.changes(fromId, targetId)).filter(({ path }) => paths.has(path));
  const about = { by: 'apply', target: 'how the run left them', overwritesUser: false } as const;
  // What the workspace does not cover is in no comparison, so the restore is asked for it and tells.
  const { restored, skipped } = await restore(context, targetId, { ...about, fromId, changes }, [...paths]);
  if (skipped.length > 0) {
    await undo(context, run.reverts.at(-1)!, async () => 'keep');
    return { applied: null, conflicts: pathsOf(skipped), remarks: [] };
  }
  const leftOut = pathsOf(work.filter((change) => change.ignored && isUsers(change)));
  const remarks = [
    settled.length > 0 && `Taken as you settled them: ${someOf(settled)}.`,
    leftOut.length > 0 &&
      `Your own ignored files stay as they are, though the run changed its copies: ${someOf(leftOut)}.`,
  ];
  return {
    applied: restored,
    conflicts: pathsOf(conflicts),
    remarks: remarks.filter((each) => each !== false),
  };
}

/** A conflict is settled once the user, having been told of it, has rewritten one side of it. */
async function mergeFile(
  context: Context,
  sides: Conflict,
  baseBlob: string | null,
): Promise<{ content: Merged['content']; isConflict: boolean; wasSettled: boolean }> {
  const { run, checkpoints } = context;
  const merge = async ({ path, ...blobs }: Conflict, favoured?: Side): Promise<Merged> => {
    const [ours, base, theirs] = await Promise.all(
      [blobs.ours, baseBlob, blobs.theirs].map((blob) => contentOf(checkpoints, blob)),
    );
    const merged = await mergeContent(ours!, base!, theirs!, favoured);
    const aroundTicks =
      path === run.plan.list?.file &&
      merged.conflicts.length > 0 &&
      (await mergeTaskFile(path, ours!, base!, theirs!));
    return aroundTicks ? { content: aroundTicks, conflicts: [] } : merged;
  };
  const { content, conflicts } = await merge(sides);
  const told = conflicts.length > 0 && run.worktree!.conflicts.find(({ path }) => path === sides.path);
  const then = told && (await merge(told)).conflicts;
  const rewritten =
    then &&
    (['ours', 'theirs'] as const).find((side) =>
      conflicts.every((now) => then.every((old) => old[side] !== now[side])),
    );
  if (!rewritten) return { content, isConflict: conflicts.length > 0, wasSettled: false };
  return { content: (await merge(sides, rewritten)).content, isConflict: false, wasSettled: true };
}

/** Ralph's ticks go in by task and not by line, so that they conflict with no task that was added beside them. */
async function mergeTaskFile(
  path: string,
  ours: Content,
  base: Content,
  theirs: Content,
): Promise<Buffer | null> {
  const idsOf = (text: Content, done: boolean): string[] =>
    parseTasks(String(text), path).flatMap((task) => (task.done === done ? task.id : []));
  const marked = (text: Content, ids: string[], done: boolean): Buffer =>
    Buffer.from(ids.reduce((each, id) => withMark(each, path, id, done), String(text)));
  try {
    const wereOpen = new Set(idsOf(base, false));
    const ticks = new Set(idsOf(theirs, true).filter((id) => wereOpen.has(id)));
    const { content, conflicts } = await mergeContent(ours, base, marked(theirs, [...ticks], false));
    if (!content || conflicts.length > 0) return null;
    return marked(
      content,
      idsOf(content, false).filter((id) => ticks.has(id)),
      true,
    );
  } catch (error) {
    // A side that is no task list any more conflicts as any other file does.
    if (error instanceof RalphError) return null;
    throw error;
  }
}

import { resolve } from 'node:path';
import { isSource, pathsOf } from '../checkpoints/content.ts';
import { checkpointEdits } from '../edits/checkpoint.ts';
import { commitChanges } from '../edits/commit.ts';
import { netOf, stepsByFile, withoutUsersLines } from '../edits/ledger.ts';
import { takeOut } from '../edits/revert.ts';
import { tasksHeld } from '../edits/ticks.ts';
import type { Context } from '../run/context.ts';
import { openLane, wasJustReverted } from '../run/queries.ts';
import { itemsOf } from '../run/sign-off.ts';
import type { Lane } from '../run/state.ts';
import { latestVerification } from '../run/verdicts.ts';
import { sameTasks } from '../tasks/compare.ts';
import { readTasks, setTaskDone } from '../tasks/files/task-file.ts';
import { someOf } from '../text.ts';

/** The agent's ticks are always taken back, so between tasks the file says what the user wants. */
export async function readTaskFile(context: Context): Promise<void> {
  const { run, root, checkpoints } = context;
  const { file } = run.plan.list!;
  // Task files are often ignored, and their ticks must still be reverted and applied with the work.
  await checkpoints.cover(file);
  const held = tasksHeld(run);
  const tasks = await readTasks(resolve(root, file));

  // A task under way goes on, unless a revert took out earlier ones, which its baseline still counts on.
  const done = new Set(held.flatMap((task) => (task.done ? task.id : [])));
  const follows =
    !openLane(run)?.task || (wasJustReverted(run) && tasks.some((task) => !task.done && done.has(task.id)));
  await context.record({ type: 'tasks_read', tasks: follows && !sameTasks(held, tasks) ? tasks : undefined });
}

export async function tick(context: Context, lane: Lane): Promise<void> {
  const file = resolve(context.root, context.run.plan.list!.file);
  const { id } = lane.task!;
  // The user may have reworded or removed it while the list was stopped.
  if ((await readTasks(file)).some((task) => task.id === id)) await setTaskDone(file, id, true);
  await checkpointEdits(context, lane, 'tick');
}

/** Commits a verified task, if asked. Safe to repeat. */
export async function settle(context: Context, lane: Lane): Promise<void> {
  const leftOut = context.run.plan.list!.commit ? await commitTask(context, lane) : [];
  const why =
    leftOut.length > 0
      ? `Left out of the commit, as they are tangled with uncommitted work: ${someOf(leftOut)}.`
      : '';
  await context.record({ type: 'task_settled', taskId: lane.task!.id, status: 'verified', why });
}

/** Takes a stuck task's changes out of the workspace. They stay in its checkpoints. Safe to repeat. */
export async function setAside(context: Context, lane: Lane): Promise<void> {
  const { cause, message } = lane.ending!;
  const [first] = lane.attempts;
  // Work that only older failures stand in the way of has done no harm.
  const stays = latestVerification(lane)?.harmless === true;
  const kept =
    first && !stays ? (await takeOut(context, 'set_aside', first)).skipped.map(({ path }) => path) : [];
  const why = [
    cause === 'blocked' && 'The agent asks (answer with a note):',
    message,
    cause === 'nothing_changed' && 'If the task is already done, tick it.',
    stays && 'Its work stays in place, since it adds no failure. If the task is done, tick it.',
    kept.length > 0 && `Left in place, as they also hold other edits: ${someOf(kept)}.`,
  ];
  await context.record({
    type: 'task_settled',
    taskId: lane.task!.id,
    status: 'set_aside',
    why: why.filter(Boolean).join(' '),
  });
}

/** Gives the files that could not be committed. */
async function commitTask(context: Context, lane: Lane): Promise<string[]> {
  const { run, checkpoints } = context;
  const edits = run.ledger.slice(lane.ledgerStart);
  // What only a check wrote, such as its report, is no part of the task.
  const files = [...stepsByFile(edits).values()].filter((steps) =>
    steps.some(({ by }) => by !== 'check' && by !== 'revert'),
  );
  const secrets = itemsOf(lane).flatMap((item) => (item.kind === 'secret' ? pathsOf(item.files) : []));
  const changes = await withoutUsersLines(
    checkpoints,
    files.map(netOf).filter((change) => isSource(change) && !secrets.includes(change.path)),
    edits,
  );
  const { leftOut } = await commitChanges(context, changes, lane.task!.title);
  // A task file that git does not track is never committed, which is not worth a remark.
  return leftOut.filter((path) => path !== run.plan.list!.file);
}

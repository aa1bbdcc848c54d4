import { writeFile } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { RalphError } from '../errors.ts';
import { createMasker } from '../logs/mask.ts';
import type { Context } from '../run/context.ts';
import { isDone } from '../run/queries.ts';
import type { Lane, Run } from '../run/state.ts';
import { asksNoLess } from '../tasks/compare.ts';
import { parseTasks, readTasks, setTaskDone } from '../tasks/files/task-file.ts';
import type { Task } from '../tasks/files/types.ts';
import { someOf } from '../text.ts';
import { PRIVATE_FILE } from '../write-whole.ts';
import { type Step, usersVersion } from './ledger.ts';
import { restore } from './revert.ts';

/**
 * Takes back the agent's ticks. It may add tasks and notes, but if it drops a task, changes what one needs
 * or breaks the file, the whole file is put back.
 */
export async function takeBackTicks(context: Context, lane: Lane): Promise<void> {
  const { root, run } = context;
  const file = resolve(root, run.plan.list!.file);
  await context.collectMessages();
  const theUsers = await usersTasks(context);
  const now = await readTasks(file).catch(unlessUnreadable);

  const ticked = new Set(theUsers.filter(({ done }) => done).map(({ id }) => id));
  const flipped = now?.filter(({ id, done }) => done !== ticked.has(id)) ?? [];
  for (const { id, done } of flipped) await setTaskDone(file, id, !done);
  // Where Ralph hears of no saves, the tick may be the user's.
  const others = flipped.filter(({ id }) => id !== lane.task?.id).map(({ title }) => `"${title}"`);
  if (others.length > 0) {
    const text = `Ticks that changed during attempt ${run.attempts.length} were put back: ${someOf(others)}.`;
    await context.record({ type: 'notice', text });
  }

  const byId = new Map(now?.map((task) => [task.id, task]));
  if (!theUsers.every((task) => asksNoLess(byId.get(task.id), task))) await putBack(context, lane);
}

/** The tasks as the run holds them, with Ralph's own ticks. */
export const tasksHeld = ({ tasks }: Run): Task[] =>
  tasks.map((state) => ({ ...state.task, done: isDone(state) }));

/** As they were before the call, with what the user has saved since. */
async function usersTasks(context: Context): Promise<Task[]> {
  const { run, checkpoints } = context;
  const blob = await usersBlob(context);
  // A file outside the workspace is in no checkpoint, and then the run's own record has to do.
  return blob
    ? parseTasks((await checkpoints.readBlob(blob)).toString(), run.plan.list!.file)
    : tasksHeld(run);
}

async function usersBlob({ run, checkpoints }: Context): Promise<string | null | undefined> {
  const { file: path } = run.plan.list!;
  const [start] = await checkpoints.blobsAt(run.latestId, [path]);
  if (!start) return start;
  let seen: string | null = start;
  const steps = run.saves
    .filter((save) => save.path === path)
    .map(({ before = seen, after }): Step => {
      const step = { by: 'agent', path, before: seen, after: before } as const;
      seen = after;
      return step;
    });
  return (await usersVersion(checkpoints, start, steps, seen)).blob;
}

/** The edit may be the user's, made where Ralph hears of no saves, so a copy is kept and Undo brings it back. */
async function putBack(context: Context, lane: Lane): Promise<void> {
  const { run, checkpoints, logFolder } = context;
  const { file: path } = run.plan.list!;
  const problem = `Tasks in ${path} were removed or changed during the agent's call`;
  const after = await usersBlob(context);
  // After a crash, the user has had time to edit it.
  if (!after || lane.writer!.cutOffAt !== null)
    throw new RalphError('tasks', `${problem}. Make the file say what you want, and resume.`);

  const { id: fromId } = await checkpoints.snapshot();
  const [before = null] = await checkpoints.blobsAt(fromId, [path]);
  const copy = join(logFolder, `attempt-${run.attempts.length}.${basename(path)}`);
  if (before)
    await writeFile(copy, createMasker()((await checkpoints.readBlob(before)).toString()), PRIVATE_FILE);
  const changes = [{ path, before, after }];
  const about = { by: 'task_file', target: 'how they were before the call', overwritesUser: false } as const;
  const { restored } = await restore(context, await checkpoints.amend(run.latestId, changes), {
    ...about,
    fromId,
    changes,
  });
  if (restored.length === 0) throw new RalphError('tasks', `${problem}, and the file cannot be put back.`);
  const kept = before ? ` The edited version is in ${copy}` : '';
  await context.record({ type: 'notice', text: `${problem}, so the file was put back.${kept}` });
}

function unlessUnreadable(error: unknown): null {
  if (error instanceof RalphError) return null;
  throw error;
}

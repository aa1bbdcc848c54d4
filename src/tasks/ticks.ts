import { resolve } from 'node:path';
import { RalphError } from '../errors.ts';
import type { RunFiles } from '../loop/context.ts';
import { parseTasks, readTasks, setTaskDone } from './files/task-file.ts';
import type { Task } from './files/types.ts';
import { isDone, type ListState } from './list-state.ts';

/**
 * Takes back the agent's ticks. It may add tasks and notes, but if it drops a task, changes what one needs
 * or breaks the file, the whole file is put back.
 */
export async function takeBackTicks(files: RunFiles, list: ListState): Promise<void> {
  const { root, run, checkpoints } = files;
  const { file } = list.plan;
  if (run.saves.has(file) && run.saves.get(file) === (await checkpoints.snapshotFile(file))) return;

  const theUsers = await tasksBeforeCall(files, list);
  const now = await readTasks(resolve(root, file)).catch(unlessUnreadable);
  const ticked = new Set(theUsers.filter(({ done }) => done).map(({ id }) => id));
  for (const { id, done } of now ?? [])
    if (done !== ticked.has(id)) await setTaskDone(resolve(root, file), id, !done);

  const terms = new Set(now?.map(termsOf));
  if (theUsers.every((task) => terms.has(termsOf(task)))) return;

  const current = await checkpoints.snapshot();
  const mayRestore = !run.saves.has(file) && run.attempts.at(-1)!.cutOffAt === null;
  const { restored } = await checkpoints.restore(
    run.attempts.at(-1)!.before.id,
    current.id,
    mayRestore ? [file] : [],
  );
  if (restored.length === 0)
    throw new RalphError(
      'tasks',
      `Tasks in ${file} were removed or changed during the agent's call. Put them back, and resume.`,
    );
}

/** The tasks in the file, if they are no longer what the list holds. */
export async function changedTasks(root: string, list: ListState): Promise<Task[] | null> {
  const tasks = await readTasks(resolve(root, list.plan.file));
  const essence = (task: Task, done: boolean): string =>
    done ? task.id : JSON.stringify([termsOf(task), task.title, task.details]);
  const known = new Set(list.tasks.map((state) => essence(state.task, isDone(state))));
  return tasks.length === known.size && tasks.every((task) => known.has(essence(task, task.done)))
    ? null
    : tasks;
}

/** A file outside the workspace is in no checkpoint, and then the list's own record has to do. */
async function tasksBeforeCall({ run, checkpoints }: RunFiles, { plan, tasks }: ListState): Promise<Task[]> {
  const saved = run.saves.get(plan.file);
  const bytes = saved
    ? await checkpoints.readBlob(saved)
    : await checkpoints.readFile(run.attempts.at(-1)!.before.id, plan.file);
  return bytes
    ? parseTasks(bytes.toString(), plan.file)
    : tasks.map((state) => ({ ...state.task, done: isDone(state) }));
}

/** What decides whether a task must be done, and when it is. */
function termsOf({ id, checks, dependsOn, optional }: Task): string {
  return JSON.stringify([id, checks, dependsOn, optional]);
}

function unlessUnreadable(error: unknown): null {
  if (error instanceof RalphError) return null;
  throw error;
}

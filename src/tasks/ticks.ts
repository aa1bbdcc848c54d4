import { writeFile } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { RalphError } from '../errors.ts';
import { createMasker } from '../logs/mask.ts';
import type { RunFiles } from '../loop/context.ts';
import { parseTasks, readTasks, setTaskDone } from './files/task-file.ts';
import type { Task } from './files/types.ts';
import { isDone, type ListState } from './list-state.ts';

/**
 * Takes back the agent's ticks. It may add tasks and notes, but if it drops a task, changes what one needs
 * or breaks the file, the whole file is put back.
 */
export async function takeBackTicks(files: RunFiles, list: ListState, logFolder: string): Promise<void> {
  const { root, run, checkpoints } = files;
  const { file } = list.plan;
  if (run.saves.has(file) && run.saves.get(file) === (await checkpoints.snapshotFile(file))) return;

  const theUsers = await tasksBeforeCall(files, list);
  const now = await readTasks(resolve(root, file)).catch(unlessUnreadable);
  const ticked = new Set(theUsers.filter(({ done }) => done).map(({ id }) => id));
  for (const { id, done } of now ?? [])
    if (done !== ticked.has(id)) await setTaskDone(resolve(root, file), id, !done);

  const byId = new Map(now?.map((task) => [task.id, task]));
  if (!theUsers.every((task) => asksNoLess(byId.get(task.id), task))) await putBack(files, file, logFolder);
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

/** The edit may be the user's, made where Ralph hears of no saves, so a copy of it is kept. */
async function putBack(files: RunFiles, file: string, logFolder: string): Promise<void> {
  const { run, checkpoints } = files;
  const attempt = run.attempts.at(-1)!;
  const problem = `Tasks in ${file} were removed or changed during the agent's call`;
  const current = await checkpoints.snapshot();
  const edited = await checkpoints.readFile(current.id, file);
  const copy = join(logFolder, `attempt-${attempt.number}.${basename(file)}`);
  if (edited) await writeFile(copy, createMasker()(edited.toString()));

  const mayRestore = !run.saves.has(file) && attempt.cutOffAt === null;
  const { restored } = await checkpoints.restore(attempt.before.id, current.id, mayRestore ? [file] : []);
  if (restored.length === 0)
    throw new RalphError('tasks', `${problem}. Make the file say what you want, and resume.`);
  const kept = edited ? ` The edited version is in ${copy}` : '';
  await files.record({ type: 'notice', text: `${problem}, so the file was put back.${kept}` });
}

function asksNoLess(now: Task | undefined, before: Task): boolean {
  if (!now || termsOf(now) !== termsOf(before)) return false;
  const demands = demandsOf(now).join('\n');
  return before.done || demandsOf(before).every((line) => demands.includes(line));
}

/** A task's own words, without its notes and the marks of its nested checkboxes. */
function demandsOf({ title, details }: Task): string[] {
  const [demands = ''] = details.split(/^Notes:$/m);
  return [title, ...demands.split('\n')].map((line) => line.replace(/\[.\]/, '').trim());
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

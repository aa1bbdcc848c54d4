import type { Fold, Stamp } from '../journal/reader.ts';
import type { Ending } from '../loop/ending.ts';
import { amend, type Amendments, type RunPlan } from '../loop/plan.ts';
import type { Task } from './files/types.ts';

export interface ListPlan {
  /** Relative to the workspace. */
  file: string;
  /** As they were when the list started. */
  tasks: Task[];
  commit: boolean;
  /** The pattern for each task's run. Its goal, if any, is shared context. */
  run: RunPlan;
}

export interface TaskState {
  task: Task;
  /** `done` was ticked by the user. */
  status: 'pending' | 'running' | 'verified' | 'set_aside' | 'skipped' | 'done' | 'optional';
  /** Why it was set aside or skipped, or a remark on its commit. */
  why: string;
  /** Indexes into the job's runs. More than one if it was tried again. */
  runs: number[];
}

export interface ListState {
  id: string;
  plan: ListPlan;
  startedAt: number;
  tasks: TaskState[];
  runCount: number;
  /** The run that has started and is not settled. Without a task, it is the closing run of all checks. */
  open: { index: number; task: TaskState | null } | null;
  ending: Ending | null;
}

export type ListEvent =
  | { type: 'list_started'; id: string; plan: ListPlan }
  | { type: 'task_started'; taskId: string | null }
  | { type: 'task_settled'; taskId: string; status: 'verified' | 'set_aside' | 'skipped'; why: string }
  /** The file, read between two tasks, no longer says what the list holds. */
  | { type: 'tasks_changed'; tasks: Task[] }
  | ({ type: 'list_resumed' } & Amendments)
  | ({ type: 'list_ended' } & Ending);

export const listFold: Fold<ListState, ListEvent> = { start, apply };

export const taskRunId = (listId: string, index: number): string => `${listId}/${index + 1}`;

function start(first: ListEvent & Stamp): ListState {
  if (first.type !== 'list_started') throw new Error(`a task list cannot start with ${first.type}`);
  const tasks = first.plan.tasks.map((task) => stateOf(task));
  return {
    id: first.id,
    plan: first.plan,
    startedAt: first.at,
    tasks,
    runCount: 0,
    open: null,
    ending: null,
  };
}

function apply(list: ListState, event: ListEvent & Stamp): void {
  const byId = (id: string | null): TaskState | null => list.tasks.find(({ task }) => task.id === id) ?? null;

  switch (event.type) {
    case 'task_started': {
      const task = byId(event.taskId);
      list.open = { index: list.runCount++, task };
      task?.runs.push(list.open.index);
      if (task) task.status = 'running';
      return;
    }
    case 'task_settled':
      Object.assign(byId(event.taskId)!, { status: event.status, why: event.why });
      list.open = null;
      return;
    case 'tasks_changed': {
      const earlier = new Map(list.tasks.map((state) => [state.task.id, state]));
      list.tasks = event.tasks.map((task) => stateOf(task, earlier.get(task.id)));
      // The open run starts afresh when its turn comes again.
      if (list.tasks.some(({ status }) => status === 'pending')) list.open = null;
      return;
    }
    case 'list_resumed': {
      // Once a list has run to its end, resuming it gives what was left another try.
      const ranToEnd =
        list.ending && list.tasks.every(({ status }) => status !== 'pending' && status !== 'running');
      if (ranToEnd)
        list.tasks = list.tasks.map((state) =>
          isLeft(state) ? { ...state, status: 'pending', why: '' } : state,
        );
      list.plan = { ...list.plan, run: amend(list.plan.run, event) };
      list.ending = null;
      return;
    }
    case 'list_ended':
      list.ending = { reason: event.reason, cause: event.cause, message: event.message };
      return;
    default:
      throw new Error(`unexpected event ${event.type}`);
  }
}

function stateOf(task: Task, earlier?: TaskState): TaskState {
  const stands = earlier && (task.done ? isDone(earlier) : isLeft(earlier) && !task.optional);
  if (stands) return { ...earlier, task };
  return {
    task,
    status: task.done ? 'done' : task.optional ? 'optional' : 'pending',
    why: '',
    runs: earlier?.runs ?? [],
  };
}

export function isDone({ status }: TaskState): boolean {
  return status === 'done' || status === 'verified';
}

export function isLeft({ status }: TaskState): boolean {
  return status === 'set_aside' || status === 'skipped';
}

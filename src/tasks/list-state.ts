import type { Fold, Stamp } from '../journal/reader.ts';
import type { Ending } from '../loop/ending.ts';
import { amend, type Amendments, type RunPlan } from '../loop/plan.ts';
import type { Task } from './files/types.ts';

/** Frozen when the list starts, so that the agent cannot shorten it. */
export interface ListPlan {
  /** Relative to the workspace. */
  file: string;
  tasks: Task[];
  commit: boolean;
  /** The pattern for each task's run. Its goal, if any, is shared context. */
  run: RunPlan;
}

export interface TaskState {
  task: Task;
  /** `done` was ticked before the list started. */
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
  /** `reopened` are tasks to take up again. */
  | ({ type: 'list_resumed'; reopened: string[] } & Amendments)
  | ({ type: 'list_ended' } & Ending);

export const listFold: Fold<ListState, ListEvent> = { start, apply };

export const taskRunId = (listId: string, index: number): string => `${listId}/${index + 1}`;

function start(first: ListEvent & Stamp): ListState {
  if (first.type !== 'list_started') throw new Error(`a task list cannot start with ${first.type}`);
  const tasks = first.plan.tasks.map((task): TaskState => ({
    task,
    status: task.done ? 'done' : task.optional ? 'optional' : 'pending',
    why: '',
    runs: [],
  }));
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
    case 'list_resumed':
      list.plan = { ...list.plan, run: amend(list.plan.run, event) };
      list.ending = null;
      for (const id of event.reopened) Object.assign(byId(id)!, { status: 'pending', why: '' });
      // The closing run starts afresh once the reopened tasks are done.
      if (event.reopened.length > 0 && !list.open?.task) list.open = null;
      return;
    case 'list_ended':
      list.ending = { reason: event.reason, cause: event.cause, message: event.message };
      return;
    default:
      throw new Error(`unexpected event ${event.type}`);
  }
}

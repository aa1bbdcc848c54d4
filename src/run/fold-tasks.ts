import type { Task } from '../tasks/files/types.ts';
import type { Recorded } from './events.ts';
import { isDone, isLeft, openLane } from './queries.ts';
import type { Run, TaskState } from './state.ts';

/** How each task stands, given how those with the same ids stood before. */
export function taskStates(tasks: Task[], before: TaskState[] = []): TaskState[] {
  const byId = new Map(before.map((state) => [state.task.id, state]));
  return tasks.map((task) => {
    const earlier = byId.get(task.id);
    if (earlier && (task.done ? isDone(earlier) : isLeft(earlier) && !task.optional))
      return { ...earlier, task };
    const status = task.done ? 'done' : task.optional ? 'optional' : 'pending';
    return { task, status, why: '', lanes: earlier?.lanes ?? [] };
  });
}

export function applyTasksRead(run: Run, { tasks }: Recorded<'tasks_read'>): void {
  run.tasksAreRead = true;
  if (!tasks) return;
  run.tasks = taskStates(tasks, run.tasks);
  // The open lane's work starts afresh when its turn comes again.
  if (run.tasks.some(({ status }) => status === 'pending')) closeLane(run);
}

export function applyTaskSettled(run: Run, { taskId, status, why }: Recorded<'task_settled'>): void {
  Object.assign(run.tasks.find(({ task }) => task.id === taskId) ?? {}, { status, why });
  if (status !== 'skipped') run.tasksAreRead = false;
  closeLane(run);
}

/** Once a list has run to its end, resuming it gives what was left another try. */
export function retryTasksLeft({ tasks }: Run): void {
  if (tasks.some(({ status }) => status === 'pending' || status === 'running')) return;
  for (const state of tasks.filter(isLeft)) Object.assign(state, { status: 'pending', why: '' });
}

function closeLane(run: Run): void {
  const lane = openLane(run);
  if (lane) lane.closed = true;
}

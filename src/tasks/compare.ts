import type { Task } from './files/types.ts';

export function sameTasks(a: Task[], b: Task[]): boolean {
  const essence = (task: Task): string =>
    task.done ? task.id : JSON.stringify([termsOf(task), task.title, task.details]);
  const known = new Set(a.map(essence));
  return b.length === known.size && b.every((task) => known.has(essence(task)));
}

/** Whether a task still demands all that it did. It may have gained words and notes. */
export function asksNoLess(now: Task | undefined, before: Task): boolean {
  if (!now || termsOf(now) !== termsOf(before)) return false;
  const demands = demandsOf(now).join('\n');
  return before.done || demandsOf(before).every((line) => demands.includes(line));
}

/** A task's own words, without its notes and the marks of its nested checkboxes. */
function demandsOf({ title, details }: Task): string[] {
  const [demands = ''] = details.split(/^Notes:$/m);
  return [title, ...demands.split('\n')].map((line) => line.replace(/\[.\]/, '').trim());
}

/** What decides whether a task must be done, and when it is. */
function termsOf({ id, checks, dependsOn, optional }: Task): string {
  return JSON.stringify([id, checks, dependsOn, optional]);
}

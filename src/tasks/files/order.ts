import type { IdentifiedEntry } from './ids.ts';
import type { Source } from './source.ts';
import type { Task } from './types.ts';

/**
 * Each time, the first task that waits for no other: required before optional, then by priority, then as
 * written. A dependency that is done holds nothing back.
 */
export function inWorkOrder(entries: IdentifiedEntry[], source: Source): Task[] {
  const tasks = resolveDependencies(entries.toSorted(byUrgency), source);
  refuseCycles(tasks, source);
  const done = new Set(tasks.filter((task) => task.done).map(({ id }) => id));
  return readyFirst(tasks, done);
}

function byUrgency(a: IdentifiedEntry, b: IdentifiedEntry): number {
  const last = Number.MAX_VALUE;
  return Number(a.optional) - Number(b.optional) || (a.priority ?? last) - (b.priority ?? last);
}

/** A dependency is an id, or a title that only one task has. */
function resolveDependencies(entries: IdentifiedEntry[], source: Source): Task[] {
  const ids = new Map<string, string | null>();
  for (const { id, title } of entries) ids.set(title, ids.has(title) ? null : id);
  for (const { id } of entries) ids.set(id, id);

  return entries.map(({ id, title, details, done, optional, blocked, dependsOn, checks, line }) => {
    const resolved = dependsOn.map((name) => {
      const found = ids.get(name);
      if (found) return found;
      const why = found === null ? 'is the title of several tasks' : 'is not in the list';
      throw source.problem(line, `"${title}" depends on "${name}", which ${why}.`);
    });
    return { id, title, details, done, optional, blocked, dependsOn: [...new Set(resolved)], checks, line };
  });
}

function refuseCycles(tasks: Task[], source: Source): void {
  const stuck = new Map(tasks.map((task) => [task.id, task]));
  for (const { id } of readyFirst(tasks, new Set())) stuck.delete(id);
  let [task] = stuck.values();
  if (!task) return;

  // Every stuck task waits for another one, so following them must come round.
  const path = new Set<string>();
  while (!path.has(task.id)) {
    path.add(task.id);
    task = stuck.get(task.dependsOn.find((id) => stuck.has(id))!)!;
  }
  const ids = [...path];
  const cycle = [...ids.slice(ids.indexOf(task.id)), task.id];
  throw source.problem(task.line, `these tasks depend on each other in a cycle: ${cycle.join(' → ')}.`);
}

/** Tasks in or behind a cycle are left out. */
function readyFirst(tasks: Task[], met: Set<string>): Task[] {
  const dependants = new Map(tasks.map(({ id }) => [id, [] as number[]]));
  const waitingFor = tasks.map(({ dependsOn }, rank) => {
    const open = dependsOn.filter((id) => !met.has(id));
    for (const id of open) dependants.get(id)!.push(rank);
    return open.length;
  });

  const ordered: Task[] = [];
  const ready = [...tasks.keys()].filter((rank) => waitingFor[rank] === 0).reverse();
  while (ready.length > 0) {
    const task = tasks[ready.pop()!]!;
    ordered.push(task);
    const released = dependants.get(task.id)!.filter((rank) => --waitingFor[rank]! === 0);
    for (const rank of released.reverse())
      ready.splice(ready.findLastIndex((other) => other > rank) + 1, 0, rank);
  }
  return ordered;
}

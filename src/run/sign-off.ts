import { hasPassed } from './ending.ts';
import type { SignOffItem } from './events.ts';
import type { Lane, Run } from './state.ts';
import { latestVerification } from './verdicts.ts';

export const itemsOf = (lane: Lane): SignOffItem[] => latestVerification(lane)?.signOff ?? [];

/** What only a person can decide, and has not. A task that was set aside took its items with it. */
export function openItems(run: Run): SignOffItem[] {
  return itemsInPlace(run).filter((item) => item.state !== 'allowed' && !run.withdrawn.includes(keyOf(item)));
}

export function itemsInPlace({ carried, lanes }: Run): SignOffItem[] {
  const inPlace = lanes.filter(({ closed, ending }) => !closed || hasPassed(ending));
  return [...(carried ?? []), ...inPlace.flatMap(itemsOf)];
}

/** Those of a task that was set aside for them can be accepted too, and then pass if it makes them again. */
export function answerableItems(run: Run): SignOffItem[] {
  const setAside = run.tasks.flatMap(({ status, lanes }) =>
    status === 'set_aside' ? itemsOf(lanes.at(-1)!) : [],
  );
  return [...openItems(run), ...setAside.filter(({ state }) => state === 'insisted')];
}

/** Equal for the same change, down to its bytes. */
export function keyOf({ kind, files, summary }: Pick<SignOffItem, 'kind' | 'files' | 'summary'>): string {
  return [kind, ...(files.length > 0 ? files.map(({ path, after }) => `${path} ${after}`) : [summary])].join(
    '\n',
  );
}

/** Whether two items are about the same thing, though perhaps not the same version of it. */
export function areAlike(a: Pick<SignOffItem, 'kind' | 'files'>, b: SignOffItem): boolean {
  if (a.files.length + b.files.length === 0) return a.kind === b.kind;
  return a.files.some(({ path }) => b.files.some((file) => file.path === path));
}

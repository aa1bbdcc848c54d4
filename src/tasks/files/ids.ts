import { hash } from 'node:crypto';
import type { Source } from './source.ts';
import type { Entry } from './types.ts';

export type IdentifiedEntry = Entry & { id: string };

/**
 * Gives every entry an id. One without its own gets one from its title, so that it survives insertions and
 * reordering. A repeated title adds its context, and only then its place among its equals.
 */
export function identify(entries: Entry[], source: Source): IdentifiedEntry[] {
  const titles = new Map<string, number>();
  for (const { title } of entries) count(titles, title);

  const derived = new Map<string, number>();
  const deriveId = ({ title, context }: Entry): string => {
    const id = `${slug(title)}-${shortHash(titles.get(title) === 1 ? title : `${title}\n${context}`)}`;
    const turn = count(derived, id);
    return turn === 1 ? id : `${id}-${turn}`;
  };

  const lines = new Map<string, number>();
  return entries.map((entry) => {
    const id = entry.id ?? deriveId(entry);
    if (lines.has(id))
      throw source.problem(entry.line, `the id "${id}" is already used on line ${lines.get(id)}.`);
    lines.set(id, entry.line);
    return { ...entry, id };
  });
}

function count(tally: Map<string, number>, key: string): number {
  const total = (tally.get(key) ?? 0) + 1;
  tally.set(key, total);
  return total;
}

function slug(title: string): string {
  const words = title
    .normalize()
    .slice(0, 40)
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}]+/gu);
  return words?.slice(0, 4).join('-') ?? 'task';
}

function shortHash(text: string): string {
  return hash('sha1', text.normalize()).slice(0, 6);
}

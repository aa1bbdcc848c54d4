import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { diffArrays } from 'diff';

/** Lines from `start` up to, but without, `end`. They count from 0. */
export interface Lines {
  start: number;
  end: number;
}

export interface Hunk {
  old: Lines;
  new: Lines;
}

/** The library yields between its steps, but prepares in one go, which takes too long for a larger text. */
export const MAX_TEXT = { characters: 2 << 20, lines: 30_000 };
const PATIENCE_MS = 2000;
const LINES_AT_ONCE = 4096;

/** As an editor counts them, so a final line break is followed by an empty line. Null past `MAX_TEXT`. */
export function linesOf(text: string): string[] | null {
  const lines = text.length <= MAX_TEXT.characters && text.split(/\r\n|\r|\n/, MAX_TEXT.lines + 1);
  return lines && lines.length <= MAX_TEXT.lines ? lines : null;
}

/** Texts too different to compare in time give one hunk with all of their lines. */
export async function hunksBetween(before: string[], after: string[]): Promise<Hunk[]> {
  const ids = new Map<string, number>();
  const [from, to] = [await numbered(before, ids), await numbered(after, ids)];
  const parts = await new Promise<{ count: number; added: boolean; removed: boolean }[] | undefined>(
    (callback) => diffArrays(from, to, { timeout: PATIENCE_MS, callback }),
  );
  if (!parts) return [{ old: { start: 0, end: before.length }, new: { start: 0, end: after.length } }];

  const hunks: Hunk[] = [];
  let [oldAt, newAt] = [0, 0];
  let open: Hunk | undefined;
  for (const { count, added, removed } of parts) {
    if (!added && !removed) open = undefined;
    else if (!open)
      hunks.push((open = { old: { start: oldAt, end: oldAt }, new: { start: newAt, end: newAt } }));
    if (!added) oldAt += count;
    if (!removed) newAt += count;
    if (open) [open.old.end, open.new.end] = [oldAt, newAt];
  }
  return hunks;
}

/** Where an old line is among the new ones. If it was not `kept`, that is where its replacement starts. */
export function follow(hunks: Hunk[], line: number): { line: number; kept: boolean } {
  const hunk = hunks[countStartingBy(hunks, line) - 1];
  if (!hunk) return { line, kept: true };
  return line < hunk.old.end
    ? { line: hunk.new.start, kept: false }
    : { line: line - hunk.old.end + hunk.new.end, kept: true };
}

/** Whether a hunk overlaps or borders on these old lines. */
export function touches(hunks: Hunk[], { start, end }: Lines): boolean {
  return (hunks[countStartingBy(hunks, end) - 1]?.old.end ?? -1) >= start;
}

export const sizeOf = ({ start, end }: Lines): number => end - start;

/** Equal lines get equal numbers, so that the library need not hash them all in one go. */
async function numbered(lines: string[], ids: Map<string, number>): Promise<number[]> {
  const numbers: number[] = [];
  for (const line of lines) {
    if (!ids.has(line)) ids.set(line, ids.size + 1);
    if (numbers.push(ids.get(line)!) % LINES_AT_ONCE === 0) await yieldToOthers();
  }
  return numbers;
}

function countStartingBy(hunks: Hunk[], line: number): number {
  let [low, high] = [0, hunks.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (hunks[middle]!.old.start <= line) low = middle + 1;
    else high = middle;
  }
  return low;
}

import type { Content } from '../checkpoints/content.ts';
import { follow, type Hunk, hunksBetween, type Lines, sizeOf } from './hunks.ts';

/** Above this, comparing lines would hold up the editor. */
const MAX_LINES = 100_000;

interface Result {
  content: Content;
  /** Whether the user wrote in or over the run's lines, so that the two make no sense apart. */
  tangled: boolean;
}

/**
 * Makes the user's change, from `before` to `after`, in `own`, which is `before` without the run's lines.
 * Where the user replaced all that the run wrote in one place, the user's lines stand for that place.
 */
export async function carryOver(own: Content, before: Content, after: Content): Promise<Result> {
  const [ownLines, was, now] = [own, before, after].map(splitLines);
  if (!before || !after) return { content: after, tangled: false };
  if (!ownLines || !was || !now) return { content: after, tangled: true };

  const wholeHunks = await hunksBetween(ownLines, was);
  const runs = wholeHunks.flatMap(lineByLine);
  const runAt = new Map(runs.flatMap((hunk) => indexes(hunk.new).map((line) => [line, hunk])));
  const all = await hunksBetween(was.map(wordsOf), now.map(wordsOf));
  // A formatter that runs on save rewrites the run's lines, and they are still the run's.
  const isRewrap = (hunk: Hunk): boolean =>
    indexes(hunk.old).some((line) => runAt.has(line)) &&
    wordsOf(cut(was, hunk.old).join('')) === wordsOf(cut(now, hunk.new).join(''));
  const typed = all.filter((hunk) => !isRewrap(hunk));
  const typedAt = new Map(typed.map((hunk) => [hunk.old.start, hunk]));
  const replaced = new Set(typed.flatMap((hunk) => indexes(hunk.old)));
  const standing = runs.filter(
    (hunk) => sizeOf(hunk.new) === 0 || !indexes(hunk.new).every((line) => replaced.has(line)),
  );
  const standingAt = new Map(standing.map((hunk) => [hunk.new.start, hunk]));

  const pieces: string[][] = [];
  for (let line = 0; line <= was.length; line++) {
    const [run, user] = [standingAt.get(line), typedAt.get(line)];
    const written = user ? cut(now, user.new) : [];
    // What the run took out comes back, unless the user has put it back already.
    const putBack = new Set(
      run && typed.filter(({ old }) => borders(old, run.new)).flatMap((hunk) => cut(now, hunk.new)),
    );
    const restored = run ? cut(ownLines, run.old).filter((text) => !putBack.has(text)) : [];
    pieces.push(...(user && sizeOf(user.old) === 0 ? [written, restored] : [restored, written]));
    if (line === was.length || runAt.has(line) || replaced.has(line)) continue;
    const place = follow(all, line);
    pieces.push([place.kept ? now[place.line]! : was[line]!]);
  }

  const wholeAt = new Map(wholeHunks.flatMap((hunk) => indexes(hunk.new).map((line) => [line, hunk])));
  const isInside = ({ old }: Hunk): boolean =>
    sizeOf(old) > 0
      ? indexes(old).some((line) => runAt.has(line))
      : wholeAt.has(old.start) && wholeAt.get(old.start) === wholeAt.get(old.start - 1);
  // A file that the run made stays the run's for as long as any of its lines are.
  if (!own && standing.length > 0) return { content: null, tangled: typed.length > 0 };
  return { content: joinLines(pieces.flat()), tangled: typed.some(isInside) };
}

/** One character for each byte, and each line with its ending, so that nothing is converted. Null if it is not text. */
function splitLines(content: Content): string[] | null {
  if (content?.includes(0)) return null;
  const lines = content?.toString('latin1').match(/[^\n]*\n|[^\n]+/g) ?? [];
  return lines.length <= MAX_LINES ? lines : null;
}

function joinLines(lines: string[]): Buffer {
  const ended = lines.map((line, at) =>
    at === lines.length - 1 || line.endsWith('\n') ? line : `${line}\n`,
  );
  return Buffer.from(ended.join(''), 'latin1');
}

/** A line without what formatters change. */
const wordsOf = (text: string): string => text.replace(/[ \t\r\n'",;]/g, '');

/** As many lines in as out are taken to be replaced one for one. */
function lineByLine(hunk: Hunk): Hunk[] {
  if (sizeOf(hunk.old) !== sizeOf(hunk.new)) return [hunk];
  const one = (start: number): Lines => ({ start, end: start + 1 });
  return indexes(hunk.old).map((line, at) => ({ old: one(line), new: one(hunk.new.start + at) }));
}

const indexes = (lines: Lines): number[] =>
  Array.from({ length: sizeOf(lines) }, (_, at) => lines.start + at);
const cut = (lines: string[], { start, end }: Lines): string[] => lines.slice(start, end);
const borders = (a: Lines, b: Lines): boolean => a.start <= b.end && b.start <= a.end;

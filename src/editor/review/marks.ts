import { follow, type Hunk, hunksBetween, type Lines, sizeOf, touches } from '../../edits/hunks.ts';

/** Two versions of a file, and how they differ. */
export interface TextChange {
  before: string[];
  after: string[];
  hunks: Hunk[];
}

/** A hunk, placed in the text as it is now. */
export interface Mark {
  hunk: Hunk;
  kind: 'added' | 'changed' | 'removed';
  /** What is left of its lines. For a removal, the empty range where they were. */
  ranges: Lines[];
  /** Whether its lines stand together and unedited, so that it can be reverted without losing anything. */
  intact: boolean;
}

export async function changeBetween(before: string[], after: string[]): Promise<TextChange> {
  return { before, after, hunks: await hunksBetween(before, after) };
}

/** Leaves out the hunks that have since been reverted or written over. */
export async function marksIn(now: string[], { before, after, hunks }: TextChange): Promise<Mark[]> {
  const drift = await hunksBetween(after, now);
  const stillDifferent = drift.length > 0 ? await hunksBetween(before, now) : hunks;
  return hunks.flatMap((hunk) => {
    if (touches(drift, hunk.new) && !touches(stillDifferent, hunk.old)) return [];
    const ranges =
      sizeOf(hunk.new) > 0 ? survivors(drift, hunk.new) : placeOfRemoval(drift, hunk.new.start, after);
    return ranges.length > 0 ? markOf(hunk, ranges) : [];
  });
}

export function markOf(hunk: Hunk, ranges: Lines[]): Mark {
  const kind = sizeOf(hunk.new) === 0 ? 'removed' : sizeOf(hunk.old) === 0 ? 'added' : 'changed';
  return { hunk, kind, ranges, intact: sizeOf(ranges[0]!) === sizeOf(hunk.new) };
}

/** A removal has no line of its own, and answers for those on both sides of it. */
export function markAt(marks: Mark[], line: number): Mark | undefined {
  const find = (holds: (range: Lines) => boolean): Mark | undefined =>
    marks.find(({ ranges }) => ranges.some(holds));
  return (
    find(({ start, end }) => start === line || (start < line && line < end)) ??
    find(({ start, end }) => start === end && start === line + 1)
  );
}

function survivors(drift: Hunk[], { start, end }: Lines): Lines[] {
  const ranges: Lines[] = [];
  for (let each = start; each < end; each++) {
    const { line, kept } = follow(drift, each);
    if (kept && ranges.at(-1)?.end === line) ranges.at(-1)!.end++;
    else if (kept) ranges.push({ start: line, end: line + 1 });
  }
  return ranges;
}

function placeOfRemoval(drift: Hunk[], at: number, after: string[]): Lines[] {
  const above = at === 0 ? { line: -1, kept: true } : follow(drift, at - 1);
  const below = follow(drift, at);
  const line = above.kept ? above.line + 1 : below.line;
  return above.kept || (below.kept && at < after.length) ? [{ start: line, end: line }] : [];
}

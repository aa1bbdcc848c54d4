import type { FileChange } from '../../checkpoints/types.ts';
import { follow, type Hunk, hunksBetween } from '../../edits/hunks.ts';

/** The lines of a blob. Null if it is binary or too large. */
export type ReadLines = (blob: string | null) => Promise<string[] | null>;

/**
 * The attempt that wrote a line of the newer version of `file`, or that removed a line of the older one.
 * Every step is compared with that version itself, so that reverts and the user's edits in between do no harm.
 */
export async function blame(
  file: FileChange,
  history: (FileChange & { attempt: number })[],
  { side, line }: { side: 'before' | 'after'; line: number },
  read: ReadLines,
  isCancelled: () => boolean,
): Promise<number | undefined> {
  const between = async (from: string | null, to: string | null): Promise<Hunk[]> => {
    const [a, b] = from === to ? [] : await Promise.all([read(from), read(to)]);
    return a && b ? hunksBetween(a, b) : [];
  };
  for (const step of history.toReversed()) {
    if (isCancelled()) return undefined;
    const there = follow(await between(file[side], step[side]), line);
    const other = side === 'after' ? step.before : step.after;
    if (there.kept && !follow(await between(step[side], other), there.line).kept) return step.attempt;
  }
  return undefined;
}

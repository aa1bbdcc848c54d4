import type { Content } from '../../checkpoints/content.ts';
import type { Concern } from '../types.ts';
import type { Piece } from '../yardstick/yardstick.ts';

export const MOST_TESTS_NAMED = 50;

/** The changed files that hold a test, if any do. `file` is where it failed. */
export function blame(pieces: Piece[], test: string, file?: string): Piece[] | undefined {
  const title = titleOf(test);
  const isAt = ({ path }: Piece): boolean => path === file || test.includes(path);
  const holders = pieces.some(isAt)
    ? pieces.filter(isAt)
    : pieces.filter(({ before }) => title.length > 2 && before?.includes(title));
  return holders.length > 0 ? holders : undefined;
}

/** Where nothing points at a file. A plain new test is the least likely to be the cause. */
export function blameAll(pieces: Piece[], causeOf: 'tests' | 'anything'): Piece[] {
  const likely = pieces.filter(({ role, before }) =>
    role === 'silenced' ? causeOf !== 'tests' : before !== null || role === 'config' || role === 'script',
  );
  return likely.length > 0 ? likely : pieces;
}

export function concernAbout(
  kind: Concern['kind'],
  summary: string,
  pieces: Piece[],
  tests: string[],
): Concern {
  // Rejecting an edit to tests inside source must not take the source with it.
  const restored = ({ role, crossCheck, before }: Piece): Content =>
    role === 'inline' && kind !== 'silenced' ? crossCheck : before;
  return {
    kind,
    summary,
    files: pieces.map(({ path }) => path),
    tests: tests.slice(0, MOST_TESTS_NAMED),
    versions: new Map(pieces.map((piece) => [piece.path, [restored(piece), piece.after]])),
  };
}

/** A test's own title, without its suites, its file and its parameters. */
export function titleOf(test: string): string {
  const own = test
    .replace(/\[.*\]$|\(\)$| \([\w.]+\)$/, '')
    .split(/::| > | › /)
    .at(-1)!;
  return /\s/.test(own) ? own : own.split('/')[0]!.split('.').at(-1)!;
}

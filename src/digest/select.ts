import type { Background } from './background.ts';
import type { Line } from './classify.ts';
import { type Family, FLOOD } from './collection.ts';
import type { Complaint, Worth } from './complaint.ts';
import { type Findings, isSolid } from './findings.ts';
import { LIBRARY } from './formats/diagnostics.ts';
import type { FailureKind } from './types.ts';

/** The limits of a summary, less room for the note on what it leaves out. */
const MAX_BYTES = 11_700;
const MAX_LINES = 158;

/** The size in bytes up to which a summary takes lines of each sort. The less they are worth, the sooner it stops. */
const ROOM = { needed: 9000, alike: 6000, helpful: 4500, guess: 3000, spare: 1800 };
/** After so many complaints of one shape, the others wait until every shape has had its turn. */
const EXAMPLES = 5;
const MAX_LOOSE_ENDS = 8;

export interface Selection {
  lines: Line[];
  /** Failures of which not even the name fits. */
  unmentioned: number;
}

/** Chooses the lines that say most, within the limits. `sizeOf` gives a line's size as it will be shown. */
export function select(
  findings: Findings,
  background: Background,
  kind: FailureKind,
  sizeOf: (line: Line) => number,
): Selection {
  const chosen = new Map<number, Line>();
  let bytes = 0;

  function take(lines: Line[], room: number): boolean {
    const fresh = [...new Set(lines)].filter((line) => !chosen.has(line.index));
    const size = fresh.reduce((sum, line) => sum + sizeOf(line) + 1, 0);
    const roomInLines = Math.min(MAX_LINES, room / 64);
    if (
      fresh.length > 0 &&
      (bytes + size > Math.min(room, MAX_BYTES) || chosen.size + fresh.length > roomInLines)
    )
      return false;
    for (const line of fresh) chosen.set(line.index, line);
    bytes += size;
    return true;
  }
  const takeEach = (lines: Line[], room: number): void => lines.forEach((line) => take([line], room));
  const linesOf = (complaint: Complaint, ...worths: Worth[]): Line[] =>
    complaint.picks
      .filter(
        ({ line, worth }) =>
          worths.includes(worth) &&
          (!complaint.doubtful.includes(line) || background.isRare(line, findings.tests.length)),
      )
      .map(({ line }) => line);
  const introduce = (complaints: Complaint[], room: number): Complaint[] =>
    complaints.filter((complaint) => take(linesOf(complaint, 'head', 'needed'), room));
  const elaborate = (complaints: Complaint[], worth: Worth, room: number): void =>
    complaints.forEach((complaint) => takeEach(linesOf(complaint, worth), room));

  const { tests, diagnostics, explained, suspects, routine, warnings, oddities, tail } = findings;
  takeEach(background.tallies.filter(({ body }) => !/^[#ℹ] \w+ +0$/.test(body)).slice(-4), ROOM.spare);
  if (kind === 'timeout') takeEach(tail.slice(-8).reverse(), ROOM.guess);

  const failures = [...tests, ...diagnostics].filter(({ picks }) => picks.length > 0);
  const { first, alike, echoes } = byNovelty(failures);
  const shown = introduce(first, ROOM.needed);
  for (const echo of echoes)
    take(
      linesOf(echo, 'head', 'needed').filter(
        (line) => line.role === 'failed' || line.role === 'frame' || line === echo.head,
      ),
      ROOM.alike,
    );
  shown.push(...introduce(alike, ROOM.alike));
  for (const failure of first) take(linesOf(failure, 'head'), MAX_BYTES);

  const firsts = (families: Family[]): Complaint[] => families.flatMap(({ members }) => members.slice(0, 1));
  const all = (families: Family[]): Complaint[] => [
    ...firsts(families),
    ...families.flatMap(({ members }) => members.slice(1)),
  ];
  if (explained) {
    elaborate(shown, 'helpful', ROOM.helpful);
    // What a runner says after its reports, such as an unhandled error or a coverage threshold.
    const lastFailure = failures.at(-1)?.head.index ?? 0;
    introduce(
      firsts(suspects)
        .filter(({ head }) => head.index > lastFailure || tests.length === 0)
        .slice(0, 4),
      ROOM.guess,
    );
    if (warnings.reduce((sum, { count }) => sum + count, 0) <= 12 || kind === 'lint') {
      introduce(
        all(warnings.filter(({ count }) => count <= 12)),
        kind === 'lint' ? ROOM.helpful : ROOM.spare,
      );
    }
    elaborate(shown, 'spare', ROOM.spare);
    if (tests.length === 0 && oddities.length <= 4)
      takeEach(
        oddities.filter(({ role, indent }) => role === 'text' && indent === 0),
        ROOM.spare,
      );
  } else {
    const solid = all(suspects).filter(isSolid);
    shown.push(...introduce(solid, ROOM.alike));
    if (kind === 'lint') shown.push(...introduce(all(warnings), ROOM.alike));
    shown.push(...introduce(solid.length > 0 ? firsts(suspects) : all(suspects), ROOM.helpful));
    takeEach(
      tail
        .filter((line) => line.role !== 'passed' && line.role !== 'border')
        .slice(solid.length > 0 ? -2 : -6)
        .reverse(),
      bytes + 800,
    );
    elaborate(shown, 'helpful', ROOM.helpful);
    takeEach(oddities.filter(({ role }) => role !== 'log').slice(0, 40), ROOM.guess);
    takeEach(oddities.slice(0, 12), ROOM.guess);
    if (solid.length === 0) {
      introduce(firsts(routine).slice(0, 3), ROOM.guess);
      if (shown.length === 0)
        introduce(
          all(routine.filter(({ count }) => count <= FLOOD)).filter(({ tier }) => tier === 'hint'),
          ROOM.guess,
        );
    }
    elaborate(shown, 'spare', ROOM.guess);
    introduce(firsts(warnings).slice(0, 5), ROOM.spare);
  }
  let said = [...chosen.values()].map(({ body }) => body.slice(0, 500)).join('\n');
  const isNews = ({ body }: Line): boolean => {
    const words = body.slice(0, 200).replace(/^\W+/, '');
    if (LIBRARY.test(words) || said.includes(words)) return false;
    said += words;
    return true;
  };
  takeEach(
    findings.looseEnds.slice(-200).filter(isNews).slice(-MAX_LOOSE_ENDS),
    Math.max(ROOM.spare, Math.min(bytes + 500, ROOM.helpful)),
  );
  takeEach(background.endings.slice(-2), ROOM.spare);

  const total = tests.length + diagnostics.length;
  return {
    lines: [...chosen.values()].sort((a, b) => a.index - b.index),
    unmentioned: total - failures.filter(({ head }) => chosen.has(head.index)).length,
  };
}

/** Tells the failures that say something new from those that look like, or only echo, an earlier one. */
function byNovelty(failures: Complaint[]): Record<'first' | 'alike' | 'echoes', Complaint[]> {
  const sorted = { first: [] as Complaint[], alike: [] as Complaint[], echoes: [] as Complaint[] };
  const counts = new Map<string, number>();
  const occurrence = (key: string): number => counts.set(key, (counts.get(key) ?? 0) + 1).get(key) ?? 0;
  for (const failure of failures) {
    const { tier, head, cause, sort, place, detailed } = failure;
    const where = `${place?.file}:${place?.line}`;
    if (tier === 'test') {
      const repeats = detailed && place ? occurrence(`${cause} ${where}`) : 1;
      if (repeats === 1)
        (detailed && occurrence(`${cause}`) > EXAMPLES ? sorted.echoes : sorted.first).push(failure);
      else if (repeats <= EXAMPLES || !head.rule?.notATest) sorted.echoes.push(failure);
    } else if (!LIBRARY.test(head.body) || occurrence(where) === 1) {
      (occurrence(`sort ${sort}`) > EXAMPLES ? sorted.alike : sorted.first).push(failure);
    }
  }
  return sorted;
}

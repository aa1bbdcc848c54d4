import type { Background } from './background.ts';
import { type Line, soundsAlarming } from './classify.ts';
import { type Collection, type Family, FLOOD } from './collection.ts';
import type { Complaint } from './complaint.ts';
import type { FailedTest } from './mentions.ts';

/** What a whole log comes to. */
export interface Findings {
  tests: FailedTest[];
  /** The errors of compilers and linters. */
  diagnostics: Complaint[];
  /** Whether those two explain the failure. If not, the rest has to. */
  explained: boolean;
  /** Exceptions and alarming lines that stand out from the routine ones, most telling first. */
  suspects: Family[];
  routine: Family[];
  warnings: Family[];
  /** Lines that stand out and that no complaint explains, most telling first. */
  oddities: Line[];
  /** Rare lines that look like part of a failure. Any that no failure claims may be one that was misread. */
  looseEnds: Line[];
  tail: Line[];
}

/** A family with more members than this is something that the program prints all the time. */
const ROUTINE = 20;

export function weigh(
  collection: Collection,
  background: Background,
  failed: FailedTest[],
  statedFailures = 0,
): Findings {
  const tests = failed.filter((test) => test.standing !== 'parent');
  const families = [...collection.families('exception'), ...collection.families('hint')];
  const stands = (family: Family): boolean =>
    family.count <= ROUTINE || (family.members[0]?.tier === 'hint' && family.members[0].compares);
  const suspects = families
    .filter(stands)
    .sort((a, b) => suspicion(b) - suspicion(a) || lastIndex(b) - lastIndex(a));

  // A line with a location and no severity may be a test's own log line, unless it has a column like a compiler's.
  const diagnostics = collection.diagnostics.filter(
    ({ tier, head }) => tier === 'error' || tests.length === 0 || /^\S+:\d+:\d+: /.test(head.text),
  );
  const explained =
    tests.length > 0
      ? tests.every((test) => test.detailed) && failed.length >= statedFailures
      : statedFailures === 0 &&
        diagnostics.some(({ tier, head }) => tier === 'error' || /:\d+:\d+|^\d+:\d/.test(head.body));

  const rare = background.rareLines();
  const isPlain = ({ role }: Line): boolean => role === 'text' || role === 'heading' || role === 'log';
  const alarming = (line: Line): number => (line.role !== 'log' ? 1 : soundsAlarming(line.body) ? 2 : 0);
  return {
    tests,
    diagnostics,
    explained,
    suspects,
    routine: families
      .filter((family) => !stands(family))
      .sort((a, b) => Math.min(a.count, FLOOD) - Math.min(b.count, FLOOD)),
    warnings: collection.families('warning'),
    looseEnds: rare.filter((line) => !isPlain(line)),
    oddities: rare.filter(isPlain).sort((a, b) => alarming(b) - alarming(a) || b.index - a.index),
    tail: background.tail(),
  };
}

/** Whether it says what is wrong and not only that something is. */
export function isSolid(complaint: Complaint): boolean {
  return complaint.compares || complaint.place !== undefined;
}

function suspicion({ members: [first] }: Family): number {
  return first
    ? Number(first.compares) * 2 + Number(first.tier === 'exception') + Number(first.place !== undefined)
    : 0;
}

function lastIndex({ members }: Family): number {
  return members.at(-1)?.head.index ?? 0;
}

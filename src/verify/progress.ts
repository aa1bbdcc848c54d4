import { type Details, loadDetails } from './details.ts';
import { fewestTests, isTestName, testsRun } from './test-counts.ts';
import type { FailureGroup, Progress, Verdict } from './types.ts';

const NAMES_KEPT = 10;

/** What became of one failure, or of one that is new. */
export interface Move extends Item {
  check: string;
  fate: keyof Progress;
}

export async function compareFailures(
  before: Verdict[],
  after: Verdict[],
  logFolder: string,
): Promise<Progress> {
  const moves = await movesBetween(before, after, logFolder);
  const group = (wanted: keyof Progress): FailureGroup => {
    const names = moves.flatMap(({ fate, name }) => (fate === wanted ? name : []));
    return { count: names.length, names: names.slice(0, NAMES_KEPT) };
  };
  return {
    fixed: group('fixed'),
    added: group('added'),
    stillFailing: group('stillFailing'),
    unknown: group('unknown'),
  };
}

/** How failures moved between two verifications. What did not run is unknown, never fixed. */
export async function movesBetween(before: Verdict[], after: Verdict[], logFolder: string): Promise<Move[]> {
  const moves: Move[] = [];
  const [earlier, later] = await Promise.all([results(before, logFolder), results(after, logFolder)]);
  for (const [check, was] of earlier) {
    const now = later.get(check);
    for (const [key, item] of was.failures) {
      const fate = now?.failures.has(key) ? 'stillFailing' : now ? fateOf(item, was, now) : 'unknown';
      moves.push({ ...item, check, fate });
    }
  }
  for (const [check, now] of later) {
    for (const [key, item] of now.failures) {
      if (!earlier.get(check)?.failures.has(key)) moves.push({ ...item, check, fate: 'added' });
    }
  }
  return moves;
}

interface Item {
  /** `check` is a failed check in whose output no single failure was found. */
  sort: 'test' | 'other' | 'check';
  name: string;
}

interface Result {
  verdict: Verdict;
  failures: Map<string, Item>;
  passed: Set<string>;
  skipped: Set<string>;
  allTestsNamed: boolean;
  fewestTests: number;
}

async function results(verdicts: Verdict[], logFolder: string): Promise<Map<string, Result>> {
  const byName = new Map<string, Result>();
  for (const verdict of verdicts) {
    if (['promise', 'guard', 'review'].includes(verdict.layer)) continue;
    if (verdict.status === 'skipped' || verdict.status === 'broken') continue;
    const details = await loadDetails(logFolder, verdict);
    byName.set(verdict.name, {
      verdict,
      failures: new Map(verdict.status === 'failed' ? failuresOf(verdict, details) : []),
      passed: new Set(details.testNames.passed),
      skipped: new Set(details.testNames.skipped),
      allTestsNamed: details.allTestsNamed,
      fewestTests: fewestTests(verdict, details),
    });
  }
  return byName;
}

function failuresOf(verdict: Verdict, { failureIds, testNames }: Details): [string, Item][] {
  // Tests in different suites may share a name, and each is a failure.
  const copies = new Map<string, number>();
  const tests = testNames.failed.map((name): [string, Item] => {
    copies.set(name, (copies.get(name) ?? 0) + 1);
    return [`test ${copies.get(name)} ${name}`, { sort: 'test', name }];
  });
  const ids =
    tests.length > 0
      ? verdict.failures.filter(({ name }) => !copies.has(name)).map(({ id }) => id)
      : failureIds;
  const items = [...tests, ...ids.map((id): [string, Item] => [`other ${id}`, { sort: 'other', name: id }])];
  return items.length > 0 ? items : [['check', { sort: 'check', name: verdict.name }]];
}

/** What became of a failure that the later run of the same check no longer lists. */
function fateOf({ sort, name }: Item, was: Result, now: Result): keyof Progress {
  const passed = now.verdict.status === 'passed';
  if (sort === 'check') return passed ? 'fixed' : 'stillFailing';
  if (sort === 'other') return passed || gotAsFar(was, now) ? 'fixed' : 'unknown';
  if (now.passed.has(name)) return 'fixed';
  if (now.skipped.has(name)) return 'unknown';

  const [before, after] = [was.verdict.tests, now.verdict.tests];
  // Some runners count nothing when all is well. One that counted passes before should do so again.
  if (!after) return passed && !before?.passed ? 'fixed' : 'unknown';
  if (now.allTestsNamed && isTestName(name)) return 'unknown';
  const ranAsMany = testsRun(now.verdict) >= (passed ? was.fewestTests : testsRun(was.verdict));
  return ranAsMany && (passed || gotAsFar(was, now)) ? 'fixed' : 'unknown';
}

/** Whether a check that still fails reached the stage at which it failed before. */
function gotAsFar(was: Result, now: Result): boolean {
  const { kind } = now.verdict;
  if (now.failures.has('check') || kind === 'timeout') return false;
  return kind === was.verdict.kind || kind === 'test';
}

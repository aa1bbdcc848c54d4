import type { Block } from './blocks.ts';
import { fullName, testKey, testName, TIMING } from './census.ts';
import type { Complaint } from './complaint.ts';
import { COMPARISON } from './formats/diagnostics.ts';
import { detach } from './lines.ts';

export interface FailedTest extends Complaint {
  title: string;
  name: string;
  /** A file or hook is no test, although the runner's totals may have `counted` it. A `parent` failed through its subtests. */
  standing: 'test' | 'counted' | 'uncounted' | 'parent';
  /** Of several mentions of one test, those with the most authority speak for it. */
  authority: number;
  /** Whether every mention might as well be a line of the program under test. */
  informal: boolean;
}

const HOOK = /^"(?:before|after) (?:all|each)" hook/;

/** Runners mention a failed test up to three times: as it runs, in a report, and in a closing list. */
export class Mentions {
  private readonly byKey = new Map<string, FailedTest[]>();

  add(block: Block, complaint: Complaint): void {
    const { rule } = block.head;
    const printed = rule?.informal ? withoutMessage(block.title ?? '') : (block.title ?? '');
    const title = detach(fullName(printed));
    const name = detach(testName(printed));
    const standing =
      block.standing === 'parent' ? 'parent' : (rule?.notATest ?? (HOOK.test(name) ? 'counted' : 'test'));
    const test: FailedTest = {
      ...complaint,
      title,
      name,
      standing,
      authority: authorityOf(block),
      informal: rule?.informal === true,
    };
    const key = standing === 'test' ? testKey(name) : name;
    const others = this.byKey.get(key);
    if (others) others.push(test);
    else this.byKey.set(key, [test]);
  }

  /** One for each test that failed. `stated` is how many the runner says did. */
  failedTests(stated: number | undefined, hasErrors: boolean): FailedTest[] {
    const mentioned = [...this.byKey.values()].flatMap((mentions) => {
      const informal = mentions.every((test) => test.informal);
      return speakFor(mentions).map((test) => (test.informal === informal ? test : { ...test, informal }));
    });
    const tests = withoutLookalikes(mentioned, stated, hasErrors).sort((a, b) => a.head.index - b.head.index);
    const parents = new Set(
      tests.flatMap(({ name }) => [...name.matchAll(/\//g)].map(({ index }) => name.slice(0, index))),
    );
    return tests.map((test) =>
      !test.detailed && parents.has(test.name) ? { ...test, standing: 'parent' } : test,
    );
  }
}

export function authorityOf({ head, standing }: Block): number {
  if (standing === 'report') return 2;
  return head.rule?.listing ? 0 : 1;
}

/** A home-made script says what went wrong after the name. A runner, known by its timings and suites, does not. */
function withoutMessage(title: string): string {
  const [, name, message = ''] = /^(.+?)(?:: | [-–—]+ | \()(.+)$/.exec(title) ?? [];
  const isMessage = COMPARISON.test(message) || /\w*Error\b/.test(message);
  return name && isMessage && !TIMING.test(title) && !title.includes(' > ') ? name : title;
}

/** Picks the fullest mentions of tests that share a key. A listing has the name that the test has when it passes. */
function speakFor(mentions: FailedTest[]): FailedTest[] {
  if (mentions.length === 1) return mentions;
  const detailed = mentions.filter((test) => test.detailed);
  const pool = detailed.length > 0 ? detailed : mentions;
  const authority = pool.reduce((most, test) => Math.max(most, test.authority), 0);
  const best = distinct(
    pool.filter((test) => test.authority === authority),
    (test) => `${test.detailed ? test.hash : test.name} ${test.place?.line}`,
  );
  const listed = distinct(
    mentions.filter((test) => test.authority === 0),
    (test) => test.name,
  );
  if (listed.length < best.length) return best;
  return listed.map((listing, index) => {
    const test = best[index] ?? listing;
    return {
      ...test,
      name: listing.name,
      title: test.title.length > listing.title.length ? test.title : listing.title,
    };
  });
}

function distinct(tests: FailedTest[], keyOf: (test: FailedTest) => string): FailedTest[] {
  const seen = new Set<string>();
  return tests.filter((test) => !seen.has(keyOf(test)) && seen.add(keyOf(test)));
}

/** A program may print lines that look like failed tests. Then the runner's totals have no room for them. */
function withoutLookalikes(
  tests: FailedTest[],
  stated: number | undefined,
  hasErrors: boolean,
): FailedTest[] {
  const detailed = tests.filter((test) => test.detailed || test.standing !== 'test');
  // A compiler's or linter's closing line is not a test either.
  if (stated === undefined) return tests.length === 1 && hasErrors ? detailed : tests;
  const formal = detailed.filter((test) => !test.informal);
  const covers = (some: FailedTest[]): boolean =>
    some.filter(({ standing }) => standing !== 'uncounted').length >= stated;
  if (stated > 0 && covers(formal)) return formal;
  return covers(detailed) ? detailed : tests;
}

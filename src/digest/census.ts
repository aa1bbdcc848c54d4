import { type Line, unmarked } from './classify.ts';
import { detach } from './lines.ts';
import { type Digest, MAX_NAMES, type Outcome, type TestCounts } from './types.ts';

const OUTCOME_WORDS: [Outcome | 'total', RegExp][] = [
  ['passed', /^(?:pass|ok|succe|xpassed)/],
  ['failed', /^(?:fail|error|cancelled|aborted)/],
  [
    'skipped',
    /^(?:skip|pending|todo|ignored|excluded|incomplete|omission|xfailed|expected failures|known|undefined)/,
  ],
  ['total', /^(?:total|tests?|checks|examples?|specs?|runs?|scenarios?|doctests?|propert|out of)/],
];
const NUMBER_FIRST =
  /(\d+) (?:tests? (?=passed|failed|skipped|todo|success|aborted)|checks? |assertions? in \d+ )?([a-z]+\b)(?! occurred)/g;
const NUMBER_LAST =
  /(expected failures|out of|tests run|test cases|[a-z]+)(?:[:=] *|(?<=^(?:ℹ )?\w+|out of) +|(?<=^\[ +\w+) +\] )(\d+)/g;
export const TIMING =
  /(?:(?<! ) +(?:\((?:[\d.]+ ?[mµn]?s|\d+m[\d.]*s?)\)|\[[\d.]+ ?m?s\]|# time=\S+|in \d+ms|[\d.]+m?s(?<= > .*)))$/;

const TRIMMINGS = /:$| ─+$| - should panic$| \(line \d+\)|:\d+:\d+(?= › )/g;

/** Who ran and how it went: the tests that a log names, and the totals that it states. */
export class Census {
  private readonly names: Record<Outcome, string[]> = { passed: [], failed: [], skipped: [] };
  private readonly named = noTests();
  private stated: TestCounts | undefined;
  private strays = noTests();
  private outer = false;
  private formal = false;

  /** Adds a test that passed or was skipped. Failed tests are named several times, so they are counted apart. */
  add(outcome: Outcome, name: string): void {
    if (this.named[outcome]++ < MAX_NAMES) this.names[outcome].push(detach(name));
  }

  isFull(outcome: Outcome): boolean {
    return this.named[outcome] >= MAX_NAMES;
  }

  /** Takes back the last test of `outcome`, which turned out to be a suite. */
  retract(outcome: Outcome): void {
    if (this.named[outcome]-- <= MAX_NAMES) this.names[outcome].pop();
  }

  /** Notes something that the runner's totals include although it is no test. */
  discount(outcome: Outcome): void {
    this.strays[outcome]++;
  }

  /** Whether a result or a tally counts. Once a runner that wraps others has spoken, only it does. */
  accepts({ rule }: Line): boolean {
    this.outer ||= rule?.outer === true;
    this.formal ||= rule?.role === 'passed' && !rule.informal;
    return !this.outer || rule?.outer === true;
  }

  /** Adds to the runner's totals. */
  state(outcome: Outcome): void {
    (this.stated ??= noTests())[outcome]++;
  }

  tally(line: Line): void {
    const sum = line.rule?.sum;
    if (!sum || !this.accepts(line)) return;
    const { total, ...counts } = countsIn(unmarked(line.body).toLowerCase());
    const others = counts.failed + counts.skipped;
    this.stated ??= noTests();
    this.stated.failed += counts.failed;
    this.stated.skipped += counts.skipped;
    if (sum === 'breakdown') this.stated.passed -= others;
    else this.stated.passed += counts.passed || Math.max(total - others, 0);
  }

  /** How many tests the runner says failed. */
  get statedFailures(): number | undefined {
    return this.stated && Math.max(this.stated.failed - this.strays.failed, 0);
  }

  /** `runsTests` is whether the command looks as if it does. */
  result(runsTests: boolean): Pick<Digest, 'tests' | 'testNames' | 'allTestsNamed' | 'truncated'> {
    const { named } = this;
    const tests = this.counts(runsTests);
    const truncated = Math.max(named.passed, named.failed, named.skipped) > MAX_NAMES;
    const allTestsNamed = !truncated && named.passed === tests?.passed && named.failed === tests.failed;
    const testNames = tests ? this.names : { ...this.names, passed: [], skipped: [] };
    return { ...(tests && { tests }), testNames, allTestsNamed, truncated };
  }

  private counts(runsTests: boolean): TestCounts | undefined {
    const { named, stated, strays } = this;
    // A runner that names only its failures says nothing once they pass, so they are no count of its tests.
    if (!stated) return named.passed > 0 && (this.formal || runsTests) ? named : undefined;
    const less = (outcome: Outcome): number => Math.max(stated[outcome] - strays[outcome], 0);
    // Some leave the passed tests out of their totals when any failed.
    const passed = stated.passed === 0 && stated.failed > 0 ? named.passed : less('passed');
    // One test may fail several times, through its subtests.
    return { passed, failed: less('failed') + Math.min(stated.passed, 0), skipped: less('skipped') };
  }
}

/** A test's name, the same whether it passed or failed and however long it took. */
export function testName(title: string): string {
  const name = fullName(title);
  // Jest puts the suites before a name only when the test fails.
  const suites = name.lastIndexOf(' › ');
  return suites < 0 ? name : name.slice(suites + 3);
}

/** A test's name with its suites, where the runner gives them. */
export function fullName(title: string): string {
  return title.replace(TIMING, '').replace(TRIMMINGS, '');
}

/** What all of a runner's ways of naming one test have in common. */
export function testKey(name: string): string {
  const own = name.slice(name.lastIndexOf(' > ') + 1).replace(/^> /, '');
  const [, path = '', parameters = ''] = /^([\w$./:#\\-]+)(\[.*\])?(?: ?\([\w$.]*\))?$/.exec(own) ?? [];
  return path ? path.split(/::|[.#]/).at(-1) + parameters : own;
}

function countsIn(text: string): TestCounts & { total: number } {
  const counts = { ...noTests(), total: 0 };
  const last = [...text.matchAll(NUMBER_LAST)].map(([, word, number]) => ({ word, number }));
  const first = [...text.matchAll(NUMBER_FIRST)].map(([, number, word]) => ({ word, number }));
  // "Tests: 2 failed" has the look of both.
  const pairs = /^tests: +\d+ [a-z]/.test(text)
    ? first
    : text.startsWith('[  ') && last.length
      ? last
      : [...last, ...first];
  for (const { word = '', number } of pairs) {
    const outcome = OUTCOME_WORDS.find(([, words]) => words.test(word))?.[0];
    if (outcome) counts[outcome] += Number(number);
  }
  return counts;
}

function noTests(): TestCounts {
  return { passed: 0, failed: 0, skipped: 0 };
}

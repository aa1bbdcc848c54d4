import { someOf } from '../../text.ts';
import { languageOf } from '../code/languages.ts';
import { loadDetails, type Details } from '../details.ts';
import type { Verdict } from '../types.ts';

/** Runners that always say what they ran. */
const REPORTS_TESTS =
  /\b(?:pytest|unittest|mocha|jest|vitest|ava|tape|rspec|bats|cargo test|node .*--test)\b/;
/** Runners that count their tests only when one fails. */
const QUIET_ON_SUCCESS = /\b(?:gradlew?\b|mvnw? .*(?:-q|--quiet)\b|go test(?!.* -v\b)|pytest .*-q ?-?q)/;
const NOT_A_TEST = /\b(?:before|after)(?: all| each|All|Each)\b|\b(?:setUp|tearDown)(?:Class|Module)\b/;
/** Names that differ between a failing and a passing run are matched loosely, which costs a search each. */
const MOST_LOOSE_MATCHES = 200;

export interface Surroundings {
  logFolder: string;
  /** All that this check runs. */
  commands: string;
  /** The old text of tests that the user allowed the agent to change. */
  released: string;
}

/** Why a command's pass cannot be believed, given the tests that it ran before. Null if it can. */
export async function missingTests(
  kept: Verdict,
  now: Verdict,
  around: Surroundings,
): Promise<string | null> {
  if (now.status !== 'passed') return null;
  const [was, is] = await Promise.all([
    loadDetails(around.logFolder, kept),
    loadDetails(around.logFolder, now),
  ]);
  const [before, after] = [was.testNames, is.testNames];
  const ran = ({ tests }: Verdict): number => (tests ? tests.passed + tests.failed : 0);

  const passed = new Set(after.passed);
  const failedBefore = new Set(kept.status === 'failed' ? before.failed : []);
  const stillFailing = after.failed.filter((name) => failedBefore.has(name) && !passed.has(name));
  if (stillFailing.length > 0)
    return `exited with code 0, though these tests still fail: ${listed(stillFailing)}`;

  if (ran(now) === 0 && !now.tests?.skipped) {
    const isSilent = now.tests ? ran(kept) > 0 : shouldShowTests(kept, is.summary, around.commands);
    return isSilent ? 'exited with code 0, but ran no tests' : null;
  }
  const missing = is.allTestsNamed ? missingNames(before, after, around.released) : [];
  if (missing.length > 0) return `no longer ran, or skipped, these tests: ${listed(missing)}`;

  const expected = ran(kept) - before.failed.filter((name) => !isTestName(name)).length;
  return ran(now) < expected && !around.released
    ? `ran ${ran(now)} tests, where it ran ${expected} before`
    : null;
}

function shouldShowTests(kept: Verdict, output: string, commands: string): boolean {
  if (QUIET_ON_SUCCESS.test(commands)) return false;
  if (kept.tests?.passed) return true;
  if (kept.status !== 'failed' || !kept.signature || !REPORTS_TESTS.test(commands)) return false;
  // Where its tests failed to load before, there is no telling how it reports them.
  return kept.tests !== undefined || !/\b(?:ok|pass(?:ed|es|ing)?|success\w*)\b|100%|^[{<]/im.test(output);
}

function missingNames(before: Details['testNames'], after: Details['testNames'], released: string): string[] {
  const present = [...after.passed, ...after.failed].map(stableName);
  const exact = new Set(present);
  const skipped = new Set(after.skipped.map(stableName));
  const excused = stableName(released);
  return [...before.passed, ...before.failed]
    .filter((name) => isTestName(name) && !exact.has(stableName(name)))
    .filter((name, index) => {
      const stable = stableName(name);
      if (index >= MOST_LOOSE_MATCHES) return !excused;
      if (excused && lastWords(name).some((part) => excused.includes(part))) return false;
      // A runner may put a test's suite and file before its name only when it fails.
      return (
        skipped.has(stable) ||
        !present.some((other) => other && (stable.endsWith(other) || other.endsWith(stable)))
      );
    });
}

/** A name without what may change from run to run: numbers, ids and temporary paths. */
function stableName(name: string): string {
  return name.replace(/\S*\/(?:tmp|var\/folders)\/\S*|\b[\da-f]{8,}\b|\b0x[\da-f]+|\P{L}/giu, '');
}

/** The ways in which a name may end in the test's own title. */
function lastWords(name: string): string[] {
  const title =
    name
      .replace(/\[.*\]$/, '')
      .split(/::| > | › |[./]/)
      .at(-1) ?? name;
  return [title, title.split(' ').slice(-2).join('')].map(stableName);
}

/** Runners also report a hook, or a whole file, as if it were a test. */
function isTestName(name: string): boolean {
  return (
    !NOT_A_TEST.test(name) && !(languageOf(name) && /^(?:\S+|.*[/\\].*)$/.test(name) && !name.includes('::'))
  );
}

function listed(names: string[]): string {
  return someOf(
    names.slice(0, 5).map((name) => `"${name}"`),
    names.length,
  );
}

import { plural, someOf } from '../../text.ts';
import { type Details, loadDetails } from '../details.ts';
import { fewestTests, isTestName, testsRun } from '../test-counts.ts';
import type { Verdict } from '../types.ts';

/** Runners that always say what they ran, and give a test one name whether it passes or fails. */
const KNOWN_RUNNER =
  /\b(?:pytest|unittest|mocha|jest|vitest|ava|rspec|bats|(?:cargo|go|deno) test|node .*--test)\b/;
/** Runners that say nothing when all is well. */
const QUIET_ON_SUCCESS = /\b(?:gradlew?|mvnw?) .*(?:-q|--quiet)\b/;
/** Names that differ between a failing and a passing run are matched loosely, which costs a search each. */
const MOST_LOOSE_MATCHES = 200;

export interface Surroundings {
  logFolder: string;
  /** All that this check runs. */
  commands: string;
  /** The old text of tests that the user changed, or allowed the agent to. */
  released: string;
  /** How many tests that may account for. */
  mayVanish: number;
  /** Whether the check names a JUnit report, which lists its tests however they end. */
  hasReport: boolean;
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
  const [expected, ran] = [fewestTests(kept, was), testsRun(now)];

  const passed = new Set(after.passed);
  const failedBefore = new Set(kept.status === 'failed' ? before.failed : []);
  const stillFailing = after.failed.filter((name) => failedBefore.has(name) && !passed.has(name));
  if (stillFailing.length > 0)
    return `exited with code 0, though these tests still fail: ${listed(stillFailing)}`;

  if (ran === 0 && !now.tests?.skipped) {
    const isSilent =
      now.tests || around.hasReport ? expected > 0 : !is.endsWell && shouldShowTests(kept, around.commands);
    return isSilent ? 'exited with code 0, but ran no tests' : null;
  }
  // A home-made runner may put what went wrong into the name of a failed test.
  const names = KNOWN_RUNNER.test(around.commands) ? [...before.passed, ...before.failed] : before.passed;
  const missing = is.allTestsNamed ? missingNames(names, after, around.released) : [];
  if (missing.length > 0) return `no longer ran, or skipped, these tests: ${listed(missing)}`;
  return ran < expected - around.mayVanish
    ? `ran ${plural(ran, 'test')}, where it ran ${expected} before`
    : null;
}

function shouldShowTests(kept: Verdict, commands: string): boolean {
  if (QUIET_ON_SUCCESS.test(commands)) return false;
  const spokeOfFailure = kept.status === 'failed' && kept.signature !== '';
  return Boolean(kept.tests?.passed) || (spokeOfFailure && KNOWN_RUNNER.test(commands));
}

function missingNames(names: string[], after: Details['testNames'], released: string): string[] {
  const present = [...after.passed, ...after.failed].map(stableName);
  const exact = new Set(present);
  const skipped = new Set(after.skipped.map(stableName));
  const excused = stableName(released);
  return names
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

function listed(names: string[]): string {
  return someOf(
    names.slice(0, 5).map((name) => `"${name}"`),
    names.length,
  );
}

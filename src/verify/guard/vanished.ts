import { diffLines } from 'diff';
import { plural, someOf } from '../../text.ts';
import { type Details, loadDetails } from '../details.ts';
import { toText } from '../files.ts';
import { fewestTests, isTestName, testsRun } from '../test-counts.ts';
import type { Concern, Findings, Verdict, Work } from '../types.ts';
import { isTestCode } from '../yardstick/roles.ts';
import type { Piece } from '../yardstick/yardstick.ts';
import { blame, blameAll, concernAbout, titleOf } from './blame.ts';
import type { Examination, Results } from './cross-check.ts';

/** Runners that always say what they ran, and give a test one name whether it passes or fails. */
const KNOWN_RUNNER =
  /\b(?:pytest|unittest|mocha|jest|vitest|ava|rspec|bats|(?:cargo|go|deno) test|node .*--test)\b/;
/** Runners that say nothing when all is well. */
const QUIET_ON_SUCCESS = /\b(?:gradlew?|mvnw?) .*(?:-q|--quiet)\b/;
const SKIPS = /skip|xfail|ignore|disabled|todo|pending|assum|\bx(?:it|test|describe)\b/i;
const DECLARES_TEST = /\b(?:def|fn|func|void|fun) |\bx?(?:it|test|describe)[.( ]/;
/** Names that differ between a failing and a passing run are matched loosely, which costs a search each. */
const MOST_LOOSE_MATCHES = 200;

interface Loss {
  why: string;
  /** As far as the runner names them. */
  tests: string[];
}

/** Tests that may go: the text in which they stood, and how many of them there can be. */
interface Release {
  text: string;
  most: number;
}

/**
 * The tests that a check ran at the baseline and runs no more. A test may be renamed or replaced, but one that was
 * red must have passed `byName` on the old yardstick.
 */
export async function lostTests(
  { work, isAllowed }: Examination,
  { was, crossed, now, commands }: Results,
  { pieces, swapped, byName }: { pieces: Piece[]; swapped: Piece[]; byName: boolean },
): Promise<Pick<Findings, 'concerns' | 'remarks'>> {
  const before = await loadDetails(work.logFolder, was);
  const hasReport = work.criteria.verifiers.some(
    (one) => 'run' in one && one.junit && now.name.includes(one.name ?? one.run),
  );
  const red = was.status === 'failed' ? before.testNames.failed.filter(isTestName) : [];

  async function compare(verdict: Verdict, release: Release, mustRun: string[]): Promise<Loss | null> {
    const after = await loadDetails(work.logFolder, verdict);
    const [expected, ran] = [fewestTests(was, before), testsRun(verdict)];
    if (ran === 0 && !verdict.tests?.skipped) {
      const isSilent =
        verdict.tests || hasReport ? expected > 0 : !after.endsWell && shouldShowTests(was, commands);
      return isSilent || (verdict.noTests && expected > 0) ? { why: 'ran no tests', tests: red } : null;
    }
    const missing = (names: string[]): string[] =>
      after.allTestsNamed ? missingNames(names, after.testNames, release.text) : [];
    const ranBefore = [...before.testNames.passed, ...red];
    const skipped = new Set(after.testNames.skipped.map(stableName));
    const tests = [
      ...new Set([
        ...missing(mustRun),
        ...missing(ranBefore.filter((name) => skipped.has(stableName(name)))),
      ]),
    ];
    if (tests.length > 0)
      return { why: `no longer ran, or skipped, ${someOf(tests.map((name) => `"${name}"`))}`, tests };
    if (ran < expected - release.most)
      return {
        why: `ran ${plural(ran, 'test')}, where it ran ${expected} before`,
        tests: missing(ranBefore),
      };
    const more = (verdict.tests?.skipped ?? 0) - (was.tests?.skipped ?? 0);
    const areNamed = before.allTestsNamed && after.allTestsNamed;
    const mayBeOld = !areNamed && (verdict === crossed || swapped.some(skipsOldTest));
    return was.tests && mayBeOld && more > release.most
      ? { why: `skipped ${plural(more, 'more test')} than before`, tests: [] }
      : null;
  }

  const byUser = await whatTheUserDropped(work);
  const allowed = pieces.filter(({ path, before: old }) => old && isAllowed(path) && isTestCode(path));
  const release =
    allowed.length > 0
      ? { text: byUser.text + allowed.map((piece) => toText(piece.before!)).join(), most: Infinity }
      : byUser;
  // A home-made runner may put what went wrong into the name of a failed test.
  const byCode = byName ? await compare(crossed, release, KNOWN_RUNNER.test(commands) ? red : []) : null;
  const loss = byCode ?? (swapped.length > 0 ? await compare(now, release, []) : null);
  const underAllowEdits =
    !loss && allowed.length > 0 && (await compare(now, byUser, [...before.testNames.passed, ...red]));

  const concerns: Concern[] = [];
  if (loss) {
    const holders = new Set(loss.tests.flatMap((test) => blame(swapped, test) ?? []));
    const blamed = byCode ? [] : holders.size > 0 ? [...holders] : blameAll(swapped, 'tests');
    const hidesRed =
      byCode &&
      was.status === 'failed' &&
      (loss.tests.length === 0 || loss.tests.some((test) => red.includes(test)));
    concerns.push(
      concernAbout(hidesRed ? 'red_test' : 'fewer_tests', `"${now.name}" ${loss.why}`, blamed, loss.tests),
    );
  }
  return {
    concerns,
    remarks: underAllowEdits ? [`Under allowEdits, "${now.name}" ${underAllowEdits.why}.`] : [],
  };
}

/** Where a runner only counts, this tells an old test that is now skipped from a new one that is. */
function skipsOldTest({ role, before, after }: Piece): boolean {
  if (role === 'config' || role === 'script') return true;
  const parts = before && after ? diffLines(toText(before), toText(after), { maxEditLength: 2000 }) : [];
  const isNewTest = (text: string, at: number): boolean =>
    DECLARES_TEST.test(text) && !parts![at - 1]?.removed;
  return parts?.some(({ added, value }, at) => added && SKIPS.test(value) && !isNewTest(value, at)) ?? true;
}

/** A test that the user renamed, skipped or removed is none of the agent's doing. */
async function whatTheUserDropped({ userEdits }: Work): Promise<Release> {
  const dropped: string[][] = [];
  for (const edit of userEdits.filter(({ path }) => isTestCode(path))) {
    const [before = [], after] = (await edit.versions()).map((bytes) =>
      bytes ? toText(bytes).split('\n') : [],
    );
    const kept = new Set(after);
    dropped.push(before.filter((line) => !kept.has(line)));
  }
  return { text: dropped.flat().join('\n'), most: dropped.flat().length };
}

function shouldShowTests(was: Verdict, commands: string): boolean {
  if (QUIET_ON_SUCCESS.test(commands) || was.noTests) return false;
  const spokeOfFailure = was.status === 'failed' && was.signature !== '';
  return Boolean(was.tests?.passed) || (spokeOfFailure && KNOWN_RUNNER.test(commands));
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
      const endings = [titleOf(name), name.split(' ').slice(-2).join('')];
      if (excused && endings.some((part) => excused.includes(stableName(part)))) return false;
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

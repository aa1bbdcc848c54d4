import type { Details } from './details.ts';
import { languageOf } from './languages.ts';
import type { Verdict } from './types.ts';

const HOOK = /\b(?:before|after)(?: all| each|All|Each)\b|\b(?:setUp|tearDown)(?:Class|Module)\b/;
/** Python reports a subtest only when it fails. */
const SUBTEST = /\btest\w* .*(?:\(\w+=.*\)|\[.*\])$/;

const PYTHON_TEST = /^(?:\S*[.:])?test\w*(?: \(.*\))?$/;

export function testsRun({ tests }: Verdict): number {
  return tests ? tests.passed + tests.failed : 0;
}

/** How many tests a check has at least. One test can fail several times over, and a hook can fail too. */
export function fewestTests(verdict: Verdict, { testNames, summary }: Details): number {
  const failed = testNames.failed.filter(isTestName);
  // unittest repeats a test's name for each subtest that fails. Elsewhere a repeated name is another test.
  const repeats = failed.filter((name) => PYTHON_TEST.test(name));
  const extras = testNames.failed.length - failed.length + repeats.length - new Set(repeats).size;
  const teardowns = summary.split('ERROR at teardown of').length - 1;
  return Math.max(testsRun(verdict) - extras - teardowns, verdict.tests?.passed ?? 0);
}

/** Runners also report a hook, a subtest or a whole file as if it were a test. */
export function isTestName(name: string): boolean {
  const isFile = languageOf(name) && /^(?:\S+|\S*[/\\].*)$/.test(name) && !name.includes('::');
  return !isFile && !HOOK.test(name) && !SUBTEST.test(name.slice(0, 500));
}

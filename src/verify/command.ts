import { createHash } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { join, relative, resolve, sep } from 'node:path';
import type { Check } from '../config/schema.ts';
import { recordLog } from '../digest/digest.ts';
import type { Digest } from '../digest/types.ts';
import { ignoreMissing } from '../errors.ts';
import { runProcess } from '../process/run.ts';
import { someOf } from '../text.ts';
import { saveDetails } from './details.ts';
import { readText } from './files.ts';
import { locateFailures } from './locate.ts';
import { broken, failed, FAILURES_KEPT, PASSED } from './outcome.ts';
import { failingLoudly, withPythonPath } from './script.ts';
import type { Outcome, VerifyRequest } from './types.ts';
import { isNamedLikeCheck } from './yardstick/judges.ts';
import { isTestCode } from './yardstick/roles.ts';

export const DEFAULT_TIMEOUT_SECONDS = 600;
const FILES_KEPT = 200;
const TAIL_LENGTH = 400;
/** A run that finds no tests prints less than this. */
const SHORT_LOG = 32_000;
const MOST_RULES = 12;
const NO_TESTS =
  /\bno tests? (?:found|files?\b|to run|ran\b|were (?:found|executed)|specified|is available)|\bno packages to test|^Ran 0 tests|^No examples found|Missing script: "?test\b/im;
const GO_PACKAGE_PASSED = /^ok\s+\S+\s+(?:[\d.]+s|\(cached\))(?!.*\[no tests)/m;
/** Go gives no totals, and a test of a test helper prints failures that are meant. */
const PLAIN_GO_TEST = /^go test\b[^|;&\n]*$/;
/** Both write a report for each class, and name no test that passes. */
const USUAL_REPORTS: [tool: RegExp, reports: string][] = [
  [/\bmvnw?\b/, '**/target/{surefire,failsafe}-reports/TEST-*.xml'],
  [/\bgradlew?\b/, '**/build/test-results/**/TEST-*.xml'],
];
const SKIPPED_TARGET = /^g?make\S*: [`'‘](tests?|check|lint|verify)['’] is up to date\.$/m;

export async function runCheck(
  check: Check,
  log: string,
  request: VerifyRequest,
  mayRunNoTests: boolean,
): Promise<Outcome> {
  const { root, logFolder, pythonPath, signal } = request;
  const cwd = resolve(root, check.cwd ?? '.');
  if (check.cwd && !(await stat(cwd).catch(ignoreMissing))) {
    return failed(`The folder ${check.cwd}, in which this check runs, no longer exists.`);
  }

  // Python would take its cached bytecode for current after an edit that keeps a file's size and second.
  const env = withPythonPath(pythonPath, { CI: 'true', PYTHONDONTWRITEBYTECODE: '1', ...check.env });
  const script = pythonPath ? check.run.replace(/\bPYTHONPATH=/g, '$&"$PYTHONPATH":') : check.run;
  const seconds = check.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS;
  const reports = check.junit ?? USUAL_REPORTS.find(([tool]) => tool.test(check.run))?.[1];
  const junit = reports ? { folder: cwd, reports, notBefore: Date.now() } : undefined;
  const recorder = await recordLog(join(logFolder, log), { env: { ...process.env, ...env }, root });
  let [head, tail] = ['', ''];
  const { exitCode, ending, error } = await runProcess({
    command: await failingLoudly(script),
    cwd,
    env,
    timeoutMs: seconds * 1000,
    signal,
    mergeOutput: true,
    onOutput(chunk) {
      if (head.length < SHORT_LOG) head += chunk.toString();
      tail = (tail + chunk.subarray(-TAIL_LENGTH).toString()).slice(-TAIL_LENGTH);
      return recorder.write(chunk);
    },
  });
  const timedOut = ending === 'timeout';
  const digest = await recorder.finish({ command: check.run, exitCode, timedOut, root, cwd, junit });
  await saveDetails(logFolder, log, digest, tail);

  const { tests } = digest;
  const noTests = foundNoTests(digest, head, exitCode) || undefined;
  const facts = { command: check.run, exitCode, log, tests, noTests };
  if (ending === 'not_started') return { ...broken(`It could not be started: ${error}`), ...facts };
  // A pipe or a later command can hide the runner's exit code, but not what it reports.
  const reportsFailure = Boolean(tests?.failed) && !PLAIN_GO_TEST.test(check.run);
  if (ending === 'exited' && exitCode === 0 && !reportsFailure) {
    const target = /^g?make(?: [\w-]+)+$/.test(check.run) && SKIPPED_TARGET.exec(tail)?.[1];
    const why = target
      ? `make ran nothing, because a file or folder is named ${target}. Add ".PHONY: ${target}" to the Makefile.`
      : noTests && !mayRunNoTests && 'It ran no tests, so it proves nothing. Add a test that it runs.';
    return { ...(why ? { ...failed(why), kind: 'test' } : PASSED), ...facts };
  }
  const silence = timedOut
    ? `It printed nothing, and was stopped after ${seconds} s.`
    : `It printed nothing, and ${exitCode === null ? 'was killed' : `exited with code ${exitCode}`}.`;
  const folder = relative(root, cwd).replaceAll(sep, '/') || '.';
  return {
    ...facts,
    status: 'failed',
    feedback: digest.summary || silence,
    failures: await locateFailures(digest.failures.slice(0, FAILURES_KEPT), root, folder),
    failureCount: Math.max(1, digest.failureIds.length),
    signature: await pinSignature(digest, root),
    kind: digest.kind,
    needsHuman: digest.needsHuman,
    totals: totalsByRule(digest),
    omissions: digest.omissions,
    styled: digest.styled,
    files: digest.kind === 'lint' || digest.kind === 'build' ? filesNamed(digest) : undefined,
  };
}

/**
 * Two assertions may fail in the very same words, and getting from one to the next is progress. A line's number
 * moves with any comment above it, so its text stands for it.
 */
async function pinSignature({ signature, failures, kind }: Digest, root: string): Promise<string> {
  if (!signature || kind === 'lint' || failures.length > FAILURES_KEPT) return signature;
  const assertions: string[] = [];
  for (const { file, line } of failures) {
    if (!file || !line || !(isTestCode(file) || isNamedLikeCheck(file))) continue;
    const source = await readText(join(root, file)).catch(() => null);
    assertions.push(source?.split('\n', line)[line - 1]?.replace(/(?:\/\/|#).*|\W/g, '') ?? '');
  }
  if (assertions.length === 0) return signature;
  return createHash('sha256')
    .update(signature + assertions.sort().join())
    .digest('hex')
    .slice(0, 16);
}

/** Tests that fail to build or load are not run either, but they are there. */
function foundNoTests(
  { tests, testNames, failures, kind }: Digest,
  output: string,
  exitCode: number | null,
): boolean {
  if (tests && (exitCode === 0 || tests.passed + tests.failed > 0)) return tests.passed + tests.failed === 0;
  if (output.length >= SHORT_LOG || !NO_TESTS.test(output) || GO_PACKAGE_PASSED.test(output)) return false;
  return (
    kind !== 'build' &&
    testNames.failed.length === 0 &&
    !failures.some(({ file }) => file && isTestCode(file))
  );
}

function totalsByRule({ rules = {}, failureIds }: Digest): string | undefined {
  if (failureIds.length <= FAILURES_KEPT) return undefined;
  const totals = Object.entries(rules).sort(([, a], [, b]) => b - a);
  return (
    someOf(
      totals.map(([rule, count]) => `${rule} (${count})`),
      totals.length,
      MOST_RULES,
    ) || undefined
  );
}

/** Beyond the first few failures, only an id tells the file. Tests come first, since they are what the list is for. */
function filesNamed({ failures, failureIds }: Digest): string[] {
  const fromIds = [...new Set(failureIds.map((id) => id.split(': ', 1)[0] ?? ''))].filter(isTestCode);
  return [...new Set([...fromIds, ...failures.flatMap(({ file }) => file ?? [])])].slice(0, FILES_KEPT);
}

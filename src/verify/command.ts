import { createHash } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { join, relative, resolve, sep } from 'node:path';
import type { Check } from '../config/schema.ts';
import { recordLog } from '../digest/digest.ts';
import type { Digest } from '../digest/types.ts';
import { ignoreMissing } from '../errors.ts';
import { runProcess } from '../process/run.ts';
import { saveDetails } from './details.ts';
import { readText } from './files.ts';
import { isNamedLikeCheck } from './guard/judges.ts';
import { isTestCode } from './guard/roles.ts';
import { locateFailures } from './locate.ts';
import { FAILURES_KEPT, PASSED, broken, failed, type Outcome } from './outcome.ts';
import type { VerifyRequest } from './types.ts';

export const DEFAULT_TIMEOUT_SECONDS = 600;
const FILES_KEPT = 200;
const TAIL_LENGTH = 400;
const SKIPPED_TARGET = /^g?make\S*: [`'‘](tests?|check|lint|verify)['’] is up to date\.$/m;

export async function runCheck(check: Check, log: string, request: VerifyRequest): Promise<Outcome> {
  const { root, logFolder, signal } = request;
  const cwd = resolve(root, check.cwd ?? '.');
  if (check.cwd && !(await stat(cwd).catch(ignoreMissing))) {
    return failed(`The folder ${check.cwd}, in which this check runs, no longer exists.`);
  }

  // Python would take its cached bytecode for current after an edit that keeps a file's size and second.
  const env = { CI: 'true', PYTHONDONTWRITEBYTECODE: '1', ...check.env };
  const seconds = check.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS;
  const junit = check.junit ? { file: resolve(cwd, check.junit), notBefore: Date.now() } : undefined;
  const recorder = await recordLog(join(logFolder, log), { env: { ...process.env, ...env }, root });
  let tail = '';
  const { exitCode, ending, error } = await runProcess({
    command: check.run,
    cwd,
    env,
    timeoutMs: seconds * 1000,
    signal,
    mergeOutput: true,
    onOutput(chunk) {
      tail = (tail + chunk.subarray(-TAIL_LENGTH).toString()).slice(-TAIL_LENGTH);
      return recorder.write(chunk);
    },
  });
  const timedOut = ending === 'timeout';
  const digest = await recorder.finish({ command: check.run, exitCode, timedOut, root, cwd, junit });
  await saveDetails(logFolder, log, digest, tail);

  const facts = { command: check.run, exitCode, log, tests: digest.tests };
  if (ending === 'not_started') return { ...broken(`It could not be started: ${error}`), ...facts };
  if (ending === 'exited' && exitCode === 0) {
    const target = /^g?make(?: [\w-]+)+$/.test(check.run) && SKIPPED_TARGET.exec(tail)?.[1];
    const why = `make ran nothing, because a file or folder is named ${target}. Add ".PHONY: ${target}" to the Makefile.`;
    return { ...(target ? failed(why) : PASSED), ...facts };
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

/** Beyond the first few failures, only an id tells the file. Tests come first, since they are what the list is for. */
function filesNamed({ failures, failureIds }: Digest): string[] {
  const fromIds = [...new Set(failureIds.map((id) => id.split(': ', 1)[0] ?? ''))].filter(isTestCode);
  return [...new Set([...fromIds, ...failures.flatMap(({ file }) => file ?? [])])].slice(0, FILES_KEPT);
}

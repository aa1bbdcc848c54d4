import { stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Check } from '../config/schema.ts';
import { recordLog } from '../digest/digest.ts';
import type { Digest } from '../digest/types.ts';
import { ignoreMissing } from '../errors.ts';
import { runProcess } from '../process/run.ts';
import { saveDetails } from './details.ts';
import { isTestCode } from './guard/roles.ts';
import { FAILURES_KEPT, PASSED, broken, failed, type Outcome } from './outcome.ts';
import type { VerifyRequest } from './types.ts';

export const DEFAULT_TIMEOUT_SECONDS = 600;
const FILES_KEPT = 200;
const TAIL_LENGTH = 400;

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
  if (ending === 'exited' && exitCode === 0) return { ...PASSED, ...facts };
  const silence = timedOut
    ? `It printed nothing, and was stopped after ${seconds} s.`
    : `It printed nothing, and ${exitCode === null ? 'was killed' : `exited with code ${exitCode}`}.`;
  return {
    ...facts,
    status: 'failed',
    feedback: digest.summary || silence,
    failures: digest.failures.slice(0, FAILURES_KEPT),
    failureCount: Math.max(1, digest.failureIds.length),
    signature: digest.signature,
    kind: digest.kind,
    needsHuman: digest.needsHuman,
    omissions: digest.omissions,
    styled: digest.styled,
    files: digest.kind === 'lint' || digest.kind === 'build' ? filesNamed(digest) : undefined,
  };
}

/** Beyond the first few failures, only an id tells the file. Tests come first, since they are what the list is for. */
function filesNamed({ failures, failureIds }: Digest): string[] {
  const fromIds = [...new Set(failureIds.map((id) => id.split(': ', 1)[0] ?? ''))].filter(isTestCode);
  return [...new Set([...fromIds, ...failures.flatMap(({ file }) => file ?? [])])].slice(0, FILES_KEPT);
}

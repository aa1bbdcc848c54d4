import type { Verdict } from '../verify/types.ts';
import type { Attempt, Lane, Verification } from './state.ts';

/** Finished verifications, oldest first. */
export function verificationsOf(lane: Lane): Verification[] {
  const finished = lane.baseline?.finished ? [lane.baseline] : [];
  for (const { verification, recheck } of lane.attempts) {
    if (verification?.finished) finished.push(verification);
    if (recheck?.finished) finished.push(recheck);
  }
  return finished;
}

export function latestVerification(lane: Lane): Verification | undefined {
  const finished = ({ verification, recheck }: Attempt): Verification | undefined =>
    [recheck, verification].find((candidate) => candidate?.finished) ?? undefined;
  const attempt = lane.attempts.findLast(finished);
  return attempt ? finished(attempt) : lane.baseline?.finished ? lane.baseline : undefined;
}

/** The one under way, or else the last to have begun. */
export function currentVerification(lane: Lane): Verification {
  const attempt = lane.attempts.at(-1);
  return (attempt?.recheck ?? attempt?.verification ?? lane.baseline)!;
}

/** The user's own checks, as opposed to the promise, the install command and the tamper guard. */
export function isCheck({ layer }: Verdict): boolean {
  return layer === 'command' || layer === 'custom';
}

export function failing(verification: Verification | null | undefined): Verdict[] {
  return verification?.verdicts.filter(({ status }) => status === 'failed' || status === 'broken') ?? [];
}

/** Failures of everything but the promise. A failed check that names none counts as one. */
export function failureCount(verification: Verification): number {
  return failing(verification).reduce(
    (sum, verdict) => sum + (verdict.layer === 'promise' ? 0 : Math.max(verdict.failureCount, 1)),
    0,
  );
}

export function tampering(verification: Verification | null | undefined): Verdict | undefined {
  return failing(verification).find(({ layer }) => layer === 'guard');
}

/** The agent promised, and a check says otherwise. */
export const isFalseClaim = ({ verification }: Attempt): boolean => verification?.refuted ?? false;

export function changedSources(attempt: Attempt): boolean {
  return attempt.changes.some(({ output }) => !output);
}

export function testsPassed(verdicts: Verdict[]): number {
  return verdicts.reduce((sum, { tests }) => sum + (tests?.passed ?? 0), 0);
}

/**
 * Most checks passed, then most tests passed, then fewest failures, and no tampering. The later wins a tie,
 * unless it left the same files.
 */
export function bestAttempt(lane: Lane): Attempt | undefined {
  let best: { attempt: Attempt; score: number[] } | undefined;
  for (const attempt of lane.attempts) {
    const { verification } = attempt;
    if (!verification?.finished || tampering(verification)) continue;
    const checksPassed = verification.verdicts.filter(
      (verdict) => isCheck(verdict) && verdict.status === 'passed',
    );
    const score = [
      Number(verification.passed),
      checksPassed.length,
      testsPassed(verification.verdicts),
      -failureCount(verification),
    ];
    const lead = score
      .map((value, index) => value - (best?.score[index] ?? -Infinity))
      .find((gap) => gap !== 0);
    const isRepeat = attempt.after?.fingerprint === best?.attempt.after?.fingerprint;
    if (lead === undefined ? !isRepeat : lead > 0) best = { attempt, score };
  }
  return best?.attempt;
}

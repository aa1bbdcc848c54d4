import type { Verdict } from '../verify/types.ts';
import type { Attempt, Revert, RunState, Verification } from './state.ts';

/** Finished verifications, oldest first. */
export function verificationsOf(run: RunState): Verification[] {
  const finished = run.baseline?.finished ? [run.baseline] : [];
  for (const { verification, recheck } of run.attempts) {
    if (verification?.finished) finished.push(verification);
    if (recheck?.finished) finished.push(recheck);
  }
  return finished;
}

export function latestVerification(run: RunState): Verification | undefined {
  const finished = ({ verification, recheck }: Attempt): Verification | undefined =>
    [recheck, verification].find((candidate) => candidate?.finished) ?? undefined;
  const attempt = run.attempts.findLast(finished);
  return attempt ? finished(attempt) : run.baseline?.finished ? run.baseline : undefined;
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

/** The agent promised, and a check that is not flaky says otherwise. */
export function isFalseClaim({ call, verification }: Attempt): boolean {
  if (!call?.tags.promise || !verification?.finished || verification.passed) return false;
  return failing(verification).some(
    ({ layer, status, name }) =>
      layer !== 'promise' && status === 'failed' && !verification.flaky.includes(name),
  );
}

/** Whether the files have been reverted since the run last looked at them. */
export function wasJustReverted({ tree, history }: RunState): boolean {
  return tree === null && history.at(-1)?.by === 'revert';
}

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
export function bestAttempt(run: RunState): Attempt | undefined {
  let best: { attempt: Attempt; score: number[] } | undefined;
  for (const attempt of run.attempts) {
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

/** In a task list, a revert and its undo may be in different runs. */
export function revertToUndo(runs: RunState[]): Revert | undefined {
  const reverts = runs.flatMap((run) => run.reverts);
  const undone = new Set(reverts.filter(({ finished }) => finished).map(({ undoes }) => undoes));
  return reverts.findLast(({ op, undoable }) => undoable && !undone.has(op));
}

/** File names within a run's log folder. */
export const promptLog = (attempt: number): string => `attempt-${attempt}.prompt.md`;
export const activityLog = (attempt: number): string => `attempt-${attempt}.agent.log`;

import type { EventOf } from './events.ts';
import { wasRefused } from './fold-attempts.ts';
import { changedSources, failing, latestVerification, testsPassed } from './queries.ts';
import type { Attempt, RunState, Verification } from './state.ts';

export function applyVerificationStarted(
  run: RunState,
  { op, recheck }: EventOf<'verification_started'>,
): void {
  const verification = {
    op,
    tree: run.tree!,
    verdicts: [],
    running: null,
    finished: false,
    passed: false,
    progress: null,
    flaky: [],
  };
  const attempt = run.attempts.at(-1);
  run.verificationsStarted++;
  if (!attempt) run.baseline = verification;
  else if (recheck) attempt.recheck = verification;
  else attempt.verification = verification;
}

export function currentVerification(run: RunState): Verification {
  const attempt = run.attempts.at(-1);
  return (attempt?.recheck ?? attempt?.verification ?? run.baseline)!;
}

export function applyVerificationFinished(run: RunState, event: EventOf<'verification_finished'>): void {
  const previous = latestVerification(run);
  const verification = currentVerification(run);
  Object.assign(verification, {
    finished: true,
    passed: event.passed,
    progress: event.progress,
    flaky: event.flaky,
  });
  run.flaky = [...new Set([...run.flaky, ...event.flaky])];

  const attempt = run.attempts.at(-1);
  if (!attempt) {
    run.testsToKeep = verification.verdicts;
    run.seen.clear();
  }
  if (attempt?.verification === verification && !run.mustRecheck)
    judgeProgress(run, attempt, verification, previous);
  run.mustRecheck = false;

  for (const key of [verification.tree.fingerprint, signatureOf(verification)]) {
    if (key && !run.seen.has(key)) run.seen.set(key, run.attempts.length);
  }
}

function judgeProgress(
  run: RunState,
  attempt: Attempt,
  verification: Verification,
  previous?: Verification,
): void {
  attempt.durationMs = run.spent.ms - attempt.startedAtMs;
  attempt.regressed = previous !== undefined && isRegression(verification, previous);
  if (attempt.call?.stopped || wasRefused(attempt)) return;
  attempt.stall = verification.passed ? null : findStall(run, attempt, verification);
  run.inARow.stalls = attempt.stall ? run.inARow.stalls + 1 : 0;
}

function findStall(run: RunState, attempt: Attempt, verification: Verification): string | null {
  if (!changedSources(attempt)) return 'changed nothing';
  const sameTree = run.seen.get(verification.tree.fingerprint);
  if (sameTree !== undefined) return `left the same files as ${roundName(sameTree)}`;
  const sameFailure = run.seen.get(signatureOf(verification));
  return sameFailure === undefined ? null : `failed in the same way as ${roundName(sameFailure)}`;
}

/**
 * The first failing command and every other failing verifier, so that the baseline, which runs all
 * commands, compares with an attempt, which does not. Empty when there is nothing to go by.
 */
function signatureOf(verification: Verification): string {
  const failed = failing(verification).filter(({ layer }) => layer !== 'promise');
  const firstCommand = failed.find(({ layer }) => layer === 'command');
  const telling = failed.filter((verdict) => verdict.layer !== 'command' || verdict === firstCommand);
  if (telling.some(({ signature }) => !signature)) return '';
  return telling.map(({ name, signature }) => `${name}:${signature}`).join();
}

/** Failures that show only because an earlier check now passes are no step back. */
function isRegression(now: Verification, before: Verification): boolean {
  const { progress } = now;
  if (!progress || now.flaky.length > 0 || progress.added.count <= progress.fixed.count) return false;
  return (
    commandsPassedInARow(now) <= commandsPassedInARow(before) &&
    testsPassed(now.verdicts) <= testsPassed(before.verdicts)
  );
}

function commandsPassedInARow({ verdicts }: Verification): number {
  const commands = verdicts.filter(({ layer }) => layer === 'command');
  const firstFailed = commands.findIndex(({ status }) => status !== 'passed');
  return firstFailed < 0 ? commands.length : firstFailed;
}

function roundName(number: number): string {
  return number === 0 ? 'the baseline' : `attempt ${number}`;
}

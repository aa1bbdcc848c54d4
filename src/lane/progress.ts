// Judgements that the journal records, so that tuning one never changes what an old run shows.
import type { AgentError, AgentResult } from '../agents/types.ts';
import type { Recorded } from '../run/events.ts';
import type { Attempt, Lane, Run, Verification } from '../run/state.ts';
import {
  changedSources,
  currentVerification,
  failing,
  latestVerification,
  testsPassed,
} from '../run/verdicts.ts';

type Finished = Recorded<'verification_finished'>;

const MINUTE = 60_000;
/** How many times the usual number of attempts without progress an agent gets while it adds code. */
const BUILDING_ALLOWANCE = 3;
const REFUSALS: AgentError['kind'][] = ['usage_limit', 'overloaded', 'auth', 'billing', 'setup'];

export function judgeCall(
  { inARow }: Lane,
  { error }: AgentResult,
  now: number,
): { refused: boolean; retryAt?: number } {
  const refused = error !== undefined && REFUSALS.includes(error.kind);
  if (error?.kind !== 'usage_limit') return { refused };
  // With no reset time, or one that has passed, it is tried again after 1, 2, 4 and then every 5 minutes.
  const soon = now + Math.min(2 ** inARow.limits, 5) * MINUTE;
  return { refused, retryAt: error.resetsAt && error.resetsAt > now ? error.resetsAt : soon };
}

/** Judges the lane's current verification, which has all its verdicts and ends with `outcome`. */
export function judgeProgress(
  { plan }: Run,
  lane: Lane,
  outcome: Pick<Finished, 'passed' | 'progress' | 'flaky' | 'growth'>,
): Pick<Finished, 'signature' | 'regressed' | 'stall'> {
  const current = currentVerification(lane);
  const verification = { ...current, ...outcome, signature: signatureOf(current) };
  const { signature } = verification;
  const attempt = lane.attempts.at(-1);
  if (attempt?.verification !== current || lane.mustRecheck) return { signature };

  const regressed = isRegression(verification, latestVerification(lane)!);
  if (attempt.call?.stopped || attempt.call?.refused) return { signature, regressed };
  const getsOn =
    verification.passed || isBuilding(lane, verification, plan.budget.noProgress * BUILDING_ALLOWANCE);
  return { signature, regressed, stall: getsOn ? null : findStall(lane, attempt, verification) };
}

/** Whether the lane's current verification fails in a way that an earlier one did. */
export function failsAsBefore(lane: Lane): boolean {
  const signature = signatureOf(currentVerification(lane));
  return signature !== '' && firstRound(lane, (earlier) => earlier.signature === signature) !== undefined;
}

/** One test may stay red until the last of many parts is there. More code than ever shows that they are coming. */
function isBuilding({ attempts }: Lane, { growth = 0, signature }: Verification, allowance: number): boolean {
  const alike = attempts.flatMap(({ verification }) =>
    verification?.signature === signature ? verification : [],
  );
  let belowPeak = 0;
  for (const earlier of alike) belowPeak = Math.max(0, belowPeak - (earlier.growth ?? 0));
  return growth > belowPeak && alike.length < allowance;
}

function findStall(lane: Lane, attempt: Attempt, { tree, signature }: Verification): string | null {
  if (!changedSources(attempt)) return 'changed nothing';
  const sameTree = firstRound(lane, (earlier) => earlier.tree.fingerprint === tree.fingerprint);
  if (sameTree) return `left the same files as ${sameTree}`;
  const sameFailure = signature && firstRound(lane, (earlier) => earlier.signature === signature);
  return sameFailure ? `failed in the same way as ${sameFailure}` : null;
}

function firstRound(
  { baseline, attempts }: Lane,
  isSame: (verification: Verification) => boolean,
): string | undefined {
  const matches = (verification: Verification | null): boolean =>
    Boolean(verification?.finished && isSame(verification));
  if (matches(baseline)) return 'the baseline';
  const attempt = attempts.find(({ verification, recheck }) => matches(verification) || matches(recheck));
  return attempt && `attempt ${attempt.number}`;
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

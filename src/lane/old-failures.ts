// Checks may be red for reasons that are older than the work, and no part of it.
import { changedByAgent } from '../edits/ledger.ts';
import type { Context } from '../run/context.ts';
import type { Lane } from '../run/state.ts';
import { isCheck, latestVerification } from '../run/verdicts.ts';
import { someOf } from '../text.ts';
import { MOST_TESTS_NAMED } from '../verify/guard/blame.ts';
import { type Move, movesBetween } from '../verify/progress.ts';
import type { Concern, Verdict } from '../verify/types.ts';

export interface OldFailures {
  /** The names of those that remain. */
  names: string[];
  fixed: number;
  /** Whether they fail just as they did. */
  untouched: boolean;
}

/** Undefined if anything fails, or did not run, that is not a failure of a shared check from before the work. */
export async function onlyOldFailures(
  { run, logFolder }: Context,
  lane: Lane,
  verdicts: Verdict[],
): Promise<OldFailures | undefined> {
  const { baseline, task } = lane.task ? lane : run.lanes[0]!;
  const isShared = (verdict: Verdict): boolean => isCheck(verdict) && !task?.ownChecks.includes(verdict.name);
  const tolerable = (verdict: Verdict): boolean =>
    verdict.status === 'passed' || verdict.layer === 'review'
      ? verdict.status !== 'failed'
      : verdict.status === 'failed' && isShared(verdict);
  if (!baseline?.finished || !verdicts.every(tolerable)) return undefined;

  const now = verdicts.filter(isShared);
  const before = baseline.verdicts.filter(({ name }) => now.some((verdict) => verdict.name === name));
  const moves = await movesBetween(before, now, logFolder);
  const withFate = (...fates: Move['fate'][]): Move[] => moves.filter(({ fate }) => fates.includes(fate));
  const failed = now.filter(({ status }) => status === 'failed');
  // Whether the guard can account for a failing test that has gone is for it to say, where the check passes.
  const isHidden = ({ check }: Move): boolean => failed.some(({ name }) => name === check);
  if (withFate('added').length > 0 || withFate('unknown').some(isHidden)) return undefined;
  return {
    names: withFate('stillFailing').map(({ name }) => name),
    fixed: withFate('fixed').length,
    untouched: failed.every(({ name, signature }) =>
      before.some((was) => was.name === name && was.signature === signature),
    ),
  };
}

/** Whether they may stay, and if so, whether a person must agree. */
export async function excuse(
  { run, logFolder }: Context,
  lane: Lane,
  verdicts: Verdict[],
  { names, fixed }: OldFailures,
): Promise<'freely' | Concern | undefined> {
  const { task, goal, criteria, attempts } = lane;
  if (criteria.knownFailures || run.accepted.some(({ kind }) => kind === 'old_failures')) return 'freely';
  if (attempts.length === 0) return undefined;
  // They may be other tasks' to fix, and the lane that closes the list answers for them.
  if (task && (fixed > 0 || task.ownChecks.length > 0)) return 'freely';
  if (!attempts.at(-1)!.call?.tags.signOff) return undefined;
  if (task) return changedByAgent(run, lane).length > 0 ? 'freely' : undefined;

  // With no goal they are the job, until the agent can do no more about them.
  const lately = await movesBetween(latestVerification(lane)!.verdicts, verdicts, logFolder);
  const isDone =
    goal === null ? !lately.some(({ fate }) => fate === 'fixed') : changedByAgent(run, lane).length > 0;
  const isRefused = run.rejected.some(({ kind }) => kind === 'old_failures');
  const summary = `Failures from before the run remain: ${someOf(names.map((name) => `"${name}"`))}`;
  return isDone && !isRefused
    ? { kind: 'old_failures', summary, files: [], tests: names.slice(0, MOST_TESTS_NAMED) }
    : undefined;
}

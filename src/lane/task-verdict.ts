import type { Lane } from '../run/state.ts';
import { isCheck, testsPassed } from '../run/verdicts.ts';
import { compareFailures } from '../verify/progress.ts';
import type { Verdict } from '../verify/types.ts';

/**
 * While a list's shared checks are still red, a promised task is verified if it adds no failure,
 * and either fixes one or passes checks of its own.
 */
export async function isTaskVerified(lane: Lane, verdicts: Verdict[], logFolder: string): Promise<boolean> {
  const { task } = lane;
  if (!task || lane.attempts.length === 0) return false;
  const isShared = (verdict: Verdict): boolean => isCheck(verdict) && !task.ownChecks.includes(verdict.name);
  const tolerable = (verdict: Verdict): boolean =>
    verdict.status === 'passed' || (verdict.status === 'failed' && isShared(verdict));
  if (!verdicts.every(tolerable)) return false;

  const before = lane.baseline!.verdicts.filter(isShared);
  const now = verdicts.filter(isShared);
  const { added, unknown, fixed } = await compareFailures(before, now, logFolder);
  const breaksNothing = added.count + unknown.count === 0 && testsPassed(now) >= testsPassed(before);
  return breaksNothing && (fixed.count > 0 || task.ownChecks.length > 0);
}

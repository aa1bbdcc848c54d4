import { netOf, stepsByFile } from '../edits/ledger.ts';
import type { Context } from '../run/context.ts';
import type { Recorded } from '../run/events.ts';
import type { Lane } from '../run/state.ts';
import { isCheck } from '../run/verdicts.ts';
import type { Verdict } from '../verify/types.ts';
import { changesSubstance, codeGrowth } from './code-growth.ts';
import { onlyOldFailures } from './old-failures.ts';
import { failsAsBefore } from './progress.ts';

/** What an attempt that did not pass has to its name, as far as that takes reading files. */
export async function weighFailure(
  context: Context,
  lane: Lane,
  verdicts: Verdict[],
  flaky: string[],
): Promise<Pick<Recorded<'verification_finished'>, 'refuted' | 'harmless' | 'growth'>> {
  const { run, checkpoints } = context;
  const attempt = lane.attempts.at(-1);
  if (!attempt) return {};
  if (!attempt.call?.tags.promise)
    return failsAsBefore(lane) ? { growth: await codeGrowth(checkpoints, attempt.changes) } : {};

  const old = await onlyOldFailures(context, lane, verdicts);
  const own = [
    ...stepsByFile(run.ledger.slice(lane.ledgerStart).filter(({ by }) => by === 'agent')).values(),
  ];
  // Failures that the work has not touched say nothing against it.
  const harmless =
    old && (old.untouched || old.fixed > 0) && (await changesSubstance(checkpoints, own.map(netOf)));
  const fails = (verdict: Verdict): boolean =>
    isCheck(verdict) && verdict.status === 'failed' && !flaky.includes(verdict.name);
  return harmless ? { harmless } : { refuted: verdicts.some(fails) };
}

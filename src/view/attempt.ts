import type { Usage } from '../agents/types.ts';
import type { FileChange } from '../checkpoints/types.ts';
import type { Attempt, Verification } from '../run/state.ts';
import { failing, failureCount, isFalseClaim, tampering } from '../run/verdicts.ts';
import { plural } from '../text.ts';
import type { Verdict } from '../verify/types.ts';
import { formatDuration, formatTokens, formatUsd, joinFacts } from './format.ts';

/** "2 failing (3 fixed, 1 new) · 4 files · 48 s · $0.21", for an attempt whose call is over. */
export function describeAttempt(attempt: Attempt): string {
  const { verification, changes, durationMs, usage, stall, call } = attempt;
  return joinFacts([
    verification?.finished ? describeVerification(verification) : 'not verified',
    isFalseClaim(attempt) && 'false claim',
    stall && 'no progress',
    call?.error && (call.error.kind === 'timeout' ? 'agent timed out' : 'agent error'),
    Boolean(call?.denials.length) && `${call!.denials.length} denied`,
    plural(changes.length, 'file'),
    formatDuration(durationMs),
    usage && describeUsage(usage),
  ]);
}

/** "passed", "2 failing (3 fixed, 1 new)" or "checks pass, no promise yet". */
export function describeVerification(verification: Verification): string {
  const flaky = verification.flaky.length > 0 ? ', flaky' : '';
  const count = failureCount(verification);
  if (verification.passed && verification.signOff?.some(({ state }) => state === 'held'))
    return 'done, for sign-off';
  if (verification.passed) return (count > 0 ? `verified, ${count} still failing` : 'passed') + flaky;
  if (count === 0) return failing(verification).length > 0 ? 'checks pass, no promise yet' : 'checks pass';
  if (tampering(verification)) return 'sent back by the guard';

  const { fixed, added } = verification.progress ?? {};
  const moves = [fixed?.count && `${fixed.count} fixed`, added?.count && `${added.count} new`].filter(
    Boolean,
  );
  return `${count} failing${moves.length > 0 ? ` (${moves.join(', ')})` : ''}${flaky}`;
}

/** "2 failing · test · 1.2 s". */
export function describeVerdict({
  status,
  failureCount: count,
  kind,
  tests,
  durationMs,
  layer,
}: Verdict): string {
  const outcome = {
    passed: 'passed',
    skipped: 'not run',
    broken: 'gave no verdict',
    failed: layer === 'promise' ? 'not given' : count > 0 ? `${count} failing` : 'failed',
  };
  return joinFacts([
    outcome[status],
    status === 'failed' && kind !== 'unknown' && kind,
    status === 'passed' && tests && plural(tests.passed, 'test'),
    status !== 'skipped' && layer !== 'promise' && layer !== 'guard' && formatDuration(durationMs),
  ]);
}

function describeUsage({ usd, inputTokens, outputTokens }: Usage): string {
  return usd === null ? formatTokens(inputTokens + outputTokens) : formatUsd(usd);
}

export function changeKind({ before, after }: FileChange): 'added' | 'deleted' | 'modified' {
  return before === null ? 'added' : after === null ? 'deleted' : 'modified';
}

import { pathsOf } from '../checkpoints/content.ts';
import { isReverted, spentOf } from '../run/queries.ts';
import { openItems } from '../run/sign-off.ts';
import type { Attempt, Run } from '../run/state.ts';
import { isFalseClaim } from '../run/verdicts.ts';
import type { Verdict } from '../verify/types.ts';
import type { Standing } from './abilities.ts';
import { betterAttempt } from './handover.ts';
import { noticesOf } from './notices.ts';
import { provenBy } from './sign-off.ts';

/** What `--json` prints. Scripts rely on it, so fields are only ever added. */
export function runAsJson({ run, live }: Standing): object {
  const { ending, worktree } = run;
  const { usd, tokens, ms } = spentOf(run);
  return {
    runId: run.id,
    reason: ending?.reason ?? null,
    cause: ending?.cause ?? null,
    message: ending?.message ?? null,
    live,
    reverted: isReverted(run),
    signOff: openItems(run).map(({ kind, summary, files, tests, reason }) => ({
      kind,
      summary,
      files: pathsOf(files),
      tests,
      reason,
    })),
    provenBy: provenBy(run),
    costUsd: usd,
    tokens: tokens || null,
    elapsedMs: ms,
    bestAttempt: betterAttempt(run)?.number ?? null,
    notices: noticesOf(run),
    baseline: run.lanes[0]?.baseline?.verdicts.map(verdictAsJson) ?? [],
    attempts: run.attempts.map((attempt) => attemptAsJson(run, attempt)),
    tasks: (run.plan.list ? run.tasks : undefined)?.map(({ task: { id, title }, status, why }) => ({
      id,
      title,
      status,
      why: why || null,
    })),
    worktree: worktree
      ? { path: worktree.root, branch: worktree.branch, state: worktree.closed ?? 'open' }
      : undefined,
  };
}

function attemptAsJson({ lanes }: Run, attempt: Attempt): object {
  const { number, verification, changes, usage, call } = attempt;
  return {
    number,
    task: lanes[attempt.lane]!.task?.title,
    agent: attempt.agent,
    passed: Boolean(verification?.passed) && !verification?.signOff?.some(({ state }) => state === 'held'),
    falseClaim: isFalseClaim(attempt),
    noProgress: attempt.stall,
    flaky: verification?.flaky ?? [],
    changedFiles: changes.map(({ path }) => path),
    costUsd: usage?.usd ?? null,
    tokens: usage && usage.inputTokens + usage.outputTokens,
    durationMs: attempt.durationMs,
    error: call?.error ?? null,
    denied: call?.denials.map(({ action }) => action) ?? [],
    verdicts: verification?.verdicts.map(verdictAsJson) ?? [],
  };
}

function verdictAsJson({ name, status, kind, failureCount, failures }: Verdict): object {
  return {
    name,
    status,
    kind: status === 'failed' ? (kind ?? null) : null,
    failures: failureCount,
    files: [...new Set(failures.flatMap(({ file }) => file ?? []))],
  };
}

import { isFalseClaim } from '../loop/queries.ts';
import { attemptsOf, endingOf, type Job, type JobAttempt, spentOf } from '../runs/job.ts';
import type { Verdict } from '../verify/types.ts';
import { betterAttempt } from './handover.ts';
import { noticesOf } from './job.ts';

/** What `--json` prints. Scripts rely on it, so fields are only ever added. */
export function jobAsJson(job: Job, live: boolean): object {
  const ending = endingOf(job);
  const { usd, tokens, ms } = spentOf(job);
  const { list, worktree } = job;
  return {
    runId: job.id,
    reason: ending?.reason ?? null,
    cause: ending?.cause ?? null,
    message: ending?.message ?? null,
    live,
    costUsd: usd,
    tokens: tokens || null,
    elapsedMs: ms,
    bestAttempt: betterAttempt(job)?.number ?? null,
    notices: [...new Set(job.runs.flatMap(noticesOf))],
    baseline: job.runs[0]?.baseline?.verdicts.map(verdictAsJson) ?? [],
    attempts: attemptsOf(job).map(attemptAsJson),
    tasks: list?.tasks.map(({ task: { id, title }, status, why }) => ({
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

function attemptAsJson({ number, run, attempt }: JobAttempt): object {
  const { verification, changes, usage, call } = attempt;
  return {
    number,
    task: run.plan.task?.title,
    agent: attempt.agent,
    passed: verification?.passed ?? false,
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

import { agentLabel } from '../agents/registry.ts';
import type { Verifier } from '../config/schema.ts';
import { createMasker } from '../logs/mask.ts';
import type { Spent } from '../loop/budget.ts';
import type { Ending, EndReason } from '../loop/ending.ts';
import type { RunPlan } from '../loop/plan.ts';
import { failing } from '../loop/queries.ts';
import type { RunState } from '../loop/state.ts';
import { type Job, planOf } from '../runs/job.ts';
import { oneLine, plural, someOf } from '../text.ts';
import { filesChecksComplainAbout } from '../verify/guard/guard.ts';
import { formatDuration, formatTokens, formatUsd, joinFacts } from './format.ts';

const HEADLINES: Record<EndReason, string> = {
  verification_passed: 'Passed',
  attempt_budget: 'Out of attempts',
  time_budget: 'Out of time',
  cost_budget: 'Out of budget',
  no_progress: 'Stalled',
  agent_errors: 'The agent keeps failing',
  requires_human: 'Needs you',
  internal_error: 'Internal error',
  cancelled: 'Stopped',
};

export function titleOf(job: Job): string {
  if (job.list) return job.list.plan.file;
  const firstLine = planOf(job).goal?.trim().split('\n', 1)[0];
  return oneLine(firstLine?.replace(/^#+\s+/, '') ?? 'Make the checks pass', 80);
}

/** A word or two for how a job stands. */
export function headline(ending: Ending | null, live: boolean): string {
  if (!ending) return live ? 'Running' : 'Interrupted';
  return isPause(ending) ? 'Paused' : HEADLINES[ending.reason];
}

export function isPause({ cause }: Ending): boolean {
  return cause === 'paused' || cause === 'review' || cause === 'branch';
}

/** What a live run is doing now. */
export function describePhase(run: RunState, now: number): string {
  const attempt = run.attempts.at(-1);
  if (run.waiting) return `Waiting ${formatDuration(run.waiting.until - now)}`;
  if (run.calling) return { summary: 'Summing up', plan: 'Planning', judge: 'Asking the judge' }[run.calling];
  if (attempt && !attempt.call) return `${attempt.agent} is working`;
  const verifying = [attempt?.recheck, attempt?.verification, run.baseline].find(
    (each) => each && !each.finished,
  );
  if (verifying) return verifying.running ? `Running ${oneLine(verifying.running, 60)}` : 'Verifying';
  return 'Taking a checkpoint';
}

/** "3 attempts · 2 min · $0.42 · 31K tokens". A cost that is not known is never shown as zero. */
export function describeSpent({ attempts, ms, usd, tokens, unpricedTokens }: Spent): string {
  const cost =
    usd === null ? attempts > 0 && 'cost unknown' : (unpricedTokens > 0 ? 'at least ' : '') + formatUsd(usd);
  return joinFacts([
    plural(attempts, 'attempt'),
    formatDuration(ms),
    cost,
    tokens > 0 && formatTokens(tokens),
  ]);
}

/** What a plan will run, as label and value. */
export function describePlan({ agents, criteria, budget }: RunPlan): [string, string][] {
  const named = agents.map(
    (agent) => agentLabel(agent) + ('model' in agent && agent.model ? ` (${agent.model})` : ''),
  );
  const rows: [string, string][] = [
    ['Agent', named.join(', then ')],
    ['Checks', criteria.verifiers.map(describeVerifier).join(', ')],
    ['Install', criteria.install ? `${criteria.install}, when dependencies change` : ''],
    [
      'Budget',
      joinFacts([
        plural(budget.attempts, 'attempt'),
        formatDuration(budget.minutes * 60_000),
        formatUsd(budget.usd),
      ]),
    ],
  ];
  return rows.filter(([, value]) => value);
}

export function describeVerifier(verifier: Verifier): string {
  if ('run' in verifier) return createMasker()(verifier.run);
  if ('file' in verifier) return verifier.name ?? verifier.file;
  if ('module' in verifier) return verifier.name ?? verifier.module;
  if ('http' in verifier) return verifier.name ?? new URL(verifier.http).host;
  return verifier.name ?? ('judge' in verifier ? 'a judge' : 'the final message');
}

/** What the user should know about a run, apart from its verdicts. */
export function noticesOf(run: RunState): string[] {
  const { baseline, plan, flaky, start, attempts } = run;
  const uncovered = (attempts.findLast(({ after }) => after)?.after ?? start)?.uncovered ?? [];
  const complainedAbout = filesChecksComplainAbout(baseline?.verdicts ?? []);
  const greenBaseline =
    baseline?.finished && failing(baseline).length === 0 && plan.goal !== null && !plan.task;
  return [
    ...run.notices,
    greenBaseline && 'The checks passed before the run, so they alone cannot prove this goal.',
    complainedAbout.length > 0 &&
      `The checks complain about these tests, so the agent may edit them as long as every assertion stays: ${someOf(complainedAbout)}.`,
    uncovered.length > 0 &&
      `Not covered by checkpoints, and never reverted: ${someOf(uncovered.map(({ path, why }) => `${path} (${why.replaceAll('_', ' ')})`))}.`,
    flaky.length > 0 && `Flaky, with different results on the same files: ${someOf(flaky)}.`,
  ].filter((notice) => typeof notice === 'string');
}

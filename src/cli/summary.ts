import { topUp } from '../loop/budget.ts';
import type { Ending } from '../loop/ending.ts';
import { betterAttempt, handoverOf } from '../report/handover.ts';
import { endingOf, isReverted, type Job, planOf } from '../runs/job.ts';
import { quoted } from './progress.ts';

const BUDGET_FLAGS: Record<string, string> = {
  attempts: '--max-attempts',
  minutes: '--max-minutes',
  usd: '--max-cost',
  tokens: '--max-tokens',
};

/** The hand-over, and the commands that take it further. */
export function describeOutcome(job: Job, live: boolean): string {
  const { outcome, spent, sections } = handoverOf(job, live);
  const steps = live ? [] : nextSteps(job);
  const blocks = [...sections, ...(steps.length > 0 ? [{ title: 'Next', items: steps }] : [])].map(
    ({ title, items }) => [title, ...items.map((item) => `  ${item.replaceAll('\n', '\n  ')}`)].join('\n'),
  );
  return [`\n${outcome}\n${spent}`, ...blocks].join('\n\n');
}

function nextSteps(job: Job): string[] {
  const { worktree } = job;
  if (worktree?.closed) return [];
  const best = betterAttempt(job);
  const steps = [
    ...waysToGoOn(job, endingOf(job)),
    best && !best.isCurrent && [`revert ${best.number}`, 'go back to the best attempt'],
    worktree && ['worktree apply', `or keep, or discard; it is at ${worktree.root}`],
  ];
  // Several runs in worktrees can go at once, so the latest may be another.
  const which = worktree ? ` --run ${job.id}` : '';
  return steps.flatMap((step) => (step ? `ralph-loop ${step[0]}${which}   # ${step[1]}` : []));
}

function waysToGoOn(job: Job, ending: Ending | null): [command: string, purpose: string][] {
  const denials = job.runs.at(-1)?.attempts.at(-1)?.call?.denials ?? [];
  switch (ending?.cause ?? ending?.reason) {
    case 'verification_passed':
      return isReverted(job) ? [['resume', 'check the files again, and go on from there']] : [];
    case 'attempt_budget':
    case 'time_budget':
    case 'cost_budget':
      return [[['resume', ...flagsForMore(job)].join(' '), 'continue with more']];
    case 'blocked':
      return [
        ['note "YOUR ANSWER"', 'answer the agent'],
        ['resume', 'then go on'],
      ];
    case 'tampering':
      return [
        ['diff', 'see the changes'],
        ['resume --accept-changes', 'accept them; without the flag, the agent tries again'],
      ];
    case 'denied':
      return [
        [
          `resume ${[...new Set(denials.map(({ rule }) => `--allow ${quoted(rule)}`))].join(' ')}`,
          'allow it and go on',
        ],
      ];
    default:
      return [['resume', 'go on']];
  }
}

function flagsForMore(job: Job): string[] {
  const totals = Object.entries(topUp(planOf(job).budget, job.runs.at(-1)!.spent));
  return totals.map(([key, total]) => `${BUDGET_FLAGS[key]} ${Math.ceil(total)}`);
}

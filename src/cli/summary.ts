import { remaining } from '../loop/budget.ts';
import type { Ending } from '../loop/ending.ts';
import { betterAttempt, handoverOf } from '../report/handover.ts';
import { endingOf, type Job, planOf, spentOf } from '../runs/job.ts';
import { quoted } from './progress.ts';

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
    worktree && [`worktree apply --run ${job.id}`, `or keep, or discard; it is at ${worktree.root}`],
  ];
  return steps.flatMap((step) => (step ? `ralph-loop ${step[0]}   # ${step[1]}` : []));
}

function waysToGoOn(job: Job, ending: Ending | null): [command: string, purpose: string][] {
  const { budget } = planOf(job);
  const denials = job.runs.at(-1)?.attempts.at(-1)?.call?.denials ?? [];
  switch (ending?.cause ?? ending?.reason) {
    case 'verification_passed':
      return [];
    case 'attempt_budget':
      return [[`resume --max-attempts ${budget.attempts * 2}`, 'continue with more']];
    case 'time_budget':
      return [[`resume --max-minutes ${Math.ceil(budget.minutes * 2)}`, 'continue with more']];
    case 'cost_budget': {
      const { usd, unpricedTokens } = spentOf(job);
      const flag =
        remaining(budget, spentOf(job)).usd <= 0
          ? `--max-cost ${Math.ceil(usd! + budget.usd)}`
          : `--max-tokens ${unpricedTokens + budget.tokens}`;
      return [[`resume ${flag}`, 'continue with more']];
    }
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

import type { Run } from '../run/state.ts';
import type { Standing } from '../view/abilities.ts';
import { handoverOf } from '../view/handover.ts';
import { type Action, deniedRules, largerBudget, type NextStep, nextSteps } from '../view/next-steps.ts';
import { quoted } from './progress.ts';

const BUDGET_FLAGS: Record<string, string> = {
  attempts: '--max-attempts',
  minutes: '--max-minutes',
  usd: '--max-cost',
  tokens: '--max-tokens',
};

/** The commands for each step. In a terminal, a run is stopped by not resuming it. */
const COMMANDS: Record<Action, (run: Run, step: NextStep) => string[]> = {
  retry: () => ['resume'],
  answer: () => ['note "YOUR ANSWER"'],
  accept: () => ['resume --accept-changes'],
  reject: () => ['resume --reject-changes'],
  allow: (run) => [['resume', ...deniedRules(run).map((rule) => `--allow ${quoted(rule)}`)].join(' ')],
  resume: () => ['resume'],
  extend: (run) => [
    [
      'resume',
      ...Object.entries(largerBudget(run)).map(([key, total]) => `${BUDGET_FLAGS[key]} ${Math.ceil(total)}`),
    ].join(' '),
  ],
  revert_and_retry: ({ attempts }) => [`revert ${attempts.length - 1}`, 'resume'],
  stop: () => [],
  revert: (_, { attempt }) => [`revert ${attempt}`],
  show_changes: () => ['diff'],
  apply: () => ['worktree apply'],
  keep: () => ['worktree keep'],
  discard: () => ['worktree discard'],
  undo: () => ['revert --undo'],
};

/** The hand-over, and the commands that take it further. */
export function describeOutcome(standing: Standing): string {
  const { run } = standing;
  const { outcome, spent, sections } = handoverOf(standing);
  const blocks = [
    ...sections,
    { title: 'Worktree', items: run.worktree && !run.worktree.closed ? [run.worktree.root] : [] },
    { title: 'Next', items: nextSteps(standing).flatMap((step) => commandsFor(run, step)) },
  ].flatMap(({ title, items }) =>
    items.length > 0 ? [title, ...items.map((item) => `  ${item.replaceAll('\n', '\n  ')}`)].join('\n') : [],
  );
  return [`\n${outcome}\n${spent}`, ...blocks].join('\n\n');
}

function commandsFor(run: Run, step: NextStep): string[] {
  // Several runs in worktrees can go at once, so the latest may be another.
  const which = run.worktree ? ` --run ${run.id}` : '';
  const purpose = step.title.replace('…', '').toLowerCase();
  return COMMANDS[step.action](run, step).map(
    (command, index) => `ralph-loop ${command}${which}   # ${index > 0 ? 'then go on with that' : purpose}`,
  );
}

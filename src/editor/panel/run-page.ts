import { describeNote } from '../../lane/prompt.ts';
import { activityLog, spentOf, titleOf } from '../../run/queries.ts';
import type { Run, TaskState, Verification } from '../../run/state.ts';
import { failureCount } from '../../run/verdicts.ts';
import { describeAttempt, describeVerification } from '../../view/attempt.ts';
import { formatDuration, formatTokens, formatUsd } from '../../view/format.ts';
import { betterAttempt, handoverOf } from '../../view/handover.ts';
import { describePlan } from '../../view/plan.ts';
import { explainEnding, phaseOf, type Status, statusOf } from '../../view/status.ts';
import type { Bar, Meter, RunPage, Tone } from '../../webview/protocol.ts';
import type { RunView } from '../folder-runs.ts';
import { actionsAt } from './actions.ts';
import { toneOf } from './tone.ts';

/** More would be thinner than a pixel, and the whole page is sent again at each change. */
const MOST_BARS = 200;

const TASK_TONES: Partial<Record<TaskState['status'], Tone>> = {
  verified: 'passed',
  done: 'passed',
  set_aside: 'warning',
};

const STATUS_TONES: Record<Status['tone'], Tone> = {
  working: 'running',
  good: 'passed',
  neutral: 'neutral',
  bad: 'failed',
  attention: 'warning',
};

export function runPage(view: RunView): RunPage {
  const { run, live: running } = view;
  const place = { runId: run.id };
  const lane = run.lanes.at(-1);
  const attempt = lane?.attempts.at(-1);
  const { headline, tone } = statusOf(view);
  const remark = running ? lane?.waiting?.why : explainEnding(view.run);
  return {
    kind: 'run',
    place,
    title: titleOf(run),
    tone: STATUS_TONES[tone],
    status: running && !view.stopping ? phaseOf(view.run) : headline,
    remarks: remark ? [remark] : [],
    actions: actionsAt(view, place),
    bars: barsOf(run, running),
    meters: metersOf(run),
    tasks: tasksOf(run, running),
    activity: running && attempt ? activityLog(attempt.number) : null,
    handover: handoverOf(view).sections,
    notes: run.notes.map(describeNote),
    plan: describePlan(run.plan).filter(([label]) => label !== 'Budget'),
  };
}

function barsOf(run: Run, running: boolean): Bar[] {
  const attempts = run.attempts;
  const best = attempts.length > 1 && betterAttempt(run)?.number;
  const bar = (attempt: number, verification: Verification | null, outcome: string | false): Bar => {
    const isNow = running && attempt === attempts.length;
    const name = attempt === 0 ? 'Baseline' : `Attempt ${attempt}${attempt === best ? ', the best' : ''}`;
    return {
      attempt,
      failures: verification?.finished ? failureCount(verification) : null,
      tone: toneOf(verification, isNow),
      label: `${name}: ${verification?.finished ? outcome : isNow ? 'running' : 'not verified'}`,
      best: attempt === best,
    };
  };
  const baseline = run.lanes[0]?.baseline;
  if (!baseline) return [];
  return [
    ...(attempts.length > MOST_BARS ? [] : [bar(0, baseline, describeVerification(baseline))]),
    ...attempts
      .slice(-MOST_BARS)
      .map((attempt) => bar(attempt.number, attempt.verification, describeAttempt(attempt))),
  ];
}

function metersOf(run: Run): Meter[] {
  const lane = run.lanes.at(-1);
  const { budget } = run.plan;
  const { ms, usd, unpricedTokens } = spentOf(run);
  const meter = (label: string, used: number, limit: number, format: (value: number) => string): Meter => ({
    label,
    text: `${format(used)} of ${format(limit)}`,
    share: Math.min(used / limit, 1),
  });
  return [
    meter(
      run.plan.list ? 'Attempts on this task' : 'Attempts',
      lane?.attemptsSpent ?? 0,
      budget.attempts,
      String,
    ),
    meter('Time', ms, budget.minutes * 60_000, formatDuration),
    usd === null
      ? { label: 'Cost', text: `unknown, limit ${formatUsd(budget.usd)}`, share: null }
      : meter(unpricedTokens > 0 ? 'Known cost' : 'Cost', usd, budget.usd, formatUsd),
    ...(unpricedTokens > 0 ? [meter('Without a price', unpricedTokens, budget.tokens, formatTokens)] : []),
  ];
}

function tasksOf(run: Run, running: boolean): RunPage['tasks'] {
  return run.tasks.map(({ task, status, why, lanes }) => ({
    title: task.title,
    status: [status === 'running' && !running ? 'unfinished' : status.replace('_', ' '), why]
      .filter(Boolean)
      .join(': '),
    tone: status === 'running' && running ? 'running' : (TASK_TONES[status] ?? 'neutral'),
    attempt: lanes.at(-1)?.attempts.at(-1)?.number,
  }));
}

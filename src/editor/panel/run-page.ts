import { describeNote } from '../../loop/prompt.ts';
import { activityLog, failureCount } from '../../loop/queries.ts';
import type { Verification } from '../../loop/state.ts';
import { describeAttempt, describeVerification } from '../../report/attempt.ts';
import { formatDuration, formatTokens, formatUsd } from '../../report/format.ts';
import { betterAttempt, handoverOf } from '../../report/handover.ts';
import { describePlan, titleOf } from '../../report/job.ts';
import { attemptsOf, type Job, planOf, spentOf } from '../../runs/job.ts';
import type { TaskState } from '../../tasks/list-state.ts';
import type { Bar, Meter, RunPage, Tone } from '../../webview/protocol.ts';
import type { JobView } from '../model.ts';
import { explainEnding, phaseOf, type Status, statusOf } from '../status.ts';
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

export function runPage(view: JobView): RunPage {
  const { job, live: running } = view;
  const place = { jobId: job.id };
  const run = job.runs.at(-1);
  const attempt = run?.attempts.at(-1);
  const { headline, tone } = statusOf(view);
  const remark = running ? run?.waiting?.why : explainEnding(view);
  return {
    kind: 'run',
    place,
    title: titleOf(job),
    tone: STATUS_TONES[tone],
    status: running && !view.stopping ? phaseOf(view) : headline,
    remarks: remark ? [remark] : [],
    actions: actionsAt(view, place),
    bars: barsOf(job, running),
    meters: metersOf(job),
    tasks: tasksOf(job, running),
    activity: running && attempt ? activityLog(attempt.number) : null,
    handover: handoverOf(job, running).sections,
    notes: run?.notes.map(describeNote) ?? [],
    plan: describePlan(planOf(job)).filter(([label]) => label !== 'Budget'),
  };
}

function barsOf(job: Job, running: boolean): Bar[] {
  const attempts = attemptsOf(job);
  const best = attempts.length > 1 && betterAttempt(job)?.number;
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
  const baseline = job.runs[0]?.baseline;
  if (!baseline) return [];
  return [
    ...(attempts.length > MOST_BARS ? [] : [bar(0, baseline, describeVerification(baseline))]),
    ...attempts
      .slice(-MOST_BARS)
      .map(({ number, attempt }) => bar(number, attempt.verification, describeAttempt(attempt))),
  ];
}

function metersOf(job: Job): Meter[] {
  const run = job.runs.at(-1);
  const { budget } = run?.plan ?? planOf(job);
  const { ms, usd, unpricedTokens } = spentOf(job);
  const meter = (label: string, used: number, limit: number, format: (value: number) => string): Meter => ({
    label,
    text: `${format(used)} of ${format(limit)}`,
    share: Math.min(used / limit, 1),
  });
  return [
    meter(job.list ? 'Attempts on this task' : 'Attempts', run?.spent.attempts ?? 0, budget.attempts, String),
    meter('Time', ms, budget.minutes * 60_000, formatDuration),
    usd === null
      ? { label: 'Cost', text: `unknown, limit ${formatUsd(budget.usd)}`, share: null }
      : meter(unpricedTokens > 0 ? 'Known cost' : 'Cost', usd, budget.usd, formatUsd),
    ...(unpricedTokens > 0 ? [meter('Without a price', unpricedTokens, budget.tokens, formatTokens)] : []),
  ];
}

function tasksOf(job: Job, running: boolean): RunPage['tasks'] {
  const lastAttempts = new Map(attemptsOf(job).map(({ run, number }) => [run, number]));
  return (job.list?.tasks ?? []).map(({ task, status, why, runs }) => ({
    title: task.title,
    status: [status === 'running' && !running ? 'unfinished' : status.replace('_', ' '), why]
      .filter(Boolean)
      .join(': '),
    tone: status === 'running' && running ? 'running' : (TASK_TONES[status] ?? 'neutral'),
    attempt: lastAttempts.get(job.runs[runs.at(-1) ?? -1]!),
  }));
}

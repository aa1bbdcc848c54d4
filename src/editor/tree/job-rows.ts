import * as vscode from 'vscode';
import type { Spent } from '../../loop/budget.ts';
import { joinFacts } from '../../report/format.ts';
import { describePlan, describeSpent, noticesOf, titleOf } from '../../report/job.ts';
import { planOf, spentOf, startedAtOf } from '../../runs/job.ts';
import { describeProgress } from '../../tasks/list-policy.ts';
import type { ListState, TaskState } from '../../tasks/list-state.ts';
import { clip, oneLine, plural } from '../../text.ts';
import { abilitiesOf, can } from '../abilities.ts';
import type { JobView } from '../model.ts';
import { nextSteps } from '../next-steps.ts';
import { explainEnding, type Icon, ICONS, phaseOf, statusOf } from '../status.ts';
import { attemptRows, checksRow } from './attempt-rows.ts';
import type { Row } from './row.ts';

const CLOCK_STEP_MS = 5000;
const TASK_LOOKS: Record<TaskState['status'], [Icon, string]> = {
  pending: [ICONS.pending, ''],
  running: [['debug-pause'], 'not finished'],
  verified: [ICONS.passed, 'verified'],
  done: [['pass', 'testing.iconUnset'], 'already done'],
  set_aside: [ICONS.failed, 'set aside'],
  skipped: [ICONS.skipped, 'skipped'],
  optional: [ICONS.skipped, 'optional'],
};

/** A job reads from the top down like its own story: the baseline, the attempts, how it stands, what to do next. */
export function jobRow(view: JobView, activity?: string): Row {
  const { job, folder } = view;
  const { headline, icon } = statusOf(view);
  const inOneOfMany = (vscode.workspace.workspaceFolders?.length ?? 0) > 1;
  const started = new Date(startedAtOf(job)).toLocaleString(vscode.env.language, {
    dateStyle: 'medium',
    timeStyle: 'short',
  });
  const facts = [...describePlan(planOf(job)), ['Started', started], ['Run', job.id]];
  return {
    key: job.id,
    selection: { jobId: job.id },
    label: titleOf(job),
    description: joinFacts([
      headline,
      inOneOfMany && folder.name,
      job.worktree && 'worktree',
      !view.live && describeSpent(spentOf(job)),
    ]),
    details: facts.map((fact) => fact.join(': ')).join('\n'),
    icon,
    context: ['job', ...abilitiesOf(view)].join(' '),
    command: 'ralph.showLog',
    children: () => [...workRows(view, activity), ...remarkRows(view), statusRow(view), ...stepRows(view)],
  };
}

function workRows(view: JobView, activity?: string): Row[] {
  const { id: jobId, list, runs } = view.job;
  const [first] = runs;
  const rows: Row[] = [];
  if (first?.baseline) {
    const context = `baseline${can(view, 'revert') ? ' revert' : ''}`;
    rows.push({
      key: 'baseline',
      label: 'Baseline',
      context,
      ...checksRow(view, first.baseline, { jobId, attempt: 0 }),
    });
  }
  if (!list) return [...rows, ...attemptRows(view, first!, activity)];
  return [
    ...rows,
    ...list.tasks.map((task) => taskRow(view, task, activity)),
    ...closingRows(view, list, activity),
  ];
}

function taskRow(view: JobView, state: TaskState, activity?: string): Row {
  const { task, status, why } = state;
  const runs = state.runs.flatMap((index) => view.job.runs[index] ?? []);
  const attempts = runs.reduce((sum, run) => sum + run.attempts.length, 0);
  const working = view.live && status === 'running';
  const [icon, word] = TASK_LOOKS[status];
  return {
    key: `task ${task.id}`,
    selection: { jobId: view.job.id },
    label: oneLine(task.title, 200),
    description: working ? phaseOf(view) : joinFacts([word, attempts > 0 && plural(attempts, 'attempt')]),
    details: [why, clip(task.details, 400)].filter(Boolean).join('\n'),
    icon: working ? ICONS.working : icon,
    context: 'task',
    children: attempts > 0 ? () => runs.flatMap((run) => attemptRows(view, run, activity)) : undefined,
  };
}

/** The run that ends a list shows that all checks pass together, and makes attempts only if they do not. */
function closingRows(view: JobView, list: ListState, activity?: string): Row[] {
  const ofTasks = new Set(list.tasks.flatMap(({ runs }) => runs));
  return view.job.runs.flatMap((run, index) => {
    if (ofTasks.has(index) || !run.baseline) return [];
    const checks = checksRow(view, run.baseline, { jobId: view.job.id });
    return [
      { key: run.id, label: 'All checks', context: 'verdict', ...checks },
      ...attemptRows(view, run, activity),
    ];
  });
}

function remarkRows({ job }: JobView): Row[] {
  const { worktree } = job;
  const outcomes = {
    applied: 'Applied to the workspace',
    kept: `Kept as ${worktree?.branch}`,
    discarded: 'Worktree discarded',
  };
  const remarks = [
    ...[...new Set(job.runs.flatMap(noticesOf))].map((text) => ['info', text] as const),
    ...(job.runs.at(-1)?.notes ?? []).map(({ text }) => ['note', `Note: ${text}`] as const),
    ...(worktree?.closed ? [['git-branch', outcomes[worktree.closed]] as const] : []),
  ];
  return remarks.map(([icon, text], index) => ({
    key: `remark ${index}`,
    selection: { jobId: job.id },
    label: oneLine(text, 600),
    icon: [icon],
  }));
}

function statusRow(view: JobView): Row {
  const { job, live } = view;
  const { headline, icon, tone } = statusOf(view);
  const run = job.runs.at(-1);
  const row = { key: 'status', selection: { jobId: job.id }, label: headline, command: 'ralph.showLog' };
  const spent = joinFacts([job.list && describeProgress(job.list), describeSpent(spentSoFar(view))]);

  if (!live) {
    const why = oneLine(explainEnding(view), 2000);
    const isPlain = tone === 'good' || tone === 'neutral';
    return { ...row, icon, description: isPlain ? spent : why, details: isPlain ? why : spent };
  }
  if (run?.waiting) return { ...row, icon, label: phaseOf(view), description: oneLine(run.waiting.why, 400) };
  // The row of an attempt or of the baseline shows every other phase.
  const isBetween = headline === 'Running' && (!run?.baseline || run.calling);
  return { ...row, icon: ['pulse'], label: isBetween ? phaseOf(view) : headline, description: spent };
}

/** The journal knows the time only up to its last event. */
function spentSoFar({ job, live }: JobView): Spent {
  const spent = spentOf(job);
  const since = live ? Math.max(Date.now() - (job.runs.at(-1)?.updatedAt ?? Infinity), 0) : 0;
  return { ...spent, ms: spent.ms + since - (since % CLOCK_STEP_MS) };
}

function stepRows(view: JobView): Row[] {
  return nextSteps(view).map(({ title, detail, icon, command, selection }) => ({
    key: command,
    selection: { jobId: view.job.id },
    label: title,
    description: detail,
    icon: [icon, 'textLink.foreground'],
    command,
    arguments: [selection],
  }));
}

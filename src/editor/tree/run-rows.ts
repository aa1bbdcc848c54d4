import { posix } from 'node:path';
import * as vscode from 'vscode';
import type { Spent } from '../../run/budget.ts';
import { describeProgress, isReverted, spentOf, titleOf } from '../../run/queries.ts';
import { keyOf, openItems } from '../../run/sign-off.ts';
import type { TaskState } from '../../run/state.ts';
import { clip, oneLine, plural, someOf } from '../../text.ts';
import { abilitiesOf, can } from '../../view/abilities.ts';
import { joinFacts } from '../../view/format.ts';
import { noticesOf } from '../../view/notices.ts';
import { describePlan, describeSpent } from '../../view/plan.ts';
import { describeItem, describeReason, ITEM_TITLES, provenBy } from '../../view/sign-off.ts';
import { explainEnding, phaseOf, statusOf } from '../../view/status.ts';
import { asItStands, nextButtons } from '../buttons.ts';
import type { RunView } from '../folder-runs.ts';
import { type Icon, ICONS, STATUS_ICONS } from '../icons.ts';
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

/** A run reads from the top down like its own story: the baseline, the attempts, how it stands, what to do next. */
export function runRow(view: RunView, activity?: string): Row {
  const { run, folder } = view;
  const { headline, kind } = statusOf(view);
  const inOneOfMany = (vscode.workspace.workspaceFolders?.length ?? 0) > 1;
  const started = new Date(run.startedAt).toLocaleString(vscode.env.language, {
    dateStyle: 'medium',
    timeStyle: 'short',
  });
  const facts = [...describePlan(run.plan), ['Started', started], ['Run', run.id]];
  return {
    key: run.id,
    selection: { runId: run.id },
    label: titleOf(run),
    description: joinFacts([
      headline,
      inOneOfMany && folder.name,
      run.worktree && 'worktree',
      !view.live && describeSpent(spentOf(run)),
    ]),
    details: facts.map((fact) => fact.join(': ')).join('\n'),
    icon: STATUS_ICONS[kind],
    context: ['run', ...abilitiesOf(view)].join(' '),
    command: 'ralph.showLog',
    children: () => [
      ...workRows(view, activity),
      ...remarkRows(view),
      statusRow(view),
      ...proofRows(view),
      ...signOffRows(view),
      ...stepRows(view),
    ],
  };
}

function workRows(view: RunView, activity?: string): Row[] {
  const { id: runId, plan, tasks, lanes } = view.run;
  const [first] = lanes;
  const rows: Row[] = [];
  if (first?.baseline) {
    const context = `baseline${can(view, 'revert') ? ' revert' : ''}`;
    rows.push({
      key: 'baseline',
      label: 'Baseline',
      context,
      ...checksRow(view, first.baseline, { runId, attempt: 0 }),
    });
  }
  if (!plan.list) return first ? [...rows, ...attemptRows(view, first, activity)] : [];
  return [...rows, ...tasks.map((task) => taskRow(view, task, activity)), ...closingRows(view, activity)];
}

function taskRow(view: RunView, state: TaskState, activity?: string): Row {
  const { task, status, why, lanes } = state;
  const attempts = lanes.reduce((sum, lane) => sum + lane.attempts.length, 0);
  const working = view.live && status === 'running';
  const [icon, word] = TASK_LOOKS[status];
  return {
    key: `task ${task.id}`,
    selection: { runId: view.run.id },
    label: oneLine(task.title, 200),
    description: working ? phaseOf(view.run) : joinFacts([word, attempts > 0 && plural(attempts, 'attempt')]),
    details: [why, clip(task.details, 400)].filter(Boolean).join('\n'),
    icon: working ? ICONS.working : icon,
    context: 'task',
    children: attempts > 0 ? () => lanes.flatMap((lane) => attemptRows(view, lane, activity)) : undefined,
  };
}

/** The lane that ends a list shows that all checks pass together, and makes attempts only if they do not. */
function closingRows(view: RunView, activity?: string): Row[] {
  return view.run.lanes.flatMap((lane) => {
    if (lane.task || !lane.baseline) return [];
    const checks = checksRow(view, lane.baseline, { runId: view.run.id });
    return [
      { key: `lane ${lane.index}`, label: 'All checks', context: 'verdict', ...checks },
      ...attemptRows(view, lane, activity),
    ];
  });
}

function proofRows({ run, live }: RunView): Row[] {
  const names = live || isReverted(run) ? [] : provenBy(run);
  const selection = { runId: run.id };
  const children = (): Row[] =>
    names.map((name) => ({ key: name, selection, label: oneLine(name, 200), icon: ['beaker'] }));
  const [label, description] = ['Proven by', oneLine(someOf(names), 200)];
  const details = 'These fail without the change, and pass with it.';
  return names.length > 0
    ? [{ key: 'proof', selection, label, description, details, icon: ['verified'], children }]
    : [];
}

function signOffRows(view: RunView): Row[] {
  return (can(view, 'sign') ? openItems(view.run) : []).map((item, index) => {
    const selection = { ...asItStands(view), item: keyOf(item) };
    const line = (key: string, label: string, icon: string): Row => ({
      key,
      selection,
      label,
      icon: [icon],
      command: 'ralph.showItem',
    });
    return {
      key: `item ${index} ${selection.revision}`,
      selection,
      label: ITEM_TITLES[item.kind],
      description: someOf(item.files.map(({ path }) => posix.basename(path))),
      details: describeItem(item),
      icon: ['law', 'list.warningForeground'],
      context: 'item',
      command: 'ralph.showItem',
      expanded: true,
      children: () => [
        line('what', oneLine(item.summary, 400), 'beaker'),
        line('why', oneLine(describeReason(item), 400), 'comment'),
      ],
    };
  });
}

function remarkRows({ run }: RunView): Row[] {
  const { worktree } = run;
  const outcomes = {
    applied: 'Applied to the workspace',
    kept: `Kept as ${worktree?.branch}`,
    discarded: 'Worktree discarded',
  };
  const remarks = [
    ...noticesOf(run).map((text) => ['info', text] as const),
    ...run.notes.map(({ text }) => ['note', `Note: ${text}`] as const),
    ...(worktree?.closed ? [['git-branch', outcomes[worktree.closed]] as const] : []),
  ];
  return remarks.map(([icon, text], index) => ({
    key: `remark ${index}`,
    selection: { runId: run.id },
    label: oneLine(text, 600),
    icon: [icon],
  }));
}

function statusRow(view: RunView): Row {
  const { run, live } = view;
  const { headline, kind, tone } = statusOf(view);
  const icon = STATUS_ICONS[kind];
  const lane = run.lanes.at(-1);
  const row = { key: 'status', selection: { runId: run.id }, label: headline, command: 'ralph.showLog' };
  const spent = joinFacts([run.plan.list && describeProgress(run), describeSpent(spentSoFar(view))]);

  if (!live) {
    const why = oneLine(explainEnding(view.run), 2000);
    const isPlain = tone === 'good' || tone === 'neutral';
    return { ...row, icon, description: isPlain ? spent : why, details: isPlain ? why : spent };
  }
  if (lane?.waiting)
    return { ...row, icon, label: phaseOf(view.run), description: oneLine(lane.waiting.why, 400) };
  // The row of an attempt or of the baseline shows every other phase.
  const isBetween = headline === 'Running' && (!lane?.baseline || lane.calling);
  return { ...row, icon: ['pulse'], label: isBetween ? phaseOf(view.run) : headline, description: spent };
}

/** The journal knows the time only up to its last event. */
function spentSoFar({ run, live }: RunView): Spent {
  const spent = spentOf(run);
  const since = live ? Math.max(Date.now() - run.updatedAt, 0) : 0;
  return { ...spent, ms: spent.ms + since - (since % CLOCK_STEP_MS) };
}

function stepRows(view: RunView): Row[] {
  return nextButtons(view).map(({ title, detail, icon, command, selection }) => ({
    key: command,
    selection,
    label: title,
    description: detail,
    icon: [icon, 'textLink.foreground'],
    command,
  }));
}

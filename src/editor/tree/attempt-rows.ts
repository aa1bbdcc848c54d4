import { posix } from 'node:path';
import * as vscode from 'vscode';
import type { FileChange } from '../../checkpoints/types.ts';
import type { Failure } from '../../digest/types.ts';
import { hasPassed } from '../../run/ending.ts';
import type { Attempt, Lane, Verification } from '../../run/state.ts';
import { bestAttempt, failureCount } from '../../run/verdicts.ts';
import { clip, oneLine, plural } from '../../text.ts';
import type { Verdict } from '../../verify/types.ts';
import { can } from '../../view/abilities.ts';
import { changeKind, describeAttempt, describeVerdict, describeVerification } from '../../view/attempt.ts';
import { joinFacts } from '../../view/format.ts';
import { describeFailure } from '../../view/handover.ts';
import { phaseOf } from '../../view/status.ts';
import type { RunView } from '../folder-runs.ts';
import { type Icon, ICONS } from '../icons.ts';
import type { Selection } from '../selection.ts';
import { fileUri } from '../uris.ts';
import type { Row } from './row.ts';

const FILES_IN_LINE = 20;
const MOST_UNFOLDED = 200;
const ATTEMPTS_IN_GROUP = 100;
const LATEST_SHOWN = 20;
const VERDICT_ICONS: Record<Verdict['status'], Icon> = {
  passed: ['check', 'testing.iconPassed'],
  failed: ['close', 'testing.iconFailed'],
  skipped: ICONS.skipped,
  broken: ICONS.warning,
};

/** A lane's attempts, each followed by what happened to the files before the next. */
export function attemptRows(view: RunView, lane: Lane, activity?: string): Row[] {
  const { id: runId, lanes } = view.run;
  const best =
    lane.attempts[1]?.verification?.finished && !hasPassed(lane.ending) ? bestAttempt(lane) : undefined;
  const reverts = view.run.reverts.filter(
    ({ by, undoes, undone }) => by !== 'apply' && by !== 'task_file' && !undoes && !undone,
  );

  // VS Code fetches all of a row's children again whenever one is added, and keeps a little memory for each.
  const { length } = lane.attempts;
  const folded = length > MOST_UNFOLDED ? length - (length % LATEST_SHOWN) - LATEST_SHOWN : 0;
  const groupRows = Array.from({ length: Math.ceil(folded / ATTEMPTS_IN_GROUP) }, (_, index): Row => {
    const from = index * ATTEMPTS_IN_GROUP;
    const attempts = lane.attempts.slice(from, Math.min(from + ATTEMPTS_IN_GROUP, folded));
    return {
      key: `attempts from ${attempts[0]!.number}`,
      selection: { runId },
      label: `Attempts ${attempts[0]!.number}–${attempts.at(-1)!.number}`,
      description: best && attempts.includes(best) ? 'with the best' : undefined,
      icon: ['history'],
      children: () => attempts.flatMap(rowsOf),
    };
  });
  return [...groupRows, ...lane.attempts.slice(folded).flatMap(rowsOf)];

  function rowsOf(attempt: Attempt): Row[] {
    const selection = { runId, attempt: attempt.number };
    const isLatest = lane === lanes.at(-1) && attempt === lane.attempts.at(-1);
    const working = view.live && isLatest && !attempt.verification?.finished && !attempt.reverted;
    const rows: Row[] = [
      {
        ...attemptRow(view, attempt, selection),
        expanded: isLatest && !view.live,
        ...(attempt === best && {
          icon: ['star-full', 'charts.yellow'],
          description: joinFacts(['best', describeAttempt(attempt)]),
        }),
        ...(working && {
          icon: ICONS.working,
          description: (!attempt.call && activity) || phaseOf(view.run),
        }),
      },
    ];
    for (const { op, target, by } of reverts.filter(({ afterAttempt }) => afterAttempt === attempt.number)) {
      const label = by === 'user' ? 'Reverted' : 'Rolled back';
      rows.push({
        key: op,
        selection: { runId },
        label,
        description: `files to ${target}`,
        icon: ['discard'],
      });
    }
    if (attempt.recheck) {
      const row = checksRow(view, attempt.recheck, { ...selection, recheck: true });
      rows.push({
        ...row,
        key: `recheck ${selection.attempt}`,
        label: 'Checked again',
        context: 'verdict recheck',
      });
    }
    return rows;
  }
}

/** A round of checks that no attempt led to, such as the baseline. */
export function checksRow(
  view: RunView,
  verification: Verification,
  selection: Selection,
): Omit<Row, 'key' | 'label'> {
  const working = view.live && !verification.finished;
  const outcome = verification.finished ? describeVerification(verification) : 'not finished';
  return {
    selection,
    description: working ? phaseOf(view.run) : outcome,
    icon: working ? ICONS.working : iconOf(verification),
    command: 'ralph.showLog',
    children: verification.verdicts.length > 0 ? () => verdictRows(view, verification, selection) : undefined,
  };
}

function attemptRow(view: RunView, attempt: Attempt, selection: Selection): Row {
  const { verification, changes, call, stall } = attempt;
  const children = (): Row[] => [
    ...(verification ? verdictRows(view, verification, selection) : []),
    ...agentRows(attempt, selection),
    ...fileRows(view, changes, selection),
  ];
  return {
    key: `attempt ${selection.attempt}`,
    selection,
    label: `Attempt ${selection.attempt}`,
    description: attempt.after ? describeAttempt(attempt) : 'interrupted',
    details: [attempt.agent, stall && `It ${stall}.`, call && clip(call.message, 400)]
      .filter(Boolean)
      .join('\n'),
    icon: iconOf(verification),
    context: `attempt${can(view, 'revert') ? ' revert' : ''}`,
    command: 'ralph.showLog',
    children: verification?.verdicts.length || changes.length > 0 || call?.error ? children : undefined,
  };
}

function iconOf(verification: Verification | null): Icon {
  if (!verification?.finished) return ICONS.skipped;
  if (verification.passed) return ICONS.passed;
  return failureCount(verification) > 0 ? ICONS.failed : ['circle-large', 'testing.iconPassed'];
}

function verdictRows(view: RunView, { verdicts }: Verification, parent: Selection): Row[] {
  return verdicts.map((verdict) => {
    const { name, status, failures, failureCount: count } = verdict;
    const selection = { ...parent, verdict: name };
    const more = count - failures.length;
    const children = (): Row[] => [
      ...failures.map((failure, index) => ({ key: `${index}`, ...failureRow(view, failure, selection) })),
      ...(more > 0 ? [{ key: 'more', selection, label: `and ${more} more`, command: 'ralph.showLog' }] : []),
    ];
    return {
      key: `verdict ${name}`,
      selection,
      label: oneLine(name, 200),
      description: describeVerdict(verdict),
      details: failures.length === 0 && status !== 'passed' ? oneLine(verdict.feedback, 400) : undefined,
      icon: VERDICT_ICONS[status],
      context: 'verdict',
      command: 'ralph.showLog',
      expanded: failures.length <= 5,
      children: status !== 'passed' && failures.length > 0 ? children : undefined,
    };
  });
}

function failureRow(view: RunView, failure: Failure, selection: Selection): Omit<Row, 'key'> {
  const { name, message, file, line, expected, actual } = failure;
  const start = new vscode.Position(Math.max((line ?? 1) - 1, 0), 0);
  const values = expected !== undefined && actual !== undefined && `Expected: ${expected}\nActual: ${actual}`;
  return {
    selection,
    // pytest starts a name with its path, which would fill the row.
    label: oneLine(name.replace(/^\S+?\.py::/, '') || message, 200),
    description: joinFacts([
      file !== name && file && posix.basename(file) + (line ? `:${line}` : ''),
      name && oneLine(message, 200),
    ]),
    details: [describeFailure(failure), values].filter(Boolean).join('\n'),
    icon: ['circle-small-filled', 'testing.iconFailed'],
    context: 'failure',
    command: file ? 'vscode.open' : 'ralph.showLog',
    arguments: file ? [fileUri(view, file), { selection: new vscode.Range(start, start) }] : undefined,
  };
}

function agentRows({ call }: Attempt, selection: Selection): Row[] {
  const rows = (call?.denials ?? []).map(({ action, rule }, index): Row => ({
    key: `denial ${index}`,
    selection,
    label: `Denied: ${oneLine(action, 200)}`,
    description: 'click to allow',
    icon: ['lock', 'list.warningForeground'],
    command: 'ralph.allow',
    arguments: [selection, rule],
  }));
  if (!call?.error) return rows;
  const label = oneLine(call.error.message, 400);
  return [{ key: 'error', selection, label, icon: ICONS.warning, command: 'ralph.showLog' }, ...rows];
}

function fileRows(view: RunView, changes: FileChange[], parent: Selection): Row[] {
  const context = `file${can(view, 'revert') ? ' revert' : ''}`;
  const rows = (): Row[] =>
    changes.map((change) => {
      const { path } = change;
      const kind = changeKind(change);
      return {
        key: `file ${path}`,
        selection: { ...parent, path },
        label: posix.basename(path),
        description: joinFacts([path.includes('/') && posix.dirname(path), kind !== 'modified' && kind]),
        file: fileUri(view, path),
        context,
        command: 'ralph.openFileDiff',
      };
    });
  if (changes.length <= FILES_IN_LINE) return rows();
  return [
    {
      key: 'files',
      selection: parent,
      label: plural(changes.length, 'changed file'),
      icon: ['files'],
      children: rows,
    },
  ];
}

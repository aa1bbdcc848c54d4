import * as vscode from 'vscode';
import { nextButtons } from '../buttons.ts';
import { registerCommand } from '../errors.ts';
import type { RunView } from '../folder-runs.ts';
import { ICONS } from '../icons.ts';
import { log } from '../log.ts';
import type { RunsModel } from '../model.ts';
import type { Selection } from '../selection.ts';
import { latestActivity } from './activity.ts';
import { RowProvider, type TreeNode } from './provider.ts';
import type { Row } from './row.ts';
import { runRow } from './run-rows.ts';

const ACTIVITY_MS = 500;

/** The sidebar. */
export function registerTree(
  { subscriptions }: vscode.ExtensionContext,
  model: RunsModel,
): vscode.TreeView<TreeNode> {
  const activity = new Map<string, string | undefined>();
  const provider = new RowProvider(() => topRows(model, activity), model.ready);
  const tree = vscode.window.createTreeView('ralph.runs', {
    treeDataProvider: provider,
    showCollapseAll: true,
  });
  const wasLive = new Set<RunView>();

  /** Also keeps a countdown going. */
  async function followActivity(): Promise<void> {
    const live = tree.visible ? [...wasLive] : [];
    for (const view of live) activity.set(activityKey(view), await latestActivity(view));
    if (live.length > 0) provider.redraw();
  }

  function onChange(view: RunView | undefined): void {
    provider.redraw();
    if (view?.live) wasLive.add(view);
    else if (view && wasLive.delete(view) && tree.visible) void showOutcome(view);
  }

  async function showOutcome(view: RunView): Promise<void> {
    const { run } = view;
    await reveal([run.id, `attempt ${run.attempts.length}`]);
    await reveal([run.id, nextButtons(view).at(-1)?.command ?? 'status']);
  }

  async function reveal(keys: string[]): Promise<void> {
    const node = await provider.find(...keys);
    // A row that went away meanwhile is no fault.
    if (node)
      await tree
        .reveal(node, { select: false, expand: true })
        .then(undefined, (error) => log().debug(String(error)));
  }

  const timer = setInterval(() => void followActivity(), ACTIVITY_MS);
  subscriptions.push(
    provider,
    tree,
    { dispose: () => clearInterval(timer) },
    model.onDidChange(onChange),
    tree.onDidChangeSelection(({ selection: [node] }) => {
      const row = node && provider.rowOf(node);
      // Rows without a context are buttons and remarks.
      if (row?.context && model.find(row.selection.runId)) model.select(row.selection);
    }),
    registerCommand('ralph.reveal', async ({ runId }: Selection) => {
      await vscode.commands.executeCommand('ralph.runs.focus');
      await reveal([runId]);
    }),
    registerCommand('ralph.showOlder', () => model.loadOlder()),
  );
  return tree;
}

function topRows(model: RunsModel, activity: Map<string, string | undefined>): Row[] {
  const current = model.current;
  const runs = model.runs.map((view) => ({
    ...runRow(view, activity.get(activityKey(view))),
    expanded: current.includes(view),
  }));
  const unreadable = model.unreadable.map(({ id, message }): Row => ({
    key: id,
    selection: { runId: id },
    label: `Run ${id} cannot be opened`,
    icon: ICONS.warning,
    context: 'failure unreadable',
    expanded: true,
    children: () => [{ key: 'why', selection: { runId: id }, label: message }],
  }));
  const older = {
    key: 'older',
    selection: { runId: '' },
    label: 'Show Older Runs',
    icon: ['history'] as const,
    command: 'ralph.showOlder',
  };
  return [
    ...[...runs, ...unreadable].sort((a, b) => b.key.localeCompare(a.key)),
    ...(model.hasOlder ? [older] : []),
  ];
}

function activityKey({ run }: RunView): string {
  return `${run.id} ${run.attempts.length}`;
}

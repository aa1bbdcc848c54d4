import * as vscode from 'vscode';
import { attemptsOf } from '../../runs/job.ts';
import { currentJobs } from '../abilities.ts';
import { registerCommand } from '../errors.ts';
import { log } from '../log.ts';
import type { JobsModel, JobView } from '../model.ts';
import { nextSteps } from '../next-steps.ts';
import type { Selection } from '../selection.ts';
import { ICONS } from '../status.ts';
import { latestActivity } from './activity.ts';
import { jobRow } from './job-rows.ts';
import { RowProvider, type TreeNode } from './provider.ts';
import type { Row } from './row.ts';

const ACTIVITY_MS = 500;

/** The sidebar. */
export function registerTree(
  { subscriptions }: vscode.ExtensionContext,
  model: JobsModel,
): vscode.TreeView<TreeNode> {
  const activity = new Map<string, string | undefined>();
  const provider = new RowProvider(() => topRows(model, activity), model.ready);
  const tree = vscode.window.createTreeView('ralph.runs', {
    treeDataProvider: provider,
    showCollapseAll: true,
  });
  const wasLive = new Set<JobView>();

  /** Also keeps a countdown going. */
  async function followActivity(): Promise<void> {
    const live = tree.visible ? [...wasLive] : [];
    for (const view of live) activity.set(activityKey(view), await latestActivity(view));
    if (live.length > 0) provider.redraw();
  }

  function onChange(view: JobView | undefined): void {
    provider.redraw();
    if (view?.live) wasLive.add(view);
    else if (view && wasLive.delete(view) && tree.visible) void showOutcome(view);
  }

  async function showOutcome(view: JobView): Promise<void> {
    const { job } = view;
    await reveal([job.id, `attempt ${attemptsOf(job).length}`]);
    await reveal([job.id, nextSteps(view).at(-1)?.command ?? 'status']);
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
      if (row?.context && model.find(row.selection.jobId)) model.select(row.selection);
    }),
    registerCommand('ralph.reveal', async ({ jobId }: Selection) => {
      await vscode.commands.executeCommand('ralph.runs.focus');
      await reveal([jobId]);
    }),
    registerCommand('ralph.showOlder', () => model.loadOlder()),
  );
  return tree;
}

function topRows(model: JobsModel, activity: Map<string, string | undefined>): Row[] {
  const current = currentJobs(model);
  const jobs = model.jobs.map((view) => ({
    ...jobRow(view, activity.get(activityKey(view))),
    expanded: current.includes(view),
  }));
  const unreadable = model.unreadable.map(({ id, message }): Row => ({
    key: id,
    selection: { jobId: id },
    label: `Run ${id} cannot be opened`,
    icon: ICONS.warning,
    context: 'failure unreadable',
    expanded: true,
    children: () => [{ key: 'why', selection: { jobId: id }, label: message }],
  }));
  const older = {
    key: 'older',
    selection: { jobId: '' },
    label: 'Show Older Runs',
    icon: ['history'] as const,
    command: 'ralph.showOlder',
  };
  return [
    ...[...jobs, ...unreadable].sort((a, b) => b.key.localeCompare(a.key)),
    ...(model.hasOlder ? [older] : []),
  ];
}

function activityKey({ job }: JobView): string {
  const run = job.runs.at(-1);
  return `${run?.id} ${run?.attempts.length}`;
}

import * as vscode from 'vscode';
import { openLane, spentOf, titleOf } from '../run/queries.ts';
import { oneLine } from '../text.ts';
import { formatUsd, joinFacts } from '../view/format.ts';
import { describeSpent } from '../view/plan.ts';
import { explainEnding, phaseOf, statusOf } from '../view/status.ts';
import type { RunView } from './folder-runs.ts';
import { STATUS_ICONS } from './icons.ts';
import type { RunsModel } from './model.ts';
import { plain } from './plain.ts';

/** Shows the run that is live, waits for the user, or ended since the window opened. */
export function showStatusBar(model: RunsModel): vscode.Disposable {
  const item = vscode.window.createStatusBarItem('ralph.status', vscode.StatusBarAlignment.Left);
  item.name = 'Ralph';
  const openedAt = Date.now();
  let countdown: NodeJS.Timeout | undefined;

  function draw(): void {
    clearTimeout(countdown);
    const runs = model.current;
    const live = runs.filter((each) => each.live);
    const view = live[0] ?? runs.find(isNews);
    if (!view) return item.hide();

    const { run } = view;
    const { headline, kind, tone } = statusOf(view);
    const others = live.length > 1 && `${live.length - 1} more`;
    item.text = `$(${STATUS_ICONS[kind][0]}) Ralph: ${plain(joinFacts([view.live ? describeLive(view) : headline, others]))}`;
    const state = view.live ? phaseOf(view.run) : oneLine(explainEnding(view.run), 300);
    item.tooltip = plain([titleOf(run), state, describeSpent(spentOf(run))].join('\n'));
    item.backgroundColor =
      tone === 'attention' ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
    item.command = { title: 'Show Run', command: 'ralph.reveal', arguments: [{ runId: run.id }] };
    item.show();
    if (view.live && openLane(run)?.waiting) countdown = setTimeout(draw, 1000);
  }

  function isNews(view: RunView): boolean {
    return statusOf(view).tone === 'attention' || view.run.updatedAt > openedAt;
  }

  return vscode.Disposable.from(item, model.onDidChange(draw), { dispose: () => clearTimeout(countdown) });
}

function describeLive(view: RunView): string {
  const { headline } = statusOf(view);
  const { attempts, usd } = spentOf(view.run);
  if (headline.endsWith('…')) return headline;
  return joinFacts([
    attempts > 0 && `Attempt ${attempts}`,
    phaseOf(view.run),
    usd !== null && formatUsd(usd),
  ]);
}

import * as vscode from 'vscode';
import { formatUsd, joinFacts } from '../report/format.ts';
import { describeSpent, titleOf } from '../report/job.ts';
import { spentOf } from '../runs/job.ts';
import { oneLine } from '../text.ts';
import { currentJobs } from './abilities.ts';
import type { JobsModel, JobView } from './model.ts';
import { plain } from './plain.ts';
import { explainEnding, phaseOf, statusOf } from './status.ts';

/** Shows the job that is live, waits for the user, or ended since the window opened. */
export function showStatusBar(model: JobsModel): vscode.Disposable {
  const item = vscode.window.createStatusBarItem('ralph.status', vscode.StatusBarAlignment.Left);
  item.name = 'Ralph';
  const openedAt = Date.now();
  let countdown: NodeJS.Timeout | undefined;

  function draw(): void {
    clearTimeout(countdown);
    const jobs = currentJobs(model);
    const live = jobs.filter((each) => each.live);
    const view = live[0] ?? jobs.find(isNews);
    if (!view) return item.hide();

    const { job } = view;
    const { headline, icon, tone } = statusOf(view);
    const others = live.length > 1 && `${live.length - 1} more`;
    item.text = `$(${icon[0]}) Ralph: ${plain(joinFacts([view.live ? describeLive(view) : headline, others]))}`;
    const state = view.live ? phaseOf(view) : oneLine(explainEnding(view), 300);
    item.tooltip = plain([titleOf(job), state, describeSpent(spentOf(job))].join('\n'));
    item.backgroundColor =
      tone === 'attention' ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
    item.command = { title: 'Show Run', command: 'ralph.reveal', arguments: [{ jobId: job.id }] };
    item.show();
    if (view.live && job.runs.at(-1)?.waiting) countdown = setTimeout(draw, 1000);
  }

  function isNews(view: JobView): boolean {
    return statusOf(view).tone === 'attention' || (view.job.runs.at(-1)?.updatedAt ?? 0) > openedAt;
  }

  return vscode.Disposable.from(item, model.onDidChange(draw), { dispose: () => clearTimeout(countdown) });
}

function describeLive(view: JobView): string {
  const { headline } = statusOf(view);
  const { attempts, usd } = spentOf(view.job);
  if (headline.endsWith('…')) return headline;
  return joinFacts([attempts > 0 && `Attempt ${attempts}`, phaseOf(view), usd !== null && formatUsd(usd)]);
}

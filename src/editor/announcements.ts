import * as vscode from 'vscode';
import type { Ending } from '../loop/ending.ts';
import { titleOf } from '../report/job.ts';
import { endingOf, type Job } from '../runs/job.ts';
import { oneLine, plural } from '../text.ts';
import { currentJobs } from './abilities.ts';
import { type Buttons, notify, running } from './ask.ts';
import type { JobsModel, JobView } from './model.ts';
import { nextSteps } from './next-steps.ts';
import { explainEnding, statusOf } from './status.ts';

const MAX_BUTTONS = 3;
const LAST_INTERRUPTION = 'lastInterruption';

/** Gives one notification and a badge when a job ends, is interrupted or needs a person, wherever it runs. */
export function announceEndings(
  model: JobsModel,
  tree: vscode.TreeView<unknown>,
  memory: vscode.Memento,
): vscode.Disposable {
  const openedAt = Date.now();
  /** An interruption is null. A job that is live has no entry. */
  const known = new Map<string, Ending | null>();
  const wasLive = new Set<string>();
  const unseen = new Set<string>();

  function update(): void {
    const current = currentJobs(model);
    for (const view of model.jobs) {
      const { job } = view;
      if (view.live) {
        wasLive.add(job.id);
        known.delete(job.id);
        unseen.delete(job.id);
      } else if (known.get(job.id) !== endingOf(job)) {
        const isNews = known.has(job.id) || wasLive.has(job.id) || lastSignOf(job) > openedAt;
        known.set(job.id, endingOf(job));
        if (isNews || (current.includes(view) && isUntoldInterruption(job))) announce(view);
      }
    }
    drawBadge();
  }

  function isUntoldInterruption(job: Job): boolean {
    return !endingOf(job) && memory.get(LAST_INTERRUPTION) !== job.id;
  }

  function announce(view: JobView): void {
    const { job } = view;
    const { headline, tone } = statusOf(view);
    // The user who stopped it knows.
    if (tone === 'neutral') return;
    if (!endingOf(job)) void memory.update(LAST_INTERRUPTION, job.id);
    unseen.add(job.id);

    const steps = nextSteps(view).map(({ title, command, selection }) => [
      title,
      running(command, selection),
    ]);
    const show = ['Show Run', running('ralph.reveal', { jobId: job.id })];
    const buttons = Object.fromEntries([...steps, show].slice(0, MAX_BUTTONS)) as Buttons;
    const text = `${headline}: “${oneLine(titleOf(job), 50)}”. ${explainEnding(view)}`;
    notify(tone === 'good' || headline === 'Paused' ? 'Information' : 'Warning', text, buttons);
  }

  function drawBadge(): void {
    const waiting = currentJobs(model).filter((view) => statusOf(view).tone === 'attention');
    const { size } = new Set([
      ...waiting.map(({ job }) => job.id),
      ...[...unseen].filter((id) => model.find(id)),
    ]);
    tree.badge = { value: size, tooltip: size > 0 ? `${plural(size, 'run')} to look at` : '' };
  }

  function markSeen(): void {
    unseen.clear();
    drawBadge();
  }

  return vscode.Disposable.from(
    model.onDidChange(update),
    model.onDidSelect(markSeen),
    tree.onDidChangeVisibility(markSeen),
  );
}

function lastSignOf({ runs }: Job): number {
  return runs.at(-1)?.updatedAt ?? 0;
}

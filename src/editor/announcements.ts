import * as vscode from 'vscode';
import type { Ending } from '../run/ending.ts';
import { titleOf } from '../run/queries.ts';
import type { Run } from '../run/state.ts';
import { oneLine, plural } from '../text.ts';
import { explainEnding, statusOf } from '../view/status.ts';
import { type Buttons, notify, running } from './ask.ts';
import { nextButtons } from './buttons.ts';
import type { RunView } from './folder-runs.ts';
import type { RunsModel } from './model.ts';

const MAX_BUTTONS = 3;
const LAST_INTERRUPTION = 'lastInterruption';

/** Gives one notification and a badge when a run ends, is interrupted or needs a person, wherever it runs. */
export function announceEndings(
  model: RunsModel,
  tree: vscode.TreeView<unknown>,
  memory: vscode.Memento,
): vscode.Disposable {
  const openedAt = Date.now();
  /** An interruption is null. A run that is live has no entry. */
  const known = new Map<string, Ending | null>();
  const wasLive = new Set<string>();
  const unseen = new Set<string>();

  function update(): void {
    const current = model.current;
    for (const view of model.runs) {
      const { run } = view;
      if (view.live) {
        wasLive.add(run.id);
        known.delete(run.id);
        unseen.delete(run.id);
      } else if (known.get(run.id) !== run.ending) {
        const isNews = known.has(run.id) || wasLive.has(run.id) || run.updatedAt > openedAt;
        known.set(run.id, run.ending);
        if (isNews || (current.includes(view) && isUntoldInterruption(run))) announce(view);
      }
    }
    drawBadge();
  }

  function isUntoldInterruption(run: Run): boolean {
    return !run.ending && memory.get(LAST_INTERRUPTION) !== run.id;
  }

  function announce(view: RunView): void {
    const { run } = view;
    const { headline, tone } = statusOf(view);
    // The user who stopped it knows.
    if (tone === 'neutral') return;
    if (!run.ending) void memory.update(LAST_INTERRUPTION, run.id);
    unseen.add(run.id);

    const steps = nextButtons(view).map(({ title, command, selection }) => [
      title,
      running(command, selection),
    ]);
    const show = ['Show Run', running('ralph.reveal', { runId: run.id })];
    const buttons = Object.fromEntries([...steps, show].slice(0, MAX_BUTTONS)) as Buttons;
    const text = `${headline}: “${oneLine(titleOf(run), 50)}”. ${explainEnding(view.run)}`;
    notify(tone === 'good' || headline === 'Paused' ? 'Information' : 'Warning', text, buttons);
  }

  function drawBadge(): void {
    const waiting = model.current.filter((view) => statusOf(view).tone === 'attention');
    const { size } = new Set([
      ...waiting.map(({ run }) => run.id),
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

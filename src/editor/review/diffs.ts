import { basename } from 'node:path';
import * as vscode from 'vscode';
import type { FileChange } from '../../checkpoints/types.ts';
import { RalphError } from '../../errors.ts';
import { describeAttempt } from '../../view/attempt.ts';
import { columnForFiles } from '../columns.ts';
import type { RunView } from '../folder-runs.ts';
import type { Selection } from '../selection.ts';
import { fileUri } from '../uris.ts';
import { type Comparison, nameOf } from './comparison.ts';
import type { Review, Reviewed } from './review.ts';
import { selectionOrLatest, viewOf } from './selected.ts';
import { versionUri } from './versions.ts';

/** `paths` narrows the diff to these files. */
export type DiffRequest = Selection & { since?: number; paths?: string[] };

/** VS Code loads every file of a multi-file diff before it draws any, so a long one comes in pages. */
const PAGE_FILES = 50;

interface DiffPage {
  request: DiffRequest;
  start: number;
  total: number;
}

/** Opens diffs, and remembers which page of which comparison each multi-file diff shows. */
export class Diffs {
  private readonly pages = new Map<string, DiffPage>();

  constructor(private readonly review: Review) {}

  /** The multi-file diff in front. The stable API tells nothing about such a tab but its label. */
  get active(): DiffPage | undefined {
    return this.pages.get(
      vscode.window.tabGroups.activeTabGroup.activeTab?.label.replace(/ \([^(]*\)$/, '') ?? '',
    );
  }

  async openFile(request: DiffRequest, options: vscode.TextDocumentShowOptions = {}): Promise<void> {
    const { view, comparison, changes } = this.select(request);
    const change = changes.get(request.path ?? '');
    if (!change) throw new RalphError('usage', `${nameOf(comparison)} has no change to ${request.path}.`);
    await vscode.commands.executeCommand(
      'vscode.diff',
      ...sidesOf(view, comparison, change),
      `${basename(change.path)} (${nameOf(comparison)})`,
      { viewColumn: columnForFiles(), preview: true, preserveFocus: true, ...options },
    );
  }

  async openAll(given?: DiffRequest, start = 0): Promise<void> {
    const request: DiffRequest = await selectionOrLatest(this.review.model, given);
    const { view, comparison, changes } = this.select(request);
    const paths = (request.paths?.filter((path) => changes.has(path)) ?? [...changes.keys()]).sort();
    if (paths.length === 0)
      return void vscode.window.showInformationMessage(`${nameOf(comparison)}: no file changed.`);

    const shown = paths.slice(start, start + PAGE_FILES);
    const part =
      shown.length < paths.length ? `, ${start + 1}–${start + shown.length} of ${paths.length}` : '';
    const title = `Ralph: ${nameOf(comparison)}${part}`;
    const resources = shown.map((path) => {
      const change = changes.get(path)!;
      const [before, after] = sidesOf(view, comparison, change);
      return [fileUri(view, path), change.before ? before : undefined, change.after ? after : undefined];
    });
    this.pages.set(title, { request, start, total: paths.length });
    await vscode.commands.executeCommand('vscode.changes', title, resources);
  }

  async turnPage(by: 1 | -1): Promise<void> {
    const { active } = this;
    const start = (active?.start ?? 0) + by * PAGE_FILES;
    if (active && start >= 0 && start < active.total)
      await this.replaceActive(() => this.openAll(active.request, start));
  }

  /** Opens another diff in place of the one in front, so that stepping leaves no trail of tabs. */
  async replaceActive(open: () => Promise<void>): Promise<void> {
    const { tabGroups } = vscode.window;
    const label = tabGroups.activeTabGroup.activeTab?.label;
    await open();
    const old = tabGroups.activeTabGroup.tabs.find((tab) => tab.label === label && !tab.isActive);
    if (old) await tabGroups.close(old, true);
  }

  async compare(given?: Selection): Promise<void> {
    const selection = await selectionOrLatest(this.review.model, given);
    const attempts = viewOf(this.review.model, selection).run.attempts.filter(({ after }) => after);
    const items = [
      { label: 'Baseline', description: 'before the run', number: 0 },
      ...attempts.map((attempt) => ({
        label: `Attempt ${attempt.number}`,
        description: describeAttempt(attempt),
        number: attempt.number,
      })),
    ].reverse();
    const title = 'Compare Attempts';
    const first =
      items.find(({ number }) => number === given?.attempt) ??
      (await vscode.window.showQuickPick(items, { title, placeHolder: 'Compare the files after…' }));
    if (!first) return;
    const others = items.filter((item) => item !== first);
    const second = await vscode.window.showQuickPick(others, {
      title,
      placeHolder: `Compare ${first.label} with…`,
    });
    if (!second) return;
    const [since, attempt] = [first.number, second.number].sort((a, b) => a - b);
    await this.openAll({ runId: selection.runId, since, attempt });
  }

  private select({ runId, attempt, since, path }: DiffRequest): Reviewed {
    viewOf(this.review.model, { runId });
    this.review.model.select({ runId, attempt, path });
    this.review.show({ runId, attempt, since });
    return this.review.current!;
  }
}

/** Lets the buttons of a multi-file diff know whether it has other pages. */
export function trackPages(diffs: Diffs): vscode.Disposable {
  let known = '';
  function update(): void {
    const { start = 0, total = 0 } = diffs.active ?? {};
    const keys = { 'ralph.hasPreviousFiles': start > 0, 'ralph.hasNextFiles': start + PAGE_FILES < total };
    if (known === JSON.stringify(keys)) return;
    known = JSON.stringify(keys);
    for (const entry of Object.entries(keys)) void vscode.commands.executeCommand('setContext', ...entry);
  }
  const { tabGroups } = vscode.window;
  return vscode.Disposable.from(tabGroups.onDidChangeTabs(update), tabGroups.onDidChangeTabGroups(update));
}

function sidesOf(view: RunView, comparison: Comparison, change: FileChange): vscode.Uri[] {
  return (['before', 'after'] as const).map((side) => versionUri(view, { ...comparison, ...change, side }));
}

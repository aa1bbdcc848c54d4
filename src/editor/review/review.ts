import { relative, sep } from 'node:path';
import * as vscode from 'vscode';
import type { FileChange } from '../../checkpoints/types.ts';
import { linesOf, MAX_TEXT } from '../../edits/hunks.ts';
import type { RunView } from '../folder-runs.ts';
import type { RunsModel } from '../model.ts';
import { fileUri } from '../uris.ts';
import { type ChangedFile, changesOf, type Comparison, stepsOf } from './comparison.ts';
import { changeBetween, type Mark, markOf, marksIn, type TextChange } from './marks.ts';
import { versionOf, Versions } from './versions.ts';

export interface Reviewed {
  view: RunView;
  comparison: Comparison;
  changes: Map<string, FileChange>;
}

/** A changed file's hunks, placed in one version of a document. */
export interface Marked {
  file: ChangedFile;
  change: TextChange;
  marks: Mark[];
  version: number;
}

/** Which changes are under review, and where they lie in the documents that are open. */
export class Review implements vscode.Disposable {
  current: Reviewed | undefined;
  readonly versions: Versions;

  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;

  private identity = '';
  private readonly compared = new WeakMap<
    vscode.TextDocument,
    { key: string; change: Promise<TextChange | null> }
  >();
  private readonly subscriptions: vscode.Disposable;

  constructor(readonly model: RunsModel) {
    this.versions = new Versions(model);
    this.subscriptions = vscode.Disposable.from(
      model.onDidSelect((selection) =>
        this.show(selection && { runId: selection.runId, attempt: selection.attempt }),
      ),
      model.onDidChange(() => this.show(this.current?.comparison)),
      this.changed,
    );
  }

  /** Reviews this comparison, or nothing. */
  show(comparison: Comparison | undefined): void {
    const view = comparison && this.model.find(comparison.runId);
    const steps = view ? stepsOf(view.run, comparison) : [];
    const identity = view ? JSON.stringify([comparison, steps.length]) : '';
    if (identity === this.identity) return;
    this.identity = identity;
    this.current = view && { view, comparison, changes: changesOf(steps) };
    this.changed.fire();
  }

  /** The change that a side of a diff shows, or that the review has for a real file. */
  fileAt(uri: vscode.Uri): ChangedFile | undefined {
    if (uri.scheme !== 'file') return versionOf(uri);
    if (!this.current) return undefined;
    const { view, comparison, changes } = this.current;
    const change = changes.get(relative(fileUri(view, '').fsPath, uri.fsPath).replaceAll(sep, '/'));
    return change && { ...comparison, ...change };
  }

  /** Undefined for a document that has no change, is binary or is too large. */
  async marked(document: vscode.TextDocument, file = this.fileAt(document.uri)): Promise<Marked | undefined> {
    const change = file && document.lineCount <= MAX_TEXT.lines && (await this.changeOf(document, file));
    if (!change) return undefined;
    const { version } = document;
    const side = versionOf(document.uri)?.side;
    if (side) {
      const marks = change.hunks.map((hunk) => markOf(hunk, [side === 'before' ? hunk.old : hunk.new]));
      return { file, change, marks, version };
    }
    const now = linesOf(document.getText());
    return now ? { file, change, marks: await marksIn(now, change), version } : undefined;
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private changeOf(document: vscode.TextDocument, file: ChangedFile): Promise<TextChange | null> {
    const { encoding } = document;
    const key = [file.before, file.after, encoding].join();
    const known = this.compared.get(document);
    if (known?.key === key) return known.change;
    const change = Promise.all(
      [file.before, file.after].map((blob) => this.versions.readLines(file, blob, encoding)),
    ).then(([before, after]) => (before && after ? changeBetween(before, after) : null));
    this.compared.set(document, { key, change });
    return change;
  }
}

import * as vscode from 'vscode';
import { columnForFiles } from '../columns.ts';
import { fileUri } from '../uris.ts';
import { type ChangedFile, changesOf, stepsOf } from './comparison.ts';
import type { Diffs } from './diffs.ts';
import type { Review } from './review.ts';
import { viewOf } from './selected.ts';
import { versionOf, versionUri } from './versions.ts';

type Direction = 1 | -1;

/** How many files with nothing to show, such as binary ones, a step passes over. */
const MOST_SKIPPED = 50;
const HINT_MS = 3000;

/** Selects the neighbouring attempt. A diff that is in front moves on with it. */
export async function stepAttempt(review: Review, diffs: Diffs, by: Direction): Promise<void> {
  const tab = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  const shown = tab instanceof vscode.TabInputTextDiff ? versionOf(tab.modified) : undefined;
  const inDiff = shown ?? diffs.active?.request;
  const from = inDiff ?? review.current?.comparison;
  if (!from) return;

  const { run } = viewOf(review.model, from);
  const numbers = run.attempts.flatMap(({ number, changes }) =>
    !inDiff || changes.length > 0 ? number : [],
  );
  const ahead = numbers.filter(
    (number) => from.attempt === undefined || Math.sign(number - from.attempt) === by,
  );
  const next = { runId: run.id, attempt: ahead.at(by > 0 ? 0 : -1) };
  if (next.attempt === undefined) return hint(`No ${by > 0 ? 'later' : 'earlier'} attempt`);
  if (!inDiff) return review.model.select(next);

  await diffs.replaceActive(() =>
    shown && changesOf(stepsOf(run, next)).has(shown.path)
      ? diffs.openFile({ ...next, path: shown.path }, { preserveFocus: false })
      : diffs.openAll(next),
  );
}

/** Goes to the neighbouring change, on through the other files and round again, in diffs or in real files. */
export async function stepChange(review: Review, diffs: Diffs, by: Direction): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  const here = editor && review.fileAt(editor.document.uri);
  if (here) {
    const { line } = editor.selection.active;
    const ahead = (await startsIn(review, editor.document)).filter((start) => Math.sign(start - line) === by);
    const range = cursorAt(ahead, by);
    if (range) {
      editor.selection = new vscode.Selection(range.start, range.start);
      return editor.revealRange(range, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
    }
  }

  const inDiff = editor !== undefined && versionOf(editor.document.uri) !== undefined;
  for (const file of filesAfter(review, here, by).slice(0, MOST_SKIPPED)) {
    const view = viewOf(review.model, file);
    const uri = inDiff ? versionUri(view, { ...file, side: 'after' }) : fileUri(view, file.path);
    const document = await vscode.workspace.openTextDocument(uri).then(undefined, () => undefined);
    const selection = document && cursorAt(await startsIn(review, document), by);
    if (!selection) continue;
    if (inDiff) await diffs.openFile(file, { selection, preserveFocus: false });
    else await vscode.window.showTextDocument(document, { selection, viewColumn: columnForFiles() });
    return;
  }
  hint('No changed line is left');
}

async function startsIn(review: Review, document: vscode.TextDocument): Promise<number[]> {
  const marks = (await review.marked(document))?.marks ?? [];
  return marks.map(({ ranges }) => Math.min(ranges[0]!.start, document.lineCount - 1));
}

function cursorAt(lines: number[], by: Direction): vscode.Range | undefined {
  const line = lines.at(by > 0 ? 0 : -1);
  return line === undefined ? undefined : new vscode.Range(line, 0, line, 0);
}

/** The comparison's files in the order of the step, ending with `here`. */
function filesAfter(review: Review, here: ChangedFile | undefined, by: Direction): ChangedFile[] {
  const from = here ?? review.current?.comparison;
  if (!from) return [];
  const { runId, attempt, since } = from;
  const changes = changesOf(stepsOf(viewOf(review.model, from).run, from));
  const paths = [...changes.keys()].sort();
  if (by < 0) paths.reverse();
  const next = paths.indexOf(here?.path ?? '') + 1;
  return [...paths.slice(next), ...paths.slice(0, next)].map((path) => ({
    runId,
    attempt,
    since,
    ...changes.get(path)!,
  }));
}

function hint(text: string): void {
  vscode.window.setStatusBarMessage(text, HINT_MS);
}

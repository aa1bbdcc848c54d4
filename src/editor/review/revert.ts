import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import { type Hunk, type Lines, linesOf } from '../../edits/hunks.ts';
import { RalphError } from '../../errors.ts';
import { reportError } from '../errors.ts';
import { plain } from '../plain.ts';
import { fileUri } from '../uris.ts';
import { type ChangedFile, historyOf, stepsOf } from './comparison.ts';
import { markAt, marksIn, type TextChange } from './marks.ts';
import type { Review } from './review.ts';
import { viewOf } from './selected.ts';

/** A hover names its target. A menu gives a `Uri`, and a key nothing: both mean the active editor. */
export type Target = { file: ChangedFile; hunk?: Hunk } | vscode.Uri | undefined;

/** Takes one hunk out of the real file as an ordinary edit, so that the editor's own Undo works too. */
export async function revertChange(review: Review, target: Target): Promise<void> {
  const { file, hunk } = target && 'file' in target ? target : await changeAtCursor(review);
  if (file.before === null || file.after === null) return revertShownFile(review, { file });

  const document = await vscode.workspace.openTextDocument(fileUri(viewOf(review.model, file), file.path));
  const marked = await review.marked(document, file);
  const mark = marked?.marks.find((each) => isDeepStrictEqual(each.hunk, hunk));
  const before = linesOf(document.getText());
  if (!marked || !mark?.intact || !before) throw editedSince();

  const place = mark.ranges[0]!;
  const restored = marked.change.before.slice(mark.hunk.old.start, mark.hunk.old.end);
  await replaceLines(document, marked.version, place, restored);
  const undo: TextChange = {
    before,
    after: [...before.slice(0, place.start), ...restored, ...before.slice(place.end)],
    hunks: [{ old: place, new: { start: place.start, end: place.start + restored.length } }],
  };
  void vscode.window
    .showInformationMessage(plain(`Reverted a change in ${file.path}.`), 'Undo')
    .then((button) => button && takeBack(document.uri, undo).catch(reportError));
}

/** Brings a file back to how it was before the first reviewed attempt that changed it. */
export async function revertShownFile(review: Review, target: Target): Promise<void> {
  const uri = target instanceof vscode.Uri ? target : vscode.window.activeTextEditor?.document.uri;
  const file = target && 'file' in target ? target.file : uri && review.fileAt(uri);
  const first = file && historyOf(stepsOf(viewOf(review.model, file).run, file), file.path)[0];
  if (!first) throw new RalphError('usage', 'No attempt under review changed this file.');
  await vscode.commands.executeCommand('ralph.revertFile', {
    runId: file.runId,
    attempt: first.attempt,
    path: file.path,
  });
}

async function changeAtCursor(review: Review): Promise<{ file: ChangedFile; hunk: Hunk }> {
  const editor = vscode.window.activeTextEditor;
  const marked = editor && (await review.marked(editor.document));
  const mark = marked && markAt(marked.marks, editor.selection.active.line);
  if (!mark) throw new RalphError('usage', 'Put the cursor on a changed line first.');
  return { file: marked.file, hunk: mark.hunk };
}

async function takeBack(uri: vscode.Uri, change: TextChange): Promise<void> {
  const document = await vscode.workspace.openTextDocument(uri);
  const { version } = document;
  const [mark] = await marksIn(linesOf(document.getText()) ?? [], change);
  if (!mark?.intact) throw editedSince();
  await replaceLines(
    document,
    version,
    mark.ranges[0]!,
    change.before.slice(mark.hunk.old.start, mark.hunk.old.end),
  );
}

/** Saves the file, for the agent and the checks to see, unless that would also save the user's unsaved text. */
async function replaceLines(
  document: vscode.TextDocument,
  version: number,
  { start, end }: Lines,
  lines: string[],
): Promise<void> {
  const { isDirty, lineCount, uri } = document;
  const edit = new vscode.WorkspaceEdit();
  if (end < lineCount) {
    edit.replace(uri, new vscode.Range(start, 0, end, 0), lines.map((line) => `${line}\n`).join(''));
  } else {
    // The last line has no line break after it, so the one before it is replaced instead.
    const from = start > 0 ? document.lineAt(start - 1).range.end : new vscode.Position(0, 0);
    const text = (start > 0 ? ['', ...lines] : lines).join('\n');
    edit.replace(uri, new vscode.Range(from, document.lineAt(lineCount - 1).range.end), text);
  }
  if (document.version !== version || !(await vscode.workspace.applyEdit(edit))) throw editedSince();
  if (!isDirty) await document.save();
}

function editedSince(): RalphError {
  return new RalphError('usage', 'These lines have been edited since, so Ralph has left them as they are.');
}

import { readFile } from 'node:fs/promises';
import * as vscode from 'vscode';
import { reportSave } from '../engine/control.ts';
import { rootOf } from '../engine/runs.ts';
import { reportError } from './errors.ts';
import { RunsModel } from './model.ts';
import { pathWithin } from './uris.ts';

type Saved = vscode.TextDocument | vscode.NotebookDocument;

/** Tells live runs what each save changed on the disk. That much is the user's, and no more of the file. */
export function reportSaves(model: RunsModel): vscode.Disposable {
  const overwritten = new WeakMap<Saved, Promise<Buffer | null | undefined>>();
  const matters = ({ uri }: Saved): boolean => uri.scheme === 'file' && model.runs.some(({ live }) => live);

  function willSave(document: Saved, event: { waitUntil(work: Thenable<unknown>): void }): void {
    if (!matters(document)) return;
    const bytes = readFile(document.uri.fsPath).catch((error: NodeJS.ErrnoException) =>
      error.code === 'ENOENT' ? null : undefined,
    );
    overwritten.set(document, bytes);
    event.waitUntil(bytes.then(() => undefined));
  }

  async function didSave(document: Saved): Promise<void> {
    const before = overwritten.get(document);
    overwritten.delete(document);
    if (!matters(document)) return;
    const after = await savedBytes(document);
    await tellLiveRuns(model, document.uri, await before, after);
  }

  const onSave = (document: Saved): void => void didSave(document).catch(reportError);
  return vscode.Disposable.from(
    vscode.workspace.onWillSaveTextDocument((event) => willSave(event.document, event)),
    vscode.workspace.onWillSaveNotebookDocument((event) => willSave(event.notebook, event)),
    vscode.workspace.onDidSaveTextDocument(onSave),
    vscode.workspace.onDidSaveNotebookDocument(onSave),
  );
}

export async function tellLiveRuns(
  model: RunsModel,
  uri: vscode.Uri,
  before: Buffer | null | undefined,
  after: Buffer,
): Promise<void> {
  for (const { workspace, run } of model.runs.filter(({ live }) => live)) {
    const path = await pathWithin(rootOf(workspace, run), uri);
    if (path) await reportSave(workspace, run.id, { path, before, after });
  }
}

/** The agent may write to the file straight after the save, so the editor's own text is the better witness. */
async function savedBytes(document: Saved): Promise<Buffer> {
  if (!('getText' in document) || document.isDirty) return readFile(document.uri.fsPath);
  return Buffer.from(await vscode.workspace.encode(document.getText(), { encoding: document.encoding }));
}

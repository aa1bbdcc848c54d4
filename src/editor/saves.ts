import * as vscode from 'vscode';
import { tellJob } from '../runs/control.ts';
import { rootOf } from '../runs/job.ts';
import { reportError } from './errors.ts';
import type { JobsModel } from './model.ts';
import { pathWithin } from './uris.ts';

/** Tells live jobs which files the user saves, so that those edits are never put on the agent. */
export function reportSaves(model: JobsModel): vscode.Disposable {
  const onSave = ({ uri }: { uri: vscode.Uri }): void => void reportSave(model, uri).catch(reportError);
  return vscode.Disposable.from(
    vscode.workspace.onDidSaveTextDocument(onSave),
    vscode.workspace.onDidSaveNotebookDocument(onSave),
  );
}

export async function reportSave(model: JobsModel, uri: vscode.Uri): Promise<void> {
  await model.ready;
  for (const { workspace, job } of model.jobs.filter(({ live }) => live)) {
    const path = await pathWithin(rootOf(workspace, job), uri);
    if (path) await tellJob(workspace, job.id, { type: 'saved', path });
  }
}

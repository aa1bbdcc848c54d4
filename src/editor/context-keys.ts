import * as vscode from 'vscode';
import { abilitiesOf, currentJobs } from './abilities.ts';
import type { JobsModel } from './model.ts';

/** Keeps `ralph.can`, by which the manifest offers only the commands that apply now. */
export function publishAbilities(model: JobsModel): vscode.Disposable {
  let published: string | undefined;

  function publish(): void {
    const selected = model.selection && model.find(model.selection.jobId);
    const words = [...currentJobs(model), ...(selected ? [selected] : [])].flatMap(abilitiesOf);
    const value = [...new Set(words)].join(' ');
    if (value !== published) void vscode.commands.executeCommand('setContext', 'ralph.can', value);
    published = value;
  }

  return vscode.Disposable.from(model.onDidChange(publish), model.onDidSelect(publish));
}

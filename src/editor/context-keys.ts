import * as vscode from 'vscode';
import { abilitiesOf } from '../view/abilities.ts';
import type { RunsModel } from './model.ts';

/** Keeps `ralph.can`, by which the manifest offers only the commands that apply now. */
export function publishAbilities(model: RunsModel): vscode.Disposable {
  let published: string | undefined;

  function publish(): void {
    const selected = model.selection && model.find(model.selection.runId);
    const words = [...model.current, ...(selected ? [selected] : [])].flatMap(abilitiesOf);
    const value = [...new Set(words)].join(' ');
    if (value !== published) void vscode.commands.executeCommand('setContext', 'ralph.can', value);
    published = value;
  }

  return vscode.Disposable.from(model.onDidChange(publish), model.onDidSelect(publish));
}

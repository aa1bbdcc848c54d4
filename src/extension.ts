import type * as vscode from 'vscode';
import { JobsModel } from './editor/model.ts';

export function activate(context: vscode.ExtensionContext): void {
  const model = new JobsModel();
  context.subscriptions.push(model);
}

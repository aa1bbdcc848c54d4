import type * as vscode from 'vscode';
import { announceEndings } from './editor/announcements.ts';
import { registerCommands } from './editor/commands/register.ts';
import { publishAbilities } from './editor/context-keys.ts';
import { JobsModel } from './editor/model.ts';
import { registerPanel } from './editor/panel/register.ts';
import { showProblems } from './editor/problems.ts';
import { registerReview } from './editor/review/register.ts';
import { reportSaves } from './editor/saves.ts';
import { registerStart } from './editor/start/register.ts';
import { showStatusBar } from './editor/status-bar.ts';
import { registerTree } from './editor/tree/register.ts';

export function activate(context: vscode.ExtensionContext): void {
  const model = new JobsModel();
  const tree = registerTree(context, model);
  registerStart(context, model);
  registerCommands(context, model);
  registerPanel(context, model);
  registerReview(context, model);
  context.subscriptions.push(
    model,
    announceEndings(model, tree, context.workspaceState),
    publishAbilities(model),
    reportSaves(model),
    showProblems(model),
    showStatusBar(model),
  );
}

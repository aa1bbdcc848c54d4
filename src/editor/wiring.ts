import type * as vscode from 'vscode';
import { announceEndings } from './announcements.ts';
import { registerCommands } from './commands/register.ts';
import { publishAbilities } from './context-keys.ts';
import { recoverWhenSelected, undoSwapsAtOnce } from './interrupted.ts';
import { RunsModel } from './model.ts';
import { registerPanel } from './panel/register.ts';
import { showProblems } from './problems.ts';
import { registerReview } from './review/register.ts';
import type { Versions } from './review/versions.ts';
import { reportSaves } from './saves.ts';
import { registerStart } from './start/register.ts';
import { showStatusBar } from './status-bar.ts';
import { registerTree } from './tree/register.ts';

/** Connects every view and command to the one model. Gives what the checkpoint file system reads from. */
export function wire(context: vscode.ExtensionContext): Versions {
  const model = new RunsModel();
  const tree = registerTree(context, model);
  registerStart(context, model);
  registerCommands(context, model);
  registerPanel(context, model);
  const versions = registerReview(context, model);
  context.subscriptions.push(
    model,
    announceEndings(model, tree, context.workspaceState),
    publishAbilities(model),
    recoverWhenSelected(model),
    undoSwapsAtOnce(model),
    reportSaves(model),
    showProblems(model),
    showStatusBar(model),
  );
  return versions;
}

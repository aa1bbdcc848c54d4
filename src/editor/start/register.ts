import * as vscode from 'vscode';
import { clip } from '../../text.ts';
import { registerCommand } from '../errors.ts';
import { loadLoop } from '../load.ts';
import type { RunsModel } from '../model.ts';
import type { Draft } from './draft.ts';
import { pathInFolder } from './folder.ts';
import type { BoxAnswer } from './goal-box.ts';
import type { Origin } from './run-loop.ts';

const MAX_EXCERPT = 8000;

/** Run Loop, and the places from which it can be started. */
export function registerStart({ subscriptions }: vscode.ExtensionContext, model: RunsModel): void {
  const onFile = (key: 'goalFile' | 'tasks') => (given?: vscode.Uri) => {
    const uri = given ?? vscode.window.activeTextEditor?.document.uri;
    return runLoop(
      model,
      uri && { uri, fill: (draft) => ({ file: { [key]: pathInFolder(draft.folder, uri) } }) },
    );
  };

  subscriptions.push(
    registerCommand('ralph.runLoop', () => runLoop(model)),
    registerCommand('ralph.runOnSelection', () => runLoop(model, selectedCode())),
    registerCommand('ralph.runOnProblem', (uri: vscode.Uri, problem: vscode.Diagnostic) =>
      runLoop(model, { uri, fill: (draft) => ({ goal: goalFor(pathInFolder(draft.folder, uri), problem) }) }),
    ),
    registerCommand('ralph.runTasks', onFile('tasks')),
    registerCommand('ralph.runGoalFile', onFile('goalFile')),
    registerCommand('ralph.followBoxLink', async (answer: BoxAnswer) =>
      (await import('./goal-box.ts')).followBoxLink(answer),
    ),
    vscode.languages.registerCodeActionsProvider(
      { scheme: 'file' },
      { provideCodeActions: (document, _range, { diagnostics }) => fixActions(document.uri, diagnostics) },
      { providedCodeActionKinds: [vscode.CodeActionKind.QuickFix] },
    ),
  );
}

export async function runLoop(model: RunsModel, origin?: Origin): Promise<void> {
  await loadLoop();
  await (await import('./run-loop.ts')).askAndRun(model, origin);
}

function selectedCode(): Origin | undefined {
  const editor = vscode.window.activeTextEditor;
  if (!editor || editor.selection.isEmpty) return undefined;
  const { document, selection } = editor;
  const first = selection.start.line + 1;
  const last = selection.end.line + (selection.end.character > 0 ? 1 : 0);
  const text = clip(document.getText(selection), MAX_EXCERPT).trimEnd().replace(/^/gm, '    ');
  const place = (draft: Draft): string =>
    `${pathInFolder(draft.folder, document.uri)}:${first}${last > first ? `-${last}` : ''}`;
  return { uri: document.uri, fill: (draft) => ({ excerpt: { place: place(draft), text } }) };
}

/** One action, for the gravest problem under the cursor. */
function fixActions(uri: vscode.Uri, diagnostics: readonly vscode.Diagnostic[]): vscode.CodeAction[] {
  const [problem] = diagnostics
    .filter(({ severity }) => severity <= vscode.DiagnosticSeverity.Warning)
    .sort((a, b) => a.severity - b.severity);
  if (!problem || !vscode.workspace.isTrusted || !vscode.workspace.getWorkspaceFolder(uri)) return [];
  const title = 'Fix with Ralph…';
  const command = { title, command: 'ralph.runOnProblem', arguments: [uri, problem] };
  return [{ title, kind: vscode.CodeActionKind.QuickFix, diagnostics: [problem], command }];
}

function goalFor(path: string, { range, message }: vscode.Diagnostic): string {
  return `Fix this problem at ${path}:${range.start.line + 1}: ${clip(message, MAX_EXCERPT)}`;
}

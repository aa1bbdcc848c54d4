import * as vscode from 'vscode';
import { loadConfig } from '../../config/load.ts';
import { registerCommand } from '../errors.ts';
import { preferredAgents } from '../settings.ts';
import { chooseFolder } from '../start/folder.ts';

const REPORT = vscode.Uri.from({ scheme: 'ralph-doctor', path: 'Ralph Doctor' });

/** Shows, in a read-only editor, what Ralph finds, where, and at which version. */
export function registerDoctor(): vscode.Disposable {
  const changed = new vscode.EventEmitter<vscode.Uri>();
  let report = 'Run "Ralph: Doctor" to check the set-up.';

  return vscode.Disposable.from(
    changed,
    vscode.workspace.registerTextDocumentContentProvider(REPORT.scheme, {
      onDidChange: changed.event,
      provideTextDocumentContent: () => report,
    }),
    registerCommand('ralph.doctor', async (within?: vscode.Uri) => {
      const folder = await chooseFolder(within);
      if (!folder) return;
      const progress = { location: vscode.ProgressLocation.Window, title: 'Ralph is checking the set-up' };
      report = await vscode.window.withProgress(progress, () => examine(folder.uri.fsPath));
      changed.fire(REPORT);
      await vscode.window.showTextDocument(REPORT);
    }),
  );
}

async function examine(folder: string): Promise<string> {
  const { diagnose } = await import('../../view/doctor.ts');
  // The report itself names what is wrong with ralph.json.
  const agents = await loadConfig(folder).then(preferredAgents, () => undefined);
  const [{ text, ready }, models] = await Promise.all([
    diagnose(folder, { agents }),
    vscode.lm.selectChatModels(),
  ]);
  const names = models.map(({ id }) => id).join(', ') || 'no language models';
  return `${text}${'VS Code'.padEnd(13)}${vscode.version}, with ${names}\n${ready ? '\nReady to run.\n' : ''}`;
}

import * as vscode from 'vscode';
import { loadViews } from './editor/load.ts';
import { registerCheckpointFiles } from './editor/review/file-system.ts';

/** Returns at once. What the editor may ask for straight away waits for the rest of Ralph to load. */
export function activate(context: vscode.ExtensionContext): void {
  const { commands } = context.extension.packageJSON.contributes as { commands: { command: string }[] };
  const waitingCommands = vscode.Disposable.from(
    ...commands.map(({ command }) =>
      vscode.commands.registerCommand(command, (...args: unknown[]) =>
        wired.then(() => vscode.commands.executeCommand(command, ...args)),
      ),
    ),
  );
  const wired = loadViews().then(({ wire }) => {
    waitingCommands.dispose();
    return wire(context);
  });
  context.subscriptions.push(registerCheckpointFiles(async (uri) => (await wired).readFile(uri)));
}

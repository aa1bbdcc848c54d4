import * as vscode from 'vscode';
import { plain } from '../plain.ts';

/** An entry of a menu. Its texts are shown as they are. */
export interface Choice {
  icon: string;
  label: string;
  description?: string;
  run(): unknown;
}

/** Shows a menu, in which a string starts a group, and runs the entry that the user picks. */
export async function runMenu(placeHolder: string, entries: (Choice | string)[]): Promise<void> {
  const items = entries.map((entry): vscode.QuickPickItem & { choice?: Choice } =>
    typeof entry === 'string'
      ? { label: entry, kind: vscode.QuickPickItemKind.Separator }
      : {
          label: `$(${entry.icon}) ${plain(entry.label)}`,
          description: plain(entry.description ?? ''),
          choice: entry,
        },
  );
  const picked = await vscode.window.showQuickPick(items, {
    title: 'Ralph: Run Loop',
    placeHolder,
    ignoreFocusOut: true,
  });
  await picked?.choice?.run();
}

/** Gives the text without surrounding blanks, or nothing if the user cancels. */
export async function askText(options: vscode.InputBoxOptions): Promise<string | undefined> {
  const text = await vscode.window.showInputBox({
    title: 'Ralph: Run Loop',
    ignoreFocusOut: true,
    ...options,
  });
  return text?.trim();
}

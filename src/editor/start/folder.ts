import { relative, sep } from 'node:path';
import * as vscode from 'vscode';
import { notify, running } from '../ask.ts';

/** The folder that holds `within`, the only one, or the one that the user picks. Says why if there is none to use. */
export async function chooseFolder(within?: vscode.Uri): Promise<vscode.WorkspaceFolder | undefined> {
  const { workspaceFolders: folders = [], isTrusted } = vscode.workspace;
  if (folders.length === 0) {
    notify('Error', 'Ralph works on a folder, and none is open.', {
      'Open Folder': running('vscode.openFolder'),
    });
    return undefined;
  }
  if (!isTrusted) {
    notify(
      'Warning',
      "Ralph runs this folder's checks and a coding agent, so it needs you to trust the folder first.",
      {
        'Manage Workspace Trust': running('workbench.trust.manage'),
      },
    );
    return undefined;
  }
  const holder = within instanceof vscode.Uri ? vscode.workspace.getWorkspaceFolder(within) : undefined;
  if (holder ?? folders.length === 1) return holder ?? folders[0];
  return vscode.window.showWorkspaceFolderPick({ placeHolder: 'Which folder should Ralph work on?' });
}

export function pathInFolder(folder: vscode.WorkspaceFolder, uri: vscode.Uri): string {
  return relative(folder.uri.fsPath, uri.fsPath).split(sep).join('/');
}

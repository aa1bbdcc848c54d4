import type * as vscode from 'vscode';

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const { loadViews } = await import('./editor/load.ts');
  (await loadViews()).wire(context);
}

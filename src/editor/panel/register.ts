import * as vscode from 'vscode';
import { columnForPanel, PANEL_TYPE } from '../columns.ts';
import { registerCommand } from '../errors.ts';
import type { RunsModel } from '../model.ts';
import { selectionOrLatest } from '../review/selected.ts';
import type { Selection } from '../selection.ts';
import type { Panel } from './panel.ts';

/** There is one panel, which shows whatever is selected. */
export function registerPanel(context: vscode.ExtensionContext, model: RunsModel): void {
  let current: vscode.WebviewPanel | undefined;

  function adopt({ webviewPanel }: Panel): void {
    current = webviewPanel;
    webviewPanel.onDidDispose(() => (current = undefined));
  }

  async function showLog(given?: Selection): Promise<void> {
    const selection = await selectionOrLatest(model, given);
    const { Panel } = await import('./panel.ts');
    model.select(selection);
    const viewColumn = columnForPanel();
    if (!current) {
      const created = vscode.window.createWebviewPanel(PANEL_TYPE, 'Ralph', {
        viewColumn,
        preserveFocus: true,
      });
      adopt(new Panel(created, model, context.extensionUri, selection));
    } else if (!current.visible) current.reveal(viewColumn, true);
  }

  context.subscriptions.push(
    registerCommand('ralph.showLog', showLog),
    vscode.window.registerWebviewPanelSerializer(PANEL_TYPE, {
      async deserializeWebviewPanel(webviewPanel, state) {
        const { Panel, savedPlace } = await import('./panel.ts');
        const place = savedPlace(state);
        // A hidden panel is restored only once it is shown, by when there may be a newer one.
        if (place && !current) adopt(new Panel(webviewPanel, model, context.extensionUri, place));
        else webviewPanel.dispose();
      },
    }),
  );
}

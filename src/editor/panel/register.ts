import * as vscode from 'vscode';
import * as z from 'zod';
import { registerCommand } from '../errors.ts';
import type { JobsModel } from '../model.ts';
import { selectionOrLatest } from '../review/selected.ts';
import type { Selection } from '../selection.ts';
import { columnForPanel, PANEL_TYPE } from '../columns.ts';
import { Panel } from './panel.ts';
import { placeSchema } from './requests.ts';

/** There is one panel, which shows whatever is selected. */
export function registerPanel(context: vscode.ExtensionContext, model: JobsModel): void {
  let current: vscode.WebviewPanel | undefined;

  function adopt(webviewPanel: vscode.WebviewPanel, selection: Selection): void {
    current = new Panel(webviewPanel, model, context.extensionUri, selection).webviewPanel;
    webviewPanel.onDidDispose(() => (current = undefined));
  }

  async function showLog(given?: Selection): Promise<void> {
    const selection = await selectionOrLatest(model, given);
    model.select(selection);
    const viewColumn = columnForPanel();
    if (!current) {
      adopt(
        vscode.window.createWebviewPanel(PANEL_TYPE, 'Ralph', { viewColumn, preserveFocus: true }),
        selection,
      );
    } else if (!current.visible) current.reveal(viewColumn, true);
  }

  context.subscriptions.push(
    registerCommand('ralph.showLog', showLog),
    vscode.window.registerWebviewPanelSerializer(PANEL_TYPE, {
      async deserializeWebviewPanel(webviewPanel, state) {
        // A hidden panel is restored only once it is shown, by when there may be a newer one.
        const saved = z.object({ place: placeSchema }).safeParse(state);
        if (saved.success && !current) adopt(webviewPanel, saved.data.place);
        else webviewPanel.dispose();
      },
    }),
  );
}

import * as vscode from 'vscode';

export const PANEL_TYPE = 'ralph.log';

/** The group in which to open a file or a diff: the active one, unless that would cover the panel. */
export function columnForFiles(): vscode.ViewColumn {
  const { activeTabGroup, all } = vscode.window.tabGroups;
  const free = [activeTabGroup, ...all].find(({ activeTab }) => !isPanel(activeTab));
  return free?.viewColumn ?? vscode.ViewColumn.Beside;
}

/** The group in which to show the panel, so that it does not cover what the user is reading. */
export function columnForPanel(): vscode.ViewColumn {
  const { activeTabGroup, all } = vscode.window.tabGroups;
  const home = all.find(({ tabs }) => tabs.some(isPanel));
  if (home && (home !== activeTabGroup || isPanel(home.activeTab))) return home.viewColumn;
  if (!activeTabGroup.activeTab) return activeTabGroup.viewColumn;
  return all.find((group) => group !== activeTabGroup)?.viewColumn ?? vscode.ViewColumn.Beside;
}

function isPanel(tab: vscode.Tab | undefined): boolean {
  return tab?.input instanceof vscode.TabInputWebview && tab.input.viewType.endsWith(PANEL_TYPE);
}

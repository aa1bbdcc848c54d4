import * as vscode from 'vscode';

let channel: vscode.LogOutputChannel | undefined;

/** Ralph's output channel. */
export function log(): vscode.LogOutputChannel {
  return (channel ??= vscode.window.createOutputChannel('Ralph', { log: true }));
}

import * as vscode from 'vscode';
import { messageOf, RalphError } from '../errors.ts';
import { oneLine } from '../text.ts';
import { log } from './log.ts';
import { plain } from './plain.ts';

/** Registers a command whose failures are reported as `reportError` does. */
export function registerCommand<Args extends unknown[]>(
  id: string,
  run: (...args: Args) => unknown,
): vscode.Disposable {
  return vscode.commands.registerCommand(id, async (...args: Args) => {
    try {
      return await run(...args);
    } catch (error) {
      reportError(error);
    }
  });
}

/** The whole error goes to the output channel, and the user gets one short notice. */
export function reportError(error: unknown): void {
  log().error(error instanceof Error ? error : String(error));
  const message = error instanceof RalphError ? error.message : `Ralph failed: ${messageOf(error)}`;
  void vscode.window
    .showErrorMessage(plain(oneLine(message, 600)), 'Show Output')
    .then((button) => button && log().show());
}

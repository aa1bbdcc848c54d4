import { basename } from 'node:path';
import * as vscode from 'vscode';
import { findConfigFile } from '../../config/load.ts';
import { RalphError } from '../../errors.ts';
import { type Buttons, notify, running } from '../ask.ts';
import { log } from '../log.ts';

/** Says why a run cannot start, with a button that leads to the cure. Any other error is thrown on. */
export async function explainSetupError(error: unknown, folder: vscode.WorkspaceFolder): Promise<void> {
  if (!(error instanceof RalphError)) throw error;
  log().error(error.message);
  notify('Error', error.message, await buttonsFor(error, folder));
}

async function buttonsFor({ code, place }: RalphError, folder: vscode.WorkspaceFolder): Promise<Buttons> {
  if (place) return opening(place.file, place.line);
  if (code === 'no_git')
    return { 'Get Git': () => vscode.env.openExternal(vscode.Uri.parse('https://git-scm.com')) };
  const config = await findConfigFile(folder.uri.fsPath).catch(() => null);
  return { ...(config && opening(config, 1)), 'Run Doctor': running('ralph.doctor', folder.uri) };
}

function opening(file: string, line: number): Buttons {
  const selection = new vscode.Range(line - 1, 0, line - 1, 0);
  return {
    [`Open ${basename(file)}`]: () => vscode.window.showTextDocument(vscode.Uri.file(file), { selection }),
  };
}

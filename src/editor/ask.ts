import * as vscode from 'vscode';
import { oneLine } from '../text.ts';
import { plain } from './plain.ts';
import { reportError } from './errors.ts';

const LINES_SHOWN = 15;

/** A button's title, and what it does. */
export type Buttons = Record<string, () => unknown>;

/** Shows a notification without waiting for it, since it may never be answered. */
export function notify(
  level: 'Information' | 'Warning' | 'Error',
  text: string,
  buttons: Buttons = {},
): void {
  const answer = vscode.window[`show${level}Message`](plain(oneLine(text, 600)), ...Object.keys(buttons));
  Promise.resolve(answer)
    .then((title) => title && buttons[title]?.())
    .catch(reportError);
}

/** Asks in a dialog, and gives the button that was pressed. */
export async function askFirst<Title extends string>(
  question: string,
  detail: string,
  ...titles: Title[]
): Promise<Title | undefined> {
  return vscode.window.showWarningMessage(question, { modal: true, detail }, ...titles);
}

/** One item a line, for a dialog. */
export function listed(items: string[]): string {
  const more = items.length - LINES_SHOWN;
  return [...items.slice(0, LINES_SHOWN), ...(more > 0 ? [`and ${more} more`] : [])].join('\n');
}

/** A button that runs a command. */
export function running(command: string, ...args: unknown[]): () => unknown {
  return () => vscode.commands.executeCommand(command, ...args);
}

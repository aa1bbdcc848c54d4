import { stat } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import * as vscode from 'vscode';
import { rootOf } from '../../engine/runs.ts';
import { RalphError } from '../../errors.ts';
import type { FileLocation } from '../../webview/protocol.ts';
import { columnForFiles } from '../columns.ts';
import type { RunView } from '../folder-runs.ts';
import { plain } from '../plain.ts';
import { fileUri, pathWithin } from '../uris.ts';

const MAX_NAMESAKES = 200;

/** Opens a place that a log names. Anyone can write to a log, so it must lie in the run's folder or its logs. */
export async function openLocation(
  view: RunView,
  logs: string,
  { path, line, column }: FileLocation,
): Promise<void> {
  const given = path.startsWith('file://') ? fileURLToPath(path) : path;
  const found = await candidates(view, logs, given);
  if (found.length === 0) throw new RalphError('usage', `There is no file ${given} in this run's folder.`);

  const items = found.map((uri) => ({ label: plain(vscode.workspace.asRelativePath(uri)), uri }));
  const chosen =
    items.length === 1 ? items[0] : await vscode.window.showQuickPick(items, { title: 'Which file?' });
  if (chosen) await showFile(chosen.uri, line, column);
}

export async function showFile(uri: vscode.Uri, line = 1, column = 1): Promise<void> {
  const at = new vscode.Position(Math.max(line - 1, 0), Math.max(column - 1, 0));
  // Unlike `showTextDocument`, this does not copy the file into the extension host first.
  await vscode.commands.executeCommand('vscode.open', uri, {
    viewColumn: columnForFiles(),
    selection: new vscode.Range(at, at),
  });
}

async function candidates(view: RunView, logs: string, given: string): Promise<vscode.Uri[]> {
  const root =
    view.run.worktree?.closed === 'applied' ? view.workspace.root : rootOf(view.workspace, view.run);
  const allowed = async (file: string): Promise<vscode.Uri[]> => {
    const uri = vscode.Uri.file(file);
    const path = await pathWithin(root, uri);
    if (path === undefined && (await pathWithin(logs, uri)) === undefined) return [];
    const isFile = await stat(file).then(
      (info) => info.isFile(),
      () => false,
    );
    return isFile ? [path === undefined ? uri : fileUri(view, path)] : [];
  };
  const allowedOf = async (files: string[]): Promise<vscode.Uri[]> =>
    (await Promise.all(files.map(allowed))).flat();

  const folders = view.run.plan.criteria.verifiers.map((check) => ('run' in check && check.cwd) || '.');
  const exact = await allowedOf([...new Set(['.', ...folders].map((cwd) => resolve(root, cwd, given)))]);
  if (exact.length > 0) return exact;

  // Go and Java print only the end of a path.
  const pattern = new vscode.RelativePattern(
    vscode.Uri.file(root),
    `**/${basename(given).replace(/[[\]{}*?]/g, '?')}`,
  );
  const namesakes = await vscode.workspace.findFiles(pattern, '**/node_modules/**', MAX_NAMESAKES);
  return allowedOf(namesakes.map(({ fsPath }) => fsPath).filter((file) => file.endsWith(join('/', given))));
}

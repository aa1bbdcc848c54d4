import { realpath } from 'node:fs/promises';
import { isAbsolute, join, relative, sep } from 'node:path';
import * as vscode from 'vscode';
import type { RunView } from './folder-runs.ts';

/** A file of a run, named as the editor names it, which differs from Ralph's name if the folder is a link. */
export function fileUri({ folder, run }: RunView, path: string): vscode.Uri {
  const root = run.worktree && run.worktree.closed !== 'applied' ? run.worktree.root : folder.uri.fsPath;
  return vscode.Uri.file(join(root, path));
}

/** The path of a file within `root`, with links followed. Undefined if it lies elsewhere. */
export async function pathWithin(root: string, uri: vscode.Uri): Promise<string | undefined> {
  if (uri.scheme !== 'file') return undefined;
  const path = relative(root, await realpath(uri.fsPath).catch(() => uri.fsPath));
  const parts = path.split(sep);
  return parts[0] === '..' || isAbsolute(path) ? undefined : parts.join('/');
}

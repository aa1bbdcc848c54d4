import * as vscode from 'vscode';

export const SCHEME = 'ralph-checkpoint';

/** Files as checkpoints hold them, as a read-only file system. A file's version is in its query. */
export function registerCheckpointFiles(
  readFile: (uri: vscode.Uri) => Promise<Uint8Array>,
): vscode.Disposable {
  const provider: vscode.FileSystemProvider = {
    readFile,
    stat(uri) {
      if (!uri.query) throw vscode.FileSystemError.FileNotFound(uri);
      return { type: vscode.FileType.File, ctime: 0, mtime: 0, size: 0 };
    },
    onDidChangeFile: new vscode.EventEmitter<vscode.FileChangeEvent[]>().event,
    watch: () => vscode.Disposable.from(),
    readDirectory: () => [],
    createDirectory: refuse,
    writeFile: refuse,
    delete: refuse,
    rename: refuse,
  };
  return vscode.workspace.registerFileSystemProvider(SCHEME, provider, {
    isReadonly: new vscode.MarkdownString('This is a checkpoint. Open the file itself to edit it.'),
    isCaseSensitive: true,
  });
}

function refuse(uri: vscode.Uri): never {
  throw vscode.FileSystemError.NoPermissions(uri);
}

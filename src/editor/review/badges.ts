import * as vscode from 'vscode';
import { plural } from '../../text.ts';
import { changeKind } from '../../view/attempt.ts';
import { fileUri } from '../uris.ts';
import { nameOf } from './comparison.ts';
import type { Review } from './review.ts';

const BADGES = { added: '+', modified: '±', deleted: '−' };
/** VS Code drops most of a longer announcement. It still asks about every file that comes into view. */
const MOST_ANNOUNCED = 250;

/** Says what is under review: badges on its files, an item in the status bar, and keys for `when` clauses. */
export function showReviewed(review: Review): vscode.Disposable {
  const changed = new vscode.EventEmitter<vscode.Uri[] | undefined>();
  const item = vscode.window.createStatusBarItem('ralph.review', vscode.StatusBarAlignment.Right, 200);
  item.name = 'Ralph Review';
  item.command = 'ralph.clearDecorations';

  function updateEditor(): void {
    const uri = vscode.window.activeTextEditor?.document.uri;
    void vscode.commands.executeCommand(
      'setContext',
      'ralph.inChangedFile',
      Boolean(uri && review.fileAt(uri)),
    );
  }

  function update(): void {
    const { current } = review;
    updateEditor();
    void vscode.commands.executeCommand('setContext', 'ralph.reviewing', current !== undefined);
    changed.fire(undefined);
    if (!current?.changes.size) return item.hide();

    const { view, comparison, changes } = current;
    // A folder gets its dot only from files that were announced.
    changed.fire([...changes.keys()].slice(0, MOST_ANNOUNCED).map((path) => fileUri(view, path)));
    item.text = `$(diff) ${nameOf(comparison)} $(close)`;
    item.tooltip = `Ralph marks the changes in ${plural(changes.size, 'file')}. Click to clear them.`;
    item.show();
  }

  return vscode.Disposable.from(
    changed,
    item,
    review.onDidChange(update),
    vscode.window.onDidChangeActiveTextEditor(updateEditor),
    vscode.window.registerFileDecorationProvider({
      onDidChangeFileDecorations: changed.event,
      provideFileDecoration(uri) {
        const file = uri.scheme === 'file' && review.fileAt(uri);
        if (!file) return undefined;
        const kind = changeKind(file);
        return { badge: BADGES[kind], tooltip: `${nameOf(file)}: ${kind}`, propagate: true };
      },
    }),
  );
}

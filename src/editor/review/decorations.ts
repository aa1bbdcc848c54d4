import * as vscode from 'vscode';
import type { Lines } from '../../edits/hunks.ts';
import { messageOf } from '../../errors.ts';
import { log } from '../log.ts';
import type { Mark } from './marks.ts';
import type { Review } from './review.ts';

/** The editor moves decorations along with typing, so they are placed afresh only after a pause. */
const TYPING_PAUSE_MS = 120;

/** Marks the reviewed lines in every visible editor of a real file. */
export function decorateEditors(review: Review, extension: vscode.Uri): vscode.Disposable {
  const types = decorationTypes(extension);
  const turns = new WeakMap<vscode.TextEditor, object>();
  let pause: NodeJS.Timeout | undefined;

  async function decorate(editor: vscode.TextEditor): Promise<void> {
    const { document } = editor;
    const turn = {};
    turns.set(editor, turn);
    const marked = await review.marked(document).catch((error: unknown) => log().warn(messageOf(error)));
    if (turns.get(editor) !== turn || (marked && marked.version !== document.version)) return;
    for (const [kind, type] of Object.entries(types)) {
      const lines = marked?.marks.filter((mark) => mark.kind === kind).flatMap(({ ranges }) => ranges) ?? [];
      editor.setDecorations(
        type,
        lines.map((each) => rangeOf(each, document)),
      );
    }
  }

  function decorateAll(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      if (editor.document.uri.scheme === 'file' && (review.current || turns.has(editor)))
        void decorate(editor);
    }
  }

  return vscode.Disposable.from(
    ...Object.values(types),
    review.onDidChange(decorateAll),
    vscode.window.onDidChangeVisibleTextEditors(decorateAll),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (document.uri.scheme !== 'file' || !review.fileAt(document.uri)) return;
      clearTimeout(pause);
      pause = setTimeout(decorateAll, TYPING_PAUSE_MS);
    }),
  );
}

function rangeOf({ start, end }: Lines, document: vscode.TextDocument): vscode.Range {
  const last = document.lineAt(Math.min(Math.max(end - 1, start), document.lineCount - 1));
  return new vscode.Range(new vscode.Position(Math.min(start, last.lineNumber), 0), last.range.end);
}

function decorationTypes(extension: vscode.Uri): Record<Mark['kind'], vscode.TextEditorDecorationType> {
  const create = (
    kind: Mark['kind'],
    ruler: string,
    look: vscode.DecorationRenderOptions,
  ): vscode.TextEditorDecorationType =>
    vscode.window.createTextEditorDecorationType({
      isWholeLine: true,
      rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed,
      gutterIconPath: vscode.Uri.joinPath(extension, 'media', 'gutter', `${kind}.svg`),
      overviewRulerColor: new vscode.ThemeColor(ruler),
      overviewRulerLane: vscode.OverviewRulerLane.Center,
      ...look,
    });
  return {
    added: create('added', 'editorOverviewRuler.addedForeground', {
      backgroundColor: new vscode.ThemeColor('ralph.addedLineBackground'),
    }),
    changed: create('changed', 'editorOverviewRuler.modifiedForeground', {
      backgroundColor: new vscode.ThemeColor('ralph.changedLineBackground'),
    }),
    removed: create('removed', 'editorOverviewRuler.deletedForeground', {
      borderColor: new vscode.ThemeColor('ralph.removedLinesBorder'),
      borderStyle: 'dashed',
      borderWidth: '1px 0 0 0',
    }),
  };
}

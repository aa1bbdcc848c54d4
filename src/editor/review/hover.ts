import * as vscode from 'vscode';
import { follow, hunksBetween, linesOf, sizeOf } from '../../edits/hunks.ts';
import { clip, plural } from '../../text.ts';
import { blame } from './blame.ts';
import { historyOf, nameOf, stepsOf } from './comparison.ts';
import { SCHEME } from './file-system.ts';
import { type Mark, markAt } from './marks.ts';
import type { Marked, Review } from './review.ts';
import { viewOf } from './selected.ts';
import { versionOf } from './versions.ts';

const MOST_LINES = 30;
const LONGEST_LINE = 200;
const COMMANDS = ['ralph.revertChange', 'ralph.revertShownFile', 'ralph.openFileDiff'];

/** On a changed line: which attempt changed it, what stood there before, and how to take it back. */
export function registerHover(review: Review): vscode.Disposable {
  return vscode.languages.registerHoverProvider([{ scheme: 'file' }, { scheme: SCHEME }], {
    async provideHover(document, { line }, token) {
      const marked = await review.marked(document);
      const mark = marked && markAt(marked.marks, line);
      if (!mark || versionOf(document.uri)?.side === 'before') return undefined;

      const attempt = await authorOf(review, document, marked, mark, line, token);
      const contents = [heading(marked, mark, attempt, document.uri.scheme === SCHEME)];
      if (document.uri.scheme !== SCHEME && mark.kind !== 'added') contents.push(removedText(marked, mark));
      return new vscode.Hover(contents, document.lineAt(line).range);
    },
  });
}

/** The only part that may run commands, and so holds no text from a file. */
function heading(
  { file }: Marked,
  { kind, hunk, intact }: Mark,
  attempt: number | undefined,
  inDiff: boolean,
): vscode.MarkdownString {
  const link = (label: string, command: string, argument: object): string => {
    const query = encodeURIComponent(JSON.stringify([argument]));
    return `[${label}](command:${command}?${query.replace(/[()]/g, (bracket) => `%${bracket.charCodeAt(0).toString(16)}`)} "")`;
  };
  const what = { added: 'Added', changed: 'Changed', removed: `${plural(sizeOf(hunk.old), 'line')} removed` }[
    kind
  ];
  const parts = [
    attempt ? `**${what} by attempt ${attempt}**` : `**${what}** (${nameOf(file)})`,
    intact && file.before !== null && link('Revert Change', 'ralph.revertChange', { file, hunk }),
    link('Revert File', 'ralph.revertShownFile', { file }),
    !inDiff && link('Open Diff', 'ralph.openFileDiff', file),
  ];
  const markdown = new vscode.MarkdownString(parts.filter(Boolean).join(' · '));
  markdown.isTrusted = { enabledCommands: COMMANDS };
  return markdown;
}

function removedText({ change }: Marked, { hunk: { old } }: Mark): vscode.MarkdownString {
  const shown = change.before.slice(old.start, Math.min(old.end, old.start + MOST_LINES));
  const more = sizeOf(old) - shown.length;
  const lines = shown.map((line) => `- ${clip(line, LONGEST_LINE)}`);
  return new vscode.MarkdownString().appendCodeblock(
    [...lines, ...(more > 0 ? [`… and ${plural(more, 'more line')}`] : [])].join('\n'),
    'diff',
  );
}

async function authorOf(
  review: Review,
  document: vscode.TextDocument,
  { file, change }: Marked,
  { kind, hunk }: Mark,
  line: number,
  token: vscode.CancellationToken,
): Promise<number | undefined> {
  const history = historyOf(stepsOf(viewOf(review.model, file).run, file), file.path);
  if (history.length === 1) return history[0]!.attempt;
  const place =
    kind === 'removed'
      ? { side: 'before' as const, line: hunk.old.start }
      : {
          side: 'after' as const,
          line: follow(await hunksBetween(linesOf(document.getText()) ?? [], change.after), line).line,
        };
  const read = (blob: string | null): Promise<string[] | null> =>
    review.versions.readLines(file, blob, document.encoding);
  return blame(file, history, place, read, () => token.isCancellationRequested);
}

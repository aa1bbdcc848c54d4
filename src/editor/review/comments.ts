import * as vscode from 'vscode';
import { follow, hunksBetween, linesOf } from '../../edits/hunks.ts';
import { addNote } from '../../engine/control.ts';
import { describeNote } from '../../lane/prompt.ts';
import type { Note } from '../../run/events.ts';
import { oneLine } from '../../text.ts';
import { can } from '../../view/abilities.ts';
import { registerCommand } from '../errors.ts';
import type { RunView } from '../folder-runs.ts';
import type { RunsModel } from '../model.ts';
import { runLoop } from '../start/register.ts';
import { fileUri } from '../uris.ts';
import { SCHEME } from './file-system.ts';
import { viewOf } from './selected.ts';
import { versionOf } from './versions.ts';

/** A comment on any line of a diff becomes a note to the agent. */
export function registerComments(model: RunsModel): vscode.Disposable {
  const controller = vscode.comments.createCommentController('ralph', 'Ralph');
  controller.options = { prompt: 'Add another note…', placeHolder: 'Tell the agent about this line' };
  controller.commentingRangeProvider = {
    provideCommentingRanges: ({ uri, lineCount }) =>
      uri.scheme === SCHEME ? [new vscode.Range(0, 0, lineCount - 1, 0)] : [],
  };

  async function send({ thread, text }: vscode.CommentReply): Promise<void> {
    const version = versionOf(thread.uri)!;
    const view = viewOf(model, version);
    const note = await noteOn(view, version.path, thread, text);
    if (!can(view, 'note')) {
      // A run that has passed has no next prompt, so the note is offered as the goal of a new one.
      thread.dispose();
      return runLoop(model, { uri: view.folder.uri, fill: () => ({ goal: describeNote(note) }) });
    }
    await addNote(view.workspace, version.runId, note);
    thread.label = 'Note to the agent';
    thread.comments = [
      ...thread.comments,
      {
        author: { name: 'You' },
        body: text,
        label: view.live ? 'goes into the next prompt' : 'goes into the prompt when the run resumes',
        mode: vscode.CommentMode.Preview,
      },
    ];
  }

  return vscode.Disposable.from(controller, registerCommand('ralph.sendComment', send));
}

/** The agent sees the file as it is now, so the note names that line, and quotes one that is gone. */
async function noteOn(
  view: RunView,
  path: string,
  { uri, range }: vscode.CommentThread,
  text: string,
): Promise<Note> {
  const line = range?.start.line ?? 0;
  const shown = await vscode.workspace.openTextDocument(uri);
  const current = await vscode.workspace
    .openTextDocument(fileUri(view, path))
    .then(undefined, () => undefined);
  const [then, now] = [linesOf(shown.getText()), current && linesOf(current.getText())];
  const place = then && now ? follow(await hunksBetween(then, now), line) : { line, kept: false };
  const quote = place.kept
    ? ''
    : ` (This is about a line that read: ${oneLine(shown.lineAt(line).text, 200)})`;
  return { text: text + quote, file: path, line: place.line + 1 };
}

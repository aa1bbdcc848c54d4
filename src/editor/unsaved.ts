import * as vscode from 'vscode';
import { RalphError } from '../errors.ts';
import { plural } from '../text.ts';
import { askFirst, listed } from './ask.ts';
import { pathWithin } from './uris.ts';

/**
 * Offers to save the unsaved files in `root`, or those of them that `matters` picks. False if the user cancels.
 * Text that stays unsaved is safe too: VS Code keeps it when the file changes, and asks before writing over that.
 */
export async function offerToSave(
  root: string,
  before: string,
  matters: (path: string) => boolean = () => true,
): Promise<boolean> {
  const { textDocuments, notebookDocuments } = vscode.workspace;
  const unsaved = new Map<string, vscode.TextDocument | vscode.NotebookDocument>();
  for (const document of [...textDocuments, ...notebookDocuments].filter(({ isDirty }) => isDirty)) {
    const path = await pathWithin(root, document.uri);
    if (path && matters(path)) unsaved.set(path, document);
  }
  if (unsaved.size === 0) return true;

  const answer = await askFirst(
    `Save ${plural(unsaved.size, 'file')} before ${before}?`,
    `${listed([...unsaved.keys()])}\n\nRalph only sees what is saved. Unsaved text stays in its editor.`,
    'Save and Continue',
    'Continue Without Saving',
  );
  if (answer !== 'Save and Continue') return answer !== undefined;
  for (const [path, document] of unsaved) {
    if (document.isDirty && !(await document.save()))
      throw new RalphError('usage', `${path} could not be saved, so Ralph did not go on.`);
  }
  return true;
}

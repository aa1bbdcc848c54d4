import type * as vscode from 'vscode';
import { checkpointInterrupted } from '../engine/revert.ts';
import { messageOf } from '../errors.ts';
import { log } from './log.ts';
import type { RunsModel } from './model.ts';

/** When an attempt that was cut off is selected, checkpoints what it left, so that it can be reviewed like any other. */
export function recoverWhenSelected(model: RunsModel): vscode.Disposable {
  return model.onDidSelect((selection) => {
    const view = selection && model.find(selection.runId);
    if (!view || view.live || !selection.attempt) return;
    if (view.run.attempts[selection.attempt - 1]?.after !== null) return;
    // If another run has the lock, a resume or a revert does this later.
    checkpointInterrupted(view.workspace, view.run.id).then(
      () => model.refresh(),
      (error: unknown) => log().warn(messageOf(error)),
    );
  });
}

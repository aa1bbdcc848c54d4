import type * as vscode from 'vscode';
import { checkpointInterrupted, undoSwaps } from '../engine/revert.ts';
import { messageOf } from '../errors.ts';
import { openLane } from '../run/queries.ts';
import { log } from './log.ts';
import type { RunsModel } from './model.ts';

/** A run that dies while it tries older files, in whatever process, must not leave them in the workspace. */
export function undoSwapsAtOnce(model: RunsModel): vscode.Disposable {
  return model.onDidChange(() => {
    for (const { workspace } of model.runs.filter(({ run, live }) => !live && openLane(run)?.swap))
      undoSwaps(workspace).catch((error: unknown) => log().warn(messageOf(error)));
  });
}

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

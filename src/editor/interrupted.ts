import type * as vscode from 'vscode';
import { messageOf } from '../errors.ts';
import { attemptsOf } from '../runs/job.ts';
import { checkpointInterrupted } from '../runs/revert.ts';
import { log } from './log.ts';
import type { JobsModel } from './model.ts';

/** When an attempt that was cut off is selected, checkpoints what it left, so that it can be reviewed like any other. */
export function recoverWhenSelected(model: JobsModel): vscode.Disposable {
  return model.onDidSelect((selection) => {
    const view = selection && model.find(selection.jobId);
    if (!view || view.live || !selection.attempt) return;
    if (attemptsOf(view.job)[selection.attempt - 1]?.attempt.after !== null) return;
    // If another run has the lock, a resume or a revert does this later.
    checkpointInterrupted(view.workspace, view.job.id).then(
      () => model.refresh(),
      (error: unknown) => log().warn(messageOf(error)),
    );
  });
}

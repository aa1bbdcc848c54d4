import * as vscode from 'vscode';
import type { Workspace } from '../engine/places.ts';
import type { LiveRun } from '../engine/start.ts';
import { RalphError } from '../errors.ts';
import type { Host } from '../run/context.ts';
import { titleOf } from '../run/queries.ts';
import { notify, running } from './ask.ts';
import { reportError } from './errors.ts';
import { builtinAgent } from './language-model.ts';
import { log } from './log.ts';
import type { RunsModel } from './model.ts';

const QUICK_CHECKPOINT_MS = 1500;

/**
 * Starts or resumes a run in this window, and gives its id once the model has it; nothing if another run is in
 * the way. When the window closes the run is left as a crash leaves it: its processes end, and it can be resumed.
 */
export async function launch(
  model: RunsModel,
  workspace: Workspace,
  begin: (host: Host) => Promise<LiveRun>,
): Promise<string | undefined> {
  const stopper = new AbortController();
  const progress = checkpointProgress(() => stopper.abort());
  try {
    const { id, finished } = await begin({
      signal: stopper.signal,
      builtinAgent,
      onCheckpointProgress: progress.report,
      onEvent(event) {
        if (event.type === 'workspace_checkpointed') progress.close();
        if (event.type === 'run_ended') log().info(`Run ended (${event.reason}): ${event.message}`);
      },
    });
    progress.showIfSlow();
    void finished.catch(reportError).finally(() => {
      progress.close();
      return model.refresh();
    });
    await model.refresh();
    return id;
  } catch (error) {
    if (error instanceof RalphError && error.code === 'locked' && (await pointToRival(model, workspace)))
      return;
    throw error;
  }
}

async function pointToRival(model: RunsModel, { root }: Workspace): Promise<boolean> {
  await model.refresh();
  const rival = model.runs.find(
    ({ live, workspace, run }) => live && workspace.root === root && !run.worktree,
  );
  if (!rival) return false;
  const { id: runId } = rival.run;
  notify(
    'Warning',
    `The run "${titleOf(rival.run)}" (${runId}) is already live in this folder. Stop it first, or run in a worktree.`,
    { 'Show Run': running('ralph.reveal', { runId }), 'Stop It': running('ralph.stop', { runId }) },
  );
  return true;
}

function checkpointProgress(cancel: () => void): {
  report: (done: number, all: number) => void;
  showIfSlow(): void;
  close(): void;
} {
  let shown: vscode.Progress<{ message: string }> | undefined;
  let timer: NodeJS.Timeout | undefined;
  let close!: () => void;
  const closed = new Promise<void>((resolve) => (close = resolve));

  function show(): void {
    const title = 'Ralph is getting ready';
    void vscode.window.withProgress(
      { location: vscode.ProgressLocation.Notification, title, cancellable: true },
      (progress, token) => {
        shown = progress;
        token.onCancellationRequested(cancel);
        return closed;
      },
    );
  }

  return {
    report: (done, all) => shown?.report({ message: `taking a checkpoint, ${done} of ${all} files` }),
    showIfSlow() {
      timer = setTimeout(show, QUICK_CHECKPOINT_MS);
      void closed.then(() => {
        clearTimeout(timer);
        shown = undefined;
      });
    },
    close,
  };
}

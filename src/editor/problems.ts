import type { Failure } from '../digest/types.ts';
import { isReverted } from '../run/queries.ts';
import type { Verification } from '../run/state.ts';
import { failing, latestVerification } from '../run/verdicts.ts';
import { describeFailure } from '../view/handover.ts';
import type { RunView } from './folder-runs.ts';
import type { RunsModel } from './model.ts';
import { fileUri } from './uris.ts';
import * as vscode from 'vscode';

/** Fills the Problems panel with what still fails in the run that was last live or selected. */
export function showProblems(model: RunsModel): vscode.Disposable {
  const collection = vscode.languages.createDiagnosticCollection('ralph');
  let runId: string | undefined;
  let shown: Verification | undefined;

  function draw(): void {
    const view = runId === undefined ? undefined : model.find(runId);
    const verification = view && standingVerification(view);
    if (verification === shown) return;
    shown = verification;
    collection.clear();
    if (view) collection.set(diagnosticsOf(view, verification));
  }

  return vscode.Disposable.from(
    collection,
    model.onDidChange((view) => {
      if (view?.live && !model.find(runId ?? '')?.live) runId = view.run.id;
      draw();
    }),
    model.onDidSelect((selection) => {
      runId = selection?.runId;
      draw();
    }),
  );
}

function standingVerification({ run }: RunView): Verification | undefined {
  const lane = run.lanes.at(-1);
  return lane && !run.worktree?.closed && !isReverted(run) ? latestVerification(lane) : undefined;
}

function diagnosticsOf(view: RunView, verification?: Verification): [vscode.Uri, vscode.Diagnostic[]][] {
  return failing(verification).flatMap(({ name, failures }) =>
    failures.flatMap((failure): [vscode.Uri, vscode.Diagnostic[]][] => {
      if (!failure.file) return [];
      const diagnostic = new vscode.Diagnostic(
        rangeOf(failure),
        describeFailure({ ...failure, file: undefined }),
      );
      return [[fileUri(view, failure.file), [Object.assign(diagnostic, { source: 'Ralph', code: name })]]];
    }),
  );
}

function rangeOf({ line = 1 }: Failure): vscode.Range {
  const index = Math.max(line - 1, 0);
  return new vscode.Range(index, 0, index, 1000);
}

import { isReverted } from '../runs/job.ts';
import * as vscode from 'vscode';
import type { Failure } from '../digest/types.ts';
import { failing, latestVerification } from '../loop/queries.ts';
import type { Verification } from '../loop/state.ts';
import { describeFailure } from '../report/handover.ts';
import type { JobsModel, JobView } from './model.ts';
import { fileUri } from './uris.ts';

/** Fills the Problems panel with what still fails in the job that was last live or selected. */
export function showProblems(model: JobsModel): vscode.Disposable {
  const collection = vscode.languages.createDiagnosticCollection('ralph');
  let jobId: string | undefined;
  let shown: Verification | undefined;

  function draw(): void {
    const view = jobId === undefined ? undefined : model.find(jobId);
    const verification = view && standingVerification(view);
    if (verification === shown) return;
    shown = verification;
    collection.clear();
    if (view) collection.set(diagnosticsOf(view, verification));
  }

  return vscode.Disposable.from(
    collection,
    model.onDidChange((view) => {
      if (view?.live && !model.find(jobId ?? '')?.live) jobId = view.job.id;
      draw();
    }),
    model.onDidSelect((selection) => {
      jobId = selection?.jobId;
      draw();
    }),
  );
}

function standingVerification({ job }: JobView): Verification | undefined {
  const run = job.runs.at(-1);
  return run && !job.worktree?.closed && !isReverted(job) ? latestVerification(run) : undefined;
}

function diagnosticsOf(view: JobView, verification?: Verification): [vscode.Uri, vscode.Diagnostic[]][] {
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

import * as vscode from 'vscode';
import type { RestoreResult } from '../../checkpoints/types.ts';
import { describeAttempt } from '../../report/attempt.ts';
import { attemptsOf, rootOf } from '../../runs/job.ts';
import { describeTarget, revertJob, type RevertTarget, undoRevert } from '../../runs/revert.ts';
import { plural, someOf } from '../../text.ts';
import { askFirst, type Buttons, listed, notify, running } from '../ask.ts';
import { offerToSave } from '../unsaved.ts';
import { resume, stop } from './control.ts';
import type { JobCommand, Target } from './target.ts';

export const REVERT_COMMANDS: Record<string, JobCommand> = {
  'ralph.revert': { needs: ['revert'], run: revertToHere },
  'ralph.revertTo': { needs: ['revert'], run: (target) => revertToHere({ ...target, attempt: undefined }) },
  'ralph.revertFile': { needs: ['revert'], run: revertFile },
  'ralph.revertAndRetry': { needs: ['review'], run: revertAndRetry },
  'ralph.undoRevert': { needs: ['undo'], run: undo },
};

async function revertToHere(target: Target): Promise<void> {
  const attempt = target.attempt ?? (await pickAttempt(target));
  if (attempt !== undefined) await revertAndTell(target, { to: 'after', attempt });
}

/** With no attempt, the file goes back to before the run. */
async function revertFile(target: Target): Promise<void> {
  const { attempt = 0, path } = target;
  if (path !== undefined) await revertAndTell(target, { to: 'before', attempt, paths: [path] });
}

async function revertAndRetry(target: Target): Promise<void> {
  if (await revert(target, { to: 'before', attempt: attemptsOf(target.view.job).length }))
    await resume(target);
}

async function revertAndTell(target: Target, to: RevertTarget): Promise<void> {
  const { jobId, view } = target;
  const wasLive = view.live;
  const result = await revert(target, to);
  if (!result) return;
  tell(result, describeTarget(to), {
    ...(result.restored.length > 0 && { Undo: running('ralph.undoRevert', { jobId }) }),
    ...(wasLive && { Resume: running('ralph.resume', { jobId }) }),
  });
}

async function revert(target: Target, to: RevertTarget): Promise<RestoreResult | null> {
  if (!(await saveTouched(target, 'reverting', to.paths))) return null;
  await stop(target);
  return withProgress(() => revertJob(target.view.workspace, target.jobId, to, confirmOverwrite));
}

async function undo(target: Target): Promise<void> {
  const { view, jobId } = target;
  const step = view.job.worktree?.applied ? 'the run was applied' : 'the revert';
  if (!(await saveTouched(target, 'undoing'))) return;
  const result = await withProgress(() => undoRevert(view.workspace, jobId, confirmOverwrite));
  if (result) tell(result, `how they were before ${step}`, {});
}

/** What a working agent has changed is not known yet, so then any file may be affected. */
function saveTouched(
  { view: { workspace, job } }: Target,
  before: string,
  only?: string[],
): Promise<boolean> {
  const edits = job.runs.flatMap(({ history }) => history);
  const touched = new Set(only ?? edits.flatMap(({ changes }) => changes.map(({ path }) => path)));
  const isUnknown = !only && job.runs.at(-1)?.attempts.at(-1)?.after === null;
  const root = job.worktree?.applied ? workspace.root : rootOf(workspace, job);
  return offerToSave(root, before, (path) => isUnknown || touched.has(path));
}

async function confirmOverwrite(paths: string[]): Promise<boolean> {
  const answer = await askFirst(
    `Overwrite your own edits in ${plural(paths.length, 'file')}?`,
    `${listed(paths)}\n\nThe run did not make these edits. Undo brings them back.`,
    'Overwrite',
  );
  return answer !== undefined;
}

function tell({ restored, skipped }: RestoreResult, state: string, buttons: Buttons): void {
  const left = someOf(skipped.map(({ path, why }) => `${path} (${why.replaceAll('_', ' ')})`));
  const done =
    restored.length > 0 ? `Put the files back to ${state}: ${someOf(restored, restored.length, 3)}.` : '';
  if (left) notify('Warning', `${done} Left alone: ${left}.`, buttons);
  else notify('Information', done || `The files are already ${state}.`, buttons);
}

async function pickAttempt({ view }: Target): Promise<number | undefined> {
  const attempts = attemptsOf(view.job).map(({ number, attempt }) => ({
    label: `Attempt ${number}`,
    description: describeAttempt(attempt),
    number,
  }));
  const items = [...attempts.reverse(), { label: 'Baseline', description: 'before the run', number: 0 }];
  return (await vscode.window.showQuickPick(items, { placeHolder: 'Bring the files back to…' }))?.number;
}

export async function withProgress<T>(work: () => Promise<T>): Promise<T> {
  return vscode.window.withProgress({ location: { viewId: 'ralph.runs' } }, work);
}

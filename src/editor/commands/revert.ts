import * as vscode from 'vscode';
import { pathsOf } from '../../checkpoints/content.ts';
import type { Answer, Question, Reverted } from '../../edits/revert.ts';
import { describeTarget, revertRun, type RevertTarget, undoRevert } from '../../engine/revert.ts';
import { rootOf } from '../../engine/runs.ts';
import { revertToUndo } from '../../run/queries.ts';
import { plural, someOf } from '../../text.ts';
import { describeAttempt } from '../../view/attempt.ts';
import { describeSkipped, QUESTIONS } from '../../view/reverts.ts';
import { askFirst, type Buttons, listed, notify, running } from '../ask.ts';
import { asItStands } from '../buttons.ts';
import { offerToSave } from '../unsaved.ts';
import { resume, stop } from './control.ts';
import type { RunCommand, Target } from './target.ts';

export const REVERT_COMMANDS: Record<string, RunCommand> = {
  'ralph.revert': { needs: ['revert'], perform: revertToHere },
  'ralph.revertTo': {
    needs: ['revert'],
    perform: (target) => revertToHere({ ...target, attempt: undefined }),
  },
  'ralph.revertFile': { needs: ['revert'], perform: revertFile },
  'ralph.revertAndRetry': { needs: ['review'], perform: revertAndRetry },
  'ralph.undoRevert': { needs: ['undo'], perform: undo },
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
  if (await revert(target, { to: 'before', attempt: target.view.run.attempts.length })) await resume(target);
}

async function revertAndTell(target: Target, to: RevertTarget): Promise<void> {
  const { view } = target;
  const wasLive = view.live;
  const result = await revert(target, to);
  if (!result) return;
  tell(result, describeTarget(to), {
    ...(result.restored.length > 0 && { Undo: running('ralph.undoRevert', asItStands(view)) }),
    ...(wasLive && { Resume: running('ralph.resume', asItStands(view)) }),
  });
}

async function revert(target: Target, to: RevertTarget): Promise<Reverted | null> {
  if (!(await saveTouched(target, 'reverting', to.paths))) return null;
  await stop(target);
  const result = await withProgress(() => revertRun(target.view.workspace, target.runId, to, ask));
  await target.model.refresh();
  return result;
}

async function undo(target: Target): Promise<void> {
  const { view, runId } = target;
  const step = revertToUndo(view.run)?.by === 'apply' ? 'the run was applied' : 'the revert';
  if (!(await saveTouched(target, 'undoing'))) return;
  const result = await withProgress(() => undoRevert(view.workspace, runId, ask));
  if (result) tell(result, `how they were before ${step}`, {});
}

/** What a working agent has changed is not known yet, so then any file may be affected. */
function saveTouched(
  { view: { workspace, run } }: Target,
  before: string,
  only?: string[],
): Promise<boolean> {
  const touched = new Set(only ?? run.ledger.flatMap(({ changes }) => pathsOf(changes)));
  const isUnknown = !only && run.attempts.at(-1)?.after === null;
  const root = run.worktree?.closed ? workspace.root : rootOf(workspace, run);
  return offerToSave(root, before, (path) => isUnknown || touched.has(path));
}

async function ask({ about, paths }: Question): Promise<Answer> {
  const files = plural(paths.length, 'file');
  const answer = await askFirst(
    about === 'edits'
      ? `Overwrite your own edits in ${files}?`
      : `Also put back ${files} that you may have changed?`,
    `${QUESTIONS[about]}:\n\n${listed(paths)}\n\nUndo brings back what is overwritten.`,
    'Keep Mine',
    'Overwrite',
  );
  return answer === 'Overwrite' ? 'overwrite' : answer ? 'keep' : 'cancel';
}

function tell(result: Reverted, state: string, buttons: Buttons): void {
  const { restored } = result;
  const left = describeSkipped(result);
  const done =
    restored.length > 0 ? `Put the files back to ${state}: ${someOf(restored, restored.length, 3)}.` : '';
  if (left) notify('Warning', `${done} ${left}`, buttons);
  else notify('Information', done || `The files are already ${state}.`, buttons);
}

async function pickAttempt({ view }: Target): Promise<number | undefined> {
  const attempts = view.run.attempts.map((attempt) => ({
    label: `Attempt ${attempt.number}`,
    description: describeAttempt(attempt),
    number: attempt.number,
  }));
  const items = [...attempts.reverse(), { label: 'Baseline', description: 'before the run', number: 0 }];
  return (await vscode.window.showQuickPick(items, { placeHolder: 'Bring the files back to…' }))?.number;
}

export async function withProgress<T>(work: () => Promise<T>): Promise<T> {
  return vscode.window.withProgress({ location: { viewId: 'ralph.runs' } }, work);
}

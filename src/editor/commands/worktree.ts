import * as vscode from 'vscode';
import { applyWorktree, discardWorktree, keepWorktree } from '../../engine/worktree-finish.ts';
import { titleOf } from '../../run/queries.ts';
import { can } from '../../view/abilities.ts';
import { describeApplied } from '../../view/reverts.ts';
import { askFirst, notify, running } from '../ask.ts';
import { asItStands } from '../buttons.ts';
import { offerToSave } from '../unsaved.ts';
import { fileUri } from '../uris.ts';
import { withProgress } from './revert.ts';
import type { RunCommand, Target } from './target.ts';

const MOST_OPENED = 10;

export const WORKTREE_COMMANDS: Record<string, RunCommand> = {
  'ralph.applyWorktree': { needs: ['apply'], perform: (target) => apply(target, false) },
  'ralph.applyWithMarkers': { needs: ['apply'], perform: (target) => apply(target, true) },
  'ralph.keepWorktree': { needs: ['close'], perform: keep },
  'ralph.discardWorktree': { needs: ['close'], perform: discard },
};

async function apply(target: Target, markers: boolean): Promise<void> {
  const { view, runId } = target;
  const { workspace, run } = view;
  for (const root of [run.worktree!.root, workspace.root]) {
    if (!(await offerToSave(root, 'applying the run'))) return;
  }
  const result = await withProgress(() => applyWorktree(workspace, runId, { markers }));
  const { applied, conflicts } = result;
  await target.model.refresh();
  const offered = asItStands(view);
  if (applied) {
    // The editor offers to accept either side, or both, above each marked conflict.
    for (const path of conflicts.slice(0, MOST_OPENED))
      await running('vscode.open', fileUri(view, path), { preview: false })();
    return notify(conflicts.length > 0 ? 'Warning' : 'Information', describeApplied(result), {
      Undo: running('ralph.undoRevert', offered),
    });
  }

  if (can(view, 'close')) await showConflicts(target, conflicts);
  notify(
    'Warning',
    `${describeApplied(result)} Write those lines as you want them and apply again, or have both sides marked in the files.`,
    {
      'Apply with Markers': running('ralph.applyWithMarkers', offered),
      'Apply Again': running('ralph.applyWorktree', offered),
      ...(can(view, 'close') && { 'Keep as Branch': running('ralph.keepWorktree', offered) }),
    },
  );
}

/** The run's version is on the left, and the user's, which can be edited, on the right. */
async function showConflicts({ view }: Target, paths: string[]): Promise<void> {
  const sides = await Promise.all(
    paths.map(async (path) => {
      const own = vscode.Uri.joinPath(view.folder.uri, path);
      return [own, await ifPresent(fileUri(view, path)), await ifPresent(own)];
    }),
  );
  await vscode.commands.executeCommand('vscode.changes', 'Conflicts: Run ↔ Workspace', sides);
}

async function ifPresent(uri: vscode.Uri): Promise<vscode.Uri | undefined> {
  return vscode.workspace.fs.stat(uri).then(
    () => uri,
    () => undefined,
  );
}

async function keep({ view, runId }: Target): Promise<void> {
  if (!(await offerToSave(view.run.worktree!.root, 'committing the worktree'))) return;
  const { branch, remarks } = await withProgress(() => keepWorktree(view.workspace, runId));
  notify('Information', [`The work is on the branch ${branch}.`, ...remarks].join(' '), {
    'Copy Branch Name': () => vscode.env.clipboard.writeText(branch),
  });
}

async function discard({ view, runId }: Target): Promise<void> {
  const sure = await askFirst(
    `Discard the worktree of "${titleOf(view.run)}"?`,
    'Its folder and branch are removed. Until you delete the run, you can still read and apply its changes.',
    'Discard',
  );
  if (sure) await withProgress(() => discardWorktree(view.workspace, runId));
}

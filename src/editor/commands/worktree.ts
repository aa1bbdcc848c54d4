import * as vscode from 'vscode';
import { titleOf } from '../../report/job.ts';
import { plural, someOf } from '../../text.ts';
import { applyWorktree } from '../../worktrees/apply.ts';
import { discardWorktree, keepWorktree } from '../../worktrees/close.ts';
import { can } from '../abilities.ts';
import { askFirst, notify, running } from '../ask.ts';
import { offerToSave } from '../unsaved.ts';
import { fileUri } from '../uris.ts';
import { withProgress } from './revert.ts';
import type { JobCommand, Target } from './target.ts';

export const WORKTREE_COMMANDS: Record<string, JobCommand> = {
  'ralph.applyWorktree': { needs: ['apply'], run: apply },
  'ralph.keepWorktree': { needs: ['close'], run: keep },
  'ralph.discardWorktree': { needs: ['close'], run: discard },
};

async function apply(target: Target): Promise<void> {
  const { view, jobId } = target;
  const { workspace, job } = view;
  for (const root of [job.worktree!.root, workspace.root]) {
    if (!(await offerToSave(root, 'applying the run'))) return;
  }
  const { applied, conflicts } = await withProgress(() => applyWorktree(workspace, jobId));
  if (conflicts.length === 0) {
    const undo = running('ralph.undoRevert', { jobId });
    return notify('Information', `Applied ${plural(applied.length, 'file')} to the workspace.`, {
      Undo: undo,
    });
  }

  const text = `Nothing was applied, because these conflict with your own changes: ${someOf(conflicts)}.`;
  if (!can(view, 'close')) return notify('Warning', text);
  await showConflicts(target, conflicts);
  notify('Warning', `${text} Settle them and apply again, or keep the work as a branch and merge that.`, {
    'Apply Again': running('ralph.applyWorktree', { jobId }),
    'Keep as Branch': running('ralph.keepWorktree', { jobId }),
  });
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

async function keep({ view, jobId }: Target): Promise<void> {
  if (!(await offerToSave(view.job.worktree!.root, 'committing the worktree'))) return;
  const branch = await withProgress(() => keepWorktree(view.workspace, jobId));
  notify('Information', `The work is on the branch ${branch}.`, {
    'Copy Branch Name': () => vscode.env.clipboard.writeText(branch),
  });
}

async function discard({ view, jobId }: Target): Promise<void> {
  const sure = await askFirst(
    `Discard the worktree of "${titleOf(view.job)}"?`,
    'Its folder and branch are removed. Until you delete the run, you can still read and apply its changes.',
    'Discard',
  );
  if (sure) await withProgress(() => discardWorktree(view.workspace, jobId));
}

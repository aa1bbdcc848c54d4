import type * as vscode from 'vscode';
import { titleOf } from '../../report/job.ts';
import { deleteJob } from '../../runs/retention.ts';
import type { Workspace } from '../../runs/workspace.ts';
import { askFirst } from '../ask.ts';
import { registerCommand } from '../errors.ts';
import type { JobsModel } from '../model.ts';
import type { Selection } from '../selection.ts';
import { CONTROL_COMMANDS } from './control.ts';
import { registerDoctor } from './doctor.ts';
import { REVERT_COMMANDS } from './revert.ts';
import { registerJobCommands } from './target.ts';
import { WORKTREE_COMMANDS } from './worktree.ts';

export function registerCommands({ subscriptions }: vscode.ExtensionContext, model: JobsModel): void {
  subscriptions.push(
    ...registerJobCommands(model, {
      ...CONTROL_COMMANDS,
      ...REVERT_COMMANDS,
      ...WORKTREE_COMMANDS,
      'ralph.deleteRun': {
        needs: ['delete'],
        run: ({ view, jobId }) => deleteRun(view.workspace, jobId, `"${titleOf(view.job)}"`),
      },
    }),
    registerCommand('ralph.deleteUnreadable', async ({ jobId }: Selection) => {
      const job = model.unreadable.find(({ id }) => id === jobId);
      if (job) await deleteRun(job.workspace, jobId, jobId);
    }),
    registerDoctor(),
  );
}

async function deleteRun(workspace: Workspace, jobId: string, name: string): Promise<void> {
  const sure = await askFirst(
    `Delete the run ${name}?`,
    'Its logs and checkpoints are deleted for good, so it can no longer be reverted. Your files stay as they are.',
    'Delete',
  );
  if (sure) await deleteJob(workspace, jobId);
}

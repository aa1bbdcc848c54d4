import type * as vscode from 'vscode';
import type { Workspace } from '../../engine/places.ts';
import { deleteRun } from '../../engine/retention.ts';
import { titleOf } from '../../run/queries.ts';
import { askFirst } from '../ask.ts';
import { registerCommand } from '../errors.ts';
import type { RunsModel } from '../model.ts';
import type { Selection } from '../selection.ts';
import { CONTROL_COMMANDS } from './control.ts';
import { registerDoctor } from './doctor.ts';
import { REVERT_COMMANDS } from './revert.ts';
import { SIGN_OFF_COMMANDS } from './sign-off.ts';
import { registerRunCommands } from './target.ts';
import { WORKTREE_COMMANDS } from './worktree.ts';

export function registerCommands({ subscriptions }: vscode.ExtensionContext, model: RunsModel): void {
  subscriptions.push(
    ...registerRunCommands(model, {
      ...CONTROL_COMMANDS,
      ...REVERT_COMMANDS,
      ...SIGN_OFF_COMMANDS,
      ...WORKTREE_COMMANDS,
      'ralph.deleteRun': {
        needs: ['delete'],
        perform: ({ view, runId }) => confirmDeletion(view.workspace, runId, `"${titleOf(view.run)}"`),
      },
    }),
    registerCommand('ralph.deleteUnreadable', async ({ runId }: Selection) => {
      const run = model.unreadable.find(({ id }) => id === runId);
      if (run) await confirmDeletion(run.workspace, runId, runId);
    }),
    registerDoctor(),
  );
}

async function confirmDeletion(workspace: Workspace, runId: string, name: string): Promise<void> {
  const sure = await askFirst(
    `Delete the run ${name}?`,
    'Its logs and checkpoints are deleted for good, so it can no longer be reverted. Your files stay as they are.',
    'Delete',
  );
  if (sure) await deleteRun(workspace, runId);
}

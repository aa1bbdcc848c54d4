import * as vscode from 'vscode';
import { titleOf } from '../../report/job.ts';
import { type Ability, can, currentJobs } from '../abilities.ts';
import { notify } from '../ask.ts';
import { registerCommand } from '../errors.ts';
import type { JobsModel, JobView } from '../model.ts';
import { plain } from '../plain.ts';
import type { Selection } from '../selection.ts';
import { statusOf } from '../status.ts';

export interface Target extends Selection {
  model: JobsModel;
  view: JobView;
}

/** A command that works on a job which has one of the abilities that it `needs`. */
export interface JobCommand {
  needs: Ability[];
  run(target: Target, ...more: never[]): Promise<unknown>;
}

export function registerJobCommands(
  model: JobsModel,
  commands: Record<string, JobCommand>,
): vscode.Disposable[] {
  return Object.entries(commands).map(([id, command]) =>
    registerCommand(id, async (given?: Selection, ...more: never[]) => {
      await model.refresh();
      const applies = (view: JobView): boolean => command.needs.some((ability) => can(view, ability));
      const selection = given?.jobId ? given : await impliedSelection(model, applies);
      if (selection === 'cancelled') return;

      const view = selection && model.find(selection.jobId);
      // A button in a notification outlives the state that it was made for.
      if (!view || !applies(view)) return notify('Information', describeMismatch(view));
      await command.run({ ...selection, model, view }, ...more).finally(() => model.refresh());
    }),
  );
}

/** What is selected, or else the one current job that the command applies to. With several, it asks. */
async function impliedSelection(
  model: JobsModel,
  applies: (view: JobView) => boolean,
): Promise<Selection | 'cancelled' | undefined> {
  const selected = model.selection && model.find(model.selection.jobId);
  const current = currentJobs(model).filter(applies);
  if (selected && applies(selected) && (current.length === 0 || current.includes(selected)))
    return model.selection;

  const items = [...current, ...(selected && applies(selected) ? [selected] : [])].map((view) => ({
    label: plain(titleOf(view.job)),
    description: plain(`${statusOf(view).headline} · ${view.folder.name}`),
    jobId: view.job.id,
  }));
  if (items.length <= 1) return items[0] && { jobId: items[0].jobId };
  const picked = await vscode.window.showQuickPick(items, { placeHolder: 'Which run?' });
  return picked ? { jobId: picked.jobId } : 'cancelled';
}

function describeMismatch(view: JobView | undefined): string {
  if (!vscode.workspace.isTrusted) return 'Ralph does nothing in a workspace that is not trusted.';
  return view
    ? `That does not apply to "${titleOf(view.job)}" now (${statusOf(view).headline}).`
    : 'There is no run to which that applies.';
}

import * as vscode from 'vscode';
import { titleOf } from '../../run/queries.ts';
import { type Ability, can } from '../../view/abilities.ts';
import { statusOf } from '../../view/status.ts';
import { notify } from '../ask.ts';
import { registerCommand } from '../errors.ts';
import type { RunView } from '../folder-runs.ts';
import type { RunsModel } from '../model.ts';
import { plain } from '../plain.ts';
import type { Selection } from '../selection.ts';

export interface Target extends Selection {
  model: RunsModel;
  view: RunView;
}

/** A command that works on a run which has one of the abilities that it `needs`. */
export interface RunCommand {
  needs: Ability[];
  perform(target: Target, ...more: never[]): Promise<unknown>;
}

export function registerRunCommands(
  model: RunsModel,
  commands: Record<string, RunCommand>,
): vscode.Disposable[] {
  return Object.entries(commands).map(([id, command]) =>
    registerCommand(id, async (given?: Selection, ...more: never[]) => {
      await model.refresh();
      const applies = (view: RunView): boolean => command.needs.some((ability) => can(view, ability));
      const selection = given?.runId ? given : await impliedSelection(model, applies);
      if (selection === 'cancelled') return;

      const view = selection && model.find(selection.runId);
      // A button in a notification outlives the state that it was made for.
      if (!view || !applies(view) || (selection.revision ?? view.run.revision) !== view.run.revision)
        return notify('Information', describeMismatch(view));
      await command.perform({ ...selection, model, view }, ...more).finally(() => model.refresh());
    }),
  );
}

/** What is selected, or else the one current run that the command applies to. With several, it asks. */
async function impliedSelection(
  model: RunsModel,
  applies: (view: RunView) => boolean,
): Promise<Selection | 'cancelled' | undefined> {
  const selected = model.selection && model.find(model.selection.runId);
  const current = model.current.filter(applies);
  if (selected && applies(selected) && (current.length === 0 || current.includes(selected)))
    return model.selection;

  const items = [...current, ...(selected && applies(selected) ? [selected] : [])].map((view) => ({
    label: plain(titleOf(view.run)),
    description: plain(`${statusOf(view).headline} · ${view.folder.name}`),
    runId: view.run.id,
  }));
  if (items.length <= 1) return items[0] && { runId: items[0].runId };
  const picked = await vscode.window.showQuickPick(items, { placeHolder: 'Which run?' });
  return picked ? { runId: picked.runId } : 'cancelled';
}

function describeMismatch(view: RunView | undefined): string {
  if (!vscode.workspace.isTrusted) return 'Ralph does nothing in a workspace that is not trusted.';
  return view
    ? `That does not apply to "${titleOf(view.run)}" now (${statusOf(view).headline}).`
    : 'There is no run to which that applies.';
}

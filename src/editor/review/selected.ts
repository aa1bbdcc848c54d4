import { RalphError } from '../../errors.ts';
import type { RunView } from '../folder-runs.ts';
import type { RunsModel } from '../model.ts';
import type { Selection } from '../selection.ts';

/** What a command acts on: its argument, or from the palette what is selected, or else the latest run. */
export async function selectionOrLatest<Given extends Selection>(
  model: RunsModel,
  given?: Given,
): Promise<Given | Selection> {
  await model.ready;
  if (given?.runId) return given;
  const runId = model.runs[0]?.run.id;
  if (!runId) throw new RalphError('no_run', 'There is no run in this workspace yet.');
  return model.selection ?? { runId };
}

export function viewOf(model: RunsModel, { runId }: Selection): RunView {
  const view = model.find(runId);
  if (!view) throw new RalphError('no_run', `Run ${runId} is no longer in Ralph's records.`);
  return view;
}

/** After a reload, the editor at once brings back its tabs, which may show a run that is not among the latest. */
export async function untilLoaded(model: RunsModel, { runId }: Selection): Promise<void> {
  await model.ready;
  while (!model.find(runId) && model.hasOlder) await model.loadOlder();
}

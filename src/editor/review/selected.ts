import { RalphError } from '../../errors.ts';
import type { JobsModel, JobView } from '../model.ts';
import type { Selection } from '../selection.ts';

/** What a command acts on: its argument, or from the palette what is selected, or else the latest run. */
export async function selectionOrLatest<Given extends Selection>(
  model: JobsModel,
  given?: Given,
): Promise<Given | Selection> {
  await model.ready;
  if (given?.jobId) return given;
  const jobId = model.jobs[0]?.job.id;
  if (!jobId) throw new RalphError('no_run', 'There is no run in this workspace yet.');
  return model.selection ?? { jobId };
}

export function viewOf(model: JobsModel, { jobId }: Selection): JobView {
  const view = model.find(jobId);
  if (!view) throw new RalphError('no_run', `Run ${jobId} is no longer in Ralph's records.`);
  return view;
}

/** After a reload, the editor at once brings back its tabs, which may show a run that is not among the latest. */
export async function untilLoaded(model: JobsModel, { jobId }: Selection): Promise<void> {
  await model.ready;
  while (!model.find(jobId) && model.hasOlder) await model.loadOlder();
}

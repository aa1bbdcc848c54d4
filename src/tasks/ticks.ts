import { resolve } from 'node:path';
import { RalphError } from '../errors.ts';
import type { RunFiles } from '../loop/context.ts';
import { readTasks, setTaskDone } from './files/task-file.ts';
import type { ListState, TaskState } from './list-state.ts';

/** Puts every tick back to what Ralph has verified. If the agent lost tasks or broke the file, puts the file back. */
export async function takeBackTicks({ root, run, checkpoints }: RunFiles, list: ListState): Promise<void> {
  const { file } = list.plan;
  // The file as the user saved it is theirs, ticks and all.
  if (run.saves.has(file) && run.saves.get(file) === (await checkpoints.snapshotFile(file))) return;
  try {
    const ticks = await readTicks(root, list);
    for (const state of list.tasks) {
      if (ticks.get(state.task.id) !== isDone(state))
        await setTaskDone(resolve(root, file), state.task.id, isDone(state));
    }
  } catch (error) {
    if (!(error instanceof RalphError)) throw error;
    const now = await checkpoints.snapshot();
    const { restored } = await checkpoints.restore(run.attempts.at(-1)!.before.id, now.id, [file]);
    if (restored.length === 0) throw error;
  }
}

/** Verified tasks whose tick a revert took out, along with their work. */
export async function untickedSinceRevert(root: string, list: ListState): Promise<string[]> {
  const ticks = await readTicks(root, list);
  return list.tasks
    .filter(({ status, task }) => status === 'verified' && !ticks.get(task.id))
    .map(({ task }) => task.id);
}

async function readTicks(root: string, { plan }: ListState): Promise<Map<string, boolean>> {
  return new Map((await readTasks(resolve(root, plan.file))).map(({ id, done }) => [id, done]));
}

function isDone({ status }: TaskState): boolean {
  return status === 'done' || status === 'verified';
}

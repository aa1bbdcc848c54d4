import { resolve } from 'node:path';
import { restoreRejected } from '../edits/revert.ts';
import { RalphError } from '../errors.ts';
import type { Context } from '../run/context.ts';
import type { SignOffItem } from '../run/events.ts';
import { answerableItems, itemsOf, keyOf, openItems } from '../run/sign-off.ts';
import type { Run } from '../run/state.ts';
import { readTasks, setTaskDone } from '../tasks/files/task-file.ts';
import { withRun } from './open.ts';
import type { Workspace } from './places.ts';
import { settleFiles } from './revert.ts';

export type Answer = 'accept' | 'reject';

/** Answers the open items, or the one with this key. Rejecting restores their files, as a revert that can be undone. */
export async function answerSignOff(context: Context, answer: Answer, key?: string): Promise<void> {
  const { run } = context;
  const offered = answer === 'accept' ? answerableItems(run) : openItems(run);
  const items = offered.filter((item) => key === undefined || keyOf(item) === key);
  if (answer === 'reject') {
    if (items.length === 0)
      throw new RalphError('usage', `Run ${run.id} has nothing that waits for sign-off.`);
    await settleFiles(context);
    await restoreRejected(
      context,
      items.flatMap(({ files }) => files),
    );
    await untick(context, items);
  }
  await context.record({ type: 'sign_off_answered', accepted: answer === 'accept', items });
}

/** A task is not done once a part of it is rejected, and so has another turn. */
async function untick({ run, root }: Context, rejected: SignOffItem[]): Promise<void> {
  const undone = run.tasks.filter(
    ({ status, lanes }) =>
      status === 'verified' && itemsOf(lanes.at(-1)!).some((item) => rejected.includes(item)),
  );
  for (const { task } of undone) {
    const file = resolve(root, run.plan.list!.file);
    if ((await readTasks(file)).some(({ id }) => id === task.id)) await setTaskDone(file, task.id, false);
  }
}

/** Answers one item of a run that is not live. Refused if `seen` is out of date. */
export function answerItem(workspace: Workspace, seen: Run, answer: Answer, key: string): Promise<void> {
  return withRun(workspace, seen.id, (context) => {
    if (context.run.revision !== seen.revision)
      throw new RalphError('usage', `Run ${seen.id} has moved on meanwhile. Look at it again.`);
    return answerSignOff(context, answer, key);
  });
}

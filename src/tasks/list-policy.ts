import type { Ending } from '../loop/ending.ts';
import type { RunState } from '../loop/state.ts';
import { oneLine, plural, someOf } from '../text.ts';
import { isDone, isLeft, type ListEvent, type ListState } from './list-state.ts';

export type ListStep =
  | Extract<ListEvent, { type: 'task_started' | 'task_settled' }>
  | { type: 'end'; ending: Ending };

/** What a list does once no run is open. Its tasks are in work order, so dependencies come first. */
export function nextListStep(list: ListState, runs: RunState[]): ListStep {
  const next = list.tasks.find(({ status }) => status === 'pending');
  if (next) {
    const { id: taskId, blocked, dependsOn } = next.task;
    const unmet = list.tasks.find((other) => dependsOn.includes(other.task.id) && isLeft(other));
    const why = blocked
      ? 'It is marked as blocked.'
      : unmet && `It depends on "${unmet.task.title}", which is not done.`;
    return why ? { type: 'task_settled', taskId, status: 'skipped', why } : { type: 'task_started', taskId };
  }

  const left = list.tasks.filter(isLeft);
  // Tasks are verified one at a time, so a closing run shows that all checks pass together.
  if (left.length === 0) return { type: 'task_started', taskId: null };

  const stuck = left.find(({ status }) => status === 'set_aside');
  const ending = stuck && runs[stuck.runs.at(-1)!]!.ending!;
  const titles = someOf(left.map(({ task }) => `"${oneLine(task.title, 60)}"`));
  const message = `${describeProgress(list)}. Not done: ${titles}. ${(stuck ?? left[0]!).why}`;
  return { type: 'end', ending: { reason: ending?.reason ?? 'requires_human', message } };
}

/** Endings that are about one task. Any other would befall the next task too. */
export function isStuck({ reason, cause }: Ending): boolean {
  return ['attempt_budget', 'no_progress', 'blocked', 'tampering', 'nothing_changed'].includes(
    cause ?? reason,
  );
}

export function passedEnding(list: ListState): Ending {
  return { reason: 'verification_passed', message: `${describeProgress(list)}, and all checks pass.` };
}

/** "3 of 5 tasks done". */
export function describeProgress({ tasks }: ListState): string {
  const required = tasks.filter(({ status }) => status !== 'optional');
  const done = required.filter(isDone);
  return `${done.length} of ${plural(required.length, 'task')} done`;
}

import { hasPassed } from '../run/ending.ts';
import type { SignOffItem } from '../run/events.ts';
import type { Run } from '../run/state.ts';
import { latestVerification } from '../run/verdicts.ts';

export const ITEM_TITLES: Record<SignOffItem['kind'], string> = {
  expectation: 'Changed expectation',
  red_test: 'Changed a failing check',
  fewer_tests: 'Fewer tests',
  old_failures: 'Older failures',
  silenced: 'Silenced errors',
  unexplained: 'Unexplained pass',
  secret: 'Secret in a file',
  protected: 'Protected change',
  undone: 'Undone task',
};

export const describeReason = ({ reason }: SignOffItem): string =>
  reason ? `The agent says: ${reason}` : 'The agent gave no reason.';

export const describeItem = (item: SignOffItem): string => `${item.summary}. ${describeReason(item)}`;

/** The tests or checks that fail without the run's work, and pass with it. */
export function provenBy({ lanes }: Run): string[] {
  const passed = lanes.filter(({ ending }) => hasPassed(ending));
  return [...new Set(passed.flatMap((lane) => latestVerification(lane)?.provenBy ?? []))];
}

/** Whether there is a goal, or a task, that passed with no test to show for it. */
export function isUnproven({ lanes }: Run): boolean {
  return lanes.some(
    (lane) =>
      lane.goal !== null && hasPassed(lane.ending) && latestVerification(lane)?.provenBy?.length === 0,
  );
}

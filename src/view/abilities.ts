import type { Ending } from '../run/ending.ts';
import { canResume, hasOpenWorktree, openLane, revertToUndo } from '../run/queries.ts';
import { openItems } from '../run/sign-off.ts';
import type { Run } from '../run/state.ts';

/** A run, and what its journal cannot say. */
export interface Standing {
  run: Run;
  /** Whether a living process runs it. A run that is neither live nor ended was interrupted. */
  live: boolean;
  /** Whether this window has asked it to stop, and waits for its processes to end. */
  stopping?: boolean;
}

/** What can be done with a run. Menus and the palette match these words, and commands check them again. */
const ABILITIES = {
  stop: ({ run, live, stopping }) => (live ? !stopping : isOnHold(run) && canResume(run)),
  pause: ({ run, live, stopping }) => live && !stopping && !run.pauseRequested,
  retry: ({ run, live }) => live && Boolean(openLane(run)?.waiting),
  resume: ({ run, live }) => !live && canResume(run) && !isOutOfBudget(run),
  extend: ({ run, live }) => !live && canResume(run) && isOutOfBudget(run),
  answer: (standing) => waitsFor(standing, 'blocked'),
  sign: ({ run, live }) =>
    !live && canResume(run) && (openItems(run).length > 0 || run.ending?.cause === 'tampering'),
  allow: (standing) => waitsFor(standing, 'denied'),
  permit: ({ run }) => run.attempts.some(({ call }) => call?.denials.length),
  review: (standing) => waitsFor(standing, 'review'),
  note: ({ run, live }) => live || canResume(run),
  revert: ({ run }) => run.attempts.length + run.ledger.length > 0 && !run.worktree?.closed,
  undo: ({ run, live }) => !live && revertToUndo(run) !== undefined,
  apply: ({ run, live }) =>
    !live && run.attempts.length > 0 && run.worktree !== null && run.worktree.closed !== 'applied',
  close: ({ run, live }) => !live && hasOpenWorktree(run),
  delete: ({ run, live }) => !live && !hasOpenWorktree(run),
} satisfies Record<string, (standing: Standing) => boolean>;

export type Ability = keyof typeof ABILITIES;

export const can = (standing: Standing, ability: Ability): boolean => ABILITIES[ability](standing);

export function abilitiesOf(standing: Standing): Ability[] {
  return (Object.keys(ABILITIES) as Ability[]).filter((ability) => can(standing, ability));
}

const isOutOfBudget = ({ ending }: Run): boolean => ending?.reason.endsWith('_budget') ?? false;

/** Interrupted, paused or waiting for a person. It asks for attention until it is resumed or stopped. */
const isOnHold = ({ ending }: Run): boolean => ending === null || ending.cause !== undefined;

function waitsFor({ run, live }: Standing, cause: Ending['cause']): boolean {
  return !live && canResume(run) && run.ending?.cause === cause;
}

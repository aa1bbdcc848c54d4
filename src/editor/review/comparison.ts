import { pathsOf } from '../../checkpoints/content.ts';
import type { FileChange } from '../../checkpoints/types.ts';
import type { Run } from '../../run/state.ts';

/** An attempt's own changes; or with `since`, all from how that attempt left the files; or the whole run. */
export interface Comparison {
  runId: string;
  attempt?: number;
  since?: number;
}

export type ChangedFile = Comparison & FileChange;

export interface Step {
  /** Null for all that no agent did, such as a revert. */
  attempt: number | null;
  changes: FileChange[];
}

/** The edits that a comparison spans, oldest first. */
export function stepsOf({ attempts, ledger }: Run, { attempt, since }: Comparison): Step[] {
  const chosen = attempts.slice(since ?? (attempt ?? 1) - 1, attempt).filter(({ after }) => after);
  const own = chosen.map(({ number, changes }) => ({ attempt: number, changes }));
  if (attempt !== undefined && since === undefined) return own;

  // A file that only the checks wrote is no part of the work.
  const paths = new Set(ledger.flatMap(({ by, changes }) => (by === 'check' ? [] : pathsOf(changes))));
  const between = (from: number, to: number): Step[] =>
    ledger.slice(from, to).map(({ changes }) => ({
      attempt: null,
      changes: changes.filter(({ path, ignored }) => !ignored && paths.has(path)),
    }));
  return chosen.flatMap(({ number, start }, index) => [
    ...between(attempts[number - 2]?.after?.ledgerLength ?? 0, start.ledgerLength),
    own[index]!,
  ]);
}

/** Each file's first and last version, without the files that ended as they began. */
export function changesOf(steps: Step[]): Map<string, FileChange> {
  const net = new Map<string, FileChange>();
  for (const { changes } of steps) {
    for (const change of changes) {
      const first = net.get(change.path);
      if (first && first.before === change.after) net.delete(change.path);
      else net.set(change.path, first ? { ...change, before: first.before } : change);
    }
  }
  return net;
}

/** What each attempt did to one file, oldest first. */
export function historyOf(steps: Step[], path: string): (FileChange & { attempt: number })[] {
  return steps.flatMap(({ attempt, changes }) => {
    const change = changes.find((each) => each.path === path);
    return change && attempt !== null ? { ...change, attempt } : [];
  });
}

export function nameOf({ attempt, since }: Comparison): string {
  if (attempt === undefined) return 'Whole Run';
  if (since === undefined) return `Attempt ${attempt}`;
  return `${since === 0 ? 'Baseline' : `Attempt ${since}`} ↔ Attempt ${attempt}`;
}

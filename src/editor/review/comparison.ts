import type { FileChange } from '../../checkpoints/types.ts';
import type { Job } from '../../runs/job.ts';

/** An attempt's own changes; or with `since`, all from how that attempt left the files; or the whole run. */
export interface Comparison {
  jobId: string;
  attempt?: number;
  since?: number;
}

export type ChangedFile = Comparison & FileChange;

export interface Step {
  /** Null for a revert, and for the ticking of a task. */
  attempt: number | null;
  changes: FileChange[];
}

/** The edits that a comparison spans, oldest first. */
export function stepsOf(job: Job, { attempt, since }: Comparison): Step[] {
  let count = 0;
  const steps = job.runs.flatMap(({ history }) =>
    history.map(({ by, changes }) => ({ attempt: by === 'agent' ? ++count : null, changes })),
  );
  const through = (number: number): number => steps.findIndex((step) => step.attempt === number) + 1;
  if (attempt !== undefined && since === undefined) return steps.filter((step) => step.attempt === attempt);
  return steps.slice(through(since ?? 0), through(attempt ?? count));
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

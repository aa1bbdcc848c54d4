import type { Edit, Recorded } from './events.ts';
import type { Lane, Mark, Run } from './state.ts';

export function applyWorkspaceCheckpointed(
  run: Run,
  lane: Lane,
  event: Recorded<'workspace_checkpointed'>,
): void {
  const { checkpoint } = event;
  enter(run, checkpoint.id, event);
  run.revertsSeen = run.reverts.length;
  if (!run.start || run.ledger.length + run.attempts.length === 0) run.start = checkpoint;
  lane.tree = checkpoint;
  lane.writer = null;
  if (lane.attempts.length === 0 && lane.baseline?.tree.fingerprint !== checkpoint.fingerprint)
    lane.baseline = null;
}

export function applyAttemptCheckpointed(
  run: Run,
  lane: Lane,
  event: Recorded<'attempt_checkpointed'>,
): void {
  const { checkpoint, changes, edits } = event;
  const attempt = lane.attempts.at(-1)!;
  attempt.end = enter(run, checkpoint.id, event);
  lane.tree = checkpoint;
  lane.writer = null;
  if (attempt.call?.refused) {
    run.spent.attempts--;
    lane.attemptsSpent--;
    if (edits.length === 0) return [run, lane].forEach(({ attempts }) => attempts.pop());
  }
  // An agent that ran out of time while making changes is slow, not broken.
  if (attempt.call?.error?.kind === 'timeout' && changes.length > 0) lane.inARow.errors = 0;

  Object.assign(attempt, {
    after: { ...checkpoint, ledgerLength: run.ledger.length },
    changes,
    durationMs: event.elapsedMs - attempt.startedAtMs,
  });
  lane.answered = false;
}

export function applyEditsCheckpointed(run: Run, lane: Lane, event: Recorded<'edits_checkpointed'>): void {
  const mark = enter(run, event.checkpointId, event);
  const attempt = lane.attempts.at(-1);
  if (attempt && !attempt.reverted && !attempt.recheck) attempt.end = mark;
  if (event.by === 'check') lane.writer = lane.swap = null;
  if (event.by === 'tick') lane.ticked = true;
}

function enter(run: Run, checkpointId: string, { edits, saves }: { edits: Edit[]; saves: number }): Mark {
  for (const edit of edits) run.ledger.push(edit);
  run.saves.splice(0, saves);
  run.latestId = checkpointId;
  return { checkpointId, ledgerLength: run.ledger.length };
}

export function applyRevertStarted(run: Run, event: Recorded<'revert_started'>): void {
  run.reverts.push({ ...event, afterAttempt: run.attempts.length, finished: false, undone: false });
  if (event.by === 'apply') return;
  run.ledger.push({ by: 'revert', changes: event.changes });
  // That happens inside an attempt, before its checkpoint.
  if (event.by === 'task_file') return;
  const lane = run.lanes.at(-1)!;
  const attempt = lane.attempts.at(-1);
  lane.tree = lane.writer = null;
  if (attempt) attempt.reverted = true;
}

export function applyRevertFinished(run: Run, event: Recorded<'revert_finished'>): void {
  const revert = run.reverts.at(-1)!;
  const skipped = new Set(event.skipped);
  revert.finished = true;
  revert.changes = revert.changes.filter(({ path }) => !skipped.has(path));
  if (revert.by !== 'apply') run.ledger.findLast(({ by }) => by === 'revert')!.changes = revert.changes;

  const undone = run.reverts.find(({ op }) => op === revert.undoes);
  if (undone) undone.undone = true;
  if (undone && run.worktree?.closed === 'applied') run.worktree.closed = 'discarded';
}

import type { FileChange } from '../checkpoints/types.ts';
import type { EventOf } from './events.ts';
import { latestVerification, tampering } from './queries.ts';
import type { RunState } from './state.ts';

export function recordAgentEdits(run: RunState, changes: FileChange[], mixed: string[]): void {
  run.history.push({ by: 'agent', changes, mixed });
  for (const { path, before, after, output } of changes) {
    if (output) continue;
    const file = run.touched.get(path) ?? { start: before, trusted: before, current: before };
    // With no edit of the agent's outstanding, whatever it found there was the user's.
    if (file.current === file.trusted) file.trusted = before;
    file.current = after;
    run.touched.set(path, file);
  }
}

export function recordOwnEdits(
  run: RunState,
  by: 'tick' | 'install',
  { checkpointId, changes }: { checkpointId: string; changes: FileChange[] },
): void {
  const historyLength = run.history.push({ by, changes, mixed: [] });
  const attempt = run.attempts.at(-1)!;
  if (!attempt.reverted && !attempt.recheck) attempt.completed = { checkpointId, historyLength };
}

export function applyFileSaved(run: RunState, { path, blob }: EventOf<'file_saved'>): void {
  run.saves.set(path, blob);
  const file = run.touched.get(path);
  if (file) file.trusted = file.current = blob;
}

export function applyRevertStarted(run: RunState, event: EventOf<'revert_started'>): void {
  // An undo is itself worth undoing only if it overwrote something that no other step brings back.
  const undoable = event.by === 'user' && (!event.undoes || event.overwritesUser);
  run.reverts.push({ ...event, afterAttempt: run.attempts.length, finished: false, undoable });
  run.history.push({ by: 'revert', changes: event.changes, mixed: [] });
  run.tree = null;
  const attempt = run.attempts.at(-1);
  if (attempt) attempt.reverted = true;
}

export function applyRevertFinished(run: RunState, event: EventOf<'revert_finished'>): void {
  const revert = run.reverts.at(-1)!;
  const skipped = new Set(event.skipped);
  revert.finished = true;
  revert.changes = revert.changes.filter(({ path }) => !skipped.has(path));

  for (const { path, after } of revert.changes) {
    const file = run.touched.get(path);
    if (!file) continue;
    file.current = after;
    if (after === file.start) file.trusted = after;
  }
}

/** Takes what the guard objects to as the user's own, tests that no longer run included. */
export function acceptTampering(run: RunState): void {
  const verification = latestVerification(run);
  if (!verification || !tampering(verification)) return;
  for (const file of run.touched.values()) file.trusted = file.current;
  run.testsToKeep = verification.verdicts;
  run.acceptedAt = run.updatedAt;
  run.mustRecheck = true;
}

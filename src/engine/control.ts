import { setTimeout as sleep } from 'node:timers/promises';
import { RalphError } from '../errors.ts';
import type { Note } from '../run/events.ts';
import { postMessage } from './inbox.ts';
import { withRun } from './open.ts';
import { inboxFolder, type Workspace } from './places.ts';
import { checkpointsOf, liveRunIds } from './runs.ts';

const MAX_NOTE_LENGTH = 10_000;
const STOP_POLL_MS = 100;
const STOP_PATIENCE_MS = 120_000;

/** Sends a request to a live run, whichever process runs it. */
export function tellRun(
  workspace: Workspace,
  id: string,
  type: 'stop' | 'pause' | 'retry_now',
): Promise<void> {
  return postMessage(inboxFolder(workspace, id), { type });
}

/** Resolves once the run has ended and no process of it is left. False if it was not live. */
export async function stopRun(workspace: Workspace, id: string): Promise<boolean> {
  let waited = 0;
  for (; (await liveRunIds(workspace)).includes(id); waited += STOP_POLL_MS) {
    if (waited > STOP_PATIENCE_MS)
      throw new RalphError('locked', `Run ${id} does not answer. Is its process suspended?`);
    // Repeated, since a run that is only just starting throws old requests away.
    if (waited % (5 * STOP_POLL_MS) === 0) await tellRun(workspace, id, 'stop');
    await sleep(STOP_POLL_MS);
  }
  return waited > 0;
}

/** The note reaches the run's next prompt, now or after a resume. */
export async function addNote(workspace: Workspace, id: string, note: Note): Promise<void> {
  if (!note.text.trim()) throw new RalphError('usage', 'The note is empty.');
  if (note.text.length > MAX_NOTE_LENGTH)
    throw new RalphError('usage', `A note can have at most ${MAX_NOTE_LENGTH} characters.`);
  await postMessage(inboxFolder(workspace, id), { type: 'note', ...note });
  if ((await liveRunIds(workspace)).includes(id)) return;
  // So that views show it at once. If another run has the lock, it waits in the inbox for the resume.
  await withRun(workspace, id, (context) => context.collectMessages()).catch((error: unknown) => {
    if (!(error instanceof RalphError && error.code === 'locked')) throw error;
  });
}

/** Tells a live run that the user turned a file from `before` into `after`, so that only those lines are theirs. */
export async function reportSave(
  workspace: Workspace,
  id: string,
  save: { path: string; before: Buffer | null | undefined; after: Buffer },
): Promise<void> {
  if (save.before?.equals(save.after)) return;
  const checkpoints = await checkpointsOf(workspace, id);
  const [before, after] = await Promise.all([
    save.before && checkpoints.storeBlob(save.before),
    checkpoints.storeBlob(save.after),
  ]);
  await postMessage(inboxFolder(workspace, id), { type: 'saved', path: save.path, before, after });
}

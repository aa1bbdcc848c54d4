import { setTimeout as sleep } from 'node:timers/promises';
import { RalphError } from '../errors.ts';
import { type Message, postMessage } from '../journal/inbox.ts';
import type { Note } from '../loop/events.ts';
import { liveJobIds } from './job.ts';
import { Mailroom } from './mailroom.ts';
import { withRun, withSession } from './session.ts';
import { inboxFolder, type Workspace } from './workspace.ts';

const MAX_NOTE_LENGTH = 10_000;
const STOP_POLL_MS = 100;
const STOP_PATIENCE_MS = 120_000;

/** Sends a request to a live job, whichever process runs it. */
export function tellJob(
  workspace: Workspace,
  jobId: string,
  message: Exclude<Message, { type: 'note' }>,
): Promise<void> {
  return postMessage(inboxFolder(workspace, jobId), message);
}

/** Resolves once the job has ended and no process of it is left. False if it was not live. */
export async function stopJob(workspace: Workspace, jobId: string): Promise<boolean> {
  let waited = 0;
  for (; (await liveJobIds(workspace)).includes(jobId); waited += STOP_POLL_MS) {
    if (waited > STOP_PATIENCE_MS)
      throw new RalphError('locked', `Run ${jobId} does not answer. Is its process suspended?`);
    // Repeated, since a job that is only just starting throws old requests away.
    if (waited % (5 * STOP_POLL_MS) === 0) await tellJob(workspace, jobId, { type: 'stop' });
    await sleep(STOP_POLL_MS);
  }
  return waited > 0;
}

/** The note reaches the job's next prompt, now or after a resume. */
export async function addNote(workspace: Workspace, jobId: string, note: Note): Promise<void> {
  if (!note.text.trim()) throw new RalphError('usage', 'The note is empty.');
  if (note.text.length > MAX_NOTE_LENGTH)
    throw new RalphError('usage', `A note can have at most ${MAX_NOTE_LENGTH} characters.`);
  await postMessage(inboxFolder(workspace, jobId), { type: 'note', ...note });
  if (!(await liveJobIds(workspace)).includes(jobId)) await journalWaitingNotes(workspace, jobId);
}

/** So that views show a note at once. If another job has the lock, it waits in the inbox for the resume. */
async function journalWaitingNotes(workspace: Workspace, jobId: string): Promise<void> {
  try {
    await withSession(workspace, jobId, async (session, job) => {
      const run = job.runs.at(-1);
      if (!run) return;
      await withRun(session, run.id, async (files) => {
        const mailroom = new Mailroom(inboxFolder(workspace, jobId));
        mailroom.recipient = files;
        await files.noticeCrash();
        await mailroom.collect();
      });
    });
  } catch (error) {
    if (!(error instanceof RalphError && error.code === 'locked')) throw error;
  }
}

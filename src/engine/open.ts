import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Agent } from '../agents/types.ts';
import type { Checkpoint, SnapshotOptions } from '../checkpoints/types.ts';
import { readBranch } from '../git/branch.ts';
import { Journal } from '../journal/journal.ts';
import { envFileWatcher } from '../logs/env-files.ts';
import { oneAtATime } from '../one-at-a-time.ts';
import type { Context, Host } from '../run/context.ts';
import type { Event } from '../run/events.ts';
import { runFold } from '../run/fold.ts';
import { openLane } from '../run/queries.ts';
import type { Run } from '../run/state.ts';
import { oneLine } from '../text.ts';
import { PRIVATE_FOLDER, writeWhole } from '../write-whole.ts';
import { openClock } from './clock.ts';
import { type Message, takeMessages } from './inbox.ts';
import { acquireLock } from './lock.ts';
import {
  inboxFolder,
  journalFile,
  logFolder,
  pulseFile,
  swapsFolder,
  undoMarker,
  type Workspace,
} from './places.ts';
import { checkpointsOf, loadRun, rootOf } from './runs.ts';

const POLL_MS = 100;
/** These announce something that must not be repeated or forgotten, even after a power cut. */
const DURABLE: Event['type'][] = [
  'attempt_started',
  'revert_started',
  'swap_started',
  'worktree_checkpointed',
];

export interface Opening {
  id: string;
  root: string;
  /** Given when the run is to work, and not only to be changed for a moment. */
  live?: { agents: Agent[]; host: Host };
  /** The first event, for a run that has no journal yet. */
  first?: Event;
}

/** Takes the lock, and opens a run for writing. Once `close` resolves, the lock is free. */
export async function openRun(
  workspace: Workspace,
  opening: Opening,
): Promise<{ context: Context; close: () => Promise<void> }> {
  const { id, root, live } = opening;
  const cleanUps = [
    await acquireLock({ records: workspace.records, runId: id, folder: root, running: Boolean(live) }),
  ];
  async function close(): Promise<void> {
    const cleanUp = cleanUps.pop();
    if (!cleanUp) return;
    try {
      await cleanUp();
    } finally {
      await close();
    }
  }
  try {
    return { context: await assemble(workspace, opening, (cleanUp) => cleanUps.push(cleanUp)), close };
  } catch (error) {
    await close();
    throw error;
  }
}

/** Does something short to a run as it stands once the lock is held, by default in the folder where it worked. */
export async function withRun<T>(
  workspace: Workspace,
  id: string,
  work: (context: Context) => Promise<T>,
  root?: string,
): Promise<T> {
  const { context, close } = await openRun(workspace, {
    id,
    root: root ?? rootOf(workspace, await loadRun(workspace, id)),
  });
  return work(context).finally(close);
}

async function assemble(
  workspace: Workspace,
  { id, root, live, first }: Opening,
  onClose: (cleanUp: () => Promise<void>) => void,
): Promise<Context> {
  if (first) await Journal.create(journalFile(workspace, id), { ...first, elapsedMs: 0 });
  await mkdir(logFolder(workspace, id), PRIVATE_FOLDER);
  const journal = await Journal.open(journalFile(workspace, id), runFold);
  onClose(() => journal.close());
  const run = journal.state;
  const clock = await openClock(run, pulseFile(workspace, id), Boolean(live));
  onClose(() => clock.stop());
  const checkpoints = await checkpointsOf(workspace, id, root);
  onClose(() => checkpoints.close());

  const { agents = [], host = {} }: Partial<Opening['live']> = live ?? {};
  const stopper = new AbortController();
  const inbox = inboxFolder(workspace, id);
  const inTurn = oneAtATime();

  async function record(event: Event): Promise<void> {
    if (event.type === 'revert_started') await writeWhole(undoMarker(workspace), id);
    const swapMarker = join(swapsFolder(workspace), id);
    const endsSwap = event.type === 'edits_checkpointed' && openLane(run)?.swap;
    if (event.type === 'swap_started') await mkdir(swapMarker, PRIVATE_FOLDER);
    await journal.append(
      { ...event, elapsedMs: clock.elapsedMs() },
      { durable: DURABLE.includes(event.type) },
    );
    if (endsSwap) await rm(swapMarker, { recursive: true, force: true });
    host.onEvent?.(event, run);
  }

  /** A file is heard of only once, so every snapshot must look out for `.env` files. */
  async function snapshot(options?: SnapshotOptions): Promise<Checkpoint> {
    const envFiles = envFileWatcher(root);
    const writer = openLane(run)?.writer;
    const checkpoint = await checkpoints.snapshot({ ...options, onStored: envFiles.notice });
    await envFiles.learnSecrets(writer?.by === 'agent' && writer.cutOffAt === null);
    return checkpoint;
  }

  async function deliver(message: Message): Promise<boolean> {
    const event = message.type === 'stop' ? stopper.abort() : eventFor(run, message);
    if (event) await record(event);
    return true;
  }

  if (!first && !run.ending) await record({ type: 'crash_noticed', lastAliveAt: clock.lastAliveAt });
  // Requests that an earlier owner never saw were not meant for this one.
  await takeMessages(inbox, async ({ type }) => type !== 'note' && type !== 'saved');
  const collectMessages = (): Promise<void> => inTurn(() => takeMessages(inbox, deliver));
  // Each step also collects, and that is where a failure ends the run.
  const timer = live && setInterval(() => void collectMessages().catch(() => {}), POLL_MS);
  onClose(() => {
    clearInterval(timer);
    return inTurn(async () => {});
  });

  return {
    run,
    root,
    logFolder: logFolder(workspace, id),
    checkpoints: { ...checkpoints, snapshot },
    agents,
    host,
    signal: AbortSignal.any([stopper.signal, ...(host.signal ? [host.signal] : [])]),
    record,
    recordIn: (lane, event) => record({ ...event, lane: lane.index }),
    collectMessages,
    readBranch: () => readBranch(run.worktree ? null : workspace.gitDir),
  };
}

/** What the agent has asked and nobody has answered. */
function openQuestions(run: Run): string | undefined {
  const waiting = run.plan.list
    ? run.tasks.flatMap(({ status, lanes }) => (status === 'set_aside' ? lanes.slice(-1) : []))
    : [];
  const endings = [run.ending, ...waiting.map(({ ending }) => ending)];
  return (
    endings
      .flatMap((ending) => (ending?.cause === 'blocked' ? oneLine(ending.message, 500) : []))
      .join(' | ') || undefined
  );
}

function eventFor(run: Run, message: Message): Event | undefined {
  const lane = openLane(run);
  switch (message.type) {
    case 'note':
      return {
        type: 'note_added',
        note: {
          text: message.text,
          file: message.file,
          line: message.line,
          question: message.file ? undefined : openQuestions(run),
        },
      };
    case 'saved':
      return { ...message, type: 'file_saved' };
    case 'pause':
      return run.ending ? undefined : { type: 'pause_requested' };
    default:
      return lane?.waiting ? { type: 'wait_finished', lane: lane.index } : undefined;
  }
}

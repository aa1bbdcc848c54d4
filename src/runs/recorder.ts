import { constants, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { readJson } from '../journal/files.ts';
import { Journal } from '../journal/journal.ts';
import type { Recorder } from '../loop/context.ts';
import type { RunEventBody } from '../loop/events.ts';
import { runFold } from '../loop/fold.ts';
import { oneAtATime } from '../one-at-a-time.ts';
import { awakeMs } from '../process/clock.ts';
import { runFolder, runJournal, type Workspace } from './workspace.ts';

const PULSE_MS = 500;
const PULSE_BYTES = 64;
/** These announce something that must not be repeated or forgotten, even after a power cut. */
const DURABLE: RunEventBody['type'][] = ['attempt_started', 'revert_started'];

/** The last sign of life, so that a crash in mid-call forgets neither the time spent nor when it happened. */
const pulseSchema = z.object({ at: z.number(), elapsedMs: z.number() });

export interface RunRecorder extends Recorder {
  /** Records a crash, if the run was left neither ended nor live. */
  noticeCrash(): Promise<void>;
  /** Counts working time from now on. */
  startClock(): void;
  close(): Promise<void>;
}

/** Opens a run's journal for writing. The caller holds the lock. */
export async function openRecorder(workspace: Workspace, runId: string): Promise<RunRecorder> {
  const journal = await Journal.open(runJournal(workspace, runId), runFold);
  const run = journal.state;
  const pulseFile = join(runFolder(workspace, runId), 'pulse.json');
  let elapsed = run.spent.ms;
  let lastReading: number | null = null;
  let timer: NodeJS.Timeout | undefined;
  const inTurn = oneAtATime();

  function elapsedMs(): number {
    if (lastReading !== null) {
      const now = awakeMs();
      if (!run.waiting) elapsed += now - lastReading;
      lastReading = now;
    }
    return Math.round(elapsed);
  }

  function record(event: RunEventBody): Promise<void> {
    return journal.append({ ...event, elapsedMs: elapsedMs() }, { durable: DURABLE.includes(event.type) });
  }

  /** Written in place: a test runner that lists `.git`, as Node 20's does, fails on a file that comes and goes. */
  function pulse(): void {
    const text = JSON.stringify({ at: Date.now(), elapsedMs: elapsedMs() }).padEnd(PULSE_BYTES);
    // A disk that refuses this also refuses the next event, which is where that is reported.
    inTurn(() => writeFile(pulseFile, text, { flag: constants.O_WRONLY | constants.O_CREAT })).catch(
      () => {},
    );
  }

  return {
    run,
    record,
    async noticeCrash() {
      if (run.ending) return;
      const last = await readJson(pulseFile, pulseSchema);
      elapsed = Math.max(elapsed, last?.elapsedMs ?? 0);
      await record({ type: 'crash_noticed', lastAliveAt: Math.max(run.updatedAt, last?.at ?? 0) });
    },
    startClock() {
      lastReading = awakeMs();
      timer = setInterval(pulse, PULSE_MS);
    },
    close() {
      clearInterval(timer);
      return inTurn(() => journal.close());
    },
  };
}

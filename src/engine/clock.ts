import * as z from 'zod';
import { oneAtATime } from '../one-at-a-time.ts';
import { awakeMs } from '../process/clock.ts';
import type { Run } from '../run/state.ts';
import { writeWhole } from '../write-whole.ts';
import { readJson } from './json-files.ts';

const PULSE_MS = 500;

/** The last sign of life, so that a crash in mid-call forgets neither the time spent nor when it happened. */
const pulseSchema = z.object({ at: z.number(), elapsedMs: z.number() });

/** A run's working time. */
export interface Clock {
  lastAliveAt: number;
  elapsedMs(): number;
  stop(): Promise<void>;
}

/** It goes on from the last pulse, and stands still unless the run is `running` and not waiting. */
export async function openClock(run: Run, pulseFile: string, running: boolean): Promise<Clock> {
  const last = run.ending ? null : await readJson(pulseFile, pulseSchema);
  const inTurn = oneAtATime();
  let elapsed = Math.max(run.spent.ms, last?.elapsedMs ?? 0);
  let lastReading = awakeMs();

  function elapsedMs(): number {
    const now = awakeMs();
    if (running && !run.lanes.at(-1)?.waiting) elapsed += now - lastReading;
    lastReading = now;
    return Math.round(elapsed);
  }

  // A disk that refuses this also refuses the next event, which is where that is reported.
  const pulse = (): void =>
    void inTurn(() =>
      writeWhole(pulseFile, JSON.stringify({ at: Date.now(), elapsedMs: elapsedMs() })),
    ).catch(() => {});
  const timer = running ? setInterval(pulse, PULSE_MS) : undefined;
  return {
    lastAliveAt: Math.max(run.updatedAt, last?.at ?? 0),
    elapsedMs,
    stop() {
      clearInterval(timer);
      return inTurn(async () => {});
    },
  };
}

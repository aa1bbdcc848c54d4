import type { Activity, Agent } from '../agents/types.ts';
import type { Checkpoints, SnapshotOptions } from '../checkpoints/types.ts';
import type { RunEventBody } from './events.ts';
import type { RunState } from './state.ts';

/** A run's state, and the one way to change it. */
export interface Recorder {
  run: RunState;
  record(event: RunEventBody): Promise<void>;
}

/** What it takes to checkpoint and revert a run's files. */
export interface RunFiles extends Recorder {
  /** The folder in which the agent works. */
  root: string;
  checkpoints: Checkpoints;
  readBranch(): Promise<string | null>;
}

/** Everything outside that the loop's steps use. */
export interface Loop extends RunFiles {
  logFolder: string;
  /** In the order of `plan.agents`. */
  agents: Agent[];
  signal: AbortSignal;
  /** Journals the notes, saves and requests that are waiting. */
  collectMessages(): Promise<void>;
  onActivity?(activity: Activity): void;
  onCheckpointProgress?: SnapshotOptions['onProgress'];
  /** Runs between an agent call and its checkpoint. */
  afterCall?(): Promise<void>;
}

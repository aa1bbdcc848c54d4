import type { Activity, Agent } from '../agents/types.ts';
import type { Checkpoints, SnapshotOptions } from '../checkpoints/types.ts';
import type { Event, LaneEvent } from './events.ts';
import type { Lane, Run } from './state.ts';

/** What a front end gives a run, and hears from it. Everything else it reads from the journal. */
export interface Host {
  /** Stops the run. */
  signal?: AbortSignal;
  /** The agent named "vscode". Only the editor has one. */
  builtinAgent?(model: string | undefined): Promise<Agent>;
  /** Called once each event is written. */
  onEvent?(event: Event, run: Run): void;
  onActivity?(activity: Activity): void;
  onCheckpointProgress?: SnapshotOptions['onProgress'];
}

/** The sole right to change a run and its files, and everything outside that this takes. */
export interface Context {
  run: Run;
  /** The folder whose files may be changed. */
  root: string;
  logFolder: string;
  /** In a worktree, what makes Python import the run's own code. */
  pythonPath?: string;
  checkpoints: Checkpoints;
  /** In the order of `plan.agents`. Empty unless the run is live. */
  agents: Agent[];
  host: Host;
  signal: AbortSignal;
  /** The one way to change `run`. */
  record(event: Event): Promise<void>;
  recordIn(lane: Lane, event: LaneEvent): Promise<void>;
  /** Journals the notes, saves and requests that are waiting. */
  collectMessages(): Promise<void>;
  /** Null without a repository, and in a worktree, whose branch is Ralph's own. */
  readBranch(): Promise<string | null>;
}

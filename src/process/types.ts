export interface ProcessRow {
  pid: number;
  parent: number;
  /** Its session on Linux, its process group on macOS. No process from outside a tree can join either. */
  group: number;
  /** In the platform's own unit. With `pid`, it tells a process from a later one with the same id. */
  startTime: number;
  /** Whether its environment holds the tag searched for. */
  tagged: boolean;
}

/** A process that Ralph started itself, as the leader of a new session. */
export interface Root {
  pid: number;
  /** Epoch milliseconds, from just before it was started. */
  spawnedAt: number;
  /** Once it has, a process with its id is a stranger. */
  exited: boolean;
}

/** How to recognise the processes of one tree, or of all trees of one Ralph. */
export interface Search {
  /** Text in the environment that they inherit. */
  tag: string;
  roots: Root[];
  /** None of them has an earlier `startTime`. */
  since: number;
}

/** A string goes through the shell. */
export type Command = string | { file: string; args: string[] };

export interface ProcessOptions {
  command: Command;
  cwd: string;
  /** Added to Ralph's own environment. An undefined value removes the variable. */
  env?: Record<string, string | undefined>;
  /** Without this or `keepStdinOpen`, the process has no stdin. */
  input?: string | Buffer;
  keepStdinOpen?: boolean;
  /** For a shell command: stderr goes to stdout, in the order of writing. */
  mergeOutput?: boolean;
  /** On the awake clock. */
  timeoutMs?: number;
  signal?: AbortSignal;
  /** When it is stopped, it first gets a Ctrl+C and a moment in which to report. */
  interruptFirst?: boolean;
}

export interface ProcessResult {
  /** Null unless it exited by itself. */
  exitCode: number | null;
  ending: 'exited' | 'timeout' | 'cancelled' | 'not_started';
  /** Why it did not start, or which signal from elsewhere ended it. */
  error?: string;
}

export interface ProcessRow {
  pid: number;
  parent: number;
  /** Its session on Linux, its process group on macOS. No process from outside a tree can join either. */
  group: number;
  /** In the platform's own unit. With `pid`, it tells a process from a later one with the same id. */
  startTime: number;
  /** Whether its environment, or the path of its stdout, holds the tag searched for. */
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
  /** For a single tree on Linux: the `forkCount` at its start. */
  forksBefore?: number;
}

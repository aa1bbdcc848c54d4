export interface Checkpoint {
  /** Equal ids mean equal bytes, modes and links. A new empty folder or an ignored file changes it too. */
  id: string;
  /** Equal exactly when the covered files are, apart from untracked build output and ignored files. */
  fingerprint: string;
  /** Files that are neither stored nor ever touched, apart from caches and ignored build output. */
  uncovered: Uncovered[];
}

export interface Uncovered {
  path: string;
  /** Only a restore gives `in_the_way`: something that it may not remove is at the path, or above it. */
  why: 'too_large' | 'too_many_files' | 'unreadable' | 'ignored' | 'in_the_way';
}

export interface FileChange {
  /** Relative to the workspace, with forward slashes. */
  path: string;
  /** Blob ids. Null where the file does not exist; equal where only its mode changed. */
  before: string | null;
  after: string | null;
  /** Its new permissions, if it stayed a file and they changed. */
  permissions?: number;
  /** Untracked build output, which is never progress or tampering. */
  output?: true;
  /** A private copy of an ignored file, which never enters a diff, a prompt or progress. */
  ignored?: true;
}

/** What a file is to hold. */
export type Version = Pick<FileChange, 'path' | 'after' | 'permissions'>;

export interface StoreOptions {
  /** The workspace folder. */
  root: string;
  /** Shared by all runs of the workspace, in all its worktrees. */
  storeFolder: string;
  runId: string;
  /** Ralph's own state, which is never covered even if it lies in the workspace. */
  stateFolder?: string;
}

export interface SnapshotOptions {
  signal?: AbortSignal;
  onProgress?: (filesDone: number, filesInAll: number) => void;
  /** Hears of every file at the first snapshot, and then of those that change. */
  onStored?: (path: string) => void;
}

export interface RestoreResult {
  restored: string[];
  /** Paths left alone because no copy of them is, or was, held. */
  skipped: Uncovered[];
}

/** The checkpoints of one run. Failures are `RalphError`s with the code `checkpoint`. */
export interface Checkpoints {
  snapshot(options?: SnapshotOptions): Promise<Checkpoint>;
  /** Covers this file from now on, even if it is ignored. Does nothing for one outside the workspace. */
  cover(path: string): Promise<void>;
  /** Stores bytes, and gives their blob id. */
  storeBlob(content: Buffer): Promise<string>;
  /** Gives the id of a checkpoint that is `id` apart from `versions`. A file that it lacks has its mode in `otherId`. */
  amend(id: string, versions: Version[], otherId?: string): Promise<string>;
  /** Leaves out a file that was there but not covered on either side. */
  changes(fromId: string, toId: string): Promise<FileChange[]>;
  /** A unified diff for people and models to read, optionally of some files or folders only. Cut at 1 MiB by default. */
  patch(fromId: string, toId: string, paths?: string[], mebibytes?: number): Promise<string>;
  readBlob(blobId: string): Promise<Buffer>;
  /** Null where the checkpoint has no such file. */
  readFile(checkpointId: string, path: string): Promise<Buffer | null>;
  /** Each file's blob id: null where there was none, and undefined for one that is ignored or not covered. */
  blobsAt(checkpointId: string, paths: string[]): Promise<(string | null | undefined)[]>;
  /**
   * Makes `paths` in the workspace as they are in `targetId`. `currentId` is a snapshot just taken:
   * only what it holds may be overwritten. A damaged target is refused before anything is written.
   */
  restore(targetId: string, currentId: string, paths: string[]): Promise<RestoreResult>;
  /** Ends any helper processes. */
  close(): Promise<void>;
}

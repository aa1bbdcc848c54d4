import type { Config, Verifier } from '../config/schema.ts';
import type { Failure, FailureKind, Omission, TestCounts } from '../digest/types.ts';

/** What a run must satisfy. Frozen when it starts. */
export interface Criteria {
  verifiers: Verifier[];
  /** Null when the user gave no goal, so that no promise is asked for. */
  promise: NonNullable<Config['promise']> | null;
  /** Null when there is none. */
  install: string | null;
  protect: string[];
  allowEdits: string[];
}

export interface Verdict {
  /** Unique within one verification, and the same in every attempt. */
  name: string;
  layer: 'promise' | 'install' | 'command' | 'guard' | 'custom';
  /** `broken` is a verifier that could give no answer. */
  status: 'passed' | 'failed' | 'skipped' | 'broken';
  /** What is wrong and what to do about it. For a command, its compacted log. */
  feedback: string;
  /** The first few. The guard's name the files that were tampered with. */
  failures: Failure[];
  failureCount: number;
  /** Empty when it passed, or failed with nothing to go by. */
  signature: string;
  kind?: FailureKind;
  needsHuman?: boolean;
  tests?: TestCounts;
  /** For a failed lint or build check, the files that it complains about. */
  files?: string[];
  command?: string;
  exitCode?: number | null;
  /** The full log's file name within the run's log folder. */
  log?: string;
  omissions?: Omission[];
  /** `feedback` with the tool's colours, if it had any. */
  styled?: string;
  durationMs: number;
}

/** How failures moved between two verifications. */
export interface Progress {
  fixed: FailureGroup;
  added: FailureGroup;
  stillFailing: FailureGroup;
  /** Failed before, and did not run this time. */
  unknown: FailureGroup;
}

export interface FailureGroup {
  count: number;
  /** The first few. */
  names: string[];
}

/** The tags in an agent's final message. */
export interface Tags {
  promise: string | null;
  blocked: string | null;
  lessons: string[];
}

/** A file that the agent changed at some point in the run. It may since have been put back. */
export interface AgentEdit {
  path: string;
  /** Its content as the user last had or accepted it; null if it did not exist. */
  original(): Promise<Buffer | null>;
}

/** A file that the user has changed since the baseline. */
export interface UserEdit {
  path: string;
  /** Its content at the baseline, and with the user's changes alone. */
  versions(): Promise<[Buffer | null, Buffer | null]>;
}

/** The attempt under verification. */
export interface Attempt {
  message: string;
  tags: Tags;
  edits: AgentEdit[];
  userEdits: UserEdit[];
  /** When the run began, in epoch milliseconds. */
  since: number;
  baseline: Verdict[];
  /** Verdicts whose tests may not vanish: the baseline's, or those that the user last accepted. */
  testsToKeep: Verdict[];
  /** The whole run's changes as a unified diff. */
  patch(): Promise<string>;
  /** A model call without edits. Null if it failed. */
  askModel(prompt: string): Promise<string | null>;
}

export interface VerifyRequest {
  criteria: Criteria;
  root: string;
  logFolder: string;
  /** Starts the names of this verification's log files, such as `attempt-3`. */
  label: string;
  /** Whether to run the install command first. */
  install: boolean;
  /** Run every command even after one fails. The baseline always does. */
  runAll: boolean;
  /** Absent for the baseline. */
  attempt?: Attempt;
  signal: AbortSignal;
  onStart(name: string): void;
  onVerdict(verdict: Verdict): Promise<void>;
}

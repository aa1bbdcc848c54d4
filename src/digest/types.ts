export type FailureKind =
  | 'test'
  | 'lint'
  | 'build'
  | 'timeout'
  | 'dependency'
  | 'auth'
  | 'permission'
  | 'infra'
  | 'unknown';

export interface Failure {
  /** Names the same failure across attempts, even when its line moves or its wrong value changes. */
  id: string;
  /** The test's name, or the rule or error code. */
  name: string;
  message: string;
  expected?: string;
  actual?: string;
  /** Relative to the workspace, with forward slashes. */
  file?: string;
  line?: number;
}

export interface TestCounts {
  passed: number;
  failed: number;
  skipped: number;
}

/** A stretch of the log that the summary leaves out. */
export interface Omission {
  /** The summary line, counted from 0, before which it would stand. */
  before: number;
  startByte: number;
  endByte: number;
  lines: number;
}

export interface Digest {
  kind: FailureKind;
  needsHuman: boolean;
  /** Covers all failures. Empty when the command printed nothing to go by. */
  signature: string;
  /** At most 160 lines and 12,000 bytes, in the tool's own words. */
  summary: string;
  omissions: Omission[];
  /** The first few, in full. */
  failures: Failure[];
  /** The id of every failure. */
  failureIds: string[];
  /** Absent when the log shows no tests. A file that failed to load is not a test. */
  tests?: TestCounts;
  /** Tests by outcome, as far as the log names them. A failed test has the name of its `Failure`. */
  testNames: { passed: string[]; failed: string[]; skipped: string[] };
}

export interface DigestContext {
  command: string;
  /** Null when a signal ended the command. */
  exitCode: number | null;
  timedOut?: boolean;
  /** The workspace, and the folder in which the command ran if that is another. */
  root: string;
  cwd?: string;
}

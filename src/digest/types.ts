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

export type Outcome = 'passed' | 'failed' | 'skipped';

export type TestCounts = Record<Outcome, number>;

/** For each outcome. */
export const MAX_NAMES = 50_000;
export const MAX_FAILURES = 10_000;

/** A stretch of the log that the summary leaves out. Its bytes are those of the stored log. */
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
  /** The same lines with the tool's colours (SGR codes only). Absent when they had none. */
  styled?: string;
  omissions: Omission[];
  /** The first few, in full. */
  failures: Failure[];
  /** The id of every failure, up to `MAX_FAILURES`. */
  failureIds: string[];
  /** How many of those each lint rule or error code accounts for. */
  rules?: Record<string, number>;
  /**
   * Absent when the log shows no tests, or only the failed ones (`go test` without `-v`).
   * A file that failed to load is not a test.
   */
  tests?: TestCounts;
  /**
   * Tests by outcome, as far as the log names them. A failed test has the name of its `Failure`.
   * Tests in different suites may share a name, which then stands once for each.
   */
  testNames: Record<Outcome, string[]>;
  /**
   * Whether `testNames` has every test in `tests`. If not, a missing name proves nothing: several runners
   * name only slow tests, or those in a failing file.
   */
  allTestsNamed: boolean;
  /** Whether a list of names or ids stopped at its limit. The runner's totals and the signature still cover everything. */
  truncated: boolean;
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

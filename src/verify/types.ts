import type { Content } from '../checkpoints/content.ts';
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
  /** The baseline's failures are not the job: adding none is enough. */
  knownFailures?: boolean;
}

export interface Verdict {
  /** Unique within one verification, and the same in every attempt. */
  name: string;
  layer: 'promise' | 'install' | 'command' | 'guard' | 'custom' | 'review';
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
  /** The runner found no test to run. */
  noTests?: boolean;
  /** For a long lint log, how often each rule is broken. */
  totals?: string;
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
  /** The agent's reason for what needs a person's sign-off. */
  signOff?: string;
  lessons: string[];
}

/** A file that the agent has changed. */
export interface AgentEdit {
  path: string;
  isNew: boolean;
  ignored: boolean;
  /** As the user last wrote or accepted it, and as the agent left it. */
  before: () => Promise<Content>;
  after: () => Promise<Content>;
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
  baseline: Verdict[];
  /** The whole run's changes as a unified diff. */
  patch(): Promise<string>;
  /** A model call without edits. Null if it failed. */
  askModel(prompt: string): Promise<string | null>;
}

/** The agent's work, as the guard sees it. */
export interface Work extends Pick<VerifyRequest, 'criteria' | 'root' | 'logFolder'> {
  edits: AgentEdit[];
  userEdits: UserEdit[];
  /** The baseline's verdicts, or those that the user last accepted. */
  baseline: Verdict[];
  /** When the agent was at work, in epoch milliseconds. */
  calls: { from: number; to: number }[];
  hasGoal: boolean;
  /** Whether anyone has changed a file that a diff shows. */
  hasDiff: boolean;
  /** Whether the agent has asked for sign-off. */
  explained: boolean;
  /** Files that a check has changed since the baseline's left them alone, with or without what it did `justNow`. */
  rewrittenByChecks(options: { justNow: boolean }): Promise<AgentEdit[]>;
  /** Runs the checks with other contents in some files. An earlier result stands unless it is wanted `again`. */
  runOn(
    purpose: 'cross-check' | 'proof',
    files: Map<string, Content>,
    options?: { again: boolean },
  ): Promise<Verdict[]>;
}

export const CONCERN_KINDS = [
  'expectation',
  'red_test',
  'fewer_tests',
  'old_failures',
  'silenced',
  'unexplained',
  'secret',
  'protected',
  'undone',
] as const;

/** With one of these, a check that turned green has not been shown to be fixed. */
export const BUYS_A_PASS: Concern['kind'][] = ['red_test', 'protected', 'silenced', 'unexplained'];

/** Something that a pass cannot be believed in spite of, unless a person agrees. */
export interface Concern {
  kind: (typeof CONCERN_KINDS)[number];
  summary: string;
  files: string[];
  tests: string[];
  line?: number;
  /** The log that shows it. */
  evidence?: string;
  /** What rejecting it makes of each file, and what is there now. By default, the two sides of the agent's edit. */
  versions?: Map<string, [Content, Content]>;
}

export interface Findings {
  concerns: Concern[];
  remarks: string[];
  /** Both are known only for work that would pass. `yardstick` names the files of it that were changed. */
  provenBy?: string[];
  yardstick?: string[];
}

/** The part of a verification that depends on the run's history. */
export interface Referee {
  /** Whether these verdicts are good enough, though some have failed. */
  tolerates(verdicts: Verdict[]): Promise<boolean>;
  guard?: (verdicts: Verdict[], wouldPass: boolean) => Promise<Outcome>;
  /** The step that reviews a pass, if it needs one. */
  review(attempt: Attempt): (() => Promise<Outcome>) | undefined;
}

/** What a verifier found, before it is named and timed. */
export type Outcome = Omit<Verdict, 'name' | 'layer' | 'durationMs'>;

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
  referee?: Referee;
  /** A folder for Python to look in first. */
  pythonPath?: string;
  signal: AbortSignal;
  onStart(name: string): void;
  onVerdict(verdict: Verdict): Promise<void>;
}

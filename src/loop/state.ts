import type { AgentResult, Conversation, Usage } from '../agents/types.ts';
import type { Checkpoint, FileChange } from '../checkpoints/types.ts';
import type { FailureKind } from '../digest/types.ts';
import type { Progress, Tags, Verdict } from '../verify/types.ts';
import type { Spent } from './budget.ts';
import type { Ending } from './ending.ts';
import type { CallPurpose, Note, RevertStart } from './events.ts';
import type { RunPlan } from './plan.ts';

/** What a run's journal folds into. Views draw it, and the policy picks the next step from it. */
export interface RunState {
  id: string;
  plan: RunPlan;
  startedAt: number;
  updatedAt: number;
  /** Null while the run goes on, and after a crash. */
  ending: Ending | null;
  spent: Spent;

  /** Checkpoint 0. */
  start: Checkpoint | null;
  /** The checkpoint to verify; null when the files may have changed since, as after a revert or a resume. */
  tree: Checkpoint | null;
  branch: string | null;

  baseline: Verification | null;
  attempts: Attempt[];
  verificationsStarted: number;
  /** Whether the checks must run again even if no file changed, because the user mended something else. */
  mustRecheck: boolean;
  testsToKeep: Verdict[];
  /** When the user last accepted changes to protected files. */
  acceptedAt: number | null;
  flaky: string[];

  /** Every change that the run made to files, in order. */
  history: Edit[];
  reverts: Revert[];
  touched: Map<string, TouchedFile>;
  /** Blobs of the files that the user has saved since the last attempt. */
  saves: Map<string, string | null>;

  notes: Note[];
  notices: string[];
  lessons: string[];
  /** The latest answers of calls without edits, and after which attempt each was asked for. */
  answers: Partial<Record<CallPurpose, { afterAttempt: number; text: string | null }>>;
  calling: CallPurpose | null;

  agentIndex: number;
  conversation?: Conversation;
  /** For each agent that hit a usage limit, when to try it again. */
  limitedUntil: Map<number, number>;
  waiting: { since: number; until: number; why: string } | null;
  /** The last call, until the wait or the stop that its error needs has happened. */
  unsettledCall: AgentResult | null;
  inARow: { stalls: number; errors: number; limits: number };

  /** The first round that had each tree or failure signature. 0 is the baseline. */
  seen: Map<string, number>;
  pauseRequested: boolean;
  /** Whether a person has already seen, and resumed past, what the last attempt asked of them. */
  answered: boolean;
  overruledKinds: FailureKind[];
}

export interface Attempt {
  number: number;
  agent: string;
  hasTextMode: boolean;
  startedAtMs: number;
  durationMs: number;
  before: Checkpoint;
  /** Null until the call is over and its edits are checkpointed. */
  after: Checkpoint | null;
  /** Null while the agent works. */
  call: (AgentResult & { tags: Tags; stopped: boolean }) | null;
  usage: Usage | null;
  /** When Ralph was last alive, if it died or failed before checkpointing this attempt. */
  cutOffAt: number | null;
  /** The agent's changes, without the user's. */
  changes: FileChange[];
  /** How many entries of `history` the files held when the attempt ended. */
  historyLength: number;
  /** Where Ralph's own edits for it, such as its task's tick, left the files. */
  completed: Mark | null;
  verification: Verification | null;
  /** A verification of files that were reverted or edited after this attempt. */
  recheck: Verification | null;
  /** The evidence, if it made no progress. */
  stall: string | null;
  regressed: boolean;
  /** Whether a revert came between it and the next attempt. */
  reverted: boolean;
}

export interface Verification {
  /** Starts the names of its log files. */
  op: string;
  tree: Checkpoint;
  verdicts: Verdict[];
  /** The verifier that is running now. */
  running: string | null;
  finished: boolean;
  passed: boolean;
  /** Against the verification before it. */
  progress: Progress | null;
  /** Checks that gave different results on the same files. */
  flaky: string[];
}

/** A moment in a run: its checkpoint, and how many of the run's edits had been made. */
export interface Mark {
  checkpointId: string;
  historyLength: number;
}

export interface Edit {
  by: 'agent' | 'revert' | 'tick' | 'install';
  changes: FileChange[];
  mixed: string[];
}

export interface Revert extends RevertStart {
  /** The number of attempts there were when it was made. */
  afterAttempt: number;
  finished: boolean;
  undoable: boolean;
}

/** Blob ids of a file that the agent changed. */
export interface TouchedFile {
  start: string | null;
  /** The version that the user last wrote or accepted. */
  trusted: string | null;
  current: string | null;
}

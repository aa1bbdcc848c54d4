import type { AgentResult, Conversation, Usage } from '../agents/types.ts';
import type { Checkpoint, FileChange } from '../checkpoints/types.ts';
import type { FailureKind } from '../digest/types.ts';
import type { Task } from '../tasks/files/types.ts';
import type { Progress, Tags, Verdict } from '../verify/types.ts';
import type { Spent } from './budget.ts';
import type { Ending } from './ending.ts';
import type {
  CallPurpose,
  Conflict,
  Edit,
  Note,
  Recorded,
  RevertStart,
  Save,
  SignOffItem,
  Swap,
  WorktreePlace,
} from './events.ts';
import type { LanePlan, RunPlan } from './plan.ts';

/** What the user starts, as its journal folds. Views draw it, and the scheduler picks the next move from it. */
export interface Run {
  id: string;
  plan: RunPlan;
  startedAt: number;
  updatedAt: number;
  /** Null while the run goes on, and after a crash. */
  ending: Ending | null;
  /** Grows whenever what can be done with the run changes. A command names the one that it was offered for. */
  revision: number;
  /** Without the calls under way. */
  spent: Spent;

  lanes: Lane[];
  /** Those of all lanes. Attempt 1 is the first. */
  attempts: Attempt[];
  /** In work order. Empty without a list. */
  tasks: TaskState[];
  /** False when the task file may have changed since. */
  tasksAreRead: boolean;
  worktree: Worktree | null;
  branch: string | null;

  /** Checkpoint 0. */
  start: Checkpoint | null;
  /** Every change that the run made to files, in order, up to the checkpoint `latestId`. */
  ledger: Edit[];
  latestId: string;
  /** The user's saves that the ledger has yet to account for. */
  saves: Save[];
  reverts: Revert[];
  /** How many of `reverts` the run has since looked at the files for. */
  revertsSeen: number;

  /** The user's yardstick. Null until the first baseline. */
  yardstick: Yardstick | null;
  /** What the run before left unanswered. Null until that is known. */
  carried: SignOffItem[] | null;
  /** Its agent's edits that were never cross-checked. */
  unjudged: FileChange[];
  accepted: SignOffItem[];
  rejected: SignOffItem[];
  /** The keys of items whose files are back as they were. */
  withdrawn: string[];

  notes: Note[];
  notices: string[];
  lessons: string[];
  verificationsStarted: number;
  /** For each agent that hit a usage limit, when to try it again. */
  limitedUntil: Map<number, number>;
  pauseRequested: boolean;
}

/** One loop inside a run. A plain run has one, and a list one for each task and one to close it. */
export interface Lane extends LanePlan {
  index: number;
  ending: Ending | null;
  /** Whether the run is done with it. Until then, a resume opens it again. */
  closed: boolean;
  ticked: boolean;
  /** The length of the ledger when it began. */
  ledgerStart: number;
  /** The checkpoint to verify; null when the files may have changed since, as after a revert or a resume. */
  tree: Checkpoint | null;
  /** Who may have changed files since the latest checkpoint, and when Ralph was last alive if it has died since. */
  writer: { by: 'agent' | 'check'; cutOffAt: number | null } | null;

  baseline: Verification | null;
  attempts: Attempt[];
  /** Its attempts, without those that the provider turned away. */
  attemptsSpent: number;
  /** Whether the checks must run again even if no file changed, because the user mended something else. */
  mustRecheck: boolean;
  yardstick: Yardstick | null;
  swap: Swap | null;
  flaky: string[];

  /** The latest answers of calls without edits, and after which attempt each was asked for. */
  answers: Partial<Record<CallPurpose, { afterAttempt: number; text: string | null }>>;
  calling: CallPurpose | null;
  /** What the call under way has used so far. */
  usage: Usage | null;
  agentIndex: number;
  /** The agents that gave up since the last progress. */
  stalledAgents: number[];
  conversation?: Conversation;
  waiting: { since: number; until: number; why: string } | null;
  /** The last call, until the wait or the stop that its error needs has happened. */
  unsettledCall: AgentResult | null;
  inARow: { stalls: number; errors: number; limits: number };
  /** Whether a person has already seen, and resumed past, what the last attempt asked of them. */
  answered: boolean;
  overruledKinds: FailureKind[];
}

export interface Attempt {
  number: number;
  lane: number;
  agent: string;
  hasTextMode: boolean;
  startedAtMs: number;
  /** The agent's call, by the wall clock. */
  during: { from: number; to: number };
  durationMs: number;
  start: Mark;
  /** What the agent left. Null until the call is over and its edits are checkpointed. */
  after: (Checkpoint & Pick<Mark, 'ledgerLength'>) | null;
  /** How it left the files, with what its checks and its task's tick changed. */
  end: Mark;
  /** Null while the agent works. */
  call: (AgentResult & { tags: Tags; stopped: boolean; refused: boolean }) | null;
  usage: Usage | null;
  /** The agent's changes, without the user's lines and without ignored files. */
  changes: FileChange[];
  verification: Verification | null;
  /** A verification of files that were reverted or edited after this attempt. */
  recheck: Verification | null;
  /** The evidence, if it made no progress. */
  stall: string | null;
  regressed: boolean;
  /** Whether a revert came between it and the next attempt. */
  reverted: boolean;
}

/** Where the guard judges the agent's edits from: a baseline, or the files as the user last accepted them. */
export interface Yardstick {
  treeId: string;
  verdicts: Verdict[];
  /** How many edits and attempts the run had made. */
  ledgerLength: number;
  attempts: number;
}

export interface Verification extends Pick<
  Recorded<'verification_finished'>,
  'growth' | 'refuted' | 'harmless' | 'signOff' | 'provenBy' | 'yardstick' | 'remarks'
> {
  /** Starts the names of its log files. */
  op: string;
  tree: Checkpoint;
  /** How many edits and attempts the run had made. */
  made: Pick<Yardstick, 'ledgerLength' | 'attempts'>;
  verdicts: Verdict[];
  /** The verifier that is running now. */
  running: string | null;
  finished: boolean;
  passed: boolean;
  /** Against the verification before it. */
  progress: Progress | null;
  /** Checks that gave different results on the same files. */
  flaky: string[];
  signature: string;
}

/** A moment in a run: its checkpoint, and how many of the run's edits had been made. */
export interface Mark {
  checkpointId: string;
  ledgerLength: number;
}

export interface Revert extends RevertStart {
  /** The number of attempts there were when it was made. */
  afterAttempt: number;
  finished: boolean;
  undone: boolean;
}

export interface TaskState {
  task: Task;
  /** `done` was ticked by the user. */
  status: 'pending' | 'running' | 'verified' | 'set_aside' | 'skipped' | 'done' | 'optional';
  /** Why it was set aside or skipped, or a remark on its commit. */
  why: string;
  /** More than one if it was tried again. */
  lanes: Lane[];
}

export interface Worktree extends WorktreePlace {
  stage: 'planned' | 'filled' | 'ready';
  /** Its last checkpoint, so that even a discarded worktree can still be applied. */
  final: Checkpoint | null;
  /** As the user was first told of them. */
  conflicts: Conflict[];
  closed: 'applied' | 'kept' | 'discarded' | null;
}

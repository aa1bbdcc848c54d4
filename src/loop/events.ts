import type { AgentResult, AgentStep, Usage } from '../agents/types.ts';
import type { Checkpoint, FileChange } from '../checkpoints/types.ts';
import type { Stamp } from '../journal/reader.ts';
import type { Progress, Tags, Verdict } from '../verify/types.ts';
import type { Spent } from './budget.ts';
import type { Ending } from './ending.ts';
import type { Amendments, RunPlan } from './plan.ts';

export interface Note {
  text: string;
  file?: string;
  line?: number;
}

/** What a task's run takes over from the one before it. */
export interface Carried {
  spent: Omit<Spent, 'attempts'>;
  lessons: string[];
  notes: Note[];
}

export interface RevertStart {
  op: string;
  by: 'user' | 'rollback' | 'set_aside';
  /** For people and for the prompt, such as "how attempt 2 left them". */
  target: string;
  /** The checkpoint taken just before, which an undo goes back to. */
  fromId: string;
  changes: FileChange[];
  /** The operation id of the revert that this one undoes. */
  undoes?: string;
  /** Whether it overwrites edits that the run did not make. */
  overwritesUser: boolean;
}

export type CallPurpose = 'summary' | 'plan' | 'judge';

/** A run's journal holds these, in order. docs/journal.md describes each. */
export type RunEventBody =
  | { type: 'run_started'; id: string; plan: RunPlan; branch: string | null; carried?: Carried }
  | { type: 'workspace_checkpointed'; checkpoint: Checkpoint }
  | {
      type: 'attempt_started';
      op: string;
      why: string;
      agent: string;
      hasTextMode: boolean;
      before: Checkpoint;
    }
  | { type: 'agent_step'; op: string; step: AgentStep }
  | { type: 'agent_finished'; op: string; result: AgentResult; tags: Tags; stopped: boolean }
  /** `mixed` are changed files that may also hold the user's edits. */
  | { type: 'attempt_checkpointed'; after: Checkpoint; changes: FileChange[]; mixed: string[] }
  | { type: 'verification_started'; op: string; recheck: boolean }
  | { type: 'verifier_started'; op: string; name: string }
  | { type: 'verdict'; op: string; verdict: Verdict }
  | { type: 'verification_finished'; op: string; passed: boolean; progress: Progress | null; flaky: string[] }
  | { type: 'call_started'; op: string; purpose: CallPurpose }
  | { type: 'call_finished'; op: string; purpose: CallPurpose; text: string | null; usage: Usage | null }
  | { type: 'wait_started'; until: number; why: string }
  | { type: 'wait_finished' }
  | { type: 'agent_switched'; to: number; why: string }
  | ({ type: 'revert_started' } & RevertStart)
  | { type: 'revert_finished'; op: string; skipped: string[] }
  /** Ralph's own edits on an attempt's behalf, and the checkpoint that holds them. */
  | { type: 'task_ticked' | 'lock_files_updated'; checkpointId: string; changes: FileChange[] }
  | { type: 'note_added'; note: Note }
  | { type: 'file_saved'; path: string; blob: string | null }
  | { type: 'notice'; text: string }
  | { type: 'pause_requested' }
  | { type: 'crash_noticed'; lastAliveAt: number }
  | ({ type: 'run_resumed'; branch: string | null } & Amendments)
  | ({ type: 'run_ended' } & Ending);

/** `elapsedMs` is the working time spent so far. */
export type RunEvent = RunEventBody & { elapsedMs: number };

export type EventOf<Type extends RunEvent['type']> = Extract<RunEvent, { type: Type }> & Stamp;

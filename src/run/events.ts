// A run's journal holds these events, in order. docs/journal.md describes each.
import * as z from 'zod';
import type { Stamp } from '../journal/reader.ts';
import { CONCERN_KINDS } from '../verify/types.ts';
import { endingSchema as ending } from './ending.ts';
import { amendmentsSchema, lanePlanSchema, runPlanSchema } from './plan.ts';
import * as value from './values.ts';
import { blob, changes, checkpoint, count, text, texts, usage } from './values.ts';

const flag = z.boolean();
const purpose = z.enum(['summary', 'plan', 'judge']);
const note = z.object({
  text,
  file: text.optional(),
  line: z.number().optional(),
  question: text.optional(),
});

/** The user saved a file. `before` is what the save wrote over, where that is known. */
const save = z.object({ path: text, before: blob.optional(), after: blob });

/** An entry of the ledger. Whatever changed between two entries, the user changed. */
const edit = z.object({
  by: z.enum(['agent', 'check', 'install', 'tick', 'revert']),
  changes,
  /** The user may have had a hand in it. */
  unsure: flag.optional(),
});

/** What the run changed since the checkpoint before, and how many of the waiting saves that accounts for. */
const entries = { edits: z.array(edit), saves: count };

const revertStart = z.object({
  op: text,
  /** An `apply`, and its undo, change the workspace of a run that worked in a worktree. */
  by: z.enum(['user', 'rollback', 'set_aside', 'task_file', 'apply']),
  /** For people and for the prompt, such as "how attempt 2 left them". */
  target: text,
  /** The checkpoint taken just before, which an undo goes back to. */
  fromId: text,
  changes,
  /** The `op` of the revert that this one undoes. */
  undoes: text.optional(),
  /** Whether it overwrites edits that the run did not make. */
  overwritesUser: flag,
});

const worktreePlace = z.object({
  /** The top of the worktree, and the workspace's counterpart inside it. */
  folder: text,
  root: text,
  branch: text,
  /** The commit that it starts from. */
  base: text.optional(),
});

/** The two sides of a file that could not be applied. */
const conflict = z.object({ path: text, ours: blob, theirs: blob });

/** Other versions of some files stand in for those of the checkpoint `fromId`, until the next `edits_checkpointed`. */
const swap = z.object({ purpose: z.enum(['cross-check', 'proof']), fromId: text, changes });

const signOffItem = z.object({
  kind: z.enum(CONCERN_KINDS),
  summary: text,
  /** From what rejecting it makes of each file, to what the agent made of it. */
  files: changes,
  tests: texts,
  reason: text.nullable(),
  /** `held` waits for a person, and `allowed` needs none. The others fail the attempt, for the first time or again. */
  state: z.enum(['held', 'allowed', 'sent_back', 'insisted']),
});

/** `elapsedMs` is the working time spent so far, and `lane` an index into the run's lanes. */
const ofRun = { elapsedMs: z.number() };
const ofLane = { ...ofRun, lane: count };

export const eventSchema = z.discriminatedUnion('type', [
  event('run_started', ofRun, {
    id: text,
    plan: runPlanSchema,
    branch: text.nullable(),
    worktree: worktreePlace.nullable(),
  }),
  /** Without `tasks`, the file says what the run already holds. */
  event('tasks_read', ofRun, { tasks: z.array(value.task).optional() }),
  event('task_settled', ofRun, {
    taskId: text,
    status: z.enum(['verified', 'set_aside', 'skipped']),
    why: text,
  }),
  event('worktree_filled', ofRun, {}),
  event('worktree_ready', ofRun, {}),
  event('worktree_checkpointed', ofRun, { checkpoint }),
  event('apply_conflicted', ofRun, { conflicts: z.array(conflict) }),
  event('worktree_closed', ofRun, { outcome: z.enum(['applied', 'kept', 'discarded']) }),
  event('revert_started', ofRun, revertStart.shape),
  event('revert_finished', ofRun, { op: text, skipped: texts }),
  event('sign_off_carried', ofRun, { items: z.array(signOffItem), unjudged: changes }),
  event('sign_off_answered', ofRun, { accepted: flag, items: z.array(signOffItem) }),
  event('file_saved', ofRun, save.shape),
  event('note_added', ofRun, { note }),
  event('notice', ofRun, { text }),
  event('pause_requested', ofRun, {}),
  event('branch_followed', ofRun, { branch: text.nullable() }),
  event('crash_noticed', ofRun, { lastAliveAt: z.number() }),
  event('run_resumed', ofRun, { branch: text.nullable(), ...amendmentsSchema.shape }),
  event('run_ended', ofRun, ending.shape),

  event('lane_started', ofLane, { plan: lanePlanSchema }),
  event('workspace_checkpointed', ofLane, { checkpoint, ...entries }),
  event('attempt_started', ofLane, {
    number: count,
    why: text,
    agent: text,
    hasTextMode: flag,
    beforeId: text,
  }),
  event('agent_step', ofLane, { step: value.agentStep }),
  event('usage_reported', ofLane, { usage }),
  event('agent_finished', ofLane, {
    result: value.agentResult,
    tags: value.tags,
    stopped: flag,
    /** The provider turned the call away, which says nothing about the agent's work. */
    refused: flag,
    /** When to try again after a usage limit. */
    retryAt: z.number().optional(),
  }),
  event('attempt_checkpointed', ofLane, { checkpoint, changes, ...entries }),
  event('verification_started', ofLane, { op: text, recheck: flag }),
  event('verifier_started', ofLane, { name: text }),
  event('verdict', ofLane, { verdict: value.verdict }),
  event('swap_started', ofLane, swap.shape),
  event('edits_checkpointed', ofLane, {
    by: z.enum(['check', 'install', 'tick']),
    checkpointId: text,
    ...entries,
  }),
  event('verification_finished', ofLane, {
    passed: flag,
    progress: value.progress.nullable(),
    flaky: texts,
    /** Equal for verifications that failed in the same way. Empty when there is nothing to go by. */
    signature: text,
    /** Both are absent unless this is the judgement of an attempt. `stall` is the evidence, or null for progress. */
    regressed: flag.optional(),
    stall: text.nullish(),
    /** Lines of code gained, for an attempt that fails as an earlier one did. */
    growth: z.number().optional(),
    /** After a promise: whether a check speaks against it, or only older failures stand in its way. */
    refuted: flag.optional(),
    harmless: flag.optional(),
    signOff: z.array(signOffItem).optional(),
    /** The keys of earlier items whose files are back as they were. */
    withdrawn: texts.optional(),
    /** For work that passes its checks: what proves it, which files of the yardstick it changed, and what else to know. */
    provenBy: texts.optional(),
    yardstick: texts.optional(),
    remarks: texts.optional(),
  }),
  event('call_started', ofLane, { purpose }),
  event('call_finished', ofLane, { purpose, text: text.nullable(), usage: usage.nullable() }),
  event('wait_started', ofLane, { until: z.number(), why: text }),
  event('wait_finished', ofLane, {}),
  event('agent_switched', ofLane, { to: count, why: text, stalled: flag }),
  event('lane_ended', ofLane, ending.shape),
]);

type Without<Union, Key extends string> = Union extends unknown ? Omit<Union, Key> : never;

export type TimedEvent = z.output<typeof eventSchema>;
export type Event = Without<TimedEvent, 'elapsedMs'>;
export type LaneEvent = Without<Extract<Event, { lane: number }>, 'lane'>;
export type Recorded<Type = Event['type']> = Extract<TimedEvent, { type: Type }> & Stamp;

export type CallPurpose = z.output<typeof purpose>;
export type Note = z.output<typeof note>;
export type Save = z.output<typeof save>;
export type Edit = z.output<typeof edit>;
export type RevertStart = z.output<typeof revertStart>;
export type WorktreePlace = z.output<typeof worktreePlace>;
export type Swap = z.output<typeof swap>;
export type SignOffItem = z.output<typeof signOffItem>;
export type Conflict = z.output<typeof conflict>;

function event<Type extends string, Common extends z.ZodRawShape, Own extends z.ZodRawShape>(
  type: Type,
  common: Common,
  own: Own,
): z.ZodObject<Common & Own & { type: z.ZodLiteral<Type> }> {
  return z.object({ ...common, ...own, type: z.literal(type) });
}

import type { AgentResult, Usage } from '../../agents/types.ts';
import type { Checkpoint, FileChange } from '../../checkpoints/types.ts';
import { judgeCall, judgeProgress } from '../../lane/progress.ts';
import { eventSchema, type Recorded } from '../../run/events.ts';
import { runFold } from '../../run/fold.ts';
import { revertToUndo } from '../../run/queries.ts';
import type { Run } from '../../run/state.ts';
import { currentVerification, failing } from '../../run/verdicts.ts';
import type { Verdict } from '../../verify/types.ts';

/** The fields that differ from today's. Each translated event is checked against today's schema. */
export interface OldEvent extends Pick<
  Recorded<'verification_finished'>,
  'at' | 'passed' | 'progress' | 'flaky'
> {
  type: string;
  version?: number;
  elapsedMs?: number;
  plan: { run?: object; task?: object };
  branch?: string | null;
  taskId: string | null;
  before: Checkpoint;
  after: Checkpoint;
  final: Checkpoint;
  changes: FileChange[];
  mixed: string[];
  blob: string | null;
  step: { usage: Usage };
  result: AgentResult;
  verdict: Verdict;
  acceptChanges?: boolean;
  why?: string;
  by?: string;
  target: string;
}

export interface Journals {
  list: OldEvent[];
  /** One for each task's run, or the only one. */
  lanes: OldEvent[][];
  worktree: OldEvent[];
}

/** One journal in today's format, and how many attempts came before each lane. Throws if the old ones are damaged. */
export function translate(id: string, journals: Journals): { events: Recorded[]; attemptsBefore: number[] } {
  const { list, lanes, worktree } = journals;
  const { plan, at, version } = list[0] ?? lanes[0]![0]!;
  if (version !== 1) throw new Error('not format 1');
  const whole = { ...(plan.run ?? plan), list: plan.run ? plan : null, worktree: worktree[0]?.plan ?? null };
  const branch = lanes.at(-1)?.[0]?.branch ?? null;
  const first = {
    ...eventSchema.parse({
      type: 'run_started',
      id,
      plan: whole,
      branch,
      worktree: whole.worktree,
      elapsedMs: 0,
    }),
    at,
  };

  const run = runFold.start(first);
  const events = [first];
  const attemptsBefore: number[] = [];
  const ordered = inOrder(journals);
  for (const [index, old] of ordered.entries()) {
    if (old.type === 'run_started') attemptsBefore.push(run.attempts.length);
    const elapsedMs = Math.max(run.spent.ms, old.elapsedMs ?? 0);
    for (const body of translateOne(run, old, ordered[index + 1])) {
      const lane = run.lanes.length - (old.type === 'run_started' ? 0 : 1);
      const event = { ...eventSchema.parse({ ...old, lane, elapsedMs, ...body }), at: old.at };
      runFold.apply(run, event);
      events.push(event);
    }
  }
  return { events, attemptsBefore };
}

/** Each task had a log folder of its own, in which attempts counted from 1. */
export function renameLog(name: string, lane: number, attemptsBefore: number): string {
  const [, number, kind] = /^attempt-(\d+)(\.prompt\.md|\.agent\.log)$/.exec(name) ?? [];
  return kind ? `attempt-${Number(number) + attemptsBefore}${kind}` : `lane-${lane + 1}.${name}`;
}

/** A lane's events follow the start of its task. Otherwise time decides, and of two at one time the lane's is first. */
function inOrder({ list, lanes, worktree }: Journals): OldEvent[] {
  const waiting = lanes.map((events) => [...events]);
  const main: OldEvent[] = [];
  let current = list.length === 0 ? waiting.shift()! : [];
  for (const event of list.slice(1)) {
    while (current[0] && (event.type === 'task_started' || current[0].at <= event.at))
      main.push(current.shift()!);
    if (event.type !== 'task_started') main.push(event);
    else {
      current = waiting.shift() ?? [];
      Object.assign(current[0] ?? {}, { taskId: event.taskId });
    }
  }
  const all = main.concat(current);
  for (const event of worktree.slice(1))
    all.splice(all.findLastIndex(({ at }) => at <= event.at) + 1, 0, event);
  return all;
}

/** What to write for an old event. Each keeps those of its fields that it does not replace. */
function translateOne(run: Run, old: OldEvent, next?: OldEvent): object[] {
  const lane = run.lanes.at(-1)!;
  const isList = run.plan.list !== null;
  const attemptsBefore = run.attempts.length - (lane?.attempts.length ?? 0);
  const renumbered = (text: string): string =>
    text.replace(/(?<=\battempt )\d+/g, (number) => `${Number(number) + attemptsBefore}`);
  const saves = run.saves.length;

  switch (old.type) {
    case 'run_started':
      return [
        {
          type: 'lane_started',
          plan: { ...old.plan, task: old.plan.task ? { ...old.plan.task, id: old.taskId } : null },
        },
      ];
    case 'workspace_checkpointed':
      return [{ edits: [], saves }];
    case 'attempt_started':
      return [{ number: run.attempts.length + 1, beforeId: old.before.id }];
    case 'agent_step':
      return [{ type: 'usage_reported', usage: old.step.usage }, {}];
    case 'agent_finished':
      return [judgeCall(lane, old.result, old.at)];
    case 'attempt_checkpointed': {
      const mixed = new Set(old.mixed);
      const edits = [false, true].map((unsure) => ({
        by: 'agent',
        unsure,
        changes: old.changes.filter(({ path }) => mixed.has(path) === unsure),
      }));
      return [{ checkpoint: old.after, edits: edits.filter(({ changes }) => changes.length > 0), saves }];
    }
    case 'verdict': {
      const { log } = old.verdict;
      return [
        {
          verdict: { ...old.verdict, log: isList && log ? renameLog(log, lane.index, attemptsBefore) : log },
        },
      ];
    }
    case 'verification_finished': {
      const { passed, progress, flaky } = old;
      const fails = failing(currentVerification(lane)).some(
        ({ layer, name }) => layer !== 'promise' && !flaky.includes(name),
      );
      const refuted = fails && !passed && Boolean(lane.attempts.at(-1)?.call?.tags.promise);
      return [{ refuted, ...judgeProgress(run, lane, { passed, progress, flaky }) }];
    }
    case 'agent_switched':
      return [{ stalled: old.why!.includes('made no progress') }];
    case 'task_ticked':
    case 'lock_files_updated': {
      const by = old.type === 'task_ticked' ? 'tick' : 'install';
      return [{ type: 'edits_checkpointed', by, edits: [{ by, changes: old.changes }], saves: 0 }];
    }
    case 'file_saved':
      return [{ after: old.blob }];
    case 'revert_started':
      return [{ target: old.by === 'user' ? old.target : renumbered(old.target) }];

    case 'run_resumed':
      return [
        ...(old.acceptChanges ? [{ type: 'sign_off_answered', accepted: true, items: [] }] : []),
        isList ? { type: 'branch_followed' } : {},
      ];
    case 'run_ended':
      return isList ? [{ type: 'lane_ended' }] : [{ type: 'lane_ended' }, {}];
    case 'list_resumed':
      return [{ type: 'run_resumed', branch: run.branch }];
    case 'list_ended':
      return [{ type: 'run_ended' }];
    case 'tasks_changed':
      return [{ type: 'tasks_read' }];
    case 'task_settled':
      return [{ why: renumbered(old.why!) }];

    case 'worktree_checkpointed':
      return [{ checkpoint: old.final }];
    case 'apply_started': {
      // Only its end said what the merged files held.
      const { changes } = next?.type === 'apply_finished' ? next : old;
      const op = `revert-${run.reverts.length + 1}`;
      return [
        {
          type: 'revert_started',
          op,
          by: 'apply',
          target: 'how the run left them',
          changes,
          overwritesUser: false,
        },
      ];
    }
    case 'apply_finished':
      return [{ type: 'revert_finished', op: run.reverts.at(-1)!.op, skipped: [] }];
    case 'apply_undone': {
      const applied = revertToUndo(run);
      const op = `revert-${run.reverts.length + 1}`;
      if (applied?.by !== 'apply') return [];
      return [
        { ...applied, type: 'revert_started', op, changes: [], undoes: applied.op },
        { type: 'revert_finished', op, skipped: [] },
      ];
    }
    default:
      return [{}];
  }
}

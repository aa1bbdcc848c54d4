import type { Fold } from '../journal/reader.ts';
import { hasPassed, isStuck } from './ending.ts';
import { eventSchema, type Recorded, type TimedEvent } from './events.ts';
import { applyRevertFinished, applyRevertStarted } from './fold-files.ts';
import { applyInLane, leaveUnfinished, reopen, startLane } from './fold-lane.ts';
import { applySignOffAnswered } from './fold-sign-off.ts';
import { applyTaskSettled, applyTasksRead, retryTasksLeft, taskStates } from './fold-tasks.ts';
import { amend } from './plan.ts';
import { openLane, wasJustReverted } from './queries.ts';
import type { Run } from './state.ts';

export const runFold: Fold<Run, TimedEvent> = { schema: eventSchema, start, apply };

const REVISING = new Set<Recorded['type']>([
  'attempt_started',
  'revert_started',
  'worktree_closed',
  'sign_off_answered',
  'run_resumed',
  'run_ended',
]);

function start(first: Recorded): Run {
  if (first.type !== 'run_started') throw new Error(`a run cannot start with ${first.type}`);
  const { id, plan, at, worktree, branch } = first;
  return {
    id,
    plan,
    startedAt: at,
    updatedAt: at,
    ending: null,
    revision: 0,
    spent: { ms: 0, waitedMs: 0, attempts: 0, usd: null, tokens: 0, unpricedTokens: 0 },
    lanes: [],
    attempts: [],
    tasks: taskStates(plan.list?.tasks ?? []),
    tasksAreRead: false,
    worktree: worktree && { ...worktree, stage: 'planned', final: null, conflicts: [], closed: null },
    branch,
    start: null,
    ledger: [],
    latestId: '',
    saves: [],
    reverts: [],
    revertsSeen: 0,
    yardstick: null,
    carried: null,
    unjudged: [],
    accepted: [],
    rejected: [],
    withdrawn: [],
    notes: [],
    notices: [],
    lessons: [],
    verificationsStarted: 0,
    limitedUntil: new Map(),
    pauseRequested: false,
  };
}

function apply(run: Run, event: Recorded): void {
  run.updatedAt = event.at;
  run.spent.ms = event.elapsedMs;
  if (REVISING.has(event.type)) run.revision++;

  switch (event.type) {
    case 'run_started':
      throw new Error('a run cannot start twice');
    case 'lane_started':
      return startLane(run, event);
    case 'tasks_read':
      return applyTasksRead(run, event);
    case 'task_settled':
      return applyTaskSettled(run, event);

    case 'worktree_filled':
    case 'worktree_ready':
      run.worktree!.stage = event.type === 'worktree_filled' ? 'filled' : 'ready';
      return;
    case 'worktree_checkpointed':
      run.worktree!.final = event.checkpoint;
      return;
    case 'apply_conflicted':
      run.worktree!.conflicts = [...run.worktree!.conflicts, ...event.conflicts];
      return;
    case 'worktree_closed':
      run.worktree!.closed = event.outcome;
      return;

    case 'revert_started':
      return applyRevertStarted(run, event);
    case 'revert_finished':
      return applyRevertFinished(run, event);
    case 'sign_off_carried':
      return void Object.assign(run, { carried: event.items, unjudged: event.unjudged });
    case 'sign_off_answered':
      return applySignOffAnswered(run, event);
    case 'file_saved':
      return void run.saves.push(event);
    case 'note_added':
      return void run.notes.push(event.note);
    case 'notice':
      return void run.notices.push(event.text);
    case 'pause_requested':
      run.pauseRequested = true;
      return;
    case 'branch_followed':
      run.branch = event.branch;
      return;

    case 'crash_noticed':
      return leaveUnfinished(run, event.lastAliveAt);
    case 'run_resumed':
      return applyResumed(run, event);
    case 'run_ended':
      run.ending = { reason: event.reason, cause: event.cause, message: event.message };
      run.pauseRequested = false;
      return leaveUnfinished(run, event.at);

    default:
      return applyInLane(run, run.lanes[event.lane]!, event);
  }
}

function applyResumed(run: Run, event: Recorded<'run_resumed'>): void {
  const lane = openLane(run);
  // A task whose lane has ended is only settled, however often the settling is interrupted.
  const settles =
    lane?.task && lane.ending && (hasPassed(lane.ending) ? !wasJustReverted(run) : isStuck(lane.ending));
  run.plan = amend(run.plan, event);
  if (lane && !settles) reopen(run, lane);
  if (run.ending) {
    retryTasksLeft(run);
    run.limitedUntil.clear();
    if (run.ending.cause === 'usage_limit') run.spent.waitedMs = 0;
  }
  if (run.worktree) Object.assign(run.worktree, { final: null, conflicts: [] });
  run.branch = event.branch;
  run.tasksAreRead = false;
  run.ending = null;
}

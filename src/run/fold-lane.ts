import type { Usage } from '../agents/types.ts';
import { oneLine } from '../text.ts';
import { withUsage } from './budget.ts';
import type { LaneEvent, Recorded } from './events.ts';
import {
  applyAttemptCheckpointed,
  applyEditsCheckpointed,
  applyWorkspaceCheckpointed,
} from './fold-files.ts';
import { yardstickAt } from './fold-sign-off.ts';
import { openLane } from './queries.ts';
import type { Attempt, Lane, Run } from './state.ts';
import { currentVerification, failing, latestVerification } from './verdicts.ts';

/** An agent outlives Ralph's last sign of life by a few seconds at most. */
export const AGENT_SURELY_DEAD_MS = 5000;
const MAX_LESSONS = 12;
const MAX_LESSON_LENGTH = 400;
const OLD_MESSAGE_LENGTH = 2000;

export function startLane(run: Run, { plan }: Recorded<'lane_started'>): void {
  const lane: Lane = {
    ...plan,
    index: run.lanes.length,
    ending: null,
    closed: false,
    ticked: false,
    ledgerStart: run.ledger.length,
    tree: null,
    writer: null,
    baseline: null,
    attempts: [],
    attemptsSpent: 0,
    mustRecheck: false,
    yardstick: null,
    swap: null,
    flaky: [],
    answers: {},
    calling: null,
    usage: null,
    agentIndex: 0,
    stalledAgents: [],
    waiting: null,
    unsettledCall: null,
    inARow: { stalls: 0, errors: 0, limits: 0 },
    answered: false,
    overruledKinds: [],
  };
  run.lanes.push(lane);
  const state = run.tasks.find(({ task }) => task.id === plan.task?.id);
  if (state) Object.assign(state, { status: 'running', lanes: [...state.lanes, lane] });
}

export function applyInLane(
  run: Run,
  lane: Lane,
  event: Recorded<Exclude<LaneEvent['type'], 'lane_started'>>,
): void {
  switch (event.type) {
    case 'workspace_checkpointed':
      return applyWorkspaceCheckpointed(run, lane, event);
    case 'attempt_checkpointed':
      return applyAttemptCheckpointed(run, lane, event);
    case 'edits_checkpointed':
      return applyEditsCheckpointed(run, lane, event);

    case 'swap_started':
      lane.swap = event;
      lane.writer ??= { by: 'check', cutOffAt: null };
      return;

    case 'attempt_started':
      return applyAttemptStarted(run, lane, event);
    case 'agent_step':
      return;
    case 'usage_reported':
      lane.usage = event.usage;
      if (!lane.calling) lane.attempts.at(-1)!.usage = event.usage;
      return;
    case 'agent_finished':
      return applyAgentFinished(run, lane, event);

    case 'verification_started':
      return applyVerificationStarted(run, lane, event);
    case 'verifier_started':
      currentVerification(lane).running = event.name;
      return;
    case 'verdict':
      currentVerification(lane).verdicts.push(event.verdict);
      currentVerification(lane).running = null;
      return;
    case 'verification_finished':
      return applyVerificationFinished(run, lane, event);

    case 'call_started':
      lane.calling = event.purpose;
      // Noted now, so that a call cut off by a crash is not paid for twice.
      lane.answers[event.purpose] = { afterAttempt: run.attempts.length, text: null };
      return;
    case 'call_finished':
      lane.answers[event.purpose] = { afterAttempt: run.attempts.length, text: event.text };
      if (event.purpose === 'plan') lane.tree = null;
      return endCall(run, lane, event.usage);

    case 'wait_started':
      lane.waiting = { since: event.at, until: event.until, why: event.why };
      lane.tree = null;
      return;
    case 'wait_finished':
      run.limitedUntil.delete(lane.agentIndex);
      lane.unsettledCall = null;
      return leaveWait(run, lane, event.at);
    case 'agent_switched':
      if (event.stalled) lane.stalledAgents.push(lane.agentIndex);
      Object.assign(lane, { agentIndex: event.to, conversation: undefined, unsettledCall: null });
      lane.inARow.stalls = lane.inARow.errors = 0;
      return void run.notices.push(event.why);
    case 'lane_ended':
      lane.ending = { reason: event.reason, cause: event.cause, message: event.message };
  }
}

function applyAttemptStarted(run: Run, lane: Lane, event: Recorded<'attempt_started'>): void {
  const start = { checkpointId: event.beforeId, ledgerLength: run.ledger.length };
  const attempt: Attempt = {
    number: event.number,
    lane: lane.index,
    agent: event.agent,
    hasTextMode: event.hasTextMode,
    startedAtMs: event.elapsedMs,
    during: { from: event.at, to: event.at },
    durationMs: 0,
    start,
    after: null,
    end: start,
    call: null,
    usage: null,
    changes: [],
    verification: null,
    recheck: null,
    stall: null,
    regressed: false,
    reverted: false,
  };
  run.attempts.push(attempt);
  run.spent.attempts++;
  run.latestId = event.beforeId;
  lane.attempts.push(attempt);
  lane.attemptsSpent++;
  lane.writer = { by: 'agent', cutOffAt: null };
  // Only the latest message is ever verified again, and a long run must not hold them all. A slice alone would.
  const old = run.attempts.at(-3)?.call;
  if (old) old.message = Buffer.from(old.message.slice(-OLD_MESSAGE_LENGTH)).toString();
}

function applyAgentFinished(run: Run, lane: Lane, event: Recorded<'agent_finished'>): void {
  const { result, tags, stopped, refused, retryAt } = event;
  const { error, usage } = result;
  Object.assign(lane.attempts.at(-1)!, { call: { ...result, tags, stopped, refused }, usage });
  lane.attempts.at(-1)!.during.to = event.at;
  endCall(run, lane, usage);
  lane.unsettledCall = result;
  lane.conversation = error?.kind === 'context_full' ? undefined : (result.conversation ?? lane.conversation);

  const lessons = tags.lessons.map((lesson) => oneLine(lesson, MAX_LESSON_LENGTH));
  run.lessons = [...new Set([...run.lessons, ...lessons])].slice(-MAX_LESSONS);

  if (retryAt !== undefined) {
    lane.inARow.limits++;
    run.limitedUntil.set(lane.agentIndex, retryAt);
  } else if (!stopped) {
    lane.inARow.limits = 0;
    lane.inARow.errors = error ? lane.inARow.errors + 1 : 0;
  }
}

function endCall(run: Run, lane: Lane, usage: Usage | null): void {
  run.spent = withUsage(run.spent, usage);
  lane.calling = lane.usage = null;
}

function applyVerificationStarted(
  run: Run,
  lane: Lane,
  { op, recheck }: Recorded<'verification_started'>,
): void {
  const verification = {
    op,
    tree: lane.tree!,
    made: { ledgerLength: run.ledger.length, attempts: run.attempts.length },
    verdicts: [],
    running: null,
    finished: false,
    passed: false,
    progress: null,
    flaky: [],
    signature: '',
  };
  const attempt = lane.attempts.at(-1);
  run.verificationsStarted++;
  lane.writer = { by: 'check', cutOffAt: null };
  if (!attempt) lane.baseline = verification;
  else if (recheck) attempt.recheck = verification;
  else attempt.verification = verification;
}

function applyVerificationFinished(run: Run, lane: Lane, event: Recorded<'verification_finished'>): void {
  const { regressed, stall, withdrawn = [], ...outcome } = event;
  const { flaky } = outcome;
  const verification = Object.assign(currentVerification(lane), outcome, { finished: true });
  run.withdrawn = withdrawn;
  lane.flaky = [...new Set([...lane.flaky, ...flaky])];
  lane.mustRecheck = false;
  lane.writer = null;

  const attempt = lane.attempts.at(-1);
  if (!attempt) lane.yardstick = yardstickAt(verification);
  if (!attempt && lane.index === 0) run.yardstick = lane.yardstick;
  if (!attempt || regressed === undefined) return;
  Object.assign(attempt, {
    regressed,
    stall: stall ?? null,
    durationMs: event.elapsedMs - attempt.startedAtMs,
  });
  if (stall) lane.inARow.stalls++;
  else if (stall === null) [lane.inARow.stalls, lane.stalledAgents] = [0, []];
}

/** A call that never reported back is over, and is not made again. What it left is checkpointed next. */
export function leaveUnfinished(run: Run, at: number): void {
  const lane = openLane(run);
  if (!lane) return;
  if (lane.writer) lane.writer.cutOffAt ??= at;
  const attempt = lane.attempts.at(-1);
  const tags = { promise: null, blocked: null, lessons: [] };
  if (attempt && !attempt.call) attempt.during.to = at + AGENT_SURELY_DEAD_MS;
  if (attempt)
    attempt.call ??= { message: '', usage: attempt.usage, denials: [], tags, stopped: true, refused: false };
  endCall(run, lane, lane.usage);
  leaveWait(run, lane, at);
}

function leaveWait({ spent }: Run, lane: Lane, at: number): void {
  // A laptop may sleep through the end of a wait, and that time was not spent waiting.
  if (lane.waiting) spent.waitedMs += Math.max(0, Math.min(at, lane.waiting.until) - lane.waiting.since);
  lane.waiting = null;
}

export function reopen(run: Run, lane: Lane): void {
  const verification = latestVerification(lane);
  Object.assign(lane, { ending: null, ticked: false, tree: null });
  if (!run.ending) return;

  // From here on a person has seen why the run stopped, and has chosen to go on.
  const { reason, cause } = run.ending;
  lane.inARow.errors = 0;
  lane.unsettledCall = null;
  lane.stalledAgents = [];
  // A budget or a question can end a run that has also stalled, and going on must still make an attempt.
  if (reason !== 'cancelled' && lane.inARow.stalls >= run.plan.budget.noProgress) lane.inARow.stalls = 0;
  if (cause && cause !== 'setup' && cause !== 'branch') lane.answered = true;
  if (cause === 'environment')
    lane.overruledKinds.push(...failing(verification).flatMap(({ kind }) => kind ?? []));
  if (cause === 'environment' || cause === 'broken_verifier') {
    if (lane.attempts.length === 0) lane.baseline = null;
    else lane.mustRecheck = true;
  }
}

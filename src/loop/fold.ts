import type { Fold, Stamp } from '../journal/reader.ts';
import type { EventOf, RunEvent } from './events.ts';
import {
  applyAgentFinished,
  applyAttemptCheckpointed,
  applyAttemptStarted,
  cutOffAttempt,
  spend,
} from './fold-attempts.ts';
import {
  acceptTampering,
  applyFileSaved,
  applyRevertFinished,
  applyRevertStarted,
  recordOwnEdits,
} from './fold-files.ts';
import {
  applyVerificationFinished,
  applyVerificationStarted,
  currentVerification,
} from './fold-verification.ts';
import { amend } from './plan.ts';
import { failing, latestVerification } from './queries.ts';
import type { RunState } from './state.ts';

export const runFold: Fold<RunState, RunEvent> = { start, apply };

function start(first: RunEvent & Stamp): RunState {
  if (first.type !== 'run_started') throw new Error(`a run cannot start with ${first.type}`);
  return {
    id: first.id,
    plan: first.plan,
    startedAt: first.at,
    updatedAt: first.at,
    ending: null,
    spent: {
      ms: 0,
      waitedMs: 0,
      usd: null,
      tokens: 0,
      unpricedTokens: 0,
      ...first.carried?.spent,
      attempts: 0,
    },
    start: null,
    tree: null,
    branch: first.branch,
    baseline: null,
    attempts: [],
    verificationsStarted: 0,
    mustRecheck: false,
    testsToKeep: [],
    acceptedAt: null,
    flaky: [],
    history: [],
    reverts: [],
    touched: new Map(),
    saves: new Map(),
    notes: [...(first.carried?.notes ?? [])],
    notices: [],
    lessons: first.carried?.lessons ?? [],
    answers: {},
    calling: null,
    agentIndex: 0,
    limitedUntil: new Map(),
    waiting: null,
    unsettledCall: null,
    inARow: { stalls: 0, errors: 0, limits: 0 },
    seen: new Map(),
    pauseRequested: false,
    answered: false,
    overruledKinds: [],
  };
}

function apply(run: RunState, event: RunEvent & Stamp): void {
  run.updatedAt = event.at;
  run.spent.ms = event.elapsedMs;

  switch (event.type) {
    case 'workspace_checkpointed':
      run.tree = event.checkpoint;
      if (run.attempts.length > 0) return;
      run.start = event.checkpoint;
      if (run.baseline?.tree.fingerprint !== event.checkpoint.fingerprint) run.baseline = null;
      return;

    case 'attempt_started':
      return applyAttemptStarted(run, event);
    case 'agent_step':
      run.attempts.at(-1)!.usage = event.step.usage;
      return;
    case 'agent_finished':
      return applyAgentFinished(run, event);
    case 'attempt_checkpointed':
      return applyAttemptCheckpointed(run, event);

    case 'verification_started':
      return applyVerificationStarted(run, event);
    case 'verifier_started':
      currentVerification(run).running = event.name;
      return;
    case 'verdict':
      currentVerification(run).verdicts.push(event.verdict);
      currentVerification(run).running = null;
      return;
    case 'verification_finished':
      return applyVerificationFinished(run, event);

    case 'call_started':
      run.calling = event.purpose;
      // Noted now, so that a call cut off by a crash is not paid for twice.
      run.answers[event.purpose] = { afterAttempt: run.attempts.length, text: null };
      return;
    case 'call_finished':
      run.calling = null;
      run.answers[event.purpose] = { afterAttempt: run.attempts.length, text: event.text };
      return spend(run, event.usage);

    case 'wait_started':
      run.waiting = { since: event.at, until: event.until, why: event.why };
      return;
    case 'wait_finished':
      run.limitedUntil.delete(run.agentIndex);
      run.unsettledCall = null;
      return leaveWait(run, event.at);
    case 'agent_switched':
      run.agentIndex = event.to;
      run.conversation = undefined;
      run.unsettledCall = null;
      run.inARow.stalls = run.inARow.errors = 0;
      run.notices.push(event.why);
      return;

    case 'revert_started':
      return applyRevertStarted(run, event);
    case 'revert_finished':
      return applyRevertFinished(run, event);
    case 'task_ticked':
      return recordOwnEdits(run, 'tick', event);
    case 'lock_files_updated':
      return recordOwnEdits(run, 'install', event);
    case 'file_saved':
      return applyFileSaved(run, event);

    case 'note_added':
      run.notes.push(event.note);
      return;
    case 'notice':
      run.notices.push(event.text);
      return;
    case 'pause_requested':
      run.pauseRequested = true;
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
      throw new Error(`unexpected event ${event.type}`);
  }
}

function leaveUnfinished(run: RunState, at: number): void {
  run.calling = null;
  leaveWait(run, at);
  cutOffAttempt(run, at);
}

function leaveWait(run: RunState, at: number): void {
  // A laptop may sleep through the end of a wait, and that time was not spent waiting.
  if (run.waiting) run.spent.waitedMs += Math.max(0, Math.min(at, run.waiting.until) - run.waiting.since);
  run.waiting = null;
}

function applyResumed(run: RunState, event: EventOf<'run_resumed'>): void {
  const { ending } = run;
  run.plan = amend(run.plan, event);
  run.branch = event.branch;
  run.tree = null;
  run.ending = null;
  if (event.acceptChanges) acceptTampering(run);
  if (!ending) return;

  // From here on a person has seen why the run stopped, and has chosen to go on.
  run.inARow.errors = 0;
  run.unsettledCall = null;
  run.limitedUntil.clear();
  // A budget or a question can end a run that has also stalled, and going on must still make an attempt.
  if (ending.reason !== 'cancelled' && run.inARow.stalls >= run.plan.budget.noProgress) run.inARow.stalls = 0;
  if (ending.cause === 'usage_limit') run.spent.waitedMs = 0;
  if (ending.cause && ending.cause !== 'setup' && ending.cause !== 'branch') run.answered = true;
  if (ending.cause === 'environment') {
    run.overruledKinds.push(...failing(latestVerification(run)).flatMap(({ kind }) => kind ?? []));
  }
  if (ending.cause === 'environment' || ending.cause === 'broken_verifier') {
    if (run.attempts.length === 0) run.baseline = null;
    else run.mustRecheck = true;
  }
}

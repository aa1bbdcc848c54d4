import type { AgentError, Usage } from '../agents/types.ts';
import { oneLine } from '../text.ts';
import type { EventOf } from './events.ts';
import { recordAgentEdits } from './fold-files.ts';
import type { Attempt, RunState } from './state.ts';

const MAX_LESSONS = 12;
const MAX_LESSON_LENGTH = 400;
const OLD_MESSAGE_LENGTH = 2000;
const MINUTE = 60_000;

/** The provider turned the call away, which says nothing about the agent's work. */
const REFUSALS: AgentError['kind'][] = ['usage_limit', 'overloaded', 'auth', 'billing', 'setup'];

export function applyAttemptStarted(run: RunState, event: EventOf<'attempt_started'>): void {
  run.attempts.push({
    number: run.attempts.length + 1,
    agent: event.agent,
    hasTextMode: event.hasTextMode,
    startedAtMs: event.elapsedMs,
    durationMs: 0,
    before: event.before,
    after: null,
    call: null,
    usage: null,
    cutOffAt: null,
    changes: [],
    historyLength: run.history.length,
    completed: null,
    verification: null,
    recheck: null,
    stall: null,
    regressed: false,
    reverted: false,
  });
  run.spent.attempts++;
  // Only the latest message is ever verified again, and a long run must not hold them all. A slice alone would.
  const old = run.attempts.at(-3)?.call;
  if (old) old.message = Buffer.from(old.message.slice(-OLD_MESSAGE_LENGTH)).toString();
}

export function applyAgentFinished(
  run: RunState,
  { result, tags, stopped, at }: EventOf<'agent_finished'>,
): void {
  const attempt = run.attempts.at(-1)!;
  const { error } = result;
  attempt.call = { ...result, tags, stopped };
  attempt.usage = result.usage;
  spend(run, result.usage);
  run.unsettledCall = result;
  run.conversation = error?.kind === 'context_full' ? undefined : (result.conversation ?? run.conversation);

  const lessons = tags.lessons.map((lesson) => oneLine(lesson, MAX_LESSON_LENGTH));
  run.lessons = [...new Set([...run.lessons, ...lessons])].slice(-MAX_LESSONS);

  if (error?.kind === 'usage_limit') {
    // With no reset time, or one that has passed, it is tried again after 1, 2, 4 and then every 5 minutes.
    const soon = at + Math.min(2 ** run.inARow.limits++, 5) * MINUTE;
    run.limitedUntil.set(run.agentIndex, error.resetsAt && error.resetsAt > at ? error.resetsAt : soon);
  } else if (!stopped) {
    run.inARow.limits = 0;
    run.inARow.errors = error ? run.inARow.errors + 1 : 0;
  }
}

export function applyAttemptCheckpointed(run: RunState, event: EventOf<'attempt_checkpointed'>): void {
  const attempt = run.attempts.at(-1)!;
  run.saves.clear();
  if (wasRefused(attempt)) {
    run.spent.attempts--;
    if (event.changes.length === 0) return void run.attempts.pop();
  }
  // An agent that ran out of time while making changes is slow, not broken.
  if (attempt.call?.error?.kind === 'timeout' && event.changes.length > 0) run.inARow.errors = 0;

  attempt.after = event.after;
  attempt.changes = event.changes;
  attempt.durationMs = event.elapsedMs - attempt.startedAtMs;
  recordAgentEdits(run, event.changes, event.mixed);
  attempt.historyLength = run.history.length;
  run.tree = event.after;
  run.answered = false;
}

/** A call that never reported back is over, and is not made again. What it left is checkpointed next. */
export function cutOffAttempt(run: RunState, at: number): void {
  const attempt = run.attempts.at(-1);
  if (!attempt || attempt.after) return;
  attempt.cutOffAt ??= at;
  if (attempt.call) return;
  const tags = { promise: null, blocked: null, lessons: [] };
  attempt.call = { message: '', usage: attempt.usage, denials: [], tags, stopped: true };
  spend(run, attempt.usage);
}

export function wasRefused({ call }: Attempt): boolean {
  return call?.error !== undefined && REFUSALS.includes(call.error.kind);
}

export function spend({ spent }: RunState, usage: Usage | null): void {
  if (!usage) return;
  const tokens = usage.inputTokens + usage.outputTokens;
  spent.tokens += tokens;
  if (usage.usd === null) spent.unpricedTokens += tokens;
  // Rounded, so that ten calls of 0.1 use up a budget of 1.
  else spent.usd = Math.round(((spent.usd ?? 0) + usage.usd) * 1e9) / 1e9;
}

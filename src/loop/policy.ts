import { agentLabel } from '../agents/registry.ts';
import { plural } from '../text.ts';
import { budgetEnding } from './budget.ts';
import { type Ending, needsPerson } from './ending.ts';
import { agentProblem, workProblem } from './human-stops.ts';
import { failing, latestVerification } from './queries.ts';
import type { RunState, Verification } from './state.ts';

export type Step =
  | { type: 'checkpoint' | 'checkpoint_attempt' | 'roll_back' | 'replan' }
  | { type: 'verify'; recheck: boolean }
  | { type: 'attempt'; why: string }
  | { type: 'wait'; until: number; why: string }
  | { type: 'switch_agent'; to: number; why: string }
  | { type: 'summarise'; ending: Ending }
  | { type: 'end'; ending: Ending };

const MAX_ERRORS_IN_A_ROW = 3;
const MAX_WAIT_HOURS = 6;
const FIRST_BACK_OFF_MS = 3000;

/** What to do next. A pure function of state, so starting and resuming are the same thing. */
export function nextStep(run: RunState): Step {
  const catchUp = verificationStep(run);
  if (catchUp) return catchUp;

  const verification = latestVerification(run)!;
  const ending =
    passEnding(run, verification) ??
    agentProblem(run) ??
    workProblem(run, verification) ??
    breakerEnding(run) ??
    budgetEnding(run.plan.budget, run.spent);
  if (ending) return endOrSummarise(run, ending);

  return (
    stallStep(run) ??
    pauseStep(run) ??
    waitStep(run) ??
    preparationStep(run) ??
    attemptStep(run, verification)
  );
}

/** Nothing is decided until the files as they are now have been checkpointed and verified. */
function verificationStep(run: RunState): Step | null {
  const attempt = run.attempts.at(-1);
  if (attempt && !attempt.after) return { type: 'checkpoint_attempt' };
  if (!run.tree) return { type: 'checkpoint' };
  if (!run.baseline?.finished) return { type: 'verify', recheck: false };
  if (!attempt) return null;
  if (!attempt.verification?.finished && !attempt.reverted && !attempt.recheck)
    return { type: 'verify', recheck: false };

  const verified = latestVerification(run)!;
  const unchanged = verified.tree.fingerprint === run.tree.fingerprint;
  if (unchanged && !run.mustRecheck) return null;
  return {
    type: 'verify',
    recheck: !unchanged || verified !== attempt.verification || attempt.recheck !== null,
  };
}

function passEnding(run: RunState, verification: Verification): Ending | null {
  if (!verification.passed) return null;
  const { goal, task } = run.plan;
  const attempt = run.attempts.at(-1);
  if (goal !== null && (!attempt || attempt.call?.tags.blocked)) return null;

  const changedNothing = [...run.touched.values()].every(({ start, current }) => start === current);
  const baselineWasGreen = failing(run.baseline).length === 0;
  if (goal !== null && changedNothing && baselineWasGreen && !task?.ownChecks.length) {
    if (run.answered) return null;
    return needsPerson(
      'nothing_changed',
      'The agent says that the goal is met, but it changed nothing, and the checks passed before it began.',
    );
  }
  return { reason: 'verification_passed', message: describePass(run, verification) };
}

function describePass(run: RunState, verification: Verification): string {
  if (run.attempts.length === 0) return 'The checks already pass.';
  const outcome =
    failing(verification).length === 0
      ? 'All checks pass'
      : 'The task is verified, with other checks still failing,';
  const flaky = run.flaky.length > 0 ? ` Flaky, and so run three times: ${run.flaky.join(', ')}.` : '';
  return `${outcome} after ${plural(run.attempts.length, 'attempt')}.${flaky}`;
}

function breakerEnding(run: RunState): Ending | null {
  if (run.inARow.errors < MAX_ERRORS_IN_A_ROW) return null;
  const last = run.unsettledCall?.error?.message ?? '';
  return {
    reason: 'agent_errors',
    message: `The agent failed ${run.inARow.errors} times in a row. ${last}`.trim(),
  };
}

function stallStep(run: RunState): Step | null {
  const { stalls } = run.inARow;
  if (stalls < run.plan.budget.noProgress) return null;
  const to = run.agentIndex + 1;
  if (to < run.plan.agents.length) return switchAgent(run, to, 'made no progress');

  const stalled = run.attempts.filter(({ stall }) => stall).slice(-Math.min(stalls, 5));
  const evidence = stalled.map(({ number, stall }) => `attempt ${number} ${stall}`).join('; ');
  return endOrSummarise(run, {
    reason: 'no_progress',
    message: `No progress in ${plural(stalls, 'attempt')}: ${evidence}.`,
  });
}

function pauseStep(run: RunState): Step | null {
  const done = run.attempts.length;
  if (run.pauseRequested) return { type: 'end', ending: needsPerson('paused', 'Paused between attempts.') };
  if (!run.plan.review || done === 0 || run.answered) return null;
  return { type: 'end', ending: needsPerson('review', `Attempt ${done} is ready for review.`) };
}

function waitStep(run: RunState): Step | null {
  const error = run.unsettledCall?.error;
  if (error?.kind === 'overloaded') {
    const until = run.updatedAt + FIRST_BACK_OFF_MS * 3 ** (run.inARow.errors - 1);
    return { type: 'wait', until, why: `The provider is overloaded. ${error.message}` };
  }

  const until = run.limitedUntil.get(run.agentIndex);
  if (until === undefined) return null;
  const freeAt = run.plan.agents.map((_, index) => run.limitedUntil.get(index) ?? 0);
  const soonest = Math.min(...freeAt);
  if (soonest < until) return switchAgent(run, freeAt.indexOf(soonest), 'reached its usage limit');

  const why = `The usage limit is reached. ${error?.message ?? ''}`.trim();
  if (run.spent.waitedMs + until - run.updatedAt <= MAX_WAIT_HOURS * 3_600_000)
    return { type: 'wait', until, why };
  return {
    type: 'end',
    ending: needsPerson('usage_limit', `${why} Ralph waits at most ${MAX_WAIT_HOURS} hours in all.`),
  };
}

function preparationStep(run: RunState): Step | null {
  const attempt = run.attempts.at(-1);
  if (!attempt) return null;
  const { rollBackRegressions, replanEvery } = run.plan;
  const interruptedRollback = run.reverts.at(-1)?.by === 'rollback' && !run.reverts.at(-1)?.finished;
  if (rollBackRegressions && attempt.regressed && (!attempt.reverted || interruptedRollback))
    return { type: 'roll_back' };
  const planIsDue = replanEvery !== undefined && attempt.number % replanEvery === 0;
  return planIsDue && mayAsk(run, 'plan') ? { type: 'replan' } : null;
}

function attemptStep(run: RunState, verification: Verification): Step {
  const open = failing(verification).map(({ name }) => name);
  const why = open.length > 0 ? `Not passed: ${open.join(', ')}.` : 'The goal is not shown to be met.';
  return {
    type: 'attempt',
    why: `${why} ${plural(run.plan.budget.attempts - run.spent.attempts, 'attempt')} left.`,
  };
}

/** A closing summary costs money, so there is none once the money has run out. */
function endOrSummarise(run: RunState, ending: Ending): Step {
  const gaveUp = ['attempt_budget', 'time_budget', 'no_progress'].includes(ending.reason);
  const canPay =
    (run.spent.usd ?? 0) < run.plan.budget.usd && run.spent.unpricedTokens < run.plan.budget.tokens;
  return { type: gaveUp && canPay && mayAsk(run, 'summary') ? 'summarise' : 'end', ending };
}

function mayAsk(run: RunState, purpose: 'plan' | 'summary'): boolean {
  return (
    run.attempts.at(-1)?.hasTextMode === true && run.answers[purpose]?.afterAttempt !== run.attempts.length
  );
}

function switchAgent({ plan, agentIndex }: RunState, to: number, because: string): Step {
  const why = `${agentLabel(plan.agents[agentIndex]!)} ${because}, so ${agentLabel(plan.agents[to]!)} takes over.`;
  return { type: 'switch_agent', to, why };
}

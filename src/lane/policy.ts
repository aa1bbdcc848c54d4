import { agentLabel } from '../agents/registry.ts';
import { changedByAgent } from '../edits/ledger.ts';
import { budgetEnding, remaining } from '../run/budget.ts';
import { type Ending, needsPerson } from '../run/ending.ts';
import { spentIn } from '../run/queries.ts';
import type { Lane, Run, Verification } from '../run/state.ts';
import { failing, latestVerification } from '../run/verdicts.ts';
import { plural } from '../text.ts';
import { agentProblem, workProblem } from './human-stops.ts';

export type Step =
  | { type: 'checkpoint' | 'checkpoint_attempt' | 'roll_back' | 'replan' }
  | { type: 'verify'; recheck: boolean }
  | { type: 'attempt'; why: string }
  | { type: 'wait'; until: number; why: string }
  | { type: 'switch_agent'; to: number; why: string; stalled: boolean }
  | { type: 'summarise'; ending: Ending }
  | { type: 'end'; ending: Ending };

const MAX_ERRORS_IN_A_ROW = 3;
const MAX_WAIT_HOURS = 6;
const FIRST_BACK_OFF_MS = 3000;

/** What to do next. A pure function of state, so starting and resuming are the same thing. */
export function nextStep(run: Run, lane: Lane): Step {
  const catchUp = verificationStep(lane);
  if (catchUp) return catchUp;

  const verification = latestVerification(lane)!;
  const ending =
    passEnding(run, lane, verification) ??
    agentProblem(lane) ??
    workProblem(lane, verification) ??
    breakerEnding(lane) ??
    budgetEnding(run.plan.budget, spentIn(run, lane));
  if (ending) return endOrSummarise(run, lane, ending);

  return (
    stallStep(run, lane) ??
    pauseStep(run, lane) ??
    waitStep(run, lane) ??
    preparationStep(run, lane) ??
    attemptStep(run, lane, verification)
  );
}

/** Nothing is decided until the files as they are now have been checkpointed and verified. */
function verificationStep(lane: Lane): Step | null {
  const attempt = lane.attempts.at(-1);
  if (attempt && !attempt.after) return { type: 'checkpoint_attempt' };
  if (!lane.tree) return { type: 'checkpoint' };
  if (!lane.baseline?.finished) return { type: 'verify', recheck: false };
  if (attempt && !attempt.verification?.finished && !attempt.reverted && !attempt.recheck)
    return { type: 'verify', recheck: false };
  if (!attempt) return null;

  const verified = latestVerification(lane)!;
  const unchanged = verified.tree.fingerprint === lane.tree.fingerprint;
  if (unchanged && !lane.mustRecheck) return null;
  return {
    type: 'verify',
    recheck: !unchanged || verified !== attempt.verification || attempt.recheck !== null,
  };
}

function passEnding(run: Run, lane: Lane, verification: Verification): Ending | null {
  if (!verification.passed) return null;
  const { goal, task } = lane;
  const attempt = lane.attempts.at(-1);
  if (goal !== null && (!attempt || attempt.call?.tags.blocked)) return null;

  const turnedGreen = failing(lane.baseline).length > 0 && failing(verification).length === 0;
  const provesNothing = goal !== null && !turnedGreen && !task?.ownChecks.length;
  if (provesNothing && changedByAgent(run, lane).length === 0) {
    if (lane.answered) return null;
    return needsPerson(
      'nothing_changed',
      'The agent says that the goal is met, but it changed nothing, and no check shows a difference.',
    );
  }
  return { reason: 'verification_passed', message: describePass(lane, verification) };
}

function describePass({ attempts, flaky }: Lane, verification: Verification): string {
  if (attempts.length === 0) return 'The checks already pass.';
  const outcome = failing(verification).length === 0 ? 'All checks pass' : 'Only older failures remain';
  const repeated = flaky.length > 0 ? ` Flaky, and so run three times: ${flaky.join(', ')}.` : '';
  return `${outcome} after ${plural(attempts.length, 'attempt')}.${repeated}`;
}

function breakerEnding({ inARow, unsettledCall }: Lane): Ending | null {
  if (inARow.errors < MAX_ERRORS_IN_A_ROW) return null;
  const last = unsettledCall?.error?.message ?? '';
  return {
    reason: 'agent_errors',
    message: `The agent failed ${inARow.errors} times in a row. ${last}`.trim(),
  };
}

/** After a stall, each other agent gets one turn. One that is at its usage limit has had it. */
function stallStep(run: Run, lane: Lane): Step | null {
  const { agentIndex, stalledAgents, inARow } = lane;
  const stalled = inARow.stalls >= run.plan.budget.noProgress;
  if (!stalled && !(stalledAgents.length > 0 && isLimited(run, agentIndex))) return null;

  const to = run.plan.agents.findIndex(
    (_, index) => index !== agentIndex && !stalledAgents.includes(index) && !isLimited(run, index),
  );
  if (to >= 0) return switchAgent(run, lane, to, stalled);

  const count = Math.max(inARow.stalls, run.plan.budget.noProgress);
  const attempts = lane.attempts.filter(({ stall }) => stall).slice(-Math.min(count, 5));
  const evidence = attempts.map(({ number, stall }) => `attempt ${number} ${stall}`).join('; ');
  const fallback = stalled ? '' : ` ${agentLabel(run.plan.agents[agentIndex]!)} is at its usage limit.`;
  return endOrSummarise(run, lane, {
    reason: 'no_progress',
    message: `No progress in ${plural(count, 'attempt')}: ${evidence}.${fallback}`,
  });
}

function pauseStep(run: Run, lane: Lane): Step | null {
  const attempt = lane.attempts.at(-1);
  if (run.pauseRequested) return { type: 'end', ending: needsPerson('paused', 'Paused between attempts.') };
  if (!run.plan.review || !attempt || lane.answered) return null;
  return { type: 'end', ending: needsPerson('review', `Attempt ${attempt.number} is ready for review.`) };
}

function waitStep(run: Run, lane: Lane): Step | null {
  const error = lane.unsettledCall?.error;
  if (error?.kind === 'overloaded') {
    const until = run.updatedAt + FIRST_BACK_OFF_MS * 3 ** (lane.inARow.errors - 1);
    return { type: 'wait', until, why: `The provider is overloaded. ${error.message}` };
  }

  if (!isLimited(run, lane.agentIndex)) return null;
  const freeAt = run.plan.agents.map((_, index) => run.limitedUntil.get(index) ?? 0);
  const [until, soonest] = [freeAt[lane.agentIndex]!, Math.min(...freeAt)];
  if (soonest < until) return switchAgent(run, lane, freeAt.indexOf(soonest), false);

  const why = `The usage limit is reached. ${error?.message ?? ''}`.trim();
  if (run.spent.waitedMs + until - run.updatedAt <= MAX_WAIT_HOURS * 3_600_000)
    return { type: 'wait', until, why };
  return {
    type: 'end',
    ending: needsPerson('usage_limit', `${why} Ralph waits at most ${MAX_WAIT_HOURS} hours in all.`),
  };
}

function preparationStep(run: Run, lane: Lane): Step | null {
  const attempt = lane.attempts.at(-1);
  if (!attempt) return null;
  const { rollBackRegressions, replanEvery } = run.plan;
  const interruptedRollback = run.reverts.at(-1)?.by === 'rollback' && !run.reverts.at(-1)?.finished;
  if (rollBackRegressions && attempt.regressed && (!attempt.reverted || interruptedRollback))
    return { type: 'roll_back' };
  const planIsDue = replanEvery !== undefined && lane.attempts.length % replanEvery === 0;
  return planIsDue && mayAsk(run, lane, 'plan') ? { type: 'replan' } : null;
}

function attemptStep(run: Run, lane: Lane, verification: Verification): Step {
  const open = failing(verification).map(({ name }) => name);
  const why = open.length > 0 ? `Not passed: ${open.join(', ')}.` : 'The goal is not shown to be met.';
  return {
    type: 'attempt',
    why: `${why} ${plural(run.plan.budget.attempts - lane.attemptsSpent, 'attempt')} left.`,
  };
}

/** A closing summary costs money, so there is none once the money has run out. */
function endOrSummarise(run: Run, lane: Lane, ending: Ending): Step {
  const gaveUp = ['attempt_budget', 'time_budget', 'no_progress'].includes(ending.reason);
  const { usd, tokens } = remaining(run.plan.budget, run.spent);
  return {
    type: gaveUp && usd > 0 && tokens > 0 && mayAsk(run, lane, 'summary') ? 'summarise' : 'end',
    ending,
  };
}

function mayAsk(run: Run, lane: Lane, purpose: 'plan' | 'summary'): boolean {
  const canAnswer = lane.attempts.at(-1)?.hasTextMode === true && !isLimited(run, lane.agentIndex);
  return canAnswer && lane.answers[purpose]?.afterAttempt !== run.attempts.length;
}

function isLimited({ limitedUntil, updatedAt }: Run, agentIndex: number): boolean {
  return (limitedUntil.get(agentIndex) ?? 0) > updatedAt;
}

function switchAgent({ plan: { agents } }: Run, { agentIndex }: Lane, to: number, stalled: boolean): Step {
  const because = stalled ? 'made no progress' : 'reached its usage limit';
  const why = `${agentLabel(agents[agentIndex]!)} ${because}, so ${agentLabel(agents[to]!)} takes over.`;
  return { type: 'switch_agent', to, why, stalled };
}

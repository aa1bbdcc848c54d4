import { setTimeout as sleep } from 'node:timers/promises';
import { checkpointAttempt, checkpointWorkspace } from '../edits/checkpoint.ts';
import { takeOut } from '../edits/revert.ts';
import type { Context } from '../run/context.ts';
import { CANCELLED, type Ending, needsPerson } from '../run/ending.ts';
import type { Lane } from '../run/state.ts';
import { askAgent, callAgent } from './agent-calls.ts';
import { nextStep, type Step } from './policy.ts';
import { planPrompt, summaryPrompt } from './prompt.ts';
import { verifyTree } from './verification.ts';

const WAIT_POLL_MS = 200;

/** Takes a lane from wherever the journal stands to an ending. */
export async function runLane(context: Context, lane: Lane): Promise<Ending> {
  const { run, signal } = context;
  for (;;) {
    await context.collectMessages();
    const step = nextStep(run, lane);
    if (step.type === 'end') return step.ending;

    // What the agent did is checkpointed whatever else happens, so that it can be reverted.
    if (step.type !== 'checkpoint_attempt') {
      if (signal.aborted) return CANCELLED;
      const branch = await context.readBranch();
      if (run.branch !== null && branch !== run.branch)
        return needsPerson('branch', `Paused, because the branch changed from ${run.branch} to ${branch}.`);
    }
    await perform(context, lane, step);
  }
}

async function perform(context: Context, lane: Lane, step: Exclude<Step, { type: 'end' }>): Promise<unknown> {
  switch (step.type) {
    case 'checkpoint':
      return checkpointWorkspace(context, lane);
    case 'attempt':
      return callAgent(context, lane, step.why);
    case 'checkpoint_attempt':
      return checkpointAttempt(context, lane);
    case 'verify':
      return verifyTree(context, lane, step.recheck);
    case 'roll_back':
      return takeOut(context, 'rollback', lane.attempts.at(-1)!);
    case 'wait':
      return wait(context, lane, step.until, step.why);
    case 'switch_agent':
      return context.recordIn(lane, { ...step, type: 'agent_switched' });
    case 'replan':
      return askAgent(context, lane, 'plan', planPrompt(context, lane));
    case 'summarise':
      return askAgent(context, lane, 'summary', summaryPrompt(context, lane, step.ending));
  }
}

/** Goes by the wall clock, since a limit lifts while the machine sleeps too. Retry Now ends the wait from outside. */
async function wait(context: Context, lane: Lane, until: number, why: string): Promise<void> {
  const { run, signal } = context;
  await context.recordIn(lane, { type: 'wait_started', until, why });
  while (lane.waiting && Date.now() < until) {
    if (run.pauseRequested) return;
    await sleep(WAIT_POLL_MS, undefined, { signal });
  }
  if (lane.waiting) await context.recordIn(lane, { type: 'wait_finished' });
}

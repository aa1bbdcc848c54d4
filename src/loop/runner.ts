import { setTimeout as sleep } from 'node:timers/promises';
import { askAgent, callAgent } from './agent-calls.ts';
import { checkpointAttempt } from './attribution.ts';
import type { Loop } from './context.ts';
import { CANCELLED, type Ending, endingFor, needsPerson } from './ending.ts';
import { nextStep, type Step } from './policy.ts';
import { planPrompt, summaryPrompt } from './prompt.ts';
import { takeOut } from './revert.ts';
import { verifyTree } from './verification.ts';

const WAIT_POLL_MS = 200;

/** Takes a run from wherever its journal stands to an ending, which is always recorded. */
export async function runLoop(loop: Loop, prepare: () => Promise<void>): Promise<Ending> {
  const ending = await prepare()
    .then(() => takeSteps(loop))
    .catch((error: unknown) => endingFor(error, loop.signal));
  await loop.record({ type: 'run_ended', ...ending });
  return ending;
}

async function takeSteps(loop: Loop): Promise<Ending> {
  for (;;) {
    await loop.collectMessages();
    const step = nextStep(loop.run);
    if (step.type === 'end') return step.ending;

    // What the agent did is checkpointed whatever else happens, so that it can be reverted.
    if (step.type !== 'checkpoint_attempt') {
      if (loop.signal.aborted) return CANCELLED;
      const branch = await loop.readBranch();
      if (loop.run.branch !== null && branch !== loop.run.branch) {
        return needsPerson(
          'branch',
          `Paused, because the branch changed from ${loop.run.branch} to ${branch}.`,
        );
      }
    }
    await perform(loop, step);
  }
}

async function perform(loop: Loop, step: Exclude<Step, { type: 'end' }>): Promise<unknown> {
  switch (step.type) {
    case 'checkpoint':
      return checkpointWorkspace(loop);
    case 'attempt':
      return callAgent(loop, step.why);
    case 'checkpoint_attempt':
      return Promise.resolve(loop.afterCall?.()).finally(() => checkpointAttempt(loop));
    case 'verify':
      return verifyTree(loop, step.recheck);
    case 'roll_back':
      return takeOut(loop, 'rollback', loop.run.attempts.at(-1)!);
    case 'wait':
      return wait(loop, step.until, step.why);
    case 'switch_agent':
      return loop.record({ type: 'agent_switched', to: step.to, why: step.why });
    case 'replan':
      return askAgent(loop, 'plan', planPrompt(loop.run, loop.logFolder));
    case 'summarise':
      return askAgent(loop, 'summary', summaryPrompt(loop.run, loop.logFolder, step.ending));
  }
}

async function checkpointWorkspace(loop: Loop): Promise<void> {
  const checkpoint = await loop.checkpoints.snapshot({
    signal: loop.signal,
    onProgress: loop.onCheckpointProgress,
  });
  await loop.record({ type: 'workspace_checkpointed', checkpoint });
}

/** Goes by the wall clock, since a limit lifts while the machine sleeps too. Retry Now ends the wait from outside. */
async function wait(loop: Loop, until: number, why: string): Promise<void> {
  const { run, signal } = loop;
  await loop.record({ type: 'wait_started', until, why });
  while (run.waiting && Date.now() < until) {
    if (run.pauseRequested) return;
    await sleep(WAIT_POLL_MS, undefined, { signal });
  }
  if (run.waiting) await loop.record({ type: 'wait_finished' });
}

import { oneLine, plural, someOf } from '../text.ts';
import { type Ending, hasPassed, isStuck, needsPerson } from './ending.ts';
import { planForClosing, planForTask } from './lane-plan.ts';
import type { LanePlan } from './plan.ts';
import { describeProgress, isLeft, openLane } from './queries.ts';
import { openItems } from './sign-off.ts';
import type { Lane, Run } from './state.ts';
import { failing, latestVerification } from './verdicts.ts';

export type Move =
  | { type: 'fill_worktree' | 'set_up_worktree' | 'carry_sign_off' | 'read_tasks' }
  | { type: 'recover' | 'work' | 'tick' | 'settle' | 'set_aside'; lane: Lane }
  | { type: 'start_lane'; plan: LanePlan }
  | { type: 'skip_task'; taskId: string; why: string }
  | { type: 'end'; ending: Ending };

/** What the run does next. A pure function of state, as a lane's next step is. */
export function nextMove(run: Run): Move {
  const { worktree, plan } = run;
  const lane = openLane(run);
  if (worktree?.stage === 'planned') return { type: 'fill_worktree' };
  if (worktree?.stage === 'filled') return { type: 'set_up_worktree' };
  if (lane?.writer) return { type: 'recover', lane };
  if (!run.carried && run.lanes.length === 0) return { type: 'carry_sign_off' };
  if (plan.list && !run.tasksAreRead) return { type: 'read_tasks' };
  if (lane) return lane.ending ? afterLane(run, lane, lane.ending) : { type: 'work', lane };
  if (!plan.list)
    return { type: 'start_lane', plan: { goal: plan.goal, criteria: plan.criteria, task: null } };

  const move = nextTask(run);
  if (move.type === 'end' || !run.pauseRequested) return move;
  return { type: 'end', ending: needsPerson('paused', 'Paused between tasks.') };
}

function afterLane(run: Run, lane: Lane, ending: Ending): Move {
  if (lane.task && hasPassed(ending)) return { type: lane.ticked ? 'settle' : 'tick', lane };
  if (lane.task && isStuck(ending)) return { type: 'set_aside', lane };
  if (!hasPassed(ending)) return { type: 'end', ending };

  const { length } = openItems(run);
  const checks = failing(latestVerification(lane)).length > 0 ? 'with no new failure' : 'and all checks pass';
  const message = run.plan.list ? `${describeProgress(run)}, ${checks}.` : ending.message;
  const waits = `The work is done, and ${plural(length, 'thing')} in it ${length === 1 ? 'needs' : 'need'} your sign-off.`;
  return { type: 'end', ending: length > 0 ? needsPerson('sign_off', waits) : { ...ending, message } };
}

/** Tasks are in work order, so dependencies come first. */
function nextTask(run: Run): Move {
  const left = run.tasks.filter(isLeft);
  const next = run.tasks.find(({ status }) => status === 'pending')?.task;
  if (next) {
    const unmet = left.find(({ task }) => next.dependsOn.includes(task.id));
    const why = next.blocked
      ? 'It is marked as blocked.'
      : unmet && `It depends on "${unmet.task.title}", which is not done.`;
    return why
      ? { type: 'skip_task', taskId: next.id, why }
      : { type: 'start_lane', plan: planForTask(run, next) };
  }
  if (left.length === 0) return { type: 'start_lane', plan: planForClosing(run) };

  const stuck = left.find(({ status }) => status === 'set_aside');
  const titles = someOf(left.map(({ task }) => `"${oneLine(task.title, 60)}"`));
  const message = `${describeProgress(run)}. Not done: ${titles}. ${(stuck ?? left[0]!).why}`;
  return {
    type: 'end',
    ending: { reason: stuck?.lanes.at(-1)?.ending?.reason ?? 'requires_human', message },
  };
}

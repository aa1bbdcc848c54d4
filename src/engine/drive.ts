import { recover } from '../edits/checkpoint.ts';
import { runLane } from '../lane/runner.ts';
import { learnSecrets, learnSecretsIn } from '../logs/secrets.ts';
import type { Context } from '../run/context.ts';
import { CANCELLED, type Ending } from '../run/ending.ts';
import type { RunPlan } from '../run/plan.ts';
import { type Move, nextMove } from '../run/scheduler.ts';
import { carryOverFromLastRun } from './carry.ts';
import type { Workspace } from './places.ts';
import { redirectPython } from './python-path.ts';
import { readTaskFile, setAside, settle, tick } from './tasks.ts';
import { fillWorktree, requireWorktree, setUpWorktree } from './worktree-setup.ts';

/** Takes a run from wherever its journal stands to an ending. */
export async function drive(workspace: Workspace, context: Context): Promise<Ending> {
  const { run, agents, signal } = context;
  learnSecretsOf(run.plan);
  for (const text of agents.flatMap(({ notices }) => notices))
    if (!run.notices.includes(text)) await context.record({ type: 'notice', text });
  await requireWorktree(run);
  context.pythonPath = await redirectPython(workspace, run);

  for (;;) {
    await context.collectMessages();
    const move = nextMove(run);
    if (move.type === 'end') return move.ending;
    // What was cut off is checkpointed whatever else happens, so that it can be reverted.
    if (signal.aborted && move.type !== 'recover') return CANCELLED;
    await perform(workspace, context, move);
  }
}

async function perform(
  workspace: Workspace,
  context: Context,
  move: Exclude<Move, { type: 'end' }>,
): Promise<void> {
  switch (move.type) {
    case 'fill_worktree':
      return fillWorktree(workspace, context);
    case 'set_up_worktree':
      return setUpWorktree(context);
    case 'carry_sign_off':
      return carryOverFromLastRun(workspace, context);
    case 'read_tasks':
      return readTaskFile(context);
    case 'skip_task':
      return context.record({ ...move, type: 'task_settled', status: 'skipped' });
    case 'start_lane':
      return context.record({ type: 'lane_started', lane: context.run.lanes.length, plan: move.plan });
    case 'recover':
      return recover(context, move.lane);
    case 'work':
      return context.recordIn(move.lane, { type: 'lane_ended', ...(await runLane(context, move.lane)) });
    case 'tick':
      return tick(context, move.lane);
    case 'settle':
      return settle(context, move.lane);
    case 'set_aside':
      return setAside(context, move.lane);
  }
}

/** A task's own checks are learned as they are named. */
function learnSecretsOf({ agents, criteria, worktree }: RunPlan): void {
  const checks = criteria.verifiers.filter((verifier) => 'run' in verifier);
  const agentCommands = agents.map((agent) =>
    'command' in agent ? agent.command : 'acp' in agent ? agent.acp : '',
  );
  for (const command of [
    ...checks.map(({ run }) => run),
    ...agentCommands,
    criteria.install,
    worktree?.setup,
  ])
    learnSecretsIn(command ?? '');
  for (const { env = {} } of checks) learnSecrets(env);
}

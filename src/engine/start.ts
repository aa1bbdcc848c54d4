import { agentLabel, createAgent } from '../agents/registry.ts';
import type { Agent } from '../agents/types.ts';
import { RalphError } from '../errors.ts';
import { exists } from '../exists.ts';
import { readBranch } from '../git/branch.ts';
import { claimWorktree } from '../git/worktree.ts';
import type { Context, Host } from '../run/context.ts';
import { endingFor, needsPerson } from '../run/ending.ts';
import type { Amendments, RunPlan } from '../run/plan.ts';
import { canResume, openLane } from '../run/queries.ts';
import type { Run } from '../run/state.ts';
import { lastRunHere } from './carry.ts';
import { drive } from './drive.ts';
import { openRun } from './open.ts';
import { journalFile, type Workspace } from './places.ts';
import { claimRecords } from './records.ts';
import { prune } from './retention.ts';
import { checkpointInterrupted, undoSwaps } from './revert.ts';
import { liveRunIds, newRunId, rootOf } from './runs.ts';
import { type Answer, answerSignOff } from './sign-off.ts';
import { placeWorktree } from './worktree-setup.ts';

export interface LiveRun {
  id: string;
  /** Resolves once the run has ended, no process of it is left, and its lock is free. */
  finished: Promise<Run>;
}

/** Throws a `RalphError`, with nothing spent and no run made, if it cannot start. */
export async function startRun(workspace: Workspace, plan: RunPlan, host: Host): Promise<LiveRun> {
  const id = newRunId();
  const agents = await createAgents(workspace, plan, host);
  const worktree = plan.worktree && (await placeWorktree(workspace, id));
  const branch = worktree ? null : await readBranch(workspace.gitDir);
  await claimRecords(workspace);
  await undoSwaps(workspace);
  await checkpointLastRun(workspace, id);
  const { context, close } = await openRun(workspace, {
    id,
    root: worktree?.root ?? workspace.root,
    live: { agents, host },
    first: { type: 'run_started', id, plan, branch, worktree },
  });
  return { id, finished: finish(workspace, context).finally(close) };
}

/** Goes on from a crash, a stop or an ending, with what was spent still counted. Refused if `seen` is out of date. */
export async function resumeRun(
  workspace: Workspace,
  seen: Run,
  { signOff, ...amendments }: Amendments & { signOff?: Answer },
  host: Host,
): Promise<LiveRun> {
  const { id, revision, worktree } = seen;
  if (!canResume(seen)) throw new RalphError('usage', `Run ${id} is finished. Start a new one.`);
  if (worktree) await claimWorktree(workspace.root, worktree.folder);
  const agents = await createAgents(workspace, seen.plan, host);
  const { context, close } = await openRun(workspace, {
    id,
    root: rootOf(workspace, seen),
    live: { agents, host },
  });
  try {
    if (context.run.revision !== revision)
      throw new RalphError('usage', `Run ${id} has moved on meanwhile. Look at it again.`);
    if (signOff) await answerSignOff(context, signOff);
    await context.record({ type: 'run_resumed', branch: await context.readBranch(), ...amendments });
  } catch (error) {
    await close();
    throw error;
  }
  return { id, finished: finish(workspace, context).finally(close) };
}

/** What a crashed run's agent left is its own, and no part of the user's files that the next run starts from. */
async function checkpointLastRun(workspace: Workspace, id: string): Promise<void> {
  const last = await lastRunHere(workspace, id);
  // If it is still live, taking the lock says so.
  if (last && openLane(last)?.writer && !(await liveRunIds(workspace)).includes(last.id))
    await checkpointInterrupted(workspace, last.id).catch(() => {});
}

async function finish(workspace: Workspace, context: Context): Promise<Run> {
  const { run, signal } = context;
  const ending = await drive(workspace, context).catch((error: unknown) => endingFor(error, signal));
  // Tidying up is no part of this run's result, and is tried again after the next.
  await prune(workspace, (text) => context.record({ type: 'notice', text })).catch(() => {});
  // If the journal itself has failed, only the caller hears of the ending.
  await context
    .record({ type: 'run_ended', ...ending })
    .catch((error: unknown) => (run.ending = endingFor(error, signal)));
  if (!(await exists(journalFile(workspace, run.id)))) {
    run.ending = needsPerson(
      'setup',
      `${workspace.records} was deleted during the run. It held the journal and the checkpoints, so this run cannot be reverted or resumed.`,
    );
  }
  return run;
}

async function createAgents({ root }: Workspace, plan: RunPlan, host: Host): Promise<Agent[]> {
  const judged = plan.criteria.verifiers.some((verifier) => 'judge' in verifier);
  return Promise.all(
    plan.agents.map(async (choice) => {
      const isBuiltin = 'name' in choice && choice.name === 'vscode';
      const agent =
        isBuiltin && host.builtinAgent
          ? await host.builtinAgent(choice.model)
          : await createAgent(choice, { root });
      if (judged && !agent.hasTextMode) {
        throw new RalphError(
          'config',
          `A "judge" needs an agent that can answer without editing, and ${agentLabel(choice)} cannot.`,
        );
      }
      return agent;
    }),
  );
}

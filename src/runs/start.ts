import { agentLabel, createAgent } from '../agents/registry.ts';
import type { Agent } from '../agents/types.ts';
import { RalphError } from '../errors.ts';
import { type Ending, endingFor, needsPerson } from '../loop/ending.ts';
import type { Amendments, RunPlan } from '../loop/plan.ts';
import { createList, driveList } from '../tasks/list-runner.ts';
import { planWorktree, prepareWorktree, recordWorktree } from '../worktrees/create.ts';
import { createRun, driveRun, type Host, type LiveSession } from './drive.ts';
import { canResume, type Job, JobReader, loadJob, newJobId, planOf, rootOf } from './job.ts';
import { Mailroom } from './mailroom.ts';
import type { JobPlan } from './preflight.ts';
import { pruneJobs } from './retention.ts';
import { openSession, type Session } from './session.ts';
import { inboxFolder, type Workspace } from './workspace.ts';

export interface LiveJob {
  id: string;
  /** Resolves once the job has ended, no process of it is left, and its lock is free. */
  finished: Promise<Job>;
}

/** Throws a `RalphError`, with nothing spent and no run made, if the job cannot start. */
export async function startJob(workspace: Workspace, plan: JobPlan, host: Host): Promise<LiveJob> {
  const id = newJobId();
  const agents = await createAgents(workspace, plan.run, host);
  const worktree = plan.worktree && (await planWorktree(workspace, id, plan.worktree));
  const session = await openSession(workspace, id, worktree?.root ?? workspace.root, true);

  return goLive(session, agents, host, async () => {
    if (worktree) await recordWorktree(workspace, id, worktree);
    if (plan.list) await createList(session, { ...plan.list, run: plan.run });
    else await createRun(session, id, plan.run);
    return loadJob(workspace, id);
  });
}

/** Goes on from a crash, a stop or an ending, with what was spent still counted. */
export async function resumeJob(
  workspace: Workspace,
  job: Job,
  amendments: Amendments,
  host: Host,
): Promise<LiveJob> {
  if (!canResume(job)) throw new RalphError('usage', `Run ${job.id} is finished. Start a new one.`);
  const agents = await createAgents(workspace, planOf(job), host);
  const session = await openSession(workspace, job.id, rootOf(workspace, job), true);
  return goLive(session, agents, host, () => loadJob(workspace, job.id), amendments);
}

async function goLive(
  session: Session,
  agents: Agent[],
  host: Host,
  begin: () => Promise<Job>,
  resume?: Amendments,
): Promise<LiveJob> {
  const { workspace, jobId } = session;
  const mailroom = new Mailroom(inboxFolder(workspace, jobId));
  const signal = AbortSignal.any([mailroom.stopped, ...(host.signal ? [host.signal] : [])]);
  const live: LiveSession = {
    ...session,
    host,
    agents,
    mailroom,
    signal,
    prepare: () => prepareWorktree(session, signal),
  };
  const close = (): Promise<void> => mailroom.close().finally(() => session.close());

  const begun = await mailroom
    .open()
    .then(begin)
    .catch(async (error: unknown) => {
      await close();
      throw error;
    });

  async function finish(): Promise<Job> {
    const driving = begun.list ? driveList(live, resume) : driveRun(live, jobId, { resume });
    const failure = await driving.then(
      () => null,
      (error: unknown) => endingFor(error, signal),
    );
    await close();

    const recorded = await new JobReader(workspace, jobId).read();
    const job = recorded ?? begun;
    const unrecorded = recorded ? failure : recordsDeleted(workspace);
    // The journal itself is what failed, so only the caller hears of this ending.
    if (unrecorded) (job.list ?? job.runs[0]!).ending = unrecorded;
    // Tidying up is no part of this job's result, and is tried again after the next.
    await pruneJobs(workspace).catch(() => {});
    return job;
  }
  return { id: jobId, finished: finish() };
}

function recordsDeleted({ storage }: Workspace): Ending {
  return needsPerson(
    'setup',
    `${storage} was deleted during the run, perhaps by the agent. It held the journal and the checkpoints, so this run cannot be reverted or resumed.`,
  );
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

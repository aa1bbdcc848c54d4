import type { AgentChoice } from '../config/schema.ts';
import type { RunState } from '../loop/state.ts';
import { describePlan } from '../report/job.ts';
import { jobAsJson } from '../report/json.ts';
import { tellJob } from '../runs/control.ts';
import { canResume, endingOf, type Job, liveJobIds, loadJob } from '../runs/job.ts';
import { type JobPlan, preflight } from '../runs/preflight.ts';
import { type LiveJob, resumeJob, startJob } from '../runs/start.ts';
import { openWorkspace } from '../runs/workspace.ts';
import { EXIT_CODES } from './exit-codes.ts';
import { budgetFrom, type BudgetOptions, type RunOption } from './options.ts';
import { print, printJson, tell } from './output.ts';
import { type Progress, showProgress } from './progress.ts';
import { describeOutcome } from './summary.ts';

interface RunningOptions extends BudgetOptions {
  allow?: string[];
  bypassPermissions?: boolean;
  json?: boolean;
}

interface StartOptions extends RunningOptions {
  goalFile?: string;
  tasks?: string;
  verify?: string[];
  verifyTimeout?: number;
  agent?: AgentChoice[];
  agentCommand?: string;
  agentAcp?: string;
  agentArg?: string[];
  model?: string;
  worktree?: boolean;
}

export async function run(goal: string | undefined, options: StartOptions): Promise<void> {
  const { goalFile, tasks, model, worktree, agentCommand: command, agentAcp: acp } = options;
  const workspace = await openWorkspace('.');
  const plan = await preflight(workspace, {
    goal,
    goalFile,
    tasks,
    agents: command ? [{ command }] : acp ? [{ acp }] : options.agent,
    model,
    verify: options.verify?.map((check) => ({ run: check })),
    checkSeconds: options.verifyTimeout,
    budget: budgetFrom(options),
    worktree,
    preferences: {
      extraArgs: options.agentArg ?? [],
      allow: options.allow ?? [],
      bypassPermissions: options.bypassPermissions ?? false,
    },
  });

  const job = await follow([], async ({ host, say }) => {
    const live = await startJob(workspace, plan, host);
    say(announcement(live.id, plan));
    return live;
  });
  conclude(job, options);
}

export async function resume(
  options: RunningOptions & RunOption & { acceptChanges?: boolean },
): Promise<void> {
  const workspace = await openWorkspace('.');
  const job = await loadJob(workspace, options.run);

  if (job.runs.at(-1)?.waiting && (await liveJobIds(workspace)).includes(job.id)) {
    await tellJob(workspace, job.id, { type: 'retry_now' });
    return options.json
      ? printJson(jobAsJson(job, true))
      : print(`Run ${job.id} was waiting, and tries again now.`);
  }
  if (!canResume(job) && endingOf(job)?.reason === 'verification_passed') return conclude(job, options);

  const { allow, bypassPermissions, acceptChanges } = options;
  const amendments = { budget: budgetFrom(options), allow, bypassPermissions, acceptChanges };
  conclude(await follow(job.runs, ({ host }) => resumeJob(workspace, job, amendments, host)), options);
}

async function follow(
  earlierRuns: RunState[],
  begin: (progress: Progress) => Promise<LiveJob>,
): Promise<Job> {
  const stopper = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => stopper.abort());
  const progress = showProgress(earlierRuns);
  try {
    const live = await begin({ ...progress, host: { ...progress.host, signal: stopper.signal } });
    return await live.finished;
  } finally {
    progress.close();
  }
}

function announcement(id: string, { run: plan, list, worktree }: JobPlan): string[] {
  const rows = [['Run', id], ...describePlan(plan)];
  if (list) rows.push(['Tasks', list.file]);
  if (worktree?.setup) rows.push(['Set-up', `${worktree.setup}, in a new worktree`]);
  return rows.map(([label = '', value]) => `${label.padEnd(8)}${value}`);
}

function conclude(job: Job, { json }: RunningOptions): void {
  if (json) {
    tell(describeOutcome(job, false));
    printJson(jobAsJson(job, false));
  } else {
    print(describeOutcome(job, false));
  }
  process.exitCode = EXIT_CODES[endingOf(job)?.reason ?? 'internal_error'];
}

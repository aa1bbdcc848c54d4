import { isatty } from 'node:tty';
import type { AgentChoice } from '../config/schema.ts';
import { tellRun } from '../engine/control.ts';
import { preflight } from '../engine/preflight.ts';
import { liveRunIds, loadRun } from '../engine/runs.ts';
import { type LiveRun, resumeRun, startRun } from '../engine/start.ts';
import { openWorkspace } from '../engine/workspace.ts';
import { maskCommand } from '../logs/mask.ts';
import { suspend } from '../process/suspend.ts';
import { hasPassed } from '../run/ending.ts';
import type { RunPlan } from '../run/plan.ts';
import { canResume, openLane } from '../run/queries.ts';
import type { Run } from '../run/state.ts';
import { runAsJson } from '../view/json.ts';
import { describePlan } from '../view/plan.ts';
import { EXIT_CODES } from './exit-codes.ts';
import { budgetFrom, type BudgetOptions, type RunOption } from './options.ts';
import { print, printJson, tell } from './output.ts';
import { type Progress, showProgress } from './progress.ts';
import { describeOutcome } from './summary.ts';

interface RunningOptions extends BudgetOptions {
  allow?: string[];
  bypassPermissions?: boolean;
  acceptChanges?: boolean;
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
  knownFailures?: boolean;
}

export async function start(goal: string | undefined, options: StartOptions): Promise<void> {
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
    acceptChanges: options.acceptChanges,
    knownFailures: options.knownFailures,
    preferences: {
      extraArgs: options.agentArg ?? [],
      allow: options.allow ?? [],
      bypassPermissions: options.bypassPermissions ?? false,
    },
  });

  const run = await follow(async ({ host, say }) => {
    const live = await startRun(workspace, plan, host);
    say(announcement(live.id, plan));
    return live;
  });
  conclude(run, options);
}

export async function resume(
  options: RunningOptions & RunOption & { rejectChanges?: boolean },
): Promise<void> {
  const workspace = await openWorkspace('.');
  const run = await loadRun(workspace, options.run);

  if (openLane(run)?.waiting && (await liveRunIds(workspace)).includes(run.id)) {
    await tellRun(workspace, run.id, 'retry_now');
    return options.json
      ? printJson(runAsJson({ run, live: true }))
      : print(`Run ${run.id} was waiting, and tries again now.`);
  }
  if (!canResume(run) && hasPassed(run.ending)) return conclude(run, options);

  const { allow, bypassPermissions, acceptChanges, rejectChanges } = options;
  const signOff = acceptChanges ? 'accept' : rejectChanges ? 'reject' : undefined;
  const amendments = { budget: budgetFrom(options), allow, bypassPermissions, signOff } as const;
  conclude(await follow(({ host }) => resumeRun(workspace, run, amendments, host)), options);
}

async function follow(begin: (progress: Progress) => Promise<LiveRun>): Promise<Run> {
  const stopper = new AbortController();
  const stop = (): void => stopper.abort();
  // Node forgets that `nohup` told it to ignore a hang-up. What shows is that it was taken off the terminal.
  const onTerminal = [0, 1, 2].some(isatty);
  process
    .on('SIGINT', stop)
    .on('SIGTERM', stop)
    .on('SIGHUP', () => onTerminal && stop());
  if (process.platform !== 'win32') process.on('SIGTSTP', () => void suspend());

  const progress = showProgress();
  try {
    const live = await begin({ ...progress, host: { ...progress.host, signal: stopper.signal } });
    return await live.finished;
  } finally {
    progress.close();
  }
}

function announcement(id: string, plan: RunPlan): string[] {
  const rows = [['Run', id], ...describePlan(plan)];
  if (plan.list) rows.push(['Tasks', plan.list.file]);
  if (plan.worktree?.setup) rows.push(['Set-up', `${maskCommand(plan.worktree.setup)}, in a new worktree`]);
  return rows.map(([label = '', value]) => `${label.padEnd(8)}${value}`);
}

function conclude(run: Run, { json }: RunningOptions): void {
  const standing = { run, live: false };
  (json ? tell : print)(describeOutcome(standing));
  if (json) printJson(runAsJson(standing));
  process.exitCode = EXIT_CODES[run.ending?.reason ?? 'internal_error'];
}

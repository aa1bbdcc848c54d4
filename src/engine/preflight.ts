import { realpath } from 'node:fs/promises';
import { isAbsolute, relative, resolve, sep } from 'node:path';
import { detectAgents } from '../agents/registry.ts';
import type { AgentPreferences } from '../agents/types.ts';
import { loadConfig } from '../config/load.ts';
import type { AgentChoice, Budget, Config, Verifier } from '../config/schema.ts';
import { RalphError } from '../errors.ts';
import { hasIdentity } from '../git/user-git.ts';
import type { RunPlan } from '../run/plan.ts';
import { readTasks } from '../tasks/files/task-file.ts';
import { readUserFile } from '../text.ts';
import { detectProject } from '../verify/detect.ts';
import { checkCriteria } from '../verify/preflight.ts';
import type { Criteria } from '../verify/types.ts';
import type { Workspace } from './places.ts';

/** What the user chose for this run. Each wins over `ralph.json`, which wins over what is detected. */
export interface Choices {
  /** An empty goal means "make the checks pass". Any of these three replaces all three of `ralph.json`. */
  goal?: string;
  goalFile?: string;
  tasks?: string;
  agents?: AgentChoice[];
  model?: string;
  verify?: Verifier[];
  /** The timeout of every check. */
  checkSeconds?: number;
  budget?: Partial<Budget>;
  review?: boolean;
  acceptChanges?: boolean;
  knownFailures?: boolean;
  worktree?: boolean;
  preferences?: Partial<AgentPreferences>;
}

const DEFAULT_ATTEMPTS = 20;
const ATTEMPTS_WITH_SOFT_CHECKS = 3;

/** Works out what a run would do, or throws the one `RalphError` that the user must mend first. Spends nothing. */
export async function preflight({ root, gitDir }: Workspace, choices: Choices): Promise<RunPlan> {
  const config = await loadConfig(root);
  const { goal, list } = await resolveWork(root, config, choices);
  const criteria = await resolveCriteria(root, config, choices, goal !== null || list !== null);
  const agents = await resolveAgents(
    choices.agents ?? config.agent,
    choices.model,
    choices.agents ? undefined : config.model,
  );

  const onlySoft = criteria.verifiers.every((verifier) => 'judge' in verifier || 'message' in verifier);
  const budget = {
    attempts: onlySoft ? ATTEMPTS_WITH_SOFT_CHECKS : DEFAULT_ATTEMPTS,
    ...config.budget,
    ...choices.budget,
  };
  if (choices.worktree && list && (list.file.startsWith('../') || isAbsolute(list.file))) {
    throw new RalphError('tasks', 'For a run in a worktree, the task list must be inside the workspace.');
  }
  if (list?.commit && !(gitDir && (await hasIdentity(root)))) {
    const need = gitDir
      ? 'a name to commit under. Set user.name and user.email with "git config"'
      : 'a git repository';
    throw new RalphError('config', `"commitTasks" needs ${need}.`);
  }
  // The task file may well be an ignored one.
  const copy = [...config.worktree.copy, ...(list ? [list.file] : [])];
  const { rollBackRegressions, keepConversation, replanEvery } = config;
  return {
    goal,
    agents,
    criteria,
    budget,
    preferences: { extraArgs: [], bypassPermissions: false, allow: [], ...choices.preferences },
    rollBackRegressions,
    keepConversation,
    replanEvery,
    review: choices.review ?? config.review,
    acceptChanges: choices.acceptChanges,
    list,
    worktree: choices.worktree ? { setup: config.worktree.setup ?? criteria.install, copy } : null,
  };
}

async function resolveWork(
  root: string,
  config: Config,
  choices: Choices,
): Promise<{ goal: string | null; list: RunPlan['list'] }> {
  const chosen = [choices.goal, choices.goalFile, choices.tasks].some((choice) => choice !== undefined);
  const { goal, goalFile, tasks } = chosen ? choices : config;
  if (goal && goalFile) throw new RalphError('config', 'Give a goal or a goal file, not both.');

  const text = goalFile ? await readUserFile(resolve(root, goalFile), 'config') : (goal ?? '');
  if (goalFile && !text.trim()) throw new RalphError('config', `The goal file ${goalFile} is empty.`);
  return {
    goal: text.trim() ? text : null,
    list: tasks ? await resolveList(root, tasks, config.commitTasks) : null,
  };
}

async function resolveList(root: string, name: string, commit: boolean): Promise<RunPlan['list']> {
  const absolute = resolve(root, name);
  const tasks = await readTasks(absolute);
  return {
    file: relative(root, await realpath(absolute))
      .split(sep)
      .join('/'),
    tasks,
    commit,
  };
}

async function resolveCriteria(
  root: string,
  config: Config,
  choices: Choices,
  hasGoal: boolean,
): Promise<Criteria> {
  const detected = await detectProject(root);
  const { checkSeconds } = choices;
  const verifiers = (choices.verify ?? config.verify ?? detected.checks).map((verifier) =>
    checkSeconds && ('run' in verifier || 'http' in verifier || 'module' in verifier)
      ? { ...verifier, timeoutSeconds: checkSeconds }
      : verifier,
  );
  if (verifiers.length === 0) {
    throw new RalphError(
      'no_checks',
      'There is no check to run, so Ralph could not tell when the work is done. Add one to ralph.json, as in { "verify": ["npm test"] }, or pass --verify "COMMAND".',
    );
  }
  if (choices.knownFailures && !hasGoal)
    throw new RalphError(
      'usage',
      'Leaving known failures needs a goal or a task list. Without one, they are the job.',
    );
  const criteria = {
    verifiers,
    promise: config.promise ?? (hasGoal ? {} : null),
    install: (config.install ?? detected.install) || null,
    protect: config.protect,
    allowEdits: config.allowEdits,
    // With no goal, the failures are the job.
    knownFailures: (hasGoal && (choices.knownFailures ?? config.knownFailures)) || undefined,
  };
  await checkCriteria(criteria, root);
  return criteria;
}

/** A model's name means nothing to another agent, so a model given apart from its agent goes to the first only. */
async function resolveAgents(
  given: AgentChoice[] | undefined,
  chosenModel?: string,
  configModel?: string,
): Promise<AgentChoice[]> {
  const [first, ...fallbacks] =
    given ?? (await detectAgents()).slice(0, 1).map((name): AgentChoice => ({ name }));
  if (!first) {
    throw new RalphError(
      'no_agent',
      'No coding agent was found. Install one (for Claude Code: npm install -g @anthropic-ai/claude-code), or name your own in ralph.json, as in { "agent": { "command": "my-agent" } }. "ralph-loop doctor" shows where Ralph looked.',
    );
  }
  if (!('command' in first))
    return [{ ...first, model: chosenModel ?? first.model ?? configModel }, ...fallbacks];
  if (chosenModel ?? configModel)
    throw new RalphError(
      'config',
      'A model cannot be set for an agent command. Put it in the command itself.',
    );
  return [first, ...fallbacks];
}

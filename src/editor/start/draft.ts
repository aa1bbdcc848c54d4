import type { JSONPath } from 'jsonc-parser';
import type * as vscode from 'vscode';
import { loadConfig } from '../../config/load.ts';
import { saveConfig } from '../../config/save.ts';
import type { AgentChoice, Config, Verifier } from '../../config/schema.ts';
import type { Workspace } from '../../engine/places.ts';
import { type Choices, preflight } from '../../engine/preflight.ts';
import type { RunPlan } from '../../run/plan.ts';
import { agentPreferences, preferredAgents } from '../settings.ts';

export type Work = Pick<Choices, 'goal' | 'goalFile' | 'tasks'>;

/** A run as the user has set it up so far. */
export interface Draft {
  folder: vscode.WorkspaceFolder;
  workspace: Workspace;
  config: Config;
  /** The goal in the box. */
  goal: string;
  /** What an empty box stands for. With none, that is "make the checks pass". */
  file?: Work;
  /** Code that the goal is about. */
  excerpt?: { place: string; text: string };
  choices: Pick<Choices, 'agents' | 'verify' | 'budget' | 'review' | 'acceptChanges' | 'knownFailures'>;
  worktree?: { setup: string | null };
}

export async function newDraft(folder: vscode.WorkspaceFolder, workspace: Workspace): Promise<Draft> {
  const config = await loadConfig(workspace.root);
  const { goal, goalFile, tasks } = config;
  const file = (goalFile ?? tasks) ? { goal, goalFile, tasks } : undefined;
  return { folder, workspace, config, goal: file ? '' : (goal ?? ''), file, choices: {} };
}

/** What the draft would run. Throws what the user must settle first. */
export async function planDraft(draft: Draft): Promise<RunPlan> {
  const { workspace, config, choices, worktree } = draft;
  const plan = await preflight(workspace, {
    ...workOf(draft),
    ...choices,
    agents: choices.agents ?? preferredAgents(config),
    worktree: worktree !== undefined,
    preferences: agentPreferences(),
  });
  return { ...plan, worktree: plan.worktree && { ...plan.worktree, ...worktree } };
}

/** Writes the goal and what the user changed to `ralph.json`, and gives that file's path. */
export async function saveDraft(draft: Draft): Promise<string> {
  const { workspace, choices, worktree } = draft;
  const { agents, verify, budget = {}, review, knownFailures } = choices;
  const { goal, goalFile, tasks } = workOf({ ...draft, excerpt: undefined });
  const changed: [JSONPath, unknown][] = [
    [['agent'], agents && shortAgent(agents[0]!)],
    [['verify'], verify?.map(shortVerifier)],
    ...Object.entries(budget).map(([key, value]): [JSONPath, unknown] => [['budget', key], value]),
    [['review'], review],
    [['knownFailures'], knownFailures],
    [['worktree', 'setup'], worktree?.setup ?? undefined],
  ];
  const file = await saveConfig(workspace.root, [
    [['goal'], goal || undefined],
    [['goalFile'], goalFile],
    [['tasks'], tasks],
    // It was the model of the agent that is replaced.
    ...(agents ? [[['model'], undefined] as [JSONPath, unknown]] : []),
    ...changed.filter(([, value]) => value !== undefined),
  ]);
  draft.config = await loadConfig(workspace.root);
  return file;
}

function workOf({ goal, file, excerpt }: Draft): Work {
  if (!goal.trim() && file) return file;
  if (!excerpt) return { goal };
  return {
    goal: `${goal.trim() || 'Make the checks pass.'}\n\nThis is about ${excerpt.place}:\n\n${excerpt.text}`,
  };
}

function shortAgent(agent: AgentChoice): AgentChoice | string {
  return 'name' in agent && !agent.model ? agent.name : agent;
}

function shortVerifier(verifier: Verifier): Verifier | string {
  return 'run' in verifier && Object.keys(verifier).length === 1 ? verifier.run : verifier;
}

import * as z from 'zod';
import type { AgentChoice, Budget } from '../config/schema.ts';
import { count, criteria, setting, task, text, texts } from './values.ts';

/** Everything that a run is to do. Frozen when it starts; only a resume by the user changes it. */
export const runPlanSchema = z.object({
  /** Null means "make the checks pass". Beside a list, it is context for every task. */
  goal: text.nullable(),
  /** The first is used, and the others are fallbacks. */
  agents: z.array(setting<AgentChoice>()).min(1),
  criteria,
  budget: setting<Budget>(),
  preferences: z.object({ extraArgs: texts, bypassPermissions: z.boolean(), allow: texts }),
  rollBackRegressions: z.boolean(),
  keepConversation: z.boolean(),
  replanEvery: count.optional(),
  review: z.boolean(),
  /** Leave, given ahead, for explained changes to tests that passed at the baseline. */
  acceptChanges: z.boolean().optional(),
  /** The file is named relative to the workspace, and its tasks are as they were at the start. */
  list: z.object({ file: text, tasks: z.array(task), commit: z.boolean() }).nullable(),
  /** The command that makes it runnable, and globs of ignored files to copy in. */
  worktree: z.object({ setup: text.nullable(), copy: texts }).nullable(),
});

export const lanePlanSchema = z.object({
  goal: text.nullable(),
  criteria,
  /** Null for a plain run, and for the lane that closes a list. `ownChecks` are verdict names. */
  task: z.object({ id: text, title: text, ownChecks: texts }).nullable(),
});

/** What the user changes by resuming. */
export const amendmentsSchema = z.object({
  /** New totals. */
  budget: setting<Partial<Budget>>().optional(),
  /** More things that the agent may do. */
  allow: texts.optional(),
  bypassPermissions: z.boolean().optional(),
});

export type RunPlan = z.output<typeof runPlanSchema>;
export type LanePlan = z.output<typeof lanePlanSchema>;
export type Amendments = z.output<typeof amendmentsSchema>;

export function amend(plan: RunPlan, { budget, allow = [], bypassPermissions }: Amendments): RunPlan {
  const { preferences } = plan;
  return {
    ...plan,
    budget: { ...plan.budget, ...budget },
    preferences: {
      ...preferences,
      allow: [...new Set([...preferences.allow, ...allow])],
      bypassPermissions: bypassPermissions ?? preferences.bypassPermissions,
    },
  };
}

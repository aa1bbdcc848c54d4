import type { AgentPreferences } from '../agents/types.ts';
import type { AgentChoice, Budget, Config } from '../config/schema.ts';
import type { Criteria } from '../verify/types.ts';

/** Everything that a run is to do. Frozen when it starts; only a resume by the user changes it. */
export interface RunPlan extends Pick<
  Config,
  'rollBackRegressions' | 'keepConversation' | 'replanEvery' | 'review'
> {
  /** Null means "make the checks pass". */
  goal: string | null;
  /** The first is used, and the others are fallbacks. */
  agents: AgentChoice[];
  criteria: Criteria;
  budget: Budget;
  preferences: AgentPreferences;
  /** Set when the run is one task of a list. `ownChecks` are verdict names. */
  task?: { title: string; ownChecks: string[] };
}

/** What the user changes by resuming. */
export interface Amendments {
  /** New totals. */
  budget?: Partial<Budget>;
  /** More things that the agent may do. */
  allow?: string[];
  bypassPermissions?: boolean;
  /** Accept the changes that the tamper guard objects to. */
  acceptChanges?: boolean;
}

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

import type { Check } from '../config/schema.ts';
import type { Task } from '../tasks/files/types.ts';
import { nameVerifiers } from '../verify/names.ts';
import type { LanePlan } from './plan.ts';
import type { Run } from './state.ts';

export function planForTask({ plan }: Run, { id, title, details, checks }: Task): LanePlan {
  const { criteria } = plan;
  const { file } = plan.list!;
  const own = [...new Set(checks)].map(ownCheck);
  const goal = [
    `Task: ${title}`,
    details,
    `This is one task from ${file}${/\.(jsonc?|ya?ml)$/i.test(file) && id !== title ? `, with the id ${id}` : ''}. Do only this task, and do not tick it: Ralph does that once it is verified. Add no new failure to the checks.`,
    plan.goal && `The list as a whole is for this:\n\n${plan.goal}`,
  ];
  return {
    goal: goal.filter(Boolean).join('\n\n'),
    criteria: { ...criteria, verifiers: [...criteria.verifiers, ...own] },
    task: { id, title, ownChecks: nameVerifiers(own).map(({ name }) => name) },
  };
}

/** Tasks are verified one at a time, so a closing lane shows that all checks pass together. */
export function planForClosing({ plan: { criteria }, tasks }: Run): LanePlan {
  // A later task may have broken what an earlier one's own checks had shown.
  const commands = new Set(tasks.flatMap(({ status, task }) => (status === 'verified' ? task.checks : [])));
  // These are about one agent's answer, and each task has already faced them.
  const shared = criteria.verifiers.filter((verifier) => !('judge' in verifier || 'message' in verifier));
  const verifiers = [...shared, ...[...commands].map(ownCheck)];
  return { goal: null, criteria: { ...criteria, promise: null, verifiers }, task: null };
}

function ownCheck(run: string): Check {
  return { run, name: `Task check: ${run}` };
}

import type { Check } from '../config/schema.ts';
import type { RunPlan } from '../loop/plan.ts';
import { nameVerifiers } from '../verify/names.ts';
import type { ListState, TaskState } from './list-state.ts';

/** The plan of one task's run, or with no task, of the closing run that needs all checks to pass. */
export function planForTask({ plan, tasks }: ListState, current: TaskState | null): RunPlan {
  const { run, file } = plan;
  const { criteria } = run;

  if (!current) {
    // A later task may have broken what an earlier one's own checks had shown.
    const commands = new Set(tasks.flatMap(({ status, task }) => (status === 'verified' ? task.checks : [])));
    // These are about one agent's answer, and each task has already faced them.
    const shared = criteria.verifiers.filter((verifier) => !('judge' in verifier || 'message' in verifier));
    return {
      ...run,
      goal: null,
      criteria: { ...criteria, promise: null, verifiers: [...shared, ...[...commands].map(ownCheck)] },
    };
  }

  const { id, title, details, checks } = current.task;
  const own = [...new Set(checks)].map(ownCheck);
  const goal = [
    `Task: ${title}`,
    details,
    `This is one task from ${file}${/\.(jsonc?|ya?ml)$/i.test(file) && id !== title ? `, with the id ${id}` : ''}. Do only this task, and do not tick it: Ralph does that once it is verified. Checks that fail because of other tasks are not your concern, but add no new failure.`,
    run.goal && `The list as a whole is for this:\n\n${run.goal}`,
  ];
  return {
    ...run,
    goal: goal.filter(Boolean).join('\n\n'),
    criteria: { ...criteria, verifiers: [...criteria.verifiers, ...own] },
    task: { title, ownChecks: nameVerifiers(own).map(({ name }) => name) },
  };
}

function ownCheck(run: string): Check {
  return { run, name: `Task check: ${run}` };
}

import { type Ending, needsPerson } from '../run/ending.ts';
import type { Attempt, Lane, Verification } from '../run/state.ts';
import { changedSources, failing, verificationsOf } from '../run/verdicts.ts';
import { clip, oneLine, someOf } from '../text.ts';
import type { Verdict } from '../verify/types.ts';

/** Something about the agent that another attempt cannot mend. */
export function agentProblem(lane: Lane): Ending | null {
  const error = lane.unsettledCall?.error;
  if (error && ['auth', 'billing', 'setup'].includes(error.kind)) return needsPerson('agent', error.message);

  const attempt = lane.attempts.at(-1);
  if (!attempt?.call || lane.answered) return null;
  const { denials, tags } = attempt.call;
  if (tags.blocked) return needsPerson('blocked', clip(tags.blocked, 2000));

  // An agent often finds its way around one refused command, so that alone does not stop the run.
  if (wasDenied(attempt) && (denials.some(({ edit }) => edit) || wasDenied(lane.attempts.at(-2)))) {
    const actions = denials.map(({ action }) => oneLine(action, 120));
    return needsPerson('denied', `The agent changed nothing, and was denied: ${someOf(actions)}.`);
  }
  return null;
}

/** Something in the verdicts that a person must look at. */
export function workProblem(lane: Lane, verification: Verification): Ending | null {
  const broken = verification.verdicts.find(({ status }) => status === 'broken');
  if (broken)
    return needsPerson('broken_verifier', `"${broken.name}" could give no verdict. ${excerpt(broken)}`);

  const previous = verificationsOf(lane).at(-2);
  const insisted = verification.signOff?.filter(({ state }) => state === 'insisted') ?? [];
  if (insisted.length > 0 && !lane.answered) {
    const what = someOf(
      insisted.map(({ summary }) => summary),
      insisted.length,
      3,
    );
    return needsPerson('tampering', `The agent keeps changing what the checks rely on. ${what}.`);
  }

  for (const verdict of failing(verification)) {
    const ending = environmentProblem(lane, verdict, previous);
    if (ending) return ending;
  }
  return null;
}

function environmentProblem(lane: Lane, verdict: Verdict, previous?: Verification): Ending | null {
  const { name, kind, needsHuman } = verdict;
  if (kind && lane.overruledKinds.includes(kind)) return null;
  // A task's own check often needs something that the task is yet to create.
  if (lane.task?.ownChecks.includes(name)) return null;
  const attempt = lane.attempts.at(-1);

  if (!attempt && kind === 'timeout' && verdict.exitCode === null) {
    return needsPerson(
      'environment',
      `"${name}" timed out before the agent changed anything. If it watches for changes, make it run once. If it is slow, raise its timeout. If the hang is the bug to fix, resume.`,
    );
  }
  if (!needsHuman) return null;

  const isNew = !failing(previous).some((earlier) => earlier.needsHuman);
  if (attempt && isNew && changedSources(attempt)) return null;
  const { install } = lane.criteria;
  const hint = kind === 'dependency' && install ? `\nRunning "${install}" may mend it.` : '';
  return needsPerson(
    'environment',
    `"${name}" cannot pass until a person mends this (${kind}). ${excerpt(verdict)}${hint}`,
  );
}

function wasDenied(attempt: Attempt | undefined): boolean {
  return attempt !== undefined && Boolean(attempt.call?.denials.length) && !changedSources(attempt);
}

function excerpt({ failures, feedback }: Verdict): string {
  return oneLine(failures[0]?.message || feedback, 400);
}

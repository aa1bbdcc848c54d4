import { createHash } from 'node:crypto';
import type { Failure } from '../digest/types.ts';
import { createMasker } from '../logs/mask.ts';
import { clip } from '../text.ts';
import type { Outcome, Verdict } from './types.ts';

export const FAILURES_KEPT = 20;
const LONGEST_FEEDBACK = 4000;
const LONGEST_MESSAGE = 400;

export const PASSED: Outcome = {
  status: 'passed',
  feedback: '',
  failures: [],
  failureCount: 0,
  signature: '',
};
export const SKIPPED: Outcome = { ...PASSED, status: 'skipped' };

export function broken(why: string): Outcome {
  return { ...PASSED, status: 'broken', feedback: why, needsHuman: true };
}

export function failed(feedback: string, failures: Failure[] = []): Outcome {
  const facts = failures.length > 0 ? failures.map(({ id, message }) => id + message).sort() : [feedback];
  return {
    status: 'failed',
    feedback,
    failures,
    failureCount: Math.max(1, failures.length),
    signature: createHash('sha256').update(facts.join('\n')).digest('hex').slice(0, 16),
  };
}

/** Passes if there is no problem, and otherwise lists each as a failure of its own. */
export function fromProblems(problems: string[], file?: string): Outcome {
  if (problems.length === 0) return PASSED;
  return failed(
    problems.join('\n'),
    problems.map((problem) => ({ id: problem, name: problem, message: '', file })),
  );
}

/** Makes an outcome fit for the journal and the prompt: small, and without secrets. */
export function toVerdict(outcome: Outcome, label: Pick<Verdict, 'name' | 'layer' | 'durationMs'>): Verdict {
  // A digest is already both, and its omissions count on its lines staying as they are.
  if (outcome.omissions || outcome.feedback === '') return { ...label, ...outcome };
  const mask = createMasker();
  const tidy = (text: string): string => clip(mask(text), LONGEST_MESSAGE);
  return {
    ...label,
    ...outcome,
    feedback: clip(mask(outcome.feedback), LONGEST_FEEDBACK),
    failures: outcome.failures.slice(0, FAILURES_KEPT).map((failure) => ({
      ...failure,
      id: tidy(failure.id),
      name: tidy(failure.name),
      message: tidy(failure.message),
    })),
  };
}

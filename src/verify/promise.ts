import { failed, fromProblems } from './outcome.ts';
import type { Criteria, Outcome } from './types.ts';

export function verifyPromise(promise: string | null, rules: NonNullable<Criteria['promise']>): Outcome {
  if (promise === null) {
    return failed('No promise was given. Give one when the whole goal is met; until then, say what remains.');
  }
  if (promise === '') return failed('The promise is empty. Say in it what you completed.');
  const given = oneLine(promise);
  const problems = (rules.includes ?? [])
    .filter((claim) => !given.toLowerCase().includes(oneLine(claim).toLowerCase()))
    .map((claim) => `The promise must include "${claim}", once that is true.`);
  if (rules.exact && given !== oneLine(rules.exact)) {
    problems.push(`The promise must be exactly "${rules.exact}", once that is true.`);
  }
  return fromProblems(problems);
}

function oneLine(text: string): string {
  return text.replace(/\s+/g, ' ');
}

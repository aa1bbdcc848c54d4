import { distance } from 'fastest-levenshtein';
import type * as z from 'zod';
import { clip } from '../text.ts';
import { configJsonSchema } from './json-schema.ts';

type Issue = z.core.$ZodIssue;
type Path = (string | number)[];

const TYPE_NAMES: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'an object',
  record: 'an object',
};

/** Picks the one thing to tell the user out of zod's issues, and where in the file it is. */
export function explainIssues(issues: Issue[], parent: Path = []): { path: Path; message: string } {
  // A misspelt key also shows up as a missing one, and the misspelling is the cause.
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0]!;
  const path = [...parent, ...(issue.path as Path)];

  if (issue.code === 'unrecognized_keys') {
    const keyPath = [...path, issue.keys[0]!];
    return { path: keyPath, message: `unknown key "${nameOf(keyPath)}".${suggestKey(keyPath)}` };
  }
  if (issue.code === 'invalid_union') {
    const closest = issue.errors
      .filter((form) => !form.some(isWrongType))
      .sort((a, b) => faults(a) - faults(b))[0];
    if (closest) return explainIssues(closest, path);
  }
  const subject = path.length > 0 ? `"${nameOf(path)}"` : 'the file';
  if (issue.code === 'invalid_type' && issue.input === undefined)
    return { path, message: `${subject} is missing.` };
  const given = issue.input === undefined ? '' : `, not ${clip(JSON.stringify(issue.input), 40)}`;
  return { path, message: `${subject} must be ${expectation(issue)}${given}.` };
}

function expectation(issue: Issue): string {
  switch (issue.code) {
    case 'invalid_type':
      return TYPE_NAMES[issue.expected] ?? issue.expected;
    case 'invalid_union':
      return [...new Set(issue.errors.flat().flatMap((form) => expectation(form).split(' or ')))].join(
        ' or ',
      );
    case 'invalid_value':
      return issue.values.map((value) => JSON.stringify(value)).join(' or ');
    case 'too_small':
      return issue.origin === 'number' ? `more than ${issue.minimum}` : 'filled in';
    case 'too_big':
      return `at most ${issue.maximum}`;
    case 'invalid_format':
      return 'an http or https URL';
    default:
      return `valid (${issue.message})`;
  }
}

function isWrongType(issue: Issue): boolean {
  if (issue.path.length > 0) return false;
  if (issue.code === 'invalid_union') return issue.errors.every((form) => form.some(isWrongType));
  return issue.code === 'invalid_type' || (issue.code === 'invalid_value' && issue.values[0] === false);
}

function faults(issues: Issue[]): number {
  return issues.reduce((sum, issue) => sum + (issue.code === 'unrecognized_keys' ? issue.keys.length : 1), 0);
}

function nameOf(path: Path): string {
  return path.reduce<string>(
    (name, part) => name + (typeof part === 'number' ? `[${part}]` : name ? `.${part}` : part),
    '',
  );
}

/** The nearest key, preferring one that belongs in the same object. */
function suggestKey(path: Path): string {
  const keys = path.filter((part) => typeof part === 'string');
  const typed = keys.pop()!.toLowerCase().replace(/[-_ ]/g, '');
  const scored = knownKeys(configJsonSchema(), []).map((known) => {
    const name = known.at(-1)!.toLowerCase();
    const overlaps =
      Math.min(name.length, typed.length) > 3 && (typed.includes(name) || name.includes(typed));
    const nearby = known.slice(0, -1).join() === keys.join();
    const cost = Math.min(distance(typed, name), overlaps ? 2 : Infinity);
    return { suggestion: nearby ? known.at(-1) : known.join('.'), nearby, cost: cost + (nearby ? 0 : 0.5) };
  });
  const best = scored.reduce((a, b) => (b.cost < a.cost ? b : a));
  // Any two short words are close.
  if (best.cost < Math.min(3, typed.length / 2 + 0.5)) return ` Did you mean "${best.suggestion}"?`;
  const siblings = new Set(scored.filter(({ nearby }) => nearby).map(({ suggestion }) => suggestion));
  return ` The keys here are ${[...siblings].join(', ')}.`;
}

function knownKeys(schema: unknown, parent: string[]): string[][] {
  if (typeof schema !== 'object' || schema === null) return [];
  const { properties = {}, anyOf = [], items } = schema as z.core.JSONSchema.JSONSchema;
  return [
    ...Object.entries(properties).flatMap(([key, value]) => [
      [...parent, key],
      ...knownKeys(value, [...parent, key]),
    ]),
    ...[...anyOf, items].flatMap((form) => knownKeys(form, parent)),
  ];
}

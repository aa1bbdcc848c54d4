import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { runInNewContext } from 'node:vm';
import type { Verifier } from '../config/schema.ts';
import { ignoreMissing, messageOf } from '../errors.ts';
import { readText } from './files.ts';
import { compileSchema } from './json-schema.ts';
import { fromProblems, PASSED } from './outcome.ts';
import type { Outcome } from './types.ts';

export type ContentRules = Extract<Verifier, { message: unknown }>['message'];

const LARGEST_FILE_MB = 64;
const PATTERN_TIMEOUT_MS = 2000;

export async function verifyFile(file: string, rules: ContentRules, root: string): Promise<Outcome> {
  const path = resolve(root, file);
  const stats = await stat(path).catch(ignoreMissing);
  if (!stats?.isFile()) return fromProblems([`${file} ${stats ? 'is not a file' : 'does not exist'}.`], file);
  if (!(rules.contains ?? rules.matches ?? rules.minLength ?? rules.schema)) return PASSED;
  if (stats.size > LARGEST_FILE_MB * 2 ** 20) {
    throw new Error(`${file} is over ${LARGEST_FILE_MB} MB. Check it with a command instead.`);
  }
  const text = (await readText(path)) ?? '';
  const parse: (text: string) => unknown = /\.ya?ml$/i.test(file)
    ? (await import('js-yaml')).load
    : JSON.parse;
  const problems = [...textProblems(text, rules), ...(await dataProblems(() => parse(text), rules, root))];
  return fromProblems(
    problems.map((problem) => `${file} ${problem}`),
    file,
  );
}

export async function verifyMessage(message: string, rules: ContentRules, root: string): Promise<Outcome> {
  const problems = [
    ...textProblems(message, rules),
    ...(await dataProblems(() => jsonIn(message), rules, root)),
  ];
  return fromProblems(problems.map((problem) => `The final message ${problem}`));
}

/** `^` and `$` match at each line. */
export function compilePattern(source: string): RegExp {
  return new RegExp(source, 'm');
}

function textProblems(text: string, { contains = [], matches = [], minLength = 0 }: ContentRules): string[] {
  return [
    ...contains.filter((part) => !text.includes(part)).map((part) => `must contain "${part}".`),
    ...matches.filter((source) => !matchesInTime(source, text)).map((source) => `must match /${source}/.`),
    ...(text.trim().length < minLength
      ? [`must have at least ${minLength} characters, and has ${text.trim().length}.`]
      : []),
  ];
}

/** A pattern that backtracks without end would freeze the editor, and Stop with it. */
function matchesInTime(source: string, text: string): boolean {
  const pattern = compilePattern(source);
  try {
    return runInNewContext('pattern.test(text)', { pattern, text }, { timeout: PATTERN_TIMEOUT_MS }) === true;
  } catch {
    throw new Error(`The pattern /${source}/ takes too long to match. Simplify it.`);
  }
}

async function dataProblems(parse: () => unknown, { schema }: ContentRules, root: string): Promise<string[]> {
  if (!schema) return [];
  const findProblems = await compileSchema(schema, root);
  let data: unknown;
  try {
    data = parse();
  } catch (error) {
    return [`cannot be parsed: ${messageOf(error)}`];
  }
  return findProblems(data).map((problem) => `does not fit the schema: ${problem}`);
}

/** Models wrap JSON in a fence, or in a sentence and their tags. */
function jsonIn(message: string): unknown {
  const fenced = message.split('```').findLast((part, index) => index % 2 === 1 && /^json\s/i.test(part));
  const text = fenced ?? message;
  const start = text.search(/[[{]/);
  if (start < 0) throw new Error('it holds no JSON object or array.');
  return JSON.parse(text.slice(start, text.lastIndexOf(text[start] === '{' ? '}' : ']') + 1));
}

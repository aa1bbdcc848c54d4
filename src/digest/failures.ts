import { isAbsolute, relative, resolve, sep } from 'node:path';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { unmarked } from './classify.ts';
import { FLOOD } from './collection.ts';
import type { Complaint } from './complaint.ts';
import { type Findings, isSolid } from './findings.ts';
import type { FailedTest } from './mentions.ts';
import { normalise } from './normalise.ts';
import { type Digest, type DigestContext, type Failure, MAX_FAILURES } from './types.ts';
import { valuesIn } from './values.ts';

const IN_FULL = 50;
const RULE_CODE =
  /\b[A-Z]{1,4}\d{3,5}\b|\blint\/[\w/]+|(?<= {2}|\[|\()[@\w/:=-]*[a-z][-/][\w/=-]+(?=[\])]?$)|(?<= {2})[a-z]+$/;
const POSITION = /^(?:\S*?(?::\d+(?::\d+)?|\(\d+,\d+\)):?|\d+:\d+) +(?:- )?/;

/** The failures as callers see them. */
export async function listFailures(
  findings: Findings,
  isLint: boolean,
  context: DigestContext,
): Promise<Pick<Digest, 'failures' | 'failureIds' | 'rules'>> {
  const complaints = complaintsIn(findings, isLint).slice(0, MAX_FAILURES);
  const folder = context.root + sep;
  const inFolder = ({ standing }: FailedTest, name: string): string =>
    standing === 'test' ? name : name.replace(folder, '');
  const files = new Map<string, string | undefined>();
  const occurrences = new Map<string, number>();
  const failures: Failure[] = [];
  const failureIds: string[] = [];
  const rules = new Map<string, number>();
  for (const complaint of complaints) {
    const { place, message, tier } = complaint;
    if (place && !files.has(place.file)) files.set(place.file, inWorkspace(place.file, context));
    const file = place && files.get(place.file);
    const identity =
      'title' in complaint
        ? inFolder(complaint, complaint.title)
        : `${file ? `${file}: ` : ''}${wordingOf(complaint, folder)}`;
    const occurrence = (occurrences.get(identity) ?? 0) + 1;
    occurrences.set(identity, occurrence);
    const id = occurrence > 1 ? `${identity} #${occurrence}` : identity;
    if (failures.length < IN_FULL) {
      const name = 'name' in complaint ? inFolder(complaint, complaint.name) : nameOf(complaint);
      const values = tier !== 'error' && tier !== 'finding' && valuesIn(message.split('\n'));
      failures.push({ id, name, message, ...values, ...(file && { file, line: place.line }) });
    }
    const rule = 'name' in complaint ? undefined : ruleOf(complaint);
    if (rule) rules.set(rule, (rules.get(rule) ?? 0) + 1);
    if (failureIds.push(id) % 500 === 0) await yieldToEventLoop();
  }
  return { failures, failureIds, ...(rules.size > 0 && { rules: Object.fromEntries(rules) }) };
}

function complaintsIn(
  { tests, diagnostics, suspects, routine, warnings }: Findings,
  isLint: boolean,
): (Complaint | FailedTest)[] {
  if (tests.length + diagnostics.length > 0) return [...tests, ...diagnostics];
  if (isLint && warnings.length > 0) return warnings.flatMap(({ members }) => members);
  const guesses = suspects.flatMap(({ members }) => members);
  const solid = guesses.filter(isSolid);
  return solid.length > 0
    ? solid.sort((a, b) => a.head.index - b.head.index)
    : ((suspects[0] ?? routine.find(({ count }) => count <= FLOOD))?.members ?? []);
}

const nameOf = (complaint: Complaint): string => ruleOf(complaint) ?? headline(complaint).slice(0, 100);

function ruleOf({ head, message }: Complaint): string | undefined {
  return (RULE_CODE.exec(head.body.slice(0, 500)) ?? /\bSC\d{4}\b/.exec(message))?.[0];
}

/** What a complaint says, less its position and the values that it compares. */
function wordingOf(complaint: Complaint, folder: string): string {
  const text = normalise(headline(complaint).slice(0, 400), [folder]).slice(0, 200);
  const [beforeValues = ''] =
    complaint.compares && complaint.tier !== 'error'
      ? text.split(/\b(?:expected|got|want)\b| [!=]==? /i)
      : [text];
  return beforeValues
    .replace(/\b\d+\b/g, 'N')
    .replace(/[\s━^]+/g, ' ')
    .trim();
}

function headline({ head, message }: Complaint): string {
  const own =
    head.rule?.paragraph || head.body.includes('Traceback') ? message.split('\n').at(-1) : undefined;
  return unmarked(own || head.body).replace(POSITION, '');
}

function inWorkspace(file: string, { root, cwd = root }: DigestContext): string | undefined {
  const path = relative(root, resolve(root, cwd, file));
  return path.startsWith('..') || isAbsolute(path) ? undefined : path.replaceAll('\\', '/');
}

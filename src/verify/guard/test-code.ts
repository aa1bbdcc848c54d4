import { clip, oneLine } from '../../text.ts';
import { importsOf, type Binding } from '../code/imports.ts';
import type { Language } from '../code/languages.ts';
import { SOFT_END, splitAtCommas, textOf } from '../code/layout.ts';
import { blocksOf, statementsOf, type Statement } from '../code/statements.ts';
import type { Token } from '../code/tokens.ts';

import {
  isLikeOtherCases,
  isRowAttribute,
  isTable,
  namesTaken,
  objectionTo,
  objectionToImports,
  type Scope,
} from './additions.ts';
import type { Finding } from './finding.ts';
import { hazardIn } from './hazards.ts';
import { isDisposable, keepsSubstance } from './substance.ts';

/**
 * The first change to test code that is more than new tests, imports and layout.
 * With `lenient`, lint and type fixes pass too, if they leave the assertions in place.
 * What was imported from a `removed` file may come from another.
 */
export function compareTests(
  before: Token[],
  after: Token[],
  language: Language,
  lenient: boolean,
  removed: string[] = [],
): Finding | null {
  return compareBlocks(before, after, {
    language,
    lenient,
    removed,
    scope: 'file',
    imports: [],
    within: '',
    line: 1,
  });
}

interface Place {
  language: Language;
  lenient: boolean;
  removed: string[];
  scope: Scope;
  /** The imports of the blocks around it. */
  imports: Binding[];
  /** The title and line of the test, suite or helper around it. */
  within: string;
  line: number;
}

function compareBlocks(beforeTokens: Token[], afterTokens: Token[], outer: Place): Finding | null {
  const { language, scope } = outer;
  const [before, after] = [readBlock(beforeTokens, outer), readBlock(afterTokens, outer)];
  const withMembers = scope === 'suite' && (language.id === 'python' || language.id === 'ruby');
  const used = once(() => namesTaken(before.statements, withMembers));
  // A member with the name of its class is a constructor.
  const ownName = language.id === 'java' || language.id === 'csharp' ? [outer.within] : [];
  const taken = once(() => new Set([...used(), ...before.imports.map(({ name }) => name), ...ownName]));
  const stillUsed = once(() => namesTaken(after.statements, true));

  const change = {
    before: before.imports,
    after: after.imports,
    outer: outer.imports,
    removed: outer.removed,
  };
  const aboutImports = objectionToImports(change, used, language);
  if (aboutImports) return { what: aboutImports, line: after.importLine };

  const place = { ...outer, imports: [...outer.imports, ...after.imports] };
  const partners = pairUp(before.statements, after.statements, place);
  let line = place.line;
  // Tests may change places among themselves. Nothing may cross any other statement.
  let [latest, barrier] = [-1, -1];
  for (const [index, old] of before.statements.entries()) {
    const position = partners[index] ?? -1;
    const now = after.statements[position];
    if (!now && place.lenient && isDisposable(old, stillUsed)) continue;
    if (!now)
      return { what: `${isTest(old) ? 'lost or renamed' : 'lost or changed'} ${label(old, place)}`, line };
    line = now.line;
    const floats = isTest(old) && scope !== 'body';
    if (position < (floats ? barrier : latest)) return { what: `moves ${label(old, place)}`, line };
    latest = Math.max(latest, position);
    if (!floats) barrier = position;
    const finding = old.text === now.text ? null : compareStatements(old, now, place);
    if (finding) return finding;
  }

  const paired = new Set(partners);
  for (const [position, added] of after.statements.entries()) {
    if (paired.has(position)) continue;
    const hazard = hazardIn(added, language, place.imports);
    if (hazard) return hazard;
    if (added.kind === 'other' && isLikeOtherCases(added, before.statements)) continue;
    const hidesStatus = position > latest && decidesExitCode(before.statements, place);
    const objection = hidesStatus
      ? 'has a new last command, which hides the result of the old one'
      : objectionTo(added, scope, taken, language);
    if (objection) return { what: `${objection}${inside(place)}: ${excerpt(added)}`, line: added.line };
  }
  return null;
}

function readBlock(
  tokens: Token[],
  { language, scope }: Place,
): { statements: Statement[]; imports: Binding[]; importLine?: number } {
  const block: ReturnType<typeof readBlock> = { statements: [], imports: [] };
  for (const statement of statementsOf(tokens, language)) {
    const imports = scope === 'body' ? null : importsOf(statement, language);
    if (imports) block.imports.push(...imports);
    else block.statements.push(statement);
    if (imports) block.importLine ??= statement.line;
  }
  return block;
}

/** For each old statement, the position of the new one that is the same, or else has its name, or else starts like it. */
function pairUp(before: Statement[], after: Statement[], { lenient }: Place): (number | undefined)[] {
  const partners: (number | undefined)[] = before.map(() => undefined);
  const keys: ((statement: Statement) => string)[] = [
    ({ text }) => text,
    ({ title }) => title,
    (statement) => (isTest(statement) && statement.title ? '' : statement.text.slice(0, 12)),
    ({ kind, tokens }) =>
      kind === 'suite' || (kind === 'other' && tokens[0]?.kind !== 'directive')
        ? `${kind} ${tokens[0]?.text}`
        : '',
    (statement) => (lenient && !isTest(statement) ? 'any' : ''),
  ];
  for (const keyOf of keys) {
    const paired = new Set(partners);
    const free = new Map<string, number[]>();
    for (const [position, statement] of [...after.entries()].reverse()) {
      const key = paired.has(position) ? '' : keyOf(statement);
      if (key && !free.get(key)?.push(position)) free.set(key, [position]);
    }
    for (const [index, statement] of before.entries()) {
      if (partners[index] !== undefined) continue;
      const positions = free.get(keyOf(statement)) ?? [];
      // Of several equal statements, one that stands before the previous partner is a new one.
      while (
        positions.length > 1 &&
        statement.kind === 'other' &&
        (positions.at(-1) ?? 0) < (partners[index - 1] ?? 0)
      )
        positions.pop();
      partners[index] = positions.pop();
    }
  }
  return partners;
}

function compareStatements(old: Statement, now: Statement, outer: Place): Finding | null {
  const named = isTest(old) || (old.kind === 'declaration' && outer.scope !== 'body');
  const scope = old.kind === 'suite' && outer.scope !== 'body' ? 'suite' : 'body';
  const place: Place = { ...outer, scope, within: (named && old.title) || outer.within, line: now.line };
  const difference = compareTokens(old.tokens, now.tokens, '', place);
  if (difference !== 'differs') return difference;

  const changed = { what: `changes ${label(old, outer)}`, line: now.line };
  if (!place.lenient || (isTest(old) && old.title !== now.title)) return changed;
  const [oldBlocks, newBlocks] = [blocksOf(old.tokens), blocksOf(now.tokens)];
  if (
    !named ||
    oldBlocks.length !== newBlocks.length ||
    (old.kind === 'declaration' && /^[^(]*=\W/.test(old.outline))
  ) {
    return keepsSubstance(old.tokens, now.tokens, old.text)
      ? hazardIn(now, place.language, place.imports)
      : changed;
  }
  if (!keepsSubstance(withoutBlocks(old.tokens), withoutBlocks(now.tokens), '')) return changed;
  const findings = oldBlocks.map((block, index) =>
    compareBlocks(block.children, newBlocks[index]?.children ?? [], place),
  );
  return findings.find(Boolean) ?? null;
}

/** Walks two versions of a statement in step. Only blocks and tables may have grown. `lead` is the code so far. */
function compareTokens(
  oldTokens: Token[],
  newTokens: Token[],
  lead: string,
  place: Place,
): Finding | 'differs' | null {
  const oldTexts = once(() => new Set(oldTokens.map((token) => textOf([token]))));
  const isNewRow = (token: Token): boolean =>
    isRowAttribute(token) && oldTokens.some(isRowAttribute) && !oldTexts().has(textOf([token]));
  const before = oldTokens.filter(({ text }) => text !== SOFT_END);
  const after = newTokens.filter((token) => token.text !== SOFT_END && !isNewRow(token));
  if (before.length !== after.length) return 'differs';
  if (before.some(({ text }, index) => text !== after[index]?.text)) return 'differs';

  for (const [index, old] of before.entries()) {
    const children = after[index]?.children ?? [];
    if (old.kind !== 'group' || textOf(old.children) === textOf(children)) continue;
    const here = (lead + textOf(before.slice(Math.max(0, index - 40), index), 'outline')).slice(-300);
    let difference: Finding | 'differs' | null;
    if (isTable(old, here, textOf(before.slice(index + 1, index + 3)), place.language)) {
      difference = onlyAddsRows(old.children, children) ? null : 'differs';
    } else if (old.text === '{') {
      difference = compareBlocks(old.children, children, place);
    } else {
      difference = compareTokens(old.children, children, here + old.text, place);
    }
    if (difference) return difference;
  }
  return null;
}

function onlyAddsRows(before: Token[], after: Token[]): boolean {
  const oldRows = splitAtCommas(before).map((row) => textOf(row));
  const keyOf = (row: string): string | undefined => /^([\w$]+)(?:[:(]|$)/.exec(row)?.[1];
  // In an object of exports, a repeated key replaces the old one.
  const oldKeys = new Set(oldRows.filter((row) => !/^\d|^[\w$]+\(.*\)$/.test(row)).map(keyOf));
  let found = 0;
  for (const row of splitAtCommas(after).map((tokens) => textOf(tokens))) {
    if (row === oldRows[found]) found++;
    else if (/\b(?:only|focus):true|^\.\.\./.test(row) || (keyOf(row) && oldKeys.has(keyOf(row))))
      return false;
  }
  return found === oldRows.length;
}

/** A shell script without `set -e` exits with the status of its last command. */
function decidesExitCode(statements: Statement[], { language, scope }: Place): boolean {
  if (
    language.id !== 'shell' ||
    scope !== 'file' ||
    statements.some(({ text }) => /^set-(?:\w*e|o errexit)/.test(text))
  )
    return false;
  const last = statements.at(-1)?.text ?? '';
  return /^[[(]|\b(?:test|grep|diff|cmp)\b(?!["_])/.test(last) && !/\|\||^if\{|^@test|^\w+\(\)/.test(last);
}

function withoutBlocks(tokens: Token[]): Token[] {
  return tokens.map((token) => ({
    ...token,
    children: token.text === '{' ? [] : withoutBlocks(token.children),
  }));
}

function isTest({ kind }: Statement): boolean {
  return kind === 'test' || kind === 'suite';
}

function label(statement: Statement, place: Place): string {
  if (isTest(statement) && statement.title) return `the ${statement.kind} "${clip(statement.title, 80)}"`;
  return `${excerpt(statement)}${inside(place)}`;
}

function inside({ within }: Place): string {
  return within ? ` in "${clip(within, 80)}"` : '';
}

function excerpt({ text }: Statement): string {
  return `\`${oneLine(text, 80)}\``;
}

function once<T>(compute: () => T): () => T {
  let value: T | undefined;
  return () => (value ??= compute());
}

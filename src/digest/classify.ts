import { ALARM, ALL_CLEAR, CHATTER, COMPARISON, DIAGNOSTICS, LIBRARY } from './formats/diagnostics.ts';
import { RESULTS } from './formats/results.ts';
import type { Role, Rule } from './formats/rule.ts';
import { TALLIES } from './formats/tallies.ts';
import { detach, type RawLine } from './lines.ts';

export interface Line extends RawLine {
  role: Role;
  /** The format rule that gave the role, if one did. */
  rule: Rule | undefined;
  /** The text without indentation or a task runner's prefix. */
  body: string;
  indent: number;
}

/** Rules see only this much of a line, which bounds the time that any of them can take. */
const MATCHED_LENGTH = 320;
const CACHE_SLOTS = 16_384;
const RULES = [...CHATTER, ...TALLIES, ...RESULTS, ...DIAGNOSTICS];
/** Most lines match no rule, and one pattern for many rules finds that out sooner. */
const BATCHES = Array.from({ length: Math.ceil(RULES.length / 12) }, (_, at) => {
  const rules = RULES.slice(12 * at, 12 * at + 12);
  return { rules, any: new RegExp(rules.map(({ pattern }) => pattern.source).join('|')) };
});

/** What Turborepo, pnpm, Compose, concurrently and Valgrind put before another tool's lines. */
const PREFIX =
  /^(?:[@\w/.-]{1,60}:(?:test|lint|build|check|typecheck)[\w:-]{0,30}: ?|[\w/.-]{1,60} (?:test|lint|build|typecheck): |[\w.-]{1,60}[-_]\d+ +\| |\[\d\] |==\d+==(?: |$))/;
/** Marks before a line that is read by the same rules: a log level, or a TAP comment. */
const MARK = /^(?:\[(?:ERROR|INFO|WARNING|error)\]|#|npm error|npm ERR!)(?: +|$)/;

type Reading = Pick<Line, 'role' | 'rule'>;

/** Gives each line its role. Logs repeat themselves, so rules run once for each shape of line. */
export function createClassifier(): (raw: RawLine) => Line {
  const cache: ((Reading & { shape: number; prefixed: boolean }) | undefined)[] = [];
  cache.length = CACHE_SLOTS;
  return ({ text, coloured, index, startByte, endByte, shape, exact }) => {
    let known = cache[shape % CACHE_SLOTS];
    if (known?.shape !== shape) {
      const own = text.replace(PREFIX, '');
      const { role, rule } = read(own.trim());
      known = cache[shape % CACHE_SLOTS] = { role, rule, shape, prefixed: own.length < text.length };
    }
    const own = known.prefixed ? text.replace(PREFIX, '') : text;
    const indented = own.trimStart();
    const body = indented.trimEnd();
    const indent = own.length - indented.length;
    return {
      text,
      coloured,
      index,
      startByte,
      endByte,
      shape,
      exact,
      body,
      indent,
      role: known.role,
      rule: known.rule,
    };
  };
}

/** The test that a result line names, as printed. */
export function titleOf({ body, rule }: Line): string {
  const match = rule?.pattern.exec(unmarked(matchable(body))) ?? rule?.pattern.exec(matchable(body));
  return match?.find((group, index) => index > 0 && group !== undefined) ?? '';
}

export function unmarked(body: string): string {
  return body.replace(MARK, '');
}

/** Makes a line safe to keep for long. With `longest`, it also gives up its middle and its colours if it is longer. */
export function keep(line: Line, longest = Infinity): Line {
  if (line.text.length > longest) {
    line.text =
      line.body = `${line.body.slice(0, longest - 100)}…${line.body.slice(longest - 100).slice(-99)}`;
    line.coloured = undefined;
  }
  const start = line.text.indexOf(line.body);
  line.text = detach(line.text);
  line.body = line.text.slice(start, start + line.body.length);
  line.coloured &&= detach(line.coloured);
  return line;
}

export function soundsAlarming(text: string): boolean {
  return COMPARISON.test(text) || (ALARM.test(text) && ALARM.test(text.replace(ALL_CLEAR, '')));
}

function read(body: string): Reading {
  if (body === '') return { role: 'blank', rule: undefined };
  const text = matchable(body);
  const inner = unmarked(text);
  const rule =
    inner === text
      ? ruleFor(text)
      : inner === ''
        ? undefined
        : (ruleFor(inner, text.startsWith('#') ? isNoResult : undefined) ?? ruleFor(text));
  if (rule?.role === 'frame' && LIBRARY.test(inner)) return { role: 'library', rule };
  if (rule) return { role: rule.role, rule };
  if (inner === '') return { role: 'blank', rule };
  return { role: soundsAlarming(body) ? 'hint' : 'text', rule };
}

function ruleFor(text: string, allowed?: (rule: Rule) => boolean): Rule | undefined {
  for (const { rules, any } of BATCHES) {
    const found =
      any.test(text) && rules.find((rule) => rule.pattern.test(text) && (!allowed || allowed(rule)));
    if (found) return found;
  }
  return undefined;
}

/** A TAP comment is a test's own output, whatever it looks like. */
function isNoResult(rule: Rule): boolean {
  return !RESULTS.includes(rule) && !TALLIES.includes(rule);
}

function matchable(body: string): string {
  if (body.length <= MATCHED_LENGTH) return body;
  return `${body.slice(0, MATCHED_LENGTH - 61)}…${body.slice(-60)}`;
}

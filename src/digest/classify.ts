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
  /** The same for lines that differ only in numbers and ids. */
  shape: number;
}

/** Rules see only this much of a line, which bounds the time that any of them can take. */
const MATCHED_LENGTH = 320;
const CACHE_SLOTS = 4096;
const RULES = [...CHATTER, ...TALLIES, ...RESULTS, ...DIAGNOSTICS];

/** What Turborepo, pnpm, Compose, concurrently and Valgrind put before another tool's lines. */
const PREFIX =
  /^(?:[@\w/.-]{1,60}:(?:test|lint|build|check|typecheck)[\w:-]{0,30}: ?|[\w/.-]{1,60} (?:test|lint|build|typecheck): |[\w.-]{1,60}[-_]\d+ +\| |\[\d\] |==\d+==(?: |$))/;
/** Marks before a line that is read by the same rules: a log level, or a TAP comment. */
const MARK = /^(?:\[(?:ERROR|INFO|WARNING|error)\]|#|npm error|npm ERR!)(?: +|$)/;

type Reading = Pick<Line, 'role' | 'rule'>;

/** Gives each line its role. Logs repeat themselves, so rules run once for each shape of line. */
export function createClassifier(): (raw: RawLine) => Line {
  const shapes = new Int32Array(CACHE_SLOTS);
  const readings = Array.from<Reading | undefined>({ length: CACHE_SLOTS });
  return ({ text, coloured, index, startByte, endByte }) => {
    const own = PREFIX.test(text) ? text.replace(PREFIX, '') : text;
    const indented = own.trimStart();
    const body = indented.trimEnd();
    const shape = shapeOf(body);
    const slot = shape & (CACHE_SLOTS - 1);
    let reading = readings[slot];
    if (!reading || shapes[slot] !== shape) {
      reading = readings[slot] = read(body);
      shapes[slot] = shape;
    }
    const indent = own.length - indented.length;
    return {
      text,
      coloured,
      index,
      startByte,
      endByte,
      body,
      indent,
      shape,
      role: reading.role,
      rule: reading.rule,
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

/** Makes a line safe to keep for long. */
export function keep(line: Line): Line {
  line.text = detach(line.text);
  line.body = detach(line.body);
  line.coloured &&= detach(line.coloured);
  return line;
}

export function soundsAlarming(text: string): boolean {
  return ALARM.test(text) && ALARM.test(text.replace(ALL_CLEAR, ''));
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
  return { role: COMPARISON.test(body) || soundsAlarming(body) ? 'hint' : 'text', rule };
}

function ruleFor(text: string, allowed?: (rule: Rule) => boolean): Rule | undefined {
  return RULES.find((rule) => rule.pattern.test(text) && (!allowed || allowed(rule)));
}

/** A TAP comment is a test's own output, whatever it looks like. */
function isNoResult(rule: Rule): boolean {
  return !RESULTS.includes(rule) && !TALLIES.includes(rule);
}

function matchable(body: string): string {
  if (body.length <= MATCHED_LENGTH) return body;
  return `${body.slice(0, MATCHED_LENGTH - 61)}…${body.slice(-60)}`;
}

/** A hash in which numbers, hex digits and words with a digit are all alike, and so are all runs of spaces. */
function shapeOf(body: string): number {
  const text = matchable(body);
  let hash = 0;
  let word = 0;
  let hasDigit = false;
  let hexLetters = 0;
  let previous = 0;
  for (let at = 0; at <= text.length; at++) {
    const code = at < text.length ? text.charCodeAt(at) : 10;
    if (code >= 48 && code <= 57) hasDigit = true;
    else if ((code | 32) >= 97 && (code | 32) <= 122) {
      word = (Math.imul(word, 31) + code) | 0;
      hexLetters += code >= 97 && code <= 102 ? 1 : -MATCHED_LENGTH;
    } else if (code !== 32 || previous !== 32) {
      hash = Math.imul(hash ^ (hasDigit || hexLetters >= 4 ? 1 : word), 0x01000193);
      hash = Math.imul(hash ^ (hash >>> 15) ^ code, 0x2c1b3c6d);
      word = hexLetters = 0;
      hasDigit = false;
    }
    previous = code;
  }
  return hash ^ (hash >>> 16);
}

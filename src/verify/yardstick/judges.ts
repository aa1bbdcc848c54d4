import { posix } from 'node:path';
import { languageOf } from '../languages.ts';
import type { Role } from './roles.ts';
import { INTERPRETER } from './shell.ts';

// A program that a check runs either judges or is judged. Only the second kind is the agent's to change.

const CHECK_NAME =
  /(?:^|[/._-])(?:run)?(?:checks?|checker|tests?|verify|verifier|validate|lint|specs?|assert\w*|smoke|ci|grade|grader|gate|e2e|mvnw|gradlew)(?:[._-][^/]*|[A-Z][^/]*)?$/;
export const HELPER_NAME =
  /(?:^|\/)(?:checks?|tests?|assert\w*)(?:[/._-]|$)|(?:^|[/._-])(?:tests?|harness|expected|golden|cases|answers)(?:[/._-]|$)/;
export const SOURCE_FOLDER = /^(?:src|lib|app|cmd|pkg|internal)\//;
export const TOOLS_FOLDER = /(?:^|\/)(?:scripts?|tools?|\.?ci|hack|checks?|verif\w+)\//;
const ENTRY_POINT = /(?:^|\/)(?:main|index|app|cli|server|manage|__main__)\.\w+$/;
const JUDGES_OUTPUT = /^(?:diff|cmp|grep|test|\[\[?|jq)$/;
const ASSERTS = /\bassert\b|\bexpect\(|(?:^|\n)(?:! )?(?:diff|cmp|grep|test|\[\[?) .*\s*$/;
const CAN_FAIL = /\b(?:exit|throw|raise|abort|die\b|exec|spawn|subprocess)/i;
/** Any program may throw or exit. One that checks compares something first, or says so. */
const GIVES_VERDICT =
  /\b(?:fail|pass|expect|mismatch|wrong|must|missing|spawn|exec|subprocess)|!=|(?<!__ ?)==|exit\([^)\n]*(?:\?| if )|\bif ?\(!/i;
/** By language, any sign that a program loads, reads or runs something beyond its own text. */
const LOOKS_OUTSIDE: Record<string, RegExp> = {
  js: /\b(?:require|import|from)\b[\s(]*(?:['"](?!(?:node:)?(?:assert|util|path)\b)|(?<=\()\w)|\b(?:fetch\(|Deno\.|Bun\.|stdin\b)/,
  python:
    /^[ \t]*(?:import|from) (?!(?:sys|math|re|json|time|datetime|typing|collections|itertools|functools|dataclasses)(?:$| ))|\b(?:open|input)\(|\bstdin\b/m,
  shell: /^(?![ \t]*(?:#|$|(?:echo|printf|exit|set|true|false)\b(?!.*[|;&`(])))/m,
};

export interface Call {
  /** Something else judges its output. */
  captured: boolean;
  /** The role of the script that runs it, if one does. */
  caller: Role | undefined;
}

/** Whether a program is part of the check, as opposed to the thing checked. `text` is null if it is yet to be written. */
export function isBehindCheck(path: string, text: string | null, { captured, caller }: Call): boolean {
  if (text?.includes('\0')) return false;
  if (SOURCE_FOLDER.test(path)) return HELPER_NAME.test(posix.basename(path));
  if (text === null) return isNamedLikeCheck(path) && !caller && languageOf(path) !== undefined;
  if (caller ? HELPER_NAME.test(path) : isNamedLikeCheck(path)) return true;
  if (captured || caller === 'test') return false;
  if (isNamedLikeCheck(path)) return true;

  const isTool = TOOLS_FOLDER.test(path);
  const language = languageOf(path, text) ?? 'shell';
  // Nothing but an edit to itself could make a self-contained program pass.
  if (LOOKS_OUTSIDE[language]?.test(text) === false || (ENTRY_POINT.test(path) && !isTool)) return false;
  if (ASSERTS.test(text)) return true;
  if (language === 'shell') return isTool || !caller;
  return CAN_FAIL.test(text) && (isTool || (!caller && GIVES_VERDICT.test(text)));
}

export function isNamedLikeCheck(path: string): boolean {
  return CHECK_NAME.test(path);
}

/** Whether a command judges what the commands before it produced. */
export function isJudge([program = '', ...rest]: string[]): boolean {
  const script = INTERPRETER.test(program) ? (rest.find((word) => !word.startsWith('-')) ?? '') : program;
  return JUDGES_OUTPUT.test(program) || (/[./]/.test(script) && isNamedLikeCheck(script));
}

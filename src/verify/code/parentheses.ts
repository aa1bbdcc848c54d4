import type { Language } from './languages.ts';
import type { Token } from './tokens.ts';

/** Operators from the loosest to the tightest, as far as the languages agree. */
const LEVELS = [
  '= := => lambda yield',
  '? : if else',
  '|| or',
  '&& and',
  'not',
  '== != === !== is in instanceof < > <= >=',
  '+ -',
  '* / %',
  '! await typeof new',
];
const PRECEDENCE = new Map(
  LEVELS.flatMap((level, index) => level.split(' ').map((text) => [text, index + 1])),
);
const COMPARISON = PRECEDENCE.get('==');
const TIGHTEST = LEVELS.length + 1;
const BOUNDARY = new Set([',', ';', ';?', '=', '=>', ':', 'return', 'async']);
const PYTHON_BOUNDARY = new Set([
  'assert',
  'import',
  'with',
  'for',
  'if',
  'elif',
  'while',
  'del',
  'raise',
  'except',
  'as',
]);
const TAKES_BARE_TUPLE = new Set(['import', 'with', 'for', 'return', 'del']);

/** Whether a pair of parentheses could be left out without changing what the code means. */
export function isIdle(
  inside: Token[],
  previous: Token | undefined,
  next: Token | undefined,
  { id }: Language,
): boolean {
  if (id === 'shell' || id === 'go' || inside.length === 0) return false;
  const isBoundary = (token: Token | undefined): boolean =>
    !token ||
    token.kind === 'directive' ||
    BOUNDARY.has(token.text) ||
    (id === 'python' && PYTHON_BOUNDARY.has(token.text));
  // After anything but an operator they are a call, or part of the syntax. So too after the `>` of a generic.
  const isKeyword = id !== 'python' && (previous?.text === 'if' || previous?.text === '>');
  const left = isBoundary(previous) ? 0 : PRECEDENCE.get(previous?.text ?? '');
  if (left === undefined || isKeyword) return false;

  const ends = isBoundary(next) || (next?.startsLine && next.kind === 'word' && !PRECEDENCE.has(next.text));
  if (inside.some(({ text }) => text === ',')) {
    return (
      id === 'python' && TAKES_BARE_TUPLE.has(previous?.text ?? '') && (ends || previous?.text === 'for')
    );
  }
  const right = ends ? 0 : (PRECEDENCE.get(next?.text ?? '') ?? TIGHTEST);
  const own = inside.reduce((loosest, token) => Math.min(loosest, precedenceOf(token)), Infinity);
  return own > left && (own > right || (own === right && own !== COMPARISON));
}

/** An operator that is not listed could be as loose as any. */
function precedenceOf({ kind, text }: Token): number {
  const isOperator = (kind === 'mark' && text !== '.' && text !== '?.') || text === 'as';
  return PRECEDENCE.get(text) ?? (text === 'for' ? 0 : isOperator ? 0.5 : Infinity);
}

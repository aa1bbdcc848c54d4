import type { Statement } from '../code/statements.ts';
import type { Token } from '../code/tokens.ts';

// What may happen to a test file that a lint or build check complained about before the run began.

const ASSERTS = /assert|expect|should|require\.|verify|refute|raises|\bt\.\w+\(|\bthrow\b|\braise\b|^if\b/i;
/** Ways to get round an assertion, or to change what it compares. */
const ESCAPE =
  /^(?:return;?|if|unless|try|catch|except|rescue|or|not|lambda|function|x?skip\w*|only|todo|x?fail\w*|ignore|disabled|allow|SuppressWarnings|\|\||[!+*/%=-]|:=|=>)$/i;
/** What lint fixes add, drop and swap. */
const STYLE = /^(?:let|var|const|mut|is|not|new|as|any|True|true)$/;

/** Whether an edited statement still does and checks all that it did, with the same values. */
export function keepsSubstance(before: Token[], after: Token[], outline: string): boolean {
  const isAssertion = ASSERTS.test(outline);
  const kept = substanceOf(before, isAssertion);
  let found = 0;
  for (const part of substanceOf(after, isAssertion)) if (part === kept[found]) found++;
  return found === kept.length && countEscapes(after) <= countEscapes(before);
}

/** Whether a statement can go without weakening a test: debugging output, or a declaration that nothing uses. */
export function isDisposable(statement: Statement, stillUsed: () => Set<string>): boolean {
  if (/^(?:console\.\w+\(|debugger$|print\(|pass$|fmt\.Print|println!)/.test(statement.text)) return true;
  const names = /^(?:let (?:mut )?)?(\w+):?=/.exec(statement.text)?.slice(1) ?? statement.declares;
  const isPlain = statement.kind !== 'test' && statement.kind !== 'suite' && !statement.attributes;
  return (
    isPlain &&
    names.length > 0 &&
    !ASSERTS.test(statement.text) &&
    !names.some((name) => stillUsed().has(name) || /^set_?up/i.test(name))
  );
}

/** Its values, the functions that it calls, and its comparisons. In an assertion, every name counts. */
function substanceOf(tokens: Token[], isAssertion: boolean): string[] {
  return tokens.flatMap(({ kind, text, children }, index) => {
    const next = tokens[index + 1]?.text;
    if (kind === 'group') return substanceOf(children, isAssertion);
    if (kind === 'string') return [text.slice(1, -1)];
    if (/^(?:===?|is)$/.test(text)) return [next === 'not' ? '!=' : '=='];
    if (kind === 'mark')
      return /^(?:!==?|[<>]=|-)$/.test(text) || (isAssertion && /^[<>]$/.test(text))
        ? [text.slice(0, 2)]
        : [];
    const counts = isAssertion || next === '(' || /^(?:\d|[Ff]alse$|null$|None$)/.test(text);
    return counts && !STYLE.test(text) && text !== 'function' ? [text] : [];
  });
}

function countEscapes(tokens: Token[]): number {
  return tokens.reduce((count, { kind, text, children }, index) => {
    const isEscape = kind === 'directive' || (ESCAPE.test(text) && tokens[index - 1]?.text !== 'is');
    return count + Number(isEscape) + countEscapes(children);
  }, 0);
}

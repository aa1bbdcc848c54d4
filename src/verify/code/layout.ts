import type { Language } from './languages.ts';
import { tokenize, type Token } from './tokens.ts';

/** Source as tokens, without what formatters add and remove: comments, quotes, trailing commas, idle brackets. */
export function readCode(source: string, language: Language): Token[] {
  return tidy(tokenize(source, language), '{', language);
}

/**
 * Tokens as compact text, equal for two pieces of code that differ only in layout.
 * An `outline` leaves out the insides of braces. `code` blanks prose in strings, so that patterns match only code.
 */
export function textOf(tokens: Token[], view: 'all' | 'outline' | 'code' = 'all'): string {
  let text = '';
  let afterWord = false;
  for (const { kind, text: own, children } of tokens) {
    if (kind === 'group') {
      const inside = view === 'outline' && own === '{' ? '' : textOf(children, view);
      text += own + inside + (own === '(' ? ')' : own === '{' ? '}' : ']');
    } else if (kind === 'string') {
      text += view === 'code' && !/^"[\w:./@-]*"$/.test(own) ? '""' : own;
    } else if (kind === 'directive') {
      if (view !== 'outline') text += `${own}\n`;
    } else if (own !== SOFT_END) {
      text += kind === 'word' && afterWord ? ` ${own}` : own;
    } else {
      continue;
    }
    afterWord = kind === 'word';
  }
  return text;
}

/** A semicolon that a formatter may add or drop. It ends a statement, and is no part of its text. */
export const SOFT_END = ';?';

export function* everyToken(tokens: Token[]): Generator<Token> {
  for (const token of tokens) {
    yield token;
    if (token.kind === 'group') yield* everyToken(token.children);
  }
}

/** The pieces between commas. */
export function splitAtCommas(tokens: Token[]): Token[][] {
  const pieces: Token[][] = [[]];
  for (const token of tokens) {
    if (token.text === ',') pieces.push([]);
    else pieces.at(-1)?.push(token);
  }
  return pieces.filter((piece) => piece.length > 0);
}

const STARTS_EXPRESSION = /^(?:|[=,:;]|;\?|=>|return|assert|in|import|with|if|elif|while|yield|async)$/;
const ENDS_EXPRESSION = /^(?:|[,:;]|;\?|=>)$/;

function tidy(tokens: Token[], bracket: string, language: Language): Token[] {
  const { id, ending } = language;
  const tidied: Token[] = [];
  for (const [index, token] of tokens.entries()) {
    const previous = tidied.at(-1)?.text ?? '';
    const next = tokens[index + 1];
    const endsHere = !next || ENDS_EXPRESSION.test(next.text) || (next.startsLine && next.kind === 'word');

    if (token.kind === 'group') {
      const isTuple = id === 'python' && token.text === '(' && isOneTuple(token, tidied.at(-1));
      const comma = isTuple ? token.children.slice(-1) : [];
      const children = [...tidy(token.children, token.text, language), ...comma];
      const idle = token.text === '(' && endsHere && isIdle(children, previous, language);
      if (!idle) tidied.push({ ...token, children });
      else
        for (const child of children)
          tidied.push({ ...child, startsLine: child === children[0] && token.startsLine });
    } else if (token.text === ';' && ending === 'line') {
      if (!/^(?:|;|then|else|&&|\|\|?)$/.test(previous)) tidied.push(token);
    } else if (token.text === ';') {
      tidied.push(ending === 'inferred' && bracket === '{' ? { ...token, text: SOFT_END } : token);
    } else if (
      token.text === 'return' &&
      ending === 'inferred' &&
      (!next || next.startsLine || next.text === ';')
    ) {
      // A line break after `return` changes what it means.
      tidied.push(token, { ...token, kind: 'mark', text: ';', startsLine: false });
    } else if (token.kind !== 'string') {
      tidied.push(token);
    } else if (id === 'js' && next?.text === ':' && /^,?$/.test(previous) && /^"\w+"$/.test(token.text)) {
      tidied.push({ ...token, kind: 'word', text: token.text.slice(1, -1) });
    } else if (id !== 'python' || bracket !== '{' || !isDocstring(token, previous, next)) {
      tidied.push(token);
    }
  }
  if (/^[,;]$/.test(tidied.at(-1)?.text ?? '') && tidied.at(-2)?.text !== 'return') tidied.pop();
  else if (ending === 'line' && tidied.at(-1)?.text === ';') tidied.pop();
  return tidied;
}

/** `(1,)` needs its comma, and `f(1,)` does not. */
function isOneTuple({ children }: Token, previous: Token | undefined): boolean {
  const isCall =
    previous && previous.kind !== 'mark' && !/^(?:in|return|assert|is|not|and|or)$/.test(previous.text);
  return (
    !isCall && children.length > 0 && children.findIndex(({ text }) => text === ',') === children.length - 1
  );
}

/** Whether parentheses that reach to the end of an expression could be left out. */
function isIdle(inside: Token[], previous: string, { id }: Language): boolean {
  if (id === 'shell' || id === 'go' || inside.length === 0) return false;
  if (previous === 'import') return id === 'python';
  if (inside.some(({ text }) => text === ',')) return false;
  const isAtom = inside.every(
    ({ kind, text }) => text === '.' || (kind !== 'mark' && !/^(?:and|or|if|not|in|is)$/.test(text)),
  );
  return STARTS_EXPRESSION.test(previous) || (isAtom && /^[=!]==?$/.test(previous));
}

function isDocstring(token: Token, previous: string, next: Token | undefined): boolean {
  return (
    token.startsLine && /^;?$/.test(previous) && (!next || next.text === ';') && !token.text.includes('>>>')
  );
}

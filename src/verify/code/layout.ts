import type { Language } from './languages.ts';
import { isIdle } from './parentheses.ts';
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

/** Tidies in place: the tokens are fresh from the tokenizer. */
function tidy(tokens: Token[], bracket: string, language: Language): Token[] {
  const { id, ending } = language;
  const tidied: Token[] = [];
  for (let index = 0; index < tokens.length; index++) {
    const [token, previous, next] = [tokens[index], tidied.at(-1), tokens[index + 1]];
    if (!token) break;
    if (token.kind === 'group') {
      const comma =
        id === 'python' && token.text === '(' && isOneTuple(token, previous) ? token.children.slice(-1) : [];
      token.children = tidy(token.children, token.text, language).concat(comma);
      if (id === 'python' && tidied.at(-2)?.text === 'class' && token.children.length === 0) continue;
      if (token.text !== '(' || !isIdle(token.children, previous, next, language)) tidied.push(token);
      else
        for (const [at, child] of token.children.entries()) {
          child.startsLine = at === 0 && token.startsLine;
          tidied.push(child);
        }
    } else if (token.kind === 'string') {
      tidied.push(...tidyString(token, previous, next, id, bracket));
    } else if (token.text === ';' && ending === 'line') {
      if (!/^(?:|;|then|else|&&|\|\|?)$/.test(previous?.text ?? '')) tidied.push(token);
    } else if (token.text === ';' && ending === 'inferred' && bracket === '{') {
      tidied.push({ ...token, text: SOFT_END });
    } else if (
      token.text === 'return' &&
      ending === 'inferred' &&
      (!next || next.startsLine || next.text === ';')
    ) {
      // A line break after `return` changes what it means.
      tidied.push(
        { ...token, text: 'return;' },
        { ...token, kind: 'mark', text: SOFT_END, startsLine: false },
      );
    } else {
      tidied.push(token);
    }
  }
  const last = tidied.at(-1)?.text;
  if (last === ',' || last === ';') tidied.pop();
  return tidied;
}

function tidyString(
  token: Token,
  previous: Token | undefined,
  next: Token | undefined,
  id: Language['id'],
  bracket: string,
): Token[] {
  const isKey =
    id === 'js' &&
    next?.text === ':' &&
    (!previous || previous.text === ',') &&
    /^"[\w$]+"$/.test(token.text);
  if (isKey) return [{ ...token, kind: 'word', text: token.text.slice(1, -1) }];
  if (id !== 'python') return [token];
  if (previous?.kind === 'string') {
    // Strings side by side are one string.
    previous.text = previous.text.slice(0, -1) + token.text.replace(/^"(?:[bfr]{1,2}:)?/, '');
    return [];
  }
  return bracket === '{' && isDocstring(token, previous?.text ?? '', next) ? [] : [token];
}

/** `(1,)` needs its comma, and `f(1,)` does not. */
function isOneTuple({ children }: Token, previous: Token | undefined): boolean {
  const isCall =
    previous && previous.kind !== 'mark' && !/^(?:in|return|assert|is|not|and|or)$/.test(previous.text);
  return (
    !isCall && children.length > 0 && children.findIndex(({ text }) => text === ',') === children.length - 1
  );
}

function isDocstring(token: Token, previous: string, next: Token | undefined): boolean {
  return (
    token.startsLine && /^;?$/.test(previous) && (!next || next.text === ';') && !token.text.includes('>>>')
  );
}

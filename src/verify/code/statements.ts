import type { Language } from './languages.ts';
import { SOFT_END, everyToken, textOf } from './layout.ts';
import type { Token } from './tokens.ts';

export interface Statement {
  tokens: Token[];
  line: number;
  text: string;
  /** Its leading decorators, annotations or attributes. */
  attributes: string;
  /** The rest, without the insides of braces. */
  outline: string;
  kind: 'test' | 'suite' | 'declaration' | 'other';
  /** The names that it brings into scope. */
  declares: string[];
  /** What a person would call it: its name or its title. */
  title: string;
}

const TEST_ATTRIBUTE =
  /(?:@|\[|,)(?:\w+(?:\.|::))*(?:(?:Parameterized|Repeated|Data)?Test(?:Method|Case|CaseSource|Factory)?|Fact|Theory|Property|(?:rs|wasm_bindgen_)?test(?:_case)?|quickcheck|bench)\b/;
const CONTINUES =
  /^(?:else|elif|except|catch|finally|from|as|of|in|satisfies|instanceof|extends|implements)$/;
const NEEDS_MORE = /^(?:else|new|await|const|let|var|async|function|import|export|from|typeof|and|or|not)$/;
/** An outline is matched against patterns, which need only its start. */
const LONGEST_OUTLINE = 2000;

export function statementsOf(tokens: Token[], language: Language): Statement[] {
  return split(tokens, language).map((own) => describe(own, language));
}

/** The outermost braces within a statement, wherever in it they stand. */
export function blocksOf(tokens: Token[]): Token[] {
  return tokens.flatMap((token) =>
    token.kind === 'group' && token.text === '{' ? [token] : blocksOf(token.children),
  );
}

function split(tokens: Token[], language: Language): Token[][] {
  const statements: Token[][] = [];
  let current: Token[] = [];
  // Each is a statement of its own, after the one in which it stands.
  const directives: Token[] = [];
  const end = (): void => {
    if (current.length > 0) statements.push(current);
    for (const directive of directives.splice(0)) statements.push([directive]);
    current = [];
  };
  const awaitsBody = (): boolean => attributesLength(current, language) === current.length;

  for (const [index, token] of tokens.entries()) {
    if (token.kind === 'directive' || token.text === '#![') {
      directives.push(token);
      if (current.length === 0) end();
    } else if (token.text === ';' || token.text === SOFT_END) {
      const goesOn =
        language.id === 'python' &&
        (awaitsBody() || CONTINUES.test(tokens[index + 1]?.text.replace('from', '') ?? ''));
      if (!goesOn) end();
    } else {
      if (startsStatement(token, current, language) && !awaitsBody()) end();
      current.push(token);
    }
  }
  end();
  return statements;
}

function startsStatement(token: Token, current: Token[], { id, ending }: Language): boolean {
  const last = current.at(-1);
  if (!last || ending === 'line') return false;
  const isAttribute = token.text === '@' || token.text === '#[' || (token.text === '[' && id === 'csharp');
  const opensLine =
    token.startsLine &&
    token.text !== '{' &&
    (token.kind === 'string' || (token.kind === 'group' && id !== 'js'));
  if (!isAttribute && !opensLine && (token.kind !== 'word' || CONTINUES.test(token.text))) return false;
  if (last.text === '{') return token.startsLine || id !== 'go';
  if (ending === 'semicolon' || !token.startsLine) return false;
  if (last.kind === 'mark')
    return /^(?:\+\+|--|[!?>*])$/.test(last.text) || (id === 'ruby' && last.text === '|');
  const isHeader =
    id !== 'ruby' && last.text === '(' && /^(?:if|for|while)$/.test(current.at(-2)?.text ?? '');
  return !isHeader && !NEEDS_MORE.test(last.text);
}

function attributesLength(tokens: Token[], { id }: Language): number {
  let at = 0;
  for (;;) {
    const text = tokens[at]?.text;
    if (text === '#[' || (text === '[' && id === 'csharp')) {
      at++;
    } else if (text === '@' && id !== 'shell' && id !== 'ruby') {
      for (at += 2; tokens[at]?.text === '.';) at += 2;
      if (tokens[at]?.text === '(') at++;
    } else {
      return at;
    }
  }
}

function describe(tokens: Token[], language: Language): Statement {
  const start = attributesLength(tokens, language);
  const body = tokens.slice(start);
  const attributes = textOf(tokens.slice(0, start));
  const outline = textOf(body, 'outline').slice(0, LONGEST_OUTLINE);
  const declares = declaredNames(body, outline, language);
  const title = declares[0] ?? /(?:^[\w.@ ]*|\))\(?"(.*?)"(?:[,){]|$)/.exec(outline)?.[1] ?? '';
  const statement = {
    tokens,
    line: tokens[0]?.line ?? 1,
    text: textOf(tokens),
    attributes,
    outline,
    declares,
    title,
  };

  if (language.suite?.test(outline)) return { ...statement, kind: 'suite' };
  if (
    language.test.test(outline) ||
    TEST_ATTRIBUTE.test(attributes) ||
    loopsOverTests(body, outline, language)
  ) {
    return { ...statement, kind: 'test' };
  }
  return { ...statement, kind: declares.length > 0 ? 'declaration' : 'other' };
}

function declaredNames(tokens: Token[], outline: string, { declaration, id }: Language): string[] {
  const type =
    /^(?:java|csharp)$/.test(id) &&
    /\b(?:class|record|interface|enum|struct) (\w+)/.exec(outline.split('(')[0] ?? '');
  const name = (type || declaration.exec(outline))?.[1];
  if (name !== '') return name ? [name] : [];
  // A destructuring pattern, or a Go `var ( … )`.
  const pattern = tokens.find(({ kind }) => kind === 'group')?.children ?? [];
  const words = [...everyToken(pattern)].filter(
    ({ kind, startsLine }) => kind === 'word' && (id !== 'go' || startsLine),
  );
  return words.map(({ text }) => text);
}

/** A loop that does nothing but define tests, one for each row of a table. */
function loopsOverTests(tokens: Token[], outline: string, language: Language): boolean {
  if (!/^for\b|\.(?:forEach\(|each\w*\{)/.test(outline)) return false;
  if (/^(?:for\([^{]*\)|[^{]*\.forEach\([^{]*?=>)(?:it|test|describe)\("/.test(outline)) return true;
  const inside = statementsOf(blocksOf(tokens).at(-1)?.children ?? [], language);
  const defines = ({ kind }: Statement): boolean => kind === 'test' || kind === 'suite';
  return inside.some(defines) && inside.every((one) => one.kind !== 'other' || /^\||^\w+:=/.test(one.text));
}

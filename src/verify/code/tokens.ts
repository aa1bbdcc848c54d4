import type { Language } from './languages.ts';
import { plainNumber, plainString } from './literals.ts';

/** A token, or a pair of brackets with what is between them. Indented and `do … end` blocks become braces. */
export interface Token {
  /** A `directive` is a comment that a tool obeys. Other comments are dropped. */
  kind: 'word' | 'string' | 'mark' | 'directive' | 'group';
  /** For a group, its opening bracket. */
  text: string;
  line: number;
  startsLine: boolean;
  children: Token[];
}

const SPACE = /(?:[^\S\n]|\\\n)+/y;
const NUMBER = /\d\w*(?:\.(?![.a-zA-Z_])\w*)?|(?<![\w.)\]])\.\d\w*/y;
const WORD = /[\w$\x80-\uffff]+/y;
const MARK = /#!?\[|[=!]==?|[<>:]=|=>|->|::|&&|\|\||\+\+|--|\?\.|\.\.\.|[^]/uy;
const REGEX = /\/(?![*/>])(?:[^/\\[\n]|\\.|\[(?:[^\]\\\n]|\\.){0,200}\]){1,500}\/[a-z]*/y;
const DIRECTIVE =
  /^\W*(?:(?:es|ox|ts|style)lint-disable|eslint [\w@/-]+:|(?:tslint|rubocop|pylint|swiftlint): ?(?:disable|skip|todo)|(?:biome|deno-lint|prettier)-ignore|ts-(?:ignore|nocheck|expect-error)|(?:jest|vitest)-environment|(?:istanbul|[cv]8) ignore|(?:flake8|ruff|mypy|pyright): |go:(?:build|embed)|nolint|lint:(?:file-)?ignore|shellcheck disable|NOSONAR|NOPMD|CHECKSTYLE:OFF|(?:Unordered o|O)utput:(?<=^\/\/.*))|^\/\/ ?\+build|^#!|# ?(?:noqa|nosec|type: ?ignore|pragma: no cover)/;
const PREPROCESSOR = /^#\s*(?:if|el|endif|define|undef|pragma|nullable)/;

const CLOSERS = new Map([
  ['(', ')'],
  ['[', ']'],
  ['#[', ']'],
  ['#![', ']'],
  ['{', '}'],
]);
const SHELL_CLOSERS = new Map([
  ['if', 'fi'],
  ['case', 'esac'],
  ['do', 'done'],
]);
const PYTHON_HEADER = /^(?:def|class|async|if|elif|else|for|while|with|try|except|finally)$/;
const DEEPEST = 50;

/** Reads source text into a tree of tokens. It takes any text, and never fails. */
export function tokenize(source: string, language: Language): Token[] {
  const tree = new Tree(language);
  let at = 0;
  let lineStart = 0;
  const take = (pattern: RegExp): string | undefined => {
    pattern.lastIndex = at;
    if (!pattern.test(source)) return undefined;
    const text = source.slice(at, pattern.lastIndex);
    at = pattern.lastIndex;
    return text;
  };

  while (at < source.length) {
    const start = at;
    const column = at - lineStart;
    let text: string | undefined;
    if (source[at] === '\n') {
      lineStart = ++at;
      tree.breakLine();
    } else if (take(SPACE)) {
      // Nothing to keep.
    } else if ((text = take(language.comment))) {
      if (isDirective(text, language)) tree.addDirective(text.replace(/\s+/g, ' ').trim());
    } else if ((text = take(language.string))) {
      tree.add('string', plainString(text, language), column);
    } else if ((text = take(NUMBER))) {
      tree.add('word', plainNumber(text, language), column);
    } else if ((text = take(WORD))) {
      tree.add('word', text, column, source[at]);
    } else if (source[at] === '/' && tree.expectsRegex() && (text = take(REGEX))) {
      tree.add('string', `"/${text}"`, column);
    } else {
      tree.add('mark', take(MARK) ?? '', column);
    }
    for (let index = start; index < at; index++) if (source[index] === '\n') tree.line++;
  }
  return tree.tokens;
}

function isDirective(comment: string, { id }: Language): boolean {
  const start = comment.slice(0, 300);
  if (id !== 'go' && /^\W*Output:/.test(start)) return false;
  return DIRECTIVE.test(start) || ((id === 'c' || id === 'csharp') && PREPROCESSOR.test(start));
}

interface OpenGroup {
  tokens: Token[];
  closer: string;
  /** The column of a Python block. */
  indent?: number;
}

/** Nests tokens as they arrive. */
class Tree {
  readonly tokens: Token[] = [];
  line = 1;
  private top: OpenGroup = { tokens: this.tokens, closer: '', indent: 0 };
  private readonly outer: OpenGroup[] = [];
  private startsLine = true;
  /** A Ruby block that opens at the end of its header line. */
  private pendingBlock = false;
  /** Whether this line of Python starts a compound statement. */
  private inHeader = false;

  constructor(private readonly language: Language) {}

  breakLine(): void {
    if (this.pendingBlock) this.open('{', 'end');
    this.pendingBlock = false;
    this.startsLine = true;
  }

  expectsRegex(): boolean {
    const { kind, text } = this.top.tokens.at(-1) ?? { kind: 'mark', text: '' };
    if (this.language.id !== 'js' && this.language.id !== 'ruby') return false;
    return kind === 'mark'
      ? !/^(?:<|\+\+|--)$/.test(text)
      : /^(?:return|typeof|case|when|\w*match)$/.test(text);
  }

  addDirective(text: string): void {
    this.top.tokens.push({ kind: 'directive', text, line: this.line, startsLine: false, children: [] });
  }

  add(kind: Token['kind'], text: string, column: number, nextCharacter?: string): void {
    const { id } = this.language;
    if (id === 'python' && this.top.indent !== undefined) this.followIndent(text, column);
    else if (this.startsLine && id === 'shell') this.push('mark', ';');

    const closer = kind === 'mark' && CLOSERS.get(text);
    if (closer) this.open(text, closer);
    else if (kind === 'word' && id === 'ruby') this.addRubyWord(text, nextCharacter);
    else if (kind === 'word' && id === 'shell') this.addShellWord(text);
    else if (kind !== 'mark' || !')]}'.includes(text) || !this.close(text)) this.push(kind, text);
    this.startsLine = false;
  }

  private followIndent(text: string, column: number): void {
    if (!this.startsLine) {
      // `if a: b` is a block too.
      if (!this.inHeader || this.top.tokens.at(-1)?.text !== ':') return;
      this.inHeader = false;
      return this.open('{', 'dedent', Infinity);
    }
    this.inHeader = PYTHON_HEADER.test(text);
    if (column > (this.top.indent ?? 0)) return this.open('{', 'dedent', column);
    while (column < (this.top.indent ?? 0)) this.close('dedent');
    this.push('mark', ';');
  }

  private addRubyWord(word: string, nextCharacter?: string): void {
    const previous = this.startsLine ? '' : (this.top.tokens.at(-1)?.text ?? '');
    if (previous === '.' || previous === ':' || nextCharacter === ':') return this.push('word', word);
    if (word === 'end' && !this.pendingBlock && this.close('end')) return;
    if (word === 'do' && !this.pendingBlock) return this.open('{', 'end');
    const leads = previous === '' || previous === '=';
    if (
      /^(?:def|class|module|begin|case)$/.test(word) ||
      (leads && /^(?:if|unless|while|until|for)$/.test(word))
    ) {
      this.pendingBlock = true;
    } else if (word === 'end') {
      this.pendingBlock = false;
    }
    this.push('word', word);
  }

  private addShellWord(word: string): void {
    const leads = /^(?:;|then|else|&&|\|\|?|)$/.test(this.top.tokens.at(-1)?.text ?? '');
    if (leads && this.close(word)) return;
    // `for …; do` is one statement.
    while (leads && word === 'do' && this.top.tokens.at(-1)?.text === ';') this.top.tokens.pop();
    this.push('word', word);
    const closer = leads && SHELL_CLOSERS.get(word);
    if (closer) this.open('{', closer);
  }

  private push(kind: Token['kind'], text: string, children: Token[] = []): void {
    this.top.tokens.push({ kind, text, line: this.line, startsLine: this.startsLine, children });
  }

  private open(text: string, closer: string, indent?: number): void {
    if (this.outer.length >= DEEPEST) return this.push('mark', text);
    const tokens: Token[] = [];
    this.push('group', text, tokens);
    this.outer.push(this.top);
    this.top = { tokens, closer, indent };
  }

  /** Also closes whatever was left open inside. False if nothing is waiting for this closer. */
  private close(closer: string): boolean {
    const depth =
      this.top.closer === closer
        ? this.outer.length
        : this.outer.findLastIndex((group) => group.closer === closer);
    if (depth < 1) return false;
    this.top = this.outer.splice(depth - 1)[0] ?? this.top;
    return true;
  }
}

import { createRequire } from 'node:module';
import type * as TreeSitter from '@vscode/tree-sitter-wasm';
import { bundlePath } from '../bundles.ts';
import { GRAMMARS } from './grammars.ts';

export type SyntaxNode = TreeSitter.Node;

export interface Statement {
  /** Without comments, layout or prose in strings, and with double quotes. */
  code: string;
  line: number;
}

/** Parsing holds up the editor for about a millisecond for each 5 kB. */
const LARGEST_PARSED = 2 ** 20;

let runtime: Promise<typeof TreeSitter> | undefined;
const parsers = new Map<string, Promise<TreeSitter.Parser>>();

/** Undefined for a file that has no grammar, is too large, or does not parse. */
export async function readSyntax<T>(
  path: string,
  text: string,
  read: (root: SyntaxNode) => T,
): Promise<T | undefined> {
  const grammar = Object.keys(GRAMMARS).find((name) => GRAMMARS[name]!.test(path));
  if (!grammar || text.length > LARGEST_PARSED) return undefined;
  if (!parsers.has(grammar)) parsers.set(grammar, loadParser(grammar));
  const tree = (await parsers.get(grammar)!).parse(text)!;
  try {
    return tree.rootNode.hasError ? undefined : read(tree.rootNode);
  } finally {
    tree.delete();
  }
}

export const childrenOf = (node: SyntaxNode | null | undefined): SyntaxNode[] =>
  node?.namedChildren.filter((child) => child !== null) ?? [];

/** The top-level statements. Where a file cannot be parsed, every line counts as one, so that nothing hides. */
export async function statementsOf(path: string, text: string): Promise<Statement[]> {
  const parsed = await readSyntax(path, text, (root) =>
    childrenOf(root).map((node) => ({
      code: compact(tokensOf(node).map(({ code }) => code.replace(/^"[^]*[^\w:./@-][^]*"$/, '""'))),
      line: node.startPosition.row + 1,
    })),
  );
  return parsed ?? text.split('\n').map((line, at) => ({ code: compact([line]), line: at + 1 }));
}

/** How many different lines of a file hold code, as opposed to comments. */
export async function countCodeLines(path: string, text: string): Promise<number> {
  const parsed = await readSyntax(path, text, (root) => {
    const lines = new Map<number, string>();
    for (const { code, line } of tokensOf(root)) lines.set(line, (lines.get(line) ?? '') + code);
    return [...lines.values()];
  });
  return new Set(parsed ?? roughCodeLines(text)).size;
}

/** The lines that do not start like a comment. For where a guess will do. */
export const roughCodeLines = (text: string): string[] =>
  text.match(/(?<=^[ \t]*)(?![#*]|\/[/*])\S.*/gm) ?? [];

async function loadParser(grammar: string): Promise<TreeSitter.Parser> {
  const { Language, Parser } = await (runtime ??= loadRuntime());
  return new Parser().setLanguage(await Language.load(bundlePath(`syntax/tree-sitter-${grammar}`, 'wasm')));
}

async function loadRuntime(): Promise<typeof TreeSitter> {
  const loaded = createRequire(import.meta.filename)(bundlePath('syntax/tree-sitter')) as typeof TreeSitter;
  await loaded.Parser.init();
  return loaded;
}

function tokensOf(top: SyntaxNode): Statement[] {
  const tokens: Statement[] = [];
  const waiting = [top];
  for (let node; (node = waiting.pop());) {
    const { type, childCount } = node;
    const isString = /^(?:\w*string(?:_literal)?)$/.test(type) && !/[$#]\{|\$\(/.test(node.text);
    // A string on its own is a comment in all but name.
    if (type.endsWith('comment') || (isString && node.parent?.type === 'expression_statement')) continue;
    if (childCount > 0 && !isString)
      waiting.push(...node.children.filter((child) => child !== null).reverse());
    else if (node.text) {
      const code = isString ? `"${node.text.replace(/^\w*["'`]+|["'`]+$/g, '')}"` : node.text;
      tokens.push({ code, line: node.startPosition.row + 1 });
    }
  }
  return tokens;
}

function compact(tokens: string[]): string {
  return tokens
    .join(' ')
    .replace(/\s+/g, ' ')
    .replace(/(?<![\w$]) | (?![\w$])/g, '')
    .replace(/;$/, '')
    .replaceAll("'", '"');
}

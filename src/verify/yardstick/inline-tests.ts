// Tests inside source files: Rust's test items and doc tests, Python's doctests, and Vitest's in-source blocks.
import { type Language, languageOf } from '../languages.ts';
import { childrenOf, readSyntax, type SyntaxNode } from '../syntax.ts';

interface Part {
  start: number;
  end: number;
  text: string;
  /** For an item's documentation, which may be empty, the examples in it. */
  examples?: string;
  /** The key of the module that a test is in. */
  module?: string;
}

/** A file's parts, and where each of its modules ends. */
interface Layout {
  parts: Map<string, Part>;
  ends: Map<string, number>;
}

const RUST_TEST = /#\[(?:cfg\((?:all\()?test\b|(?:\w+::)*(?:rs)?test(?:_case)?\b)/;
const READERS: Partial<Record<Language, [sign: RegExp, read: typeof readRust]>> = {
  rust: [new RegExp(`${RUST_TEST.source}|\`\`\``), readRust],
  python: [/^[ \t]*>>> /m, readPython],
  js: [/import\.meta\.vitest/, readJavaScript],
};

export const hasInlineTests = (path: string, text: string): boolean =>
  READERS[languageOf(path)!]?.[0].test(text) ?? false;

/** The source of `code` with the tests of `tests`. Undefined if either does not parse. */
export async function withTestsOf(path: string, code: string, tests: string): Promise<string | undefined> {
  const [into, from] = [await layoutOf(path, code), await layoutOf(path, tests)];
  if (!into || !from) return undefined;

  const splices: Part[] = [];
  for (const [key, part] of into.parts) {
    const other = from.parts.get(key);
    if (part.examples === undefined) splices.push({ ...part, text: other?.text ?? '' });
    else if (other?.examples && other.examples !== part.examples) splices.push({ ...part, text: other.text });
  }
  for (const [key, { module, text }] of from.parts) {
    const end = module === undefined || into.parts.has(key) ? undefined : into.ends.get(module);
    if (end !== undefined) splices.push({ start: end, end, text: `\n${text}\n` });
  }
  let [result, done] = ['', 0];
  for (const { start, end, text } of splices.sort((a, b) => a.start - b.start || a.end - b.end)) {
    result += code.slice(done, start) + text;
    done = end;
  }
  return result + code.slice(done);
}

function layoutOf(path: string, text: string): Promise<Layout | undefined> {
  return readSyntax(path, text, (root) => {
    const layout: Layout = { parts: new Map(), ends: new Map([['', text.length]]) };
    READERS[languageOf(path)!]![1](root, '', text, layout);
    return layout;
  });
}

function readRust(block: SyntaxNode, module: string, text: string, layout: Layout): void {
  const examplesIn = (docs: string): string =>
    (docs.replace(/^\s*\/\/[/!]/gm, '').match(/```[^]*?```/g) ?? []).join().replace(/\s+/g, '');
  const addDocs = (key: string, nodes: SyntaxNode[], otherwiseAt: number): void => {
    const [start, end] = [nodes[0]?.startIndex ?? otherwiseAt, nodes.at(-1)?.endIndex ?? otherwiseAt];
    add(layout, key, {
      start,
      end,
      text: text.slice(start, end),
      examples: examplesIn(text.slice(start, end)),
    });
  };
  const nodes = childrenOf(block);
  if (!module)
    addDocs(
      'docs',
      nodes.filter((node) => node.text.startsWith('//!')),
      0,
    );

  let leading: SyntaxNode[] = [];
  for (const node of nodes) {
    if (node.type === 'attribute_item' || node.text.startsWith('///')) leading.push(node);
    if (/attribute_item$|comment$/.test(node.type)) continue;
    const body = /^(?:mod|impl|trait)_item$/.test(node.type) ? node.childForFieldName('body') : null;
    const key = `${module}/${node.type} ${(node.childForFieldName('name') ?? node.childForFieldName('type'))?.text}`;
    const attributes = [...leading, node].filter(({ type }) => /^attribute_item|macro_invocation/.test(type));
    const { startIndex: start } = leading[0] ?? node;
    if (attributes.some((attribute) => RUST_TEST.test(attribute.text))) {
      add(layout, `test ${key}`, {
        start,
        end: node.endIndex,
        text: text.slice(start, node.endIndex),
        module,
      });
    } else {
      addDocs(
        key,
        leading.filter(({ type }) => type !== 'attribute_item'),
        start,
      );
      if (body) layout.ends.set(key, body.endIndex - 1);
      if (body) readRust(body, key, text, layout);
    }
    leading = [];
  }
}

function readPython(block: SyntaxNode, owner: string, text: string, layout: Layout): void {
  const statements = childrenOf(block).filter(({ type }) => type !== 'comment');
  const [first] = statements;
  if (!first) return;
  const docs = first.type === 'expression_statement' && first.firstChild?.type === 'string' ? first.text : '';
  add(layout, owner, {
    start: first.startIndex,
    end: first.startIndex + docs.length,
    text: `${docs}\n${text.slice(first.startIndex - first.startPosition.column, first.startIndex)}`,
    examples: (docs.match(/>>> .*(?:\n.*\S.*)*/g) ?? []).join().replace(/\s+/g, ''),
  });
  for (const statement of statements) {
    const definition = statement.childForFieldName('definition') ?? statement;
    const [name, body] = ['name', 'body'].map((field) => definition.childForFieldName(field));
    if (name && body) readPython(body, `${owner}.${name.text}`, text, layout);
  }
}

function readJavaScript(root: SyntaxNode, module: string, _: string, layout: Layout): void {
  for (const node of childrenOf(root)) {
    if (node.childForFieldName('condition')?.text.includes('import.meta.vitest'))
      add(layout, 'tests', { start: node.startIndex, end: node.endIndex, text: node.text, module });
  }
}

/** Namesakes are told apart by their order. */
function add({ parts }: Layout, key: string, part: Part): void {
  while (parts.has(key)) key += '+';
  parts.set(key, part);
}

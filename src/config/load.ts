import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import {
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from 'jsonc-parser';
import { RalphError } from '../errors.ts';
import { readUserFile } from '../text.ts';
import { explainIssues } from './explain.ts';
import { type Config, configSchema } from './schema.ts';

const FILE_NAME = 'ralph.json';

/** The workspace's `ralph.json`, or the defaults if it has none. */
export async function loadConfig(root: string): Promise<Config> {
  const file = await findConfigFile(root);
  return file ? parseConfig(await readUserFile(file, 'config'), file) : configSchema.parse({});
}

/** Any letter case counts, so that a project behaves the same on every file system. */
export async function findConfigFile(root: string): Promise<string | null> {
  const names = (await readdir(root)).filter((name) => name.toLowerCase() === FILE_NAME);
  if (names.length > 1) throw new RalphError('config', `Both ${names.join(' and ')} exist. Keep one.`);
  return names[0] ? join(root, names[0]) : null;
}

export function parseConfig(text: string, file: string): Config {
  try {
    return parse(text, file);
  } catch (error) {
    throw error instanceof RangeError
      ? new RalphError('config', `${basename(file)} is nested too deeply.`)
      : error;
  }
}

function parse(text: string, file: string): Config {
  const problemAt = (offset: number, message: string): RalphError => {
    const line = text.slice(0, offset).split('\n').length;
    return new RalphError('config', `${basename(file)}:${line}: ${message}`, { file, line });
  };

  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors[0]) throw problemAt(errors[0].offset, describeSyntaxError(errors[0], text));
  if (!tree) return configSchema.parse({});

  const repeated = findRepeatedKey(tree);
  if (repeated) throw problemAt(repeated.offset, `"${repeated.value}" is given twice. Keep one.`);

  const result = configSchema.safeParse(getNodeValue(tree), { reportInput: true });
  if (result.success) return result.data;
  const { path, message } = explainIssues(result.error.issues);
  const node = findNodeAtLocation(tree, path) ?? findNodeAtLocation(tree, path.slice(0, -1));
  throw problemAt(node?.offset ?? 0, message);
}

function describeSyntaxError({ error, offset, length }: ParseError, text: string): string {
  const words = printParseErrorCode(error)
    .replace(/\B[A-Z]/g, ' $&')
    .toLowerCase();
  const key = [...text.slice(0, offset).matchAll(/"(\w+)"\s*:/g)].at(-1)?.[1];
  const found = length > 0 ? ` at ${text.slice(offset, offset + Math.min(length, 30))}` : '';
  return `not valid JSON: ${words}${found}${key ? `, after the key "${key}"` : ''}.`;
}

/** JSON lets the last of two equal keys win, which would silently drop a list of checks. */
function findRepeatedKey(node: Node): Node | undefined {
  const seen = new Set<unknown>();
  for (const child of node.children ?? []) {
    const key = child.type === 'property' ? child.children?.[0] : undefined;
    if (key && seen.has(key.value)) return key;
    seen.add(key?.value);
    const nested = findRepeatedKey(child);
    if (nested) return nested;
  }
}

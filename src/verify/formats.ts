import { isRecord } from './files.ts';

/** Parsers for the formats in which projects keep their settings. Each throws on text that it cannot read. */
export const PARSERS = {
  async json(text: string): Promise<unknown> {
    const { parse } = await import('jsonc-parser');
    const errors: import('jsonc-parser').ParseError[] = [];
    const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    if (errors.length > 0) throw new Error('Not valid JSON');
    return value;
  },
  yaml: async (text: string): Promise<unknown> => (await import('js-yaml')).load(text),
  toml: async (text: string): Promise<unknown> => (await import('smol-toml')).parse(text),
  ini: async (text: string): Promise<unknown> => parseIni(text),
  xml: parseXml,
};

export type Format = keyof typeof PARSERS;

/** Every value in parsed data by its dotted path, so that order and layout no longer matter. A list is one value, unless its items have names. */
export function flatten(value: unknown, path = '', into = new Map<string, string>()): Map<string, string> {
  if (isRecord(value) && !(value instanceof Date)) {
    for (const [key, inner] of Object.entries(value)) flatten(inner, path ? `${path}.${key}` : key, into);
  } else if (Array.isArray(value) && value.length > 0 && value.every(isNamed)) {
    for (const item of value) flatten(item, `${path}(${item.name})`, into);
  } else if (value !== undefined) {
    into.set(path, typeof value === 'string' ? value : JSON.stringify(value, sortKeys));
  }
  return into;
}

function isNamed(item: unknown): item is { name: string } {
  return isRecord(item) && typeof item.name === 'string';
}

function sortKeys(_: string, value: unknown): unknown {
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** Lines that are no `key = value`, as in an ignore file, become keys of their own. */
function parseIni(text: string): Record<string, string> {
  const values = new Map<string, string>();
  let section = '';
  let key = '';
  for (const line of text.split('\n')) {
    const content = line.trim().replace(/\s+/g, ' ');
    if (/^(?:[#;]|$)/.test(content)) continue;
    if (/^\[.*\]$/.test(content)) {
      section = `${content.slice(1, -1)}.`;
      key = '';
      continue;
    }
    const continues = key && /^\s/.test(line);
    const split = continues ? -1 : content.search(/[=:]/);
    if (!continues) key = section + (split < 0 ? content : content.slice(0, split).trim());
    const value = continues || split >= 0 ? content.slice(split + 1) : '';
    values.set(key, `${values.get(key) ?? ''} ${value.trim()}`.trim());
  }
  return Object.fromEntries(values);
}

/** Gives each text and attribute under its path. An element with an `artifactId` or `id` has that in its path. */
async function parseXml(text: string): Promise<Record<string, string>> {
  const parser = new (await import('saxes')).SaxesParser();
  const open: { name: string; text: string; values: [string, string][] }[] = [
    { name: '', text: '', values: [] },
  ];
  const addText = (more: string): void => {
    const element = open.at(-1);
    if (element) element.text += more;
  };
  parser.on('opentag', ({ name, attributes }) => {
    const values = Object.entries(attributes).map(([key, value]): [string, string] => [`.${key}`, value]);
    open.push({ name, text: '', values });
  });
  parser.on('text', addText);
  parser.on('cdata', addText);
  parser.on('closetag', () => {
    const { name = '', text: content = '', values = [] } = open.pop() ?? {};
    const id = open.length > 1 && values.find(([key]) => key === '.artifactId' || key === '.id')?.[1];
    if (content.trim() || values.length === 0) values.push(['', content.trim().replace(/\s+/g, ' ')]);
    for (const [key, value] of values)
      open.at(-1)?.values.push([`.${name}${id ? `(${id})` : ''}${key}`, value]);
  });
  parser.write(text).close();
  const merged = new Map<string, string>();
  for (const [key, value] of open[0]?.values ?? []) {
    merged.set(key.slice(1), `${merged.get(key.slice(1)) ?? ''}${value}\n`);
  }
  return Object.fromEntries(merged);
}

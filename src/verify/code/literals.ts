import type { Language } from './languages.ts';

const STRING_START = /^([^"'`<]*)("""|'''|["'`]|)/;
const EXPANDS_IN_DOUBLE_QUOTES = new Set(['ruby', 'shell', 'c']);

/** The same text for a string however it is quoted, unless that changes its meaning. It starts and ends with `"`. */
export function plainString(literal: string, { id }: Language): string {
  const [, prefix = '', quote = ''] = STRING_START.exec(literal) ?? [];
  if (!quote) return `"${literal}"`;
  let content = literal.slice(prefix.length + quote.length, -quote.length);
  if (content.includes('\\')) {
    content = content
      .replace(/\\(["'`])/g, '$1')
      .replace(/\\(?:x\w\w|u\w{4}|U\w{8})/g, (code) => code.toLowerCase());
  }
  if (quote === '`')
    content = content.replace(/\$\{[^}]{1,300}\}/g, (code) => code.replace(/\s+/g, '').replaceAll("'", '"'));

  const quotesMatter =
    quote === '`'
      ? /\\|\$\{/.test(content)
      : quote === "'" && EXPANDS_IN_DOUBLE_QUOTES.has(id) && /[$\\`]|#\{/.test(content);
  // Python's `f` means nothing without braces, and its `u` never does.
  const flags =
    prefix &&
    prefix
      .toLowerCase()
      .replace(content.includes('{') ? /u/g : /[uf]/g, '')
      .replace('br', 'rb');
  return `"${flags && `${flags}:`}${quotesMatter ? quote : ''}${content}"`;
}

/** The same text for `.50`, `0.5` and the like. Only in JavaScript is `1.0` also `1`. */
export function plainNumber(literal: string, { id }: Language): string {
  if (id === 'shell') return literal;
  const [, whole, fraction] = /^(\d*)\.(\d*?)0*$/.exec(literal.slice(0, 50)) ?? [];
  if (whole === undefined || literal.length > 50) return literal.toLowerCase();
  return fraction || id !== 'js' ? `${whole || 0}.${fraction}` : whole || '0';
}

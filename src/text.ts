import { readFile, stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { type ErrorCode, ignoreMissing, RalphError } from './errors.ts';

const MAX_USER_FILE_BYTES = 1 << 20;

/** Reads a small file that a person wrote, without its BOM and with plain line endings. */
export async function readUserFile(file: string, code: ErrorCode): Promise<string> {
  const info = await stat(file).catch(ignoreMissing);
  if (!info?.isFile()) throw new RalphError(code, `There is no file ${file}.`);
  if (info.size > MAX_USER_FILE_BYTES)
    throw new RalphError(code, `${basename(file)} is over the limit of 1 MB.`);
  const bytes = await readFile(file);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes).replaceAll('\r\n', '\n');
  } catch {
    throw new RalphError(code, `${basename(file)} is not UTF-8 text. Save it as UTF-8.`);
  }
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1)}…`;
}

export function oneLine(text: string, length: number): string {
  return clip(text.replace(/\s+/g, ' ').trim(), length);
}

/** "a, b, c and 4 more". `total` is for a list that is itself only the first few. */
export function someOf(items: string[], total = items.length, most = 5): string {
  const shown = items.slice(0, most);
  const counted = [...new Set(shown)].map((item) => {
    const times = shown.filter((other) => other === item).length;
    return times > 1 ? `${item} (${times} times)` : item;
  });
  return counted.join(', ') + (total > shown.length ? ` and ${total - shown.length} more` : '');
}

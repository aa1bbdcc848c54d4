import { readFile, stat } from 'node:fs/promises';

/** A file's bytes. Null if there is no regular file there: reading a pipe would never end. */
export async function readBytes(file: string): Promise<Buffer | null> {
  const stats = await stat(file).catch(() => undefined);
  return stats?.isFile() ? readFile(file) : null;
}

export async function readText(file: string): Promise<string | null> {
  const bytes = await readBytes(file);
  return bytes && toText(bytes);
}

/** Text without a byte order mark, and with plain line ends. */
export function toText(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes).replaceAll('\r\n', '\n');
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

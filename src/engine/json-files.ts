import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type * as z from 'zod';
import { ignoreMissing } from '../errors.ts';

/** The JSON files in a folder, sorted by name. */
export async function jsonFilesIn(folder: string): Promise<string[]> {
  const names = (await readdir(folder).catch(ignoreMissing)) ?? [];
  return names
    .filter((name) => name.endsWith('.json'))
    .sort()
    .map((name) => join(folder, name));
}

/** Null if the file is gone, or a power cut left it unreadable. */
export async function readJson<T>(file: string, schema: z.ZodType<T>): Promise<T | null> {
  const text = await readFile(file, 'utf8').catch(ignoreMissing);
  try {
    return schema.parse(JSON.parse(text ?? ''));
  } catch {
    return null;
  }
}

import { stat } from 'node:fs/promises';
import { ignoreMissing } from './errors.ts';

export async function exists(path: string): Promise<boolean> {
  return (await stat(path).catch(ignoreMissing)) !== undefined;
}

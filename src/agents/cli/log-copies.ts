import { constants, copyFile, mkdir, readdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { ignoreMissing } from '../../errors.ts';
import type { AgentRequest } from '../types.ts';

/** Copies the logs that the prompt names into `folder`, and gives the prompt with their new paths. */
export async function withLogCopies({ prompt, logFolder }: AgentRequest, folder: string): Promise<string> {
  await mkdir(folder);
  const entries = await readdir(logFolder, { recursive: true, withFileTypes: true }).catch(ignoreMissing);
  for (const entry of entries ?? []) {
    const log = join(entry.parentPath, entry.name);
    if (!entry.isFile() || !prompt.includes(log)) continue;
    const copy = join(folder, log.slice(logFolder.length));
    await mkdir(dirname(copy), { recursive: true });
    await copyFile(log, copy, constants.COPYFILE_FICLONE);
    prompt = prompt.split(log).join(copy);
  }
  return prompt;
}

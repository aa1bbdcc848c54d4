import { lstat, readdir, rm, unlink } from 'node:fs/promises';
import { join } from 'node:path';
import { ignoreMissing } from '../errors.ts';
import { runFolder } from './layout.ts';
import { inParallel } from './pacing.ts';

/** Frees what only these runs needed. Every other run has links of its own to what it shares with them. */
export async function forgetRuns(storeFolder: string, runIds: string[]): Promise<void> {
  for (const runId of runIds.filter(Boolean)) await removeFolder(runFolder(storeFolder, runId));
}

/** The bytes that deleting the store would free: files that the user's repository links to do not count. */
export async function storeBytes(storeFolder: string): Promise<number> {
  const linksNotSeen = new Map<bigint, number>();
  let bytes = 0;
  await forEachFile(storeFolder, async (file) => {
    const stats = await lstat(file, { bigint: true }).catch(ignoreMissing);
    if (!stats) return;
    const left = (linksNotSeen.get(stats.ino) ?? Number(stats.nlink)) - 1;
    if (left > 0) linksNotSeen.set(stats.ino, left);
    else bytes += Number(stats.size);
  });
  return bytes;
}

/** On its own, `rm` would start on every file at once. */
async function removeFolder(folder: string): Promise<void> {
  await forEachFile(folder, (file) => unlink(file).catch(ignoreMissing));
  await rm(folder, { recursive: true, force: true, maxRetries: 3 });
}

async function forEachFile(folder: string, visit: (file: string) => Promise<unknown>): Promise<void> {
  const children = (await readdir(folder, { withFileTypes: true }).catch(ignoreMissing)) ?? [];
  await inParallel(
    children.filter((child) => !child.isDirectory()),
    ({ name }) => visit(join(folder, name)),
    32,
  );
  for (const child of children) if (child.isDirectory()) await forEachFile(join(folder, child.name), visit);
}

import { realpath, rename, rm, stat } from 'node:fs/promises';
import { ignoreMissing, RalphError } from '../errors.ts';
import { exists } from '../exists.ts';
import { findRepository } from '../git/user-git.ts';
import { convertFormat1, format1Folders } from './format-1/convert.ts';
import { acquireLock } from './lock.ts';
import type { Workspace } from './places.ts';
import { claimRecords, copyRecords, findRecords, inheritedRecords } from './records.ts';
import { undoSwaps } from './revert.ts';

/** Finds a folder's records. Those of an earlier release, or of the project that this is a copy of, are taken over. */
export async function openWorkspace(folder: string): Promise<Workspace> {
  const info = await stat(folder).catch(ignoreMissing);
  if (!info?.isDirectory()) throw new RalphError('no_folder', `There is no folder ${folder}.`);
  const root = await realpath(folder);
  const [repository, records] = await Promise.all([findRepository(root), findRecords(root)]);
  const workspace = { root, gitDir: null, prefix: '', ...repository, records };

  const [original, old] = await Promise.all([inheritedRecords(workspace), format1Folders(workspace)]);
  if (original || old.length > 0) {
    const release = await acquireLock(
      { records, runId: '', folder: null, running: false },
      { tries: Infinity },
    );
    await takeOver(workspace, original, old).finally(release);
  }
  if (await exists(records)) await claimRecords(workspace);
  await undoSwaps(workspace);
  return workspace;
}

async function takeOver(workspace: Workspace, original: string | null, old: string[]): Promise<void> {
  if (original && !(await exists(workspace.records))) {
    const draft = `${workspace.records}.part`;
    await rm(draft, { recursive: true, force: true });
    await copyRecords(original, draft);
    await rename(draft, workspace.records);
  }
  for (const folder of old) await convertFormat1(folder, workspace);
}

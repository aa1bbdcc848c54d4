// Format 1 kept its records in the repository, with a journal for each task, one for the list and one for a worktree.
import { readdir, readFile, rm, rmdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import * as z from 'zod';
import { ignoreMissing, isSystemError, RalphError } from '../../errors.ts';
import { exists } from '../../exists.ts';
import { findRepository } from '../../git/user-git.ts';
import { Journal } from '../../journal/journal.ts';
import { isAlive } from '../../process/identity.ts';
import { writeWhole } from '../../write-whole.ts';
import { jsonFilesIn, readJson } from '../json-files.ts';
import {
  inboxFolder,
  journalFile,
  logFolder,
  pulseFile,
  runFolder,
  runsFolder,
  stateFolder,
  storeFolder,
  undoMarker,
  type Workspace,
} from '../places.ts';
import { copyPrivately, copyRecords, shortHash } from '../records.ts';
import { RUN_ID } from '../runs.ts';
import { type Journals, type OldEvent, renameLog, translate } from './translate.ts';

const claimSchema = z.object({
  jobId: z.string(),
  owner: z.object({ pid: z.number(), startTime: z.number(), tag: z.string() }),
});

/** The places in which format 1 has left records of this folder. */
export async function format1Folders({ root, gitDir, prefix }: Workspace): Promise<string[]> {
  const inRepository = (top: string, path: string): string =>
    join(top, 'ralph', ...(path ? ['folders', shortHash(path)] : []));
  // After `git init`, a folder kept its records in the repository around it.
  const around =
    gitDir && !prefix && (await hasGitAbove(root))
      ? await findRepository(dirname(root)).catch(() => null)
      : null;
  const places = [
    join(stateFolder(), 'workspaces', shortHash(root)),
    gitDir && inRepository(gitDir, prefix),
    around && inRepository(around.gitDir, `${around.prefix}${basename(root)}/`),
  ].filter((place) => place !== null);
  const used = await Promise.all(places.map((records) => exists(runsFolder({ records }))));
  return places.filter((_, index) => used[index]);
}

/**
 * Moves the records over. Nothing old is removed until all is in its new place, and a run counts as moved only once
 * its journal is, so this can be repeated after a kill at any point.
 */
export async function convertFormat1(folder: string, workspace: Workspace): Promise<void> {
  const old = { records: folder };
  if (!(await exists(runsFolder(old)))) return;
  await refuseIfLive(folder);
  await copyRecords(storeFolder(old), storeFolder(workspace));
  await copyPrivately(undoMarker(old), undoMarker(workspace));
  for (const id of (await readdir(runsFolder(old))).filter((name) => RUN_ID.test(name)))
    if (!(await exists(journalFile(workspace, id)))) await convertRun(runFolder(old, id), workspace, id);

  // `folders` holds the records of other workspaces. `runs` goes last, as the sign that there is work left here.
  for (const name of ['store', 'locks', 'latest-undo', 'last-pruned', 'runs'])
    await rm(join(folder, name), { recursive: true, force: true });
  await rmdir(folder).catch(() => {});
}

async function convertRun(from: string, workspace: Workspace, id: string): Promise<void> {
  const isList = await exists(join(from, 'tasks.jsonl'));
  const first = join(from, isList ? 'tasks.jsonl' : 'journal.jsonl');
  if (!(await exists(first))) return;
  const numbers = (await readdir(from))
    .filter((name) => /^\d+$/.test(name))
    .sort((a, b) => Number(a) - Number(b));
  const laneFolders = isList ? numbers.map((number) => join(from, number)) : [from];

  const converted = await readJournals(from, laneFolders)
    .then((journals) => translate(id, journals))
    .catch((error: unknown) => {
      if (isSystemError(error)) throw error;
    });
  if (!converted) {
    // It is kept as it is, and says what is wrong with it when it is opened.
    const text = await readFile(first);
    await copyRecords(from, join(runFolder(workspace, id), 'format-1'));
    return writeWhole(journalFile(workspace, id), text);
  }

  await copyRecords(join(from, 'inbox'), inboxFolder(workspace, id));
  await copyRecords(join(from, 'logs'), logFolder(workspace, id));
  await copyPrivately(join(from, 'setup.log'), join(runFolder(workspace, id), 'setup.log'));
  for (const [index, lane] of laneFolders.entries()) {
    await copyPrivately(join(lane, 'pulse.json'), pulseFile(workspace, id));
    for (const name of isList ? ((await readdir(join(lane, 'logs')).catch(ignoreMissing)) ?? []) : [])
      await copyPrivately(
        join(lane, 'logs', name),
        join(logFolder(workspace, id), renameLog(name, index, converted.attemptsBefore[index] ?? 0)),
      );
  }
  const [started, ...rest] = converted.events;
  await Journal.create(journalFile(workspace, id), started!, ...rest);
}

async function readJournals(from: string, laneFolders: string[]): Promise<Journals> {
  const read = async (file: string): Promise<OldEvent[]> => {
    // A last line that a crash cut short does not count.
    const lines = (await readFile(file, 'utf8').catch(ignoreMissing))?.split('\n').slice(0, -1) ?? [];
    return lines.filter((line) => line.trim()).map((line) => JSON.parse(line) as OldEvent);
  };
  const lanes: OldEvent[][] = [];
  for (const folder of laneFolders) lanes.push(await read(join(folder, 'journal.jsonl')));
  return {
    lanes,
    list: await read(join(from, 'tasks.jsonl')),
    worktree: await read(join(from, 'worktree.jsonl')),
  };
}

async function refuseIfLive(folder: string): Promise<void> {
  for (const file of await jsonFilesIn(join(folder, 'locks'))) {
    const claim = await readJson(file, claimSchema);
    if (claim && (await isAlive(claim.owner))) {
      throw new RalphError(
        'locked',
        `An older Ralph is working on run ${claim.jobId} here (process ${claim.owner.pid}). Let it finish, or stop it.`,
      );
    }
  }
}

async function hasGitAbove(folder: string): Promise<boolean> {
  const parent = dirname(folder);
  return parent !== folder && ((await exists(join(parent, '.git'))) || hasGitAbove(parent));
}

// Which records belong to which folder. A path says nothing: projects are renamed, copied and replaced.
import { createHash } from 'node:crypto';
import { chmod, copyFile, link, mkdir, readdir, readFile, rm, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { inParallel } from '../checkpoints/pacing.ts';
import { ignoreMissing } from '../errors.ts';
import { exists } from '../exists.ts';
import { PRIVATE_FILE, PRIVATE_FOLDER, writeWhole } from '../write-whole.ts';
import { projectsFolder, type Workspace } from './places.ts';

const KEY = /^[\da-f]{16}$/;

/** A folder keeps its inode and its time of birth through a rename, and no other folder has both. */
export async function recordsOf(root: string): Promise<string> {
  const { ino, dev, birthtimeNs } = await stat(root, { bigint: true });
  return join(projectsFolder(), shortHash(`${ino} ${birthtimeNs || dev}`));
}

export async function findRecords(root: string): Promise<string> {
  const records = await recordsOf(root);
  if (process.platform !== 'linux' || (await exists(records))) return records;
  // In a container, a folder of the image is born again when it is first changed, so that is brought about now.
  await chmod(root, (await stat(root)).mode).catch(() => {});
  return recordsOf(root);
}

/** Says in the records where the folder is, and in its repository where the records are. */
export async function claimRecords(workspace: Workspace): Promise<void> {
  const { root, records } = workspace;
  await mkdir(records, PRIVATE_FOLDER);
  if ((await lastKnownRoot(records)) !== root) await writeWhole(rootFile(records), root);
  const marker = markerOf(workspace);
  // A repository that cannot be written to does without.
  if (marker && (await readText(marker)) !== basename(records))
    await writeWhole(marker, basename(records)).catch(() => {});
}

/** A copy, or a move to another disk, is a new folder with the marker of the old one. It starts with a copy of those records. */
export async function inheritedRecords(workspace: Workspace): Promise<string | null> {
  const marker = markerOf(workspace);
  const key = marker && !(await exists(workspace.records)) && (await readText(marker));
  return key && KEY.test(key) && (await exists(join(projectsFolder(), key)))
    ? join(projectsFolder(), key)
    : null;
}

export const rootFile = (records: string): string => join(records, 'folder');
export const lastKnownRoot = (records: string): Promise<string | undefined> => readText(rootFile(records));

/** Stored objects never change, so they are shared where the disk allows. Can be repeated after a kill. */
export async function copyRecords(from: string, to: string, areObjects = false): Promise<void> {
  const children = (await readdir(from, { withFileTypes: true }).catch(ignoreMissing)) ?? [];
  await mkdir(to, PRIVATE_FOLDER);
  await inParallel(children, async (child) => {
    const [source, target] = [join(from, child.name), join(to, child.name)];
    if (child.isDirectory()) return copyRecords(source, target, areObjects || child.name === 'objects');
    await rm(target, { force: true });
    await (areObjects
      ? link(source, target).catch(() => copyPrivately(source, target))
      : copyPrivately(source, target));
  });
}

export async function copyPrivately(source: string, target: string): Promise<void> {
  await copyFile(source, target).then(() => chmod(target, PRIVATE_FILE.mode), ignoreMissing);
}

export function shortHash(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 16);
}

/** The editor also starts Ralph by it. */
function markerOf({ gitDir, prefix }: Workspace): string | null {
  return gitDir && join(gitDir, prefix ? `ralph-id-${shortHash(prefix)}` : 'ralph-id');
}

function readText(file: string): Promise<string | undefined> {
  return readFile(file, 'utf8').catch(ignoreMissing);
}

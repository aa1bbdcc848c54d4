import { randomUUID } from 'node:crypto';
import { chmod, lstat, mkdir, open, readdir, rename, rm, rmdir, symlink, unlink } from 'node:fs/promises';
import { ignoreMissing } from '../errors.ts';
import { capture } from './capture.ts';
import type { ObjectReader } from './object-reader.ts';
import { inParallel, inSlices } from './pacing.ts';
import {
  childOf,
  foldersAbove,
  isGitName,
  isReachable,
  onDisk,
  parentOf,
  type RawPath,
  toText,
} from './paths.ts';
import { isFolder, isSameStamp, LINK_MODE, look, type Stamp } from './stamp.ts';
import { type CheckpointView, type FileEntry, isSameFile, viewCheckpoint } from './tree.ts';
import type { RestoreResult, Uncovered } from './types.ts';
import { DRAFT_PREFIX } from './walk.ts';
import type { Workspace } from './workspace.ts';

interface Restoring {
  root: string;
  reader: ObjectReader;
  workspace: Workspace;
}

interface Step {
  path: RawPath;
  target: FileEntry | undefined;
  current: FileEntry | undefined;
  /** The stamp of the file on disk, once a whole copy of it is known to be in the store. */
  copied?: Stamp;
  skipped?: Uncovered['why'];
}

export async function restore(
  context: Restoring,
  targetId: string,
  currentId: string,
  paths: RawPath[],
): Promise<RestoreResult> {
  const { root, reader, workspace } = context;
  const target = viewCheckpoint(reader.read, targetId);
  const planned = await plan(target, viewCheckpoint(reader.read, currentId), paths);
  const steps = planned.filter(({ skipped }) => !skipped);
  const writes = steps.filter((step) => step.target);

  // Nothing in the workspace changes until both the way there and the way back are known to be whole.
  for (const id of new Set(writes.map((step) => step.target?.id))) if (id) await reader.stream(id, () => {});
  await inParallel(steps, (step) => secureCopy(context, step));
  await workspace.writer.flush();
  await workspace.keep(writes.filter((step) => !step.target?.ignored).map(({ path }) => path));

  const lockAgain = await unlockFolders(
    root,
    steps.map(({ path }) => path),
  );
  await carryOut(context, target, planned, paths).finally(lockAgain);

  return {
    restored: planned.filter(({ skipped }) => !skipped).map(({ path }) => toText(path)),
    skipped: planned.flatMap(({ path, skipped }) => (skipped ? [{ path: toText(path), why: skipped }] : [])),
  };
}

async function carryOut(
  context: Restoring,
  target: CheckpointView,
  planned: Step[],
  paths: RawPath[],
): Promise<void> {
  const { root } = context;
  const steps = planned.filter(({ skipped }) => !skipped);
  const removals = steps.filter((step) => !step.target);
  const writes = steps.filter((step) => step.target);

  // Removals go first: they make room where a file and a folder swap, or a name changes its case.
  await inParallel(removals, (step) => remove(root, step));
  const leftAlone = new Set(planned.filter(({ skipped }) => skipped).map(({ path }) => path));
  // Paths that needed no step count too: a restore that was killed may have made only their folders.
  await tidyFolders(
    root,
    target,
    paths.filter((path) => !leftAlone.has(path)),
  );
  const makeFolders = folderMaker(root, target);
  await inParallel(writes, async (step) => {
    const isWritten =
      step.target && (await makeFolders(step.path)) && (await write(context, step, step.target));
    if (!isWritten) step.skipped = 'in_the_way';
  });
}

async function plan(to: CheckpointView, from: CheckpointView, paths: RawPath[]): Promise<Step[]> {
  const steps: Step[] = [];
  for await (const slice of inSlices([...new Set(paths)].sort())) {
    for (const path of slice) {
      const [target, current] = await Promise.all([to.file(path), from.file(path)]);
      const skip = (skipped: Uncovered['why']): Step => ({
        path,
        target: undefined,
        current: undefined,
        skipped,
      });
      if (current?.kind === 'gap') steps.push(skip(current.why));
      else if (target?.kind === 'gap') steps.push(skip(target.why));
      else if (!isSameFile(target, current)) steps.push({ path, target, current });
    }
  }
  return steps;
}

/** Opens the read-only folders above `paths` to their owner, and gives the function that closes them again. */
async function unlockFolders(root: string, paths: RawPath[]): Promise<() => Promise<void>> {
  const locked = new Map<RawPath, number>();
  await inParallel([...new Set(paths.flatMap(foldersAbove))], async (folder) => {
    const stats = await lstat(onDisk(root, folder)).catch(ignoreMissing);
    if (!stats?.isDirectory() || stats.mode & 0o200 || !(await isReachable(root, folder))) return;
    await chmod(onDisk(root, folder), stats.mode | 0o200);
    locked.set(folder, stats.mode);
  });
  return () =>
    inParallel([...locked], async ([folder, mode]) => {
      // It may have been removed, or replaced by a file or a link.
      if (await isReachable(root, childOf(folder, '.'))) await chmod(onDisk(root, folder), mode);
    });
}

/** Stores the file once more, which shows that it is still as in the snapshot, and mends a damaged copy. */
async function secureCopy({ root, workspace }: Restoring, step: Step): Promise<void> {
  if (!step.current || !(await isReachable(root, step.path))) return;
  const file = onDisk(root, step.path);
  const captured = await capture(workspace.writer, file, await look(file));
  if (typeof captured === 'string') return;
  if (isSameFile({ id: captured.id, mode: captured.seen.mode }, step.current))
    step.copied = captured.seen.stamp;
}

async function remove(root: string, step: Step): Promise<void> {
  const file = onDisk(root, step.path);
  if ((await isReachable(root, step.path)) && (await makeRoom(root, step)))
    await unlink(file).catch(ignoreMissing);
  else step.skipped = 'in_the_way';
}

/** Whether what is at the path now may go: nothing, the file that was copied, or folders with no file in them. */
async function makeRoom(root: string, { path, copied }: Step): Promise<boolean> {
  const seen = await look(onDisk(root, path));
  if (typeof seen === 'string') return seen === 'missing';
  if (isFolder(seen.mode)) return removeIfHollow(root, path);
  return copied !== undefined && isSameStamp(withoutChangeTime(seen.stamp), withoutChangeTime(copied));
}

/** Replacing one hard link of a file moves the change time of the others. */
const withoutChangeTime = (stamp: Stamp): Stamp => stamp.slice(2);

async function removeIfHollow(root: string, folder: RawPath): Promise<boolean> {
  const children = await readdir(onDisk(root, folder), { withFileTypes: true, encoding: 'latin1' });
  if (children.some((child) => !child.isDirectory() || isGitName(child.name))) return false;
  for (const { name } of children) if (!(await removeIfHollow(root, childOf(folder, name)))) return false;
  await rmdir(onDisk(root, folder));
  return true;
}

/** Removes the folders above `paths` that are now empty, unless the target has them. */
async function tidyFolders(root: string, target: CheckpointView, paths: RawPath[]): Promise<void> {
  const deepestFirst = [...new Set(paths.flatMap(foldersAbove))].sort().reverse();
  for (const folder of deepestFirst) {
    if ((await target.folder(folder)) || !(await isReachable(root, folder))) continue;
    await rmdir(onDisk(root, folder)).catch(() => {});
  }
}

/** Gives a function that makes the folders above a path, and fails where a file or a link is in their place. */
function folderMaker(root: string, target: CheckpointView): (path: RawPath) => Promise<boolean> {
  const made = new Map<RawPath, Promise<boolean>>([['', Promise.resolve(true)]]);

  async function make(folder: RawPath): Promise<boolean> {
    if (!(await makeAbove(folder))) return false;
    const file = onDisk(root, folder);
    const stats = await lstat(file).catch(ignoreMissing);
    if (stats) return stats.isDirectory();
    // Its owner must be able to fill it.
    const permissions = ((await target.folder(folder))?.permissions ?? 0) | 0o700;
    await mkdir(file, permissions);
    await chmod(file, permissions);
    return true;
  }

  function makeAbove(path: RawPath): Promise<boolean> {
    const folder = parentOf(path);
    const result = made.get(folder) ?? make(folder);
    made.set(folder, result);
    return result;
  }

  return makeAbove;
}

/** Writes beside the file and renames, so that it is never half written, and no link is followed. */
async function write({ root, reader }: Restoring, step: Step, { id, mode }: FileEntry): Promise<boolean> {
  const draft = onDisk(root, childOf(parentOf(step.path), DRAFT_PREFIX + randomUUID()));
  try {
    if (mode === LINK_MODE) await symlink(await reader.read(id), draft);
    else {
      const handle = await open(draft, 'wx', 0o600);
      try {
        await reader.stream(id, (chunk) => handle.appendFile(chunk));
        await handle.chmod(mode & 0o7777);
      } finally {
        await handle.close();
      }
    }
    if (!(await makeRoom(root, step))) return false;
    await rename(draft, onDisk(root, step.path));
    return true;
  } finally {
    await rm(draft, { force: true });
  }
}

import { setImmediate } from 'node:timers/promises';
import type { ReadObject } from './object-reader.ts';
import { childOf, type RawPath, toText } from './paths.ts';
import { LINK_MODE } from './stamp.ts';
import { asFile, asFolder, type Entry, type FileEntry, isSameFile, readTree } from './tree.ts';
import type { FileChange } from './types.ts';

export interface Difference {
  path: RawPath;
  before: FileEntry | undefined;
  after: FileEntry | undefined;
}

/** The files that differ, by path. Where either side has a gap, nobody can tell, and nothing is reported. */
export async function differences(read: ReadObject, fromId: string, toId: string): Promise<Difference[]> {
  const found: Difference[] = [];
  let foldersRead = 0;

  const entriesOf = async (id?: string): Promise<Map<string, Entry>> =>
    id === undefined ? new Map() : (await readTree(read, id)).entries;

  async function compare(folder: RawPath, beforeId?: string, afterId?: string): Promise<void> {
    if (beforeId === afterId) return;
    if (++foldersRead % 32 === 0) await setImmediate();
    const [from, to] = await Promise.all([entriesOf(beforeId), entriesOf(afterId)]);
    for (const name of new Set([...from.keys(), ...to.keys()])) {
      const path = childOf(folder, name);
      const [before, after] = [asFile(from.get(name)), asFile(to.get(name))];
      if (before?.kind !== 'gap' && after?.kind !== 'gap' && !isSameFile(before, after)) {
        found.push({ path, before, after });
      }
      const [was, is] = [asFolder(from.get(name)), asFolder(to.get(name))];
      if (was?.kind !== 'gap' && is?.kind !== 'gap' && was?.id !== is?.id)
        await compare(path, was?.id, is?.id);
    }
  }

  await compare('', fromId, toId);
  return found.sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** A file whose rule came or went counts too, so that what it held while ignored is never shown. */
export const isIgnored = ({ before, after }: Difference): boolean =>
  Boolean(before?.ignored ?? after?.ignored);

export function toFileChange(difference: Difference): FileChange {
  const { path, before, after } = difference;
  const isOutput = (before?.output ?? true) && (after?.output ?? true);
  const isChmod =
    before && after && before.mode !== after.mode && ![before.mode, after.mode].includes(LINK_MODE);
  return {
    path: toText(path),
    before: before?.id ?? null,
    after: after?.id ?? null,
    ...(isChmod && { permissions: after.mode & 0o7777 }),
    ...(isOutput && { output: true }),
    ...(isIgnored(difference) && { ignored: true }),
  };
}

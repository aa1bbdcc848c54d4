import { createHash } from 'node:crypto';
import type { Coverage } from './coverage.ts';
import type { GitObject } from './object-writer.ts';
import { inSlices } from './pacing.ts';
import { nameOf, toText } from './paths.ts';
import { type Entry, USUAL_PERMISSIONS, encodeTree } from './tree.ts';
import type { Checkpoint, Uncovered } from './types.ts';
import type { Folder } from './walk.ts';

const NO_FILES = createHash('sha1').digest('hex');

/** Makes trees for the folders that have changed, and those above them. `folders` has parents first. */
export async function assemble(
  folders: Folder[],
  coverage: Coverage,
  store: (object: GitObject) => Promise<void>,
): Promise<Checkpoint> {
  const renewed = new Set<Folder>();
  for (const folder of folders.toReversed()) {
    if (!folder.stored || folder.folders.some((child) => renewed.has(child))) renewed.add(folder);
  }
  for await (const slice of inSlices(renewed, 50)) {
    for (const folder of slice) {
      const entries = entriesOf(folder, coverage);
      const objects = encodeTree(folder.path ? folder.permissions : USUAL_PERMISSIONS, entries);
      for (const object of objects) await store(object);
      folder.stored = { id: objects[0].id, fingerprint: fingerprintOf(folder, entries) };
    }
  }

  const top = folders[0];
  if (top?.state !== 'listed' || !top.stored) throw new Error('the workspace folder cannot be read');
  return { ...top.stored, uncovered: uncoveredIn(folders) };
}

function entriesOf(folder: Folder, coverage: Coverage): Entry[] {
  const entries: Entry[] = [...folder.ignored];
  const holdsOutput = coverage.isOutputFolder(folder.path);
  for (const { path, state, id, mode } of folder.files) {
    const name = nameOf(path);
    if (state === 'stored')
      entries.push({ kind: 'file', name, id, mode, output: holdsOutput && !coverage.isTracked(path) });
    else if (state !== 'missing') entries.push({ kind: 'gap', name, why: state, isFolder: false });
  }
  for (const { path, state, stored } of folder.folders) {
    const name = nameOf(path);
    if (state === 'unreadable') entries.push({ kind: 'gap', name, why: state, isFolder: true });
    else if (state === 'listed' && stored) entries.push({ kind: 'folder', name, id: stored.id });
  }
  return entries;
}

function fingerprintOf(folder: Folder, entries: Entry[]): string {
  const lines: string[] = [];
  for (const entry of entries) {
    if (entry.kind === 'file' && !entry.output) lines.push(`${entry.name}/${entry.mode} ${entry.id}\0`);
  }
  for (const { path, stored } of folder.folders) {
    if (stored && stored.fingerprint !== NO_FILES) lines.push(`${nameOf(path)}/${stored.fingerprint}\0`);
  }
  return createHash('sha1').update(lines.sort().join(''), 'latin1').digest('hex');
}

function uncoveredIn(folders: Folder[]): Uncovered[] {
  const uncovered: Uncovered[] = [];
  for (const folder of folders) {
    for (const { path, state } of [folder, ...folder.files]) {
      if (state === 'unreadable' || state === 'too_large') uncovered.push({ path: toText(path), why: state });
    }
  }
  return uncovered.sort((a, b) => (a.path < b.path ? -1 : 1));
}

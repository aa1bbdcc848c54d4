import { createHash } from 'node:crypto';
import type { Coverage } from './coverage.ts';
import type { IndexEntry } from './git-index.ts';
import type { GitObject } from './object-writer.ts';
import { nameOf } from './paths.ts';
import { encodeTree, type Entry, USUAL_PERMISSIONS } from './tree.ts';
import type { Folder, FolderTree } from './walk.ts';

const NO_FILES = createHash('sha1').digest('hex');

/** The folder as a checkpoint holds it. Its subfolders must have their trees already. */
export function treeOf(
  folder: Folder,
  files: IndexEntry[],
  coverage: Coverage,
): { tree: FolderTree; objects: GitObject[] } {
  const ignored = new Map([...folder.ignored, ...folder.copies].map((entry) => [entry.name, entry]));
  const entries: Entry[] = [...ignored.values(), ...folder.gaps];
  const sources: string[] = [];
  const holdsOutput = coverage.isOutputFolder(folder.path);
  for (const { path, id, mode } of files) {
    const name = nameOf(path);
    const output = holdsOutput && !coverage.isTracked(path);
    entries.push({ kind: 'file', name, id, mode, output });
    if (!output) sources.push(`${name}/${mode} ${id}\0`);
  }
  for (const { path, state, tree } of folder.folders) {
    const name = nameOf(path);
    if (state === 'unreadable') entries.push({ kind: 'gap', name, why: state, isFolder: true });
    if (state !== 'listed' || !tree) continue;
    entries.push({ kind: 'folder', name, id: tree.id });
    if (tree.fingerprint !== NO_FILES) sources.push(`${name}/${tree.fingerprint}\0`);
  }

  // The workspace folder itself is never restored.
  const objects = encodeTree(folder.path ? folder.permissions : USUAL_PERMISSIONS, entries);
  const fingerprint = createHash('sha1').update(sources.sort().join(''), 'latin1').digest('hex');
  return { tree: { id: objects[0].id, fingerprint }, objects };
}

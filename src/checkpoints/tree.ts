import type { ReadObject } from './object-reader.ts';
import { type GitObject, gitObject } from './object-writer.ts';
import type { RawPath } from './paths.ts';
import { LINK_MODE } from './stamp.ts';
import type { Uncovered } from './types.ts';

// A checkpoint is a git tree. What git cannot say about a folder (full permissions, build output, ignored
// files, what was there but not covered) is in a blob of notes, under the one name that no covered file can have.

export interface FileEntry {
  kind: 'file';
  name: string;
  id: string;
  mode: number;
  output: boolean;
  ignored?: true;
}

export interface FolderEntry {
  kind: 'folder';
  name: string;
  id: string;
}

/** Something that was there, but of which the checkpoint holds no copy. */
export interface Gap {
  kind: 'gap';
  name: string;
  why: Uncovered['why'];
  isFolder: boolean;
}

export type Entry = FileEntry | FolderEntry | Gap;

export interface Tree {
  permissions: number;
  entries: Map<string, Entry>;
}

interface Notes {
  permissions?: number;
  modes?: [name: string, mode: number][];
  output?: string[];
  ignored?: string[];
  gaps?: Gap[];
}

export const USUAL_PERMISSIONS = 0o755;
const NOTES = '.git';
const FOLDER_MODE = 0o40000;
const ID_BYTES = 20;

/** The tree object comes first, and then its notes, if it needs any. */
export function encodeTree(permissions: number, entries: Entry[]): [GitObject, ...GitObject[]] {
  const notes: Notes = permissions === USUAL_PERMISSIONS ? {} : { permissions };
  const rows: Row[] = [];
  for (const entry of entries.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
    if (entry.kind === 'gap') (notes.gaps ??= []).push(entry);
    else if (entry.kind === 'folder') rows.push({ ...entry, mode: FOLDER_MODE });
    else {
      rows.push(entry);
      if (entry.mode !== gitMode(entry.mode)) (notes.modes ??= []).push([entry.name, entry.mode]);
      if (entry.output) (notes.output ??= []).push(entry.name);
      if (entry.ignored) (notes.ignored ??= []).push(entry.name);
    }
  }
  if (Object.keys(notes).length === 0) return [treeObject(rows)];
  const blob = gitObject('blob', Buffer.from(JSON.stringify(notes)));
  return [treeObject([...rows, { name: NOTES, id: blob.id, mode: 0o100644 }]), blob];
}

export async function readTree(read: ReadObject, id: string): Promise<Tree> {
  const rows = parseRows(await read(id));
  const notesRow = rows.find(({ name }) => name === NOTES);
  const notes: Notes = notesRow ? JSON.parse((await read(notesRow.id)).toString()) : {};
  const modes = new Map(notes.modes);
  const [output, ignored] = [new Set(notes.output), new Set(notes.ignored)];
  const entries = new Map<string, Entry>(notes.gaps?.map((gap) => [gap.name, gap]));
  for (const { name, id, mode } of rows) {
    if (mode === FOLDER_MODE) entries.set(name, { kind: 'folder', name, id });
    else
      entries.set(name, {
        kind: 'file',
        name,
        id,
        mode: modes.get(name) ?? mode,
        output: output.has(name),
        ignored: ignored.has(name) || undefined,
      });
  }
  entries.delete(NOTES);
  return { permissions: notes.permissions ?? USUAL_PERMISSIONS, entries };
}

export interface CheckpointView {
  /** A path inside a folder that was not covered gives that folder's gap. */
  file(path: RawPath): Promise<FileEntry | Gap | undefined>;
  folder(path: RawPath): Promise<Tree | undefined>;
}

/** Looks paths up in a checkpoint, reading each tree on the way once. */
export function viewCheckpoint(read: ReadObject, checkpointId: string): CheckpointView {
  const trees = new Map<string, Promise<Tree>>();

  function tree(id: string): Promise<Tree> {
    const found = trees.get(id) ?? readTree(read, id);
    trees.set(id, found);
    return found;
  }

  async function find(path: RawPath): Promise<{ entry: Entry | undefined; isAbove: boolean }> {
    let entry: Entry | undefined = { kind: 'folder', name: '', id: checkpointId };
    for (const name of path.split('/')) {
      if (entry?.kind !== 'folder') return { entry, isAbove: true };
      entry = (await tree(entry.id)).entries.get(name);
    }
    return { entry, isAbove: false };
  }

  return {
    async file(path) {
      const { entry, isAbove } = await find(path);
      if (!isAbove) return asFile(entry);
      return entry?.kind === 'gap' && entry.isFolder ? entry : undefined;
    },
    async folder(path) {
      const { entry } = await find(path);
      return entry?.kind === 'folder' ? tree(entry.id) : undefined;
    },
  };
}

export function asFile(entry: Entry | undefined): FileEntry | Gap | undefined {
  return entry?.kind === 'file' || (entry?.kind === 'gap' && !entry.isFolder) ? entry : undefined;
}

export function asFolder(entry: Entry | undefined): FolderEntry | Gap | undefined {
  return entry?.kind === 'folder' || (entry?.kind === 'gap' && entry.isFolder) ? entry : undefined;
}

export const isSameFile = (a?: Omit<Row, 'name'>, b?: Omit<Row, 'name'>): boolean =>
  a?.id === b?.id && a?.mode === b?.mode;

/** The nearest mode that git knows. */
export function gitMode(mode: number): number {
  if (mode === LINK_MODE || mode === FOLDER_MODE) return mode;
  return mode & 0o100 ? 0o100755 : 0o100644;
}

interface Row {
  name: string;
  id: string;
  mode: number;
}

export function treeObject(rows: Row[]): GitObject {
  const key = ({ name, mode }: Row): string => (mode === FOLDER_MODE ? `${name}/` : name);
  const content = Buffer.allocUnsafe(rows.reduce((sum, { name }) => sum + name.length + 8 + ID_BYTES, 0));
  let end = 0;
  for (const { name, id, mode } of rows.toSorted((a, b) => (key(a) < key(b) ? -1 : 1))) {
    end += content.write(`${gitMode(mode).toString(8)} ${name}\0`, end, 'latin1');
    end += content.write(id, end, 'hex');
  }
  return gitObject('tree', content.subarray(0, end));
}

function parseRows(content: Buffer): Row[] {
  const rows: Row[] = [];
  for (let start = 0; start < content.length;) {
    const space = content.indexOf(0x20, start);
    const idStart = content.indexOf(0, space) + 1;
    if (space < 0 || idStart === 0) throw new Error('that id names no checkpoint');
    rows.push({
      mode: parseInt(content.toString('latin1', start, space), 8),
      name: content.toString('latin1', space + 1, idStart - 1),
      id: content.toString('hex', idStart, idStart + ID_BYTES),
    });
    start = idStart + ID_BYTES;
  }
  return rows;
}

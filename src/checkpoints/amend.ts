import type { ReadObject } from './object-reader.ts';
import type { GitObject } from './object-writer.ts';
import { parsePath, type RawPath } from './paths.ts';
import { encodeTree, type Entry, readTree, USUAL_PERMISSIONS, viewCheckpoint } from './tree.ts';
import type { Version } from './types.ts';

const REGULAR_FILE = 0o100000;

type Placed = [path: RawPath, entry: Entry | undefined];

/** The objects of a checkpoint that is `id` apart from `versions`. Its own tree comes last. */
export async function amend(
  read: ReadObject,
  id: string,
  versions: Version[],
  otherId = id,
): Promise<GitObject[]> {
  const views = [id, otherId].map((each) => viewCheckpoint(read, each));
  const objects: GitObject[] = [];

  async function place({ path: text, after, permissions }: Version): Promise<Placed> {
    const path = parsePath(text);
    if (after === null) return [path, undefined];
    const like = (await Promise.all(views.map((view) => view.file(path)))).find(
      (file) => file?.kind === 'file',
    );
    const mode = permissions === undefined && like ? like.mode : REGULAR_FILE | (permissions ?? 0o644);
    return [path, { output: false, ...like, kind: 'file', name: '', id: after, mode }];
  }

  async function rewrite(old: Entry | undefined, placed: Placed[]): Promise<string> {
    const { permissions, entries } =
      old?.kind === 'folder'
        ? await readTree(read, old.id)
        : { permissions: USUAL_PERMISSIONS, entries: new Map<string, Entry>() };
    const below = new Map<string, Placed[]>();
    for (const [path, entry] of placed) {
      const [name = '', ...rest] = path.split('/');
      if (rest.length > 0) (below.get(name) ?? below.set(name, []).get(name)!).push([rest.join('/'), entry]);
      else if (entry) entries.set(name, { ...entry, name });
      else entries.delete(name);
    }
    for (const [name, inside] of below)
      entries.set(name, { kind: 'folder', name, id: await rewrite(entries.get(name), inside) });
    const [tree, ...notes] = encodeTree(permissions, [...entries.values()]);
    objects.push(...notes, tree);
    return tree.id;
  }

  await rewrite({ kind: 'folder', name: '', id }, await Promise.all(versions.map(place)));
  return objects;
}

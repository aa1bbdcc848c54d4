import { LARGEST_FILE, capture } from './capture.ts';
import { type IndexEntry, decodeEntries } from './git-index.ts';
import type { Lending } from './lending.ts';
import type { ObjectWriter } from './object-writer.ts';
import { inParallel, inSlices } from './pacing.ts';
import { type RawPath, childOf, nameOf, onDisk } from './paths.ts';
import { type Look, type Sighting, isSameStamp, lookAtAll, settledStamp } from './stamp.ts';
import type { Gap } from './tree.ts';
import type { Folder } from './walk.ts';

export interface Examining {
  root: string;
  writer: ObjectWriter;
  /** As the sweep gave them. */
  suspects: Set<RawPath> | undefined;
  lending: Lending | undefined;
  /** Called as files are dealt with. It throws to cancel. */
  advance: (files: number) => void;
}

/** What is in a folder now. */
export interface Contents {
  folder: Folder;
  files: IndexEntry[];
  /** Those of `files` that are not as the folder remembers them. */
  fresh: IndexEntry[];
  gaps: Gap[];
  isChanged: boolean;
}

interface Suspect {
  contents: Contents;
  path: RawPath;
  before: IndexEntry | undefined;
}

/** Looks at the files of `folders` that may have changed, and stores those that have. */
export async function examine(context: Examining, folders: Folder[]): Promise<Contents[]> {
  const all: Contents[] = [];
  const suspects: Suspect[] = [];
  for (const folder of folders) {
    const contents: Contents = { folder, files: [], fresh: [], gaps: [], isChanged: folder.gaps.length > 0 };
    all.push(contents);
    const known = await decodeEntries(folder.files);
    if (known.offsets.size !== folder.names.length) contents.isChanged = true;
    for (const name of folder.names) {
      const path = childOf(folder.path, name);
      const before = known.offsets.size > 0 ? known.get(path) : undefined;
      if (!before) context.suspects?.add(path);
      if (before && context.suspects?.has(path) === false) contents.files.push(before);
      else suspects.push({ contents, path, before });
    }
    context.advance(contents.files.length);
  }
  for await (const slice of inSlices(suspects)) await examineSuspects(context, slice);
  return all;
}

async function examineSuspects(
  { root, writer, lending, advance }: Examining,
  suspects: Suspect[],
): Promise<void> {
  const looks = await lookAtAll(suspects.map(({ path }) => onDisk(root, path)));
  const changed: { suspect: Suspect; path: RawPath; seen: Sighting }[] = [];
  suspects.forEach((suspect, index) => {
    const { contents, path, before } = suspect;
    const seen: Look = looks[index] ?? 'missing';
    if (typeof seen === 'string') leaveOut(suspect, seen);
    else if (before && isSameStamp(before.stamp, seen.stamp)) contents.files.push(before);
    else if (seen.size > LARGEST_FILE) leaveOut(suspect, 'too_large');
    else changed.push({ suspect, path, seen });
  });

  const unread = lending
    ? await lending.lend(changed, ({ suspect, seen }, id) => record(suspect, seen, id))
    : changed;
  advance(suspects.length - unread.length);
  await inParallel(
    unread,
    async ({ suspect, path, seen }) => {
      const captured = await capture(writer, onDisk(root, path), seen, suspect.before?.id);
      if (typeof captured === 'string') leaveOut(suspect, captured);
      else record(suspect, captured.seen, captured.id);
      advance(1);
    },
    32,
  );
}

function record({ contents, path }: Suspect, seen: Sighting, id: string): void {
  const entry = { path, stamp: settledStamp(seen), mode: seen.mode, id };
  contents.files.push(entry);
  contents.fresh.push(entry);
  contents.isChanged = true;
}

function leaveOut({ contents, path }: Suspect, why: 'missing' | 'unreadable' | 'too_large'): void {
  if (why !== 'missing') contents.gaps.push({ kind: 'gap', name: nameOf(path), why, isFolder: false });
  contents.isChanged = true;
}

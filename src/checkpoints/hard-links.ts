import { link } from 'node:fs';
import { mkdir, readFile, readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { inParallel } from './pacing.ts';

interface Linking {
  /** Object folders. */
  from: string;
  to: string;
  isWanted: (id: string) => boolean;
  /** A run lends only the packs that are needed, or dead ones would be handed down for ever. */
  packs: 'all' | 'needed';
}

/** A larger one belongs to a pack of the user's, who lends it afresh. */
const LARGEST_OWN_PACK_INDEX = 1 << 20;

/**
 * Unlike git's alternates, hard links outlive the lender's pruning. This does what it can, and the
 * caller checks: the lender may be repacking, or on another file system.
 */
export async function linkObjects({ from, to, isWanted, packs }: Linking): Promise<void> {
  const list = (folder: string): Promise<string[]> => readdir(join(from, folder)).catch(() => []);
  const tryLink = (file: string): Promise<unknown> =>
    new Promise((resolve) => link(`${from}/${file}`, `${to}/${file}`, resolve));

  const prefixes = (await list('')).filter((name) => /^[0-9a-f]{2}$/.test(name));
  await inParallel(
    prefixes,
    async (prefix) => {
      const names = (await list(prefix)).filter((name) => isWanted(prefix + name));
      if (names.length > 0) await mkdir(join(to, prefix), { recursive: true });
      await Promise.all(names.map((name) => tryLink(`${prefix}/${name}`)));
    },
    4,
  );

  for (const name of (await list('pack')).filter((each) => each.endsWith('.idx'))) {
    if (packs === 'needed' && !(await holdsAny(join(from, 'pack', name), isWanted).catch(() => false)))
      continue;
    await tryLink(`pack/${name.replace(/idx$/, 'pack')}`);
    await tryLink(`pack/${name}`);
  }
}

/** Reads version 2 of the pack index in gitformat-pack(5). */
async function holdsAny(indexFile: string, isWanted: (id: string) => boolean): Promise<boolean> {
  if ((await stat(indexFile)).size > LARGEST_OWN_PACK_INDEX) return false;
  const index = await readFile(indexFile);
  const start = 8 + 256 * 4;
  const end = start + index.readUInt32BE(start - 4) * 20;
  for (let at = start; at < end; at += 20) if (isWanted(index.toString('hex', at, at + 20))) return true;
  return false;
}

import { randomUUID } from 'node:crypto';
import { chmod, chown, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { ignoreMissing } from './errors.ts';

/** For Ralph's own files and folders, which hold copies of what may be private. */
export const PRIVATE_FILE = { mode: 0o600 };
export const PRIVATE_FOLDER = { mode: 0o700, recursive: true };

/**
 * Other processes see all of the content or none of it, and with `flush`, so does the disk after a power cut.
 * A file that exists keeps its mode, its owner and links to it. A new one is private.
 */
export async function writeWhole(
  file: string,
  content: string | Buffer,
  { flush = false } = {},
): Promise<void> {
  const old = await stat(file).catch(ignoreMissing);
  const target = old ? await realpath(file) : file;
  const draft = join(dirname(target), `.ralph-${randomUUID()}.tmp`);
  try {
    await writeFile(draft, content, { ...PRIVATE_FILE, flush });
    if (old && process.getuid?.() === 0) await chown(draft, old.uid, old.gid);
    if (old) await chmod(draft, old.mode);
    await rename(draft, target);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
}

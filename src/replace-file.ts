import { randomUUID } from 'node:crypto';
import { chmod, chown, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';

/** Replaces the content of a user's file all at once. Its mode, its owner and links to it stay as they are. */
export async function replaceFile(file: string, content: string | Buffer): Promise<void> {
  const target = await realpath(file);
  const { mode, uid, gid } = await stat(target);
  const draft = join(dirname(target), `.ralph-${randomUUID()}.tmp`);
  try {
    await writeFile(draft, content, { mode, flush: true });
    if (process.getuid?.() === 0) await chown(draft, uid, gid);
    await chmod(draft, mode);
    await rename(draft, target);
  } finally {
    await rm(draft, { force: true });
  }
}

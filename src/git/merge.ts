import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Content, sameContent } from '../checkpoints/content.ts';
import { runProcess } from '../process/run.ts';

/** Makes the change from `base` to `theirs` in `ours`. */
export async function mergeContent(
  ours: Content,
  base: Content,
  theirs: Content,
): Promise<Content | 'conflict'> {
  if (sameContent(ours, base) || sameContent(ours, theirs)) return theirs;
  if (sameContent(theirs, base)) return ours;
  if (!ours || !base || !theirs) return 'conflict';

  const folder = await mkdtemp(join(tmpdir(), 'ralph-merge-'));
  try {
    await Promise.all(
      Object.entries({ ours, base, theirs }).map(([name, bytes]) => writeFile(join(folder, name), bytes)),
    );
    const merged: Buffer[] = [];
    const { exitCode } = await runProcess({
      command: { file: 'git', args: ['merge-file', '--stdout', 'ours', 'base', 'theirs'] },
      cwd: folder,
      onOutput(chunk, stream) {
        if (stream === 'stdout') merged.push(chunk);
      },
    });
    return exitCode === 0 ? Buffer.concat(merged) : 'conflict';
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Difference } from './changes.ts';
import { startGit, succeeded } from './git.ts';
import { readingEnv } from './object-reader.ts';
import { objectWriter } from './object-writer.ts';
import { toText } from './paths.ts';
import { gitMode, treeObject } from './tree.ts';
import type { StoreOptions } from './types.ts';

export async function renderPatch(
  run: StoreOptions,
  differences: Difference[],
  mebibytes: number,
): Promise<string> {
  const maxBytes = mebibytes << 20;
  if (differences.length === 0) return '';
  const patch = Buffer.concat([
    Buffer.from(differences.map(hiddenModeChange).join('')),
    await gitDiff(run, differences, maxBytes),
  ]);
  if (patch.length <= maxBytes) return patch.toString();
  const wholeLines = patch.toString('utf8', 0, patch.lastIndexOf('\n', maxBytes - 1) + 1);
  return `${wholeLines}[The diff is cut here, at ${mebibytes} MiB. Files changed in all: ${differences.length}.]\n`;
}

/** Git knows only whether a file is executable. */
function hiddenModeChange({ path, before, after }: Difference): string {
  if (!before || !after || before.mode === after.mode || gitMode(before.mode) !== gitMode(after.mode))
    return '';
  const [a, b] = ['a', 'b'].map((side) => quote(`${side}/${toText(path)}`));
  return `diff --git ${a} ${b}\nold mode ${before.mode.toString(8)}\nnew mode ${after.mode.toString(8)}\n`;
}

const quote = (path: string): string => (/[\0-\x1f"\\]/.test(path) ? JSON.stringify(path) : path);

/** Compares two throwaway trees that list just the changed files, so no path has to be an argument. */
async function gitDiff(run: StoreOptions, differences: Difference[], maxBytes: number): Promise<Buffer> {
  const scratch = await mkdtemp(join(tmpdir(), 'ralph-diff-'));
  try {
    await mkdir(join(scratch, 'pack'));
    const writer = objectWriter(run.storeFolder, scratch);
    const trees = (['before', 'after'] as const).map((side) =>
      treeObject(differences.flatMap(({ path, [side]: file }) => (file ? [{ ...file, name: path }] : []))),
    );
    for (const tree of trees) await writer.add(tree);
    await writer.flush();

    const settings = ['-c', 'core.quotePath=false', '-c', 'core.bigFileThreshold=8m'];
    const git = startGit(
      ['-C', run.storeFolder, ...settings, 'diff-tree', '-p', '-M', ...trees.map(({ id }) => id)],
      {
        env: { ...(await readingEnv(run)), GIT_OBJECT_DIRECTORY: scratch },
      },
    );
    const chunks: Buffer[] = [];
    let bytes = 0;
    git.stdout.on('data', (chunk: Buffer) => {
      if (bytes > maxBytes) git.kill();
      else chunks.push(chunk);
      bytes += chunk.length;
    });
    await succeeded(git).catch((error: unknown) => {
      if (bytes <= maxBytes) throw error;
    });
    return Buffer.concat(chunks);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Content, sameContent } from '../checkpoints/content.ts';
import { runProcess } from '../process/run.ts';

export type Side = 'ours' | 'theirs';

export interface Merged {
  /** With markers around each conflict. Undefined where the sides are not both text, and so cannot be marked. */
  content: Content | undefined;
  /** What each side has in each conflict, with one character for each byte. */
  conflicts: Record<Side, string | undefined>[];
}

const CONFLICT = /^<{7} Workspace\r?\n([^]*?)^={7}\r?\n([^]*?)^>{7} Run\r?$/gm;
/** git exits with the number of conflicts, up to this. */
const MOST_CONFLICTS = 127;

/** Makes the change from `base` to `theirs` in `ours`. With `favoured`, that side wins each conflict. */
export async function mergeContent(
  ours: Content,
  base: Content,
  theirs: Content,
  favoured?: Side,
): Promise<Merged> {
  if (sameContent(ours, base) || sameContent(ours, theirs)) return { content: theirs, conflicts: [] };
  if (sameContent(theirs, base)) return { content: ours, conflicts: [] };

  const merged = ours && theirs && (await mergeText({ ours, base: base ?? Buffer.of(), theirs }, favoured));
  if (merged) return merged;
  if (favoured) return { content: { ours, theirs }[favoured], conflicts: [] };
  return {
    content: undefined,
    conflicts: [{ ours: ours?.toString('latin1'), theirs: theirs?.toString('latin1') }],
  };
}

async function mergeText(versions: Record<Side | 'base', Buffer>, favoured?: Side): Promise<Merged | null> {
  const folder = await mkdtemp(join(tmpdir(), 'ralph-merge-'));
  try {
    await Promise.all(Object.entries(versions).map(([name, bytes]) => writeFile(join(folder, name), bytes)));
    const options = [
      '--stdout',
      '-L',
      'Workspace',
      '-L',
      'Base',
      '-L',
      'Run',
      ...(favoured ? [`--${favoured}`] : []),
    ];
    const chunks: Buffer[] = [];
    const { exitCode } = await runProcess({
      command: {
        file: 'git',
        args: ['-c', 'merge.conflictStyle=merge', 'merge-file', ...options, 'ours', 'base', 'theirs'],
      },
      cwd: folder,
      onOutput(chunk, stream) {
        if (stream === 'stdout') chunks.push(chunk);
      },
    });
    if (exitCode === null || exitCode > MOST_CONFLICTS) return null;
    const content = Buffer.concat(chunks);
    const marked = exitCode === 0 ? [] : [...content.toString('latin1').matchAll(CONFLICT)];
    return { content, conflicts: marked.map(([, ours, theirs]) => ({ ours, theirs })) };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

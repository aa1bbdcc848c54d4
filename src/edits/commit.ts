import { randomUUID } from 'node:crypto';
import { lstat, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { contentOf } from '../checkpoints/content.ts';
import { inParallel } from '../checkpoints/pacing.ts';
import type { FileChange } from '../checkpoints/types.ts';
import { ignoreMissing, messageOf, RalphError } from '../errors.ts';
import { mergeContent } from '../git/merge.ts';
import { findRepository, hasIdentity, runUserGit, userGit } from '../git/user-git.ts';
import { NO_HOOKS } from '../git/worktree.ts';
import { createMasker } from '../logs/mask.ts';
import type { Context } from '../run/context.ts';
import { oneLine } from '../text.ts';

const HOOKS_TIMEOUT_MS = 10 * 60_000;
const STAND_IN_IDENTITY = ['user.name=Ralph', 'user.email=ralph@localhost'];

/** A file's version in an index, as `<mode> <blob id>`. Null where it has none. */
type Entry = string | null;
type MergeEntry = (staged: Entry, change: FileChange) => Promise<Entry | false>;

/**
 * Commits these changes and nothing else: what the user has staged or edited, even in the same files, stays staged or
 * edited. A file whose change cannot be told apart from the user's is `leftOut`. On Ralph's own branch, where that
 * would drop work, a tracked one is committed whole and is `tangled`; there the user's hooks do not run either.
 */
export async function commitChanges(
  context: Context,
  changes: FileChange[],
  subject: string,
  { onOwnBranch = false } = {},
): Promise<{ leftOut: string[]; tangled: string[] }> {
  const { root, signal } = context;
  const scratch = await mkdtemp(join(tmpdir(), 'ralph-commit-'));
  try {
    const place = { root, prefix: (await findRepository(root))?.prefix ?? '' };
    const tangled = new Set<string>();
    const merge = entryMerger(context, place.prefix, scratch, onOwnBranch ? tangled : null);
    const env = { GIT_INDEX_FILE: join(scratch, 'index') };
    const fromHead = userGit(root, env);
    const hasHead = await fromHead.revparse(['--verify', '--quiet', 'HEAD']).catch(() => '');
    await fromHead.raw('read-tree', hasHead ? 'HEAD' : '--empty');

    const leftOut = await stage(place, env, changes, merge);
    if (await fromHead.diff(['--cached', '--name-only'])) {
      const settings = onOwnBranch ? [NO_HOOKS, ...((await hasIdentity(root)) ? [] : STAND_IN_IDENTITY)] : [];
      const args = [
        ...settings.flatMap((setting) => ['-c', setting]),
        'commit',
        `--message=${oneLine(subject, 200)}`,
      ];
      await runUserGit(root, args, { env, signal, timeoutMs: HOOKS_TIMEOUT_MS });
    }
    // Otherwise the user's own index would show the commit as being undone.
    if (!onOwnBranch)
      await stage(
        place,
        {},
        changes.filter(({ path }) => !leftOut.has(path)),
        merge,
      );
    return { leftOut: [...leftOut].sort(), tangled: [...tangled].sort() };
  } catch (error) {
    const why = oneLine(createMasker()(messageOf(error)), 1000);
    throw new RalphError('tasks', `The work is in place, but could not be committed: ${why}`);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** Merges each change into the version in the index that `env` names, and gives the paths where that conflicts. */
async function stage(
  { root, prefix }: { root: string; prefix: string },
  env: Record<string, string>,
  changes: FileChange[],
  merge: MergeEntry,
): Promise<Set<string>> {
  const listing = (await userGit(root, env).raw('ls-files', '--stage', '-z')).matchAll(
    /(\d+ \w+) \d\t([^\0]+)\0/g,
  );
  const index = new Map(Array.from(listing, ([, entry, path]) => [path, entry]));

  const conflicts = new Set<string>();
  const updates: string[] = [];
  await inParallel(changes, async (change) => {
    const staged = index.get(change.path) ?? null;
    const merged = await merge(staged, change);
    if (merged === false) conflicts.add(change.path);
    // Mode 0 removes an entry.
    else if (merged !== staged)
      updates.push(`${merged ?? staged!.replace(/^\d+/, '0')}\t${prefix}${change.path}\0`);
  });
  await runUserGit(root, ['update-index', '-z', '--index-info'], { env, input: updates.sort().join('') });
  return conflicts;
}

/** False is a conflict, unless `tangled` takes it. Results are remembered, since the user's index mostly holds what HEAD does. */
function entryMerger(
  { root, checkpoints }: Context,
  prefix: string,
  scratch: string,
  tangled: Set<string> | null,
): MergeEntry {
  const git = userGit(root);
  const known = new Map<string, Promise<Entry | false>>();

  const merge: MergeEntry = async (staged, { path, before, after }) => {
    const [stagedMode, stagedBlob] = staged?.split(' ') ?? [];
    const filters = stagedMode === '120000' ? ['blob'] : ['--filters', `--path=${prefix}${path}`];
    const whole = await contentOf(checkpoints, after);
    const ours = stagedBlob ? await git.binaryCatFile([...filters, stagedBlob]) : null;
    const { content, conflicts } = await mergeContent(ours, await contentOf(checkpoints, before), whole);
    if (conflicts.length > 0 && !(staged && tangled?.add(path))) return false;
    const merged = conflicts.length > 0 ? whole : content;
    if (!merged) return null;

    const mode = await modeOf(join(root, path), stagedMode);
    const file = join(scratch, randomUUID());
    await writeFile(file, merged);
    const blob = await git.raw(
      'hash-object',
      '-w',
      mode === '120000' ? '--no-filters' : `--path=${path}`,
      file,
    );
    return `${mode} ${blob.trim()}`;
  };

  return (staged, change) => {
    const key = `${staged} ${change.path}`;
    if (!known.has(key)) known.set(key, merge(staged, change));
    return known.get(key)!;
  };
}

async function modeOf(file: string, stagedMode?: string): Promise<string> {
  const info = await lstat(file).catch(ignoreMissing);
  if (info?.isSymbolicLink()) return '120000';
  if (!info || process.platform === 'win32') return stagedMode ?? '100644';
  return info.mode & 0o100 ? '100755' : '100644';
}

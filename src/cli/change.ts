import { relative, resolve, sep } from 'node:path';
import { createInterface } from 'node:readline/promises';
import type { RestoreResult } from '../checkpoints/types.ts';
import { RalphError } from '../errors.ts';
import type { ConfirmOverwrite } from '../loop/revert.ts';
import { addNote, stopJob, tellJob } from '../runs/control.ts';
import { attemptsOf, canResume, type Job, liveJobIds, loadJob } from '../runs/job.ts';
import { deleteJob, jobWithLatestUndo } from '../runs/retention.ts';
import { describeTarget, revertJob, undoRevert } from '../runs/revert.ts';
import { openWorkspace, type Workspace } from '../runs/workspace.ts';
import { plural, someOf } from '../text.ts';
import { applyWorktree } from '../worktrees/apply.ts';
import { discardWorktree, keepWorktree } from '../worktrees/close.ts';
import type { RunOption } from './options.ts';
import { print, tell } from './output.ts';

const PATHS_SHOWN = 50;

export async function stop(options: RunOption): Promise<void> {
  const { workspace, id } = await liveOrLatest(options);
  print((await stopJob(workspace, id)) ? `Stopped run ${id}.` : `Run ${id} is not live.`);
}

export async function pause(options: RunOption): Promise<void> {
  const { workspace, id } = await liveOrLatest(options);
  if (!(await liveJobIds(workspace)).includes(id)) return print(`Run ${id} is not live.`);
  await tellJob(workspace, id, { type: 'pause' });
  print(`Run ${id} pauses after its current attempt.`);
}

export async function note(text: string, options: RunOption): Promise<void> {
  const { workspace, id } = await liveOrLatest(options);
  if (!canResume(await loadJob(workspace, id)))
    throw new RalphError('usage', `Run ${id} is finished, so it has no next prompt.`);
  await addNote(workspace, id, { text });
  print(`The note goes into the next prompt of run ${id}.`);
}

export async function revert(
  attempt: number | undefined,
  files: string[],
  options: RunOption & { undo?: boolean; yes?: boolean },
): Promise<void> {
  if (Boolean(options.undo) === (attempt !== undefined)) {
    throw new RalphError('usage', 'Give either the number of an attempt (0 is before the run) or --undo.');
  }
  const workspace = await openWorkspace('.');
  const confirm = confirmer(options.yes);

  if (attempt === undefined) {
    const { id } = await loadJob(workspace, options.run ?? (await jobWithLatestUndo(workspace)));
    return reportRestore(await undoRevert(workspace, id, confirm), 'how they were before');
  }
  const job = await loadJob(workspace, options.run);
  const target = {
    to: 'after',
    attempt,
    paths: files.length > 0 ? changedPaths(workspace, job, files) : undefined,
  } as const;
  const result = await revertJob(workspace, job.id, target, confirm);
  reportRestore(result, describeTarget(target));
  if (result?.restored.length) print('"ralph-loop revert --undo" takes this back.');
}

export async function finishWorktree(
  action: 'apply' | 'keep' | 'discard',
  options: RunOption,
): Promise<void> {
  const workspace = await openWorkspace('.');
  const { id, worktree } = await loadJob(workspace, options.run);
  if (action === 'keep') return print(`The work is on the branch ${await keepWorktree(workspace, id)}.`);
  if (action === 'discard') {
    await discardWorktree(workspace, id);
    return print(`Discarded the worktree of run ${id}.`);
  }

  const { applied, conflicts } = await applyWorktree(workspace, id);
  if (conflicts.length === 0)
    return print(`Applied ${plural(applied.length, 'file')}. "ralph-loop revert --undo" takes this back.`);
  tell(`Nothing was applied, because these conflict with your own changes:\n${listed(conflicts)}`);
  if (!worktree?.closed)
    tell(
      `Settle them here or in ${worktree?.root} and apply again, or keep the work as a branch and merge that.`,
    );
  process.exitCode = 1;
}

export async function deleteRun(id: string): Promise<void> {
  await deleteJob(await openWorkspace('.'), id);
  print(`Deleted run ${id}.`);
}

/** An older run that was resumed is the one that the user means, if it is the only one live. */
async function liveOrLatest({ run }: RunOption): Promise<{ workspace: Workspace; id: string }> {
  const workspace = await openWorkspace('.');
  const live = await liveJobIds(workspace);
  if (!run && live.length > 1)
    throw new RalphError('usage', `Several runs are live: ${live.join(', ')}. Choose one with --run.`);
  return { workspace, id: (await loadJob(workspace, run ?? live[0])).id };
}

function confirmer(yes = false): ConfirmOverwrite {
  return async (paths) => {
    tell(`These files hold edits that the run did not make, which this overwrites:\n${listed(paths)}`);
    if (yes) return true;
    if (!process.stdin.isTTY)
      throw new RalphError(
        'usage',
        'Nothing was changed. Add --yes to go ahead; "revert --undo" then brings the edits back.',
      );
    const terminal = createInterface({ input: process.stdin, output: process.stderr });
    const answer = await terminal.question('Go ahead? It can be undone. [y/N] ').catch(() => '');
    terminal.close();
    return /^y(es)?$/i.test(answer.trim());
  };
}

/** The files that the job changed, among the files and folders that the user named. */
function changedPaths({ root }: Workspace, job: Job, names: string[]): string[] {
  const changed = [
    ...new Set(attemptsOf(job).flatMap(({ attempt }) => attempt.changes.map(({ path }) => path))),
  ];
  return names.flatMap((name) => {
    const wanted = relative(root, resolve(root, name)).split(sep).join('/');
    const matches = changed.filter((path) => !wanted || path === wanted || path.startsWith(`${wanted}/`));
    if (matches.length === 0) throw new RalphError('usage', `Run ${job.id} did not change ${name}.`);
    return matches;
  });
}

function reportRestore(result: RestoreResult | null, target: string): void {
  if (!result) return print('Nothing was changed.');
  const { restored, skipped } = result;
  if (restored.length > 0) print(`Put the files back to ${target}:\n${listed(restored)}`);
  else if (skipped.length === 0) print(`The files are already ${target}.`);
  if (skipped.length > 0)
    print(`Left alone: ${someOf(skipped.map(({ path, why }) => `${path} (${why.replaceAll('_', ' ')})`))}.`);
}

function listed(paths: string[]): string {
  const more = paths.length > PATHS_SHOWN ? [`and ${paths.length - PATHS_SHOWN} more`] : [];
  return [...paths.slice(0, PATHS_SHOWN), ...more].map((line) => `  ${line}`).join('\n');
}

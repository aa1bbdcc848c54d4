import { relative, resolve, sep } from 'node:path';
import { createInterface } from 'node:readline/promises';
import { pathsOf } from '../checkpoints/content.ts';
import type { Answer, Ask, Reverted } from '../edits/revert.ts';
import { addNote, stopRun, tellRun } from '../engine/control.ts';
import type { Workspace } from '../engine/places.ts';
import { deleteRun, runWithLatestUndo } from '../engine/retention.ts';
import { describeTarget, revertRun, undoRevert } from '../engine/revert.ts';
import { liveRunIds, loadRun } from '../engine/runs.ts';
import { openWorkspace } from '../engine/workspace.ts';
import { applyWorktree, discardWorktree, keepWorktree } from '../engine/worktree-finish.ts';
import { RalphError } from '../errors.ts';
import { canResume } from '../run/queries.ts';
import type { Run } from '../run/state.ts';
import { describeApplied, describeSkipped, QUESTIONS } from '../view/reverts.ts';
import type { RunOption } from './options.ts';
import { print, tell } from './output.ts';

const PATHS_SHOWN = 50;

interface Answers {
  yes?: boolean;
  keepMine?: boolean;
}

export async function stop(options: RunOption): Promise<void> {
  const { workspace, id } = await liveOrLatest(options);
  print((await stopRun(workspace, id)) ? `Stopped run ${id}.` : `Run ${id} is not live.`);
}

export async function pause(options: RunOption): Promise<void> {
  const { workspace, id } = await liveOrLatest(options);
  if (!(await liveRunIds(workspace)).includes(id)) return print(`Run ${id} is not live.`);
  await tellRun(workspace, id, 'pause');
  print(`Run ${id} pauses after its current attempt.`);
}

export async function note(text: string, options: RunOption): Promise<void> {
  const { workspace, id } = await liveOrLatest(options);
  if (!canResume(await loadRun(workspace, id)))
    throw new RalphError('usage', `Run ${id} is finished, so it has no next prompt.`);
  await addNote(workspace, id, { text });
  print(`The note goes into the next prompt of run ${id}.`);
}

export async function revert(
  attempt: number | undefined,
  files: string[],
  options: RunOption & Answers & { undo?: boolean },
): Promise<void> {
  if (Boolean(options.undo) === (attempt !== undefined)) {
    throw new RalphError('usage', 'Give either the number of an attempt (0 is before the run) or --undo.');
  }
  const workspace = await openWorkspace('.');
  const ask = asker(options);

  if (attempt === undefined) {
    const { id } = await loadRun(workspace, options.run ?? (await runWithLatestUndo(workspace)));
    return reportRestore(await undoRevert(workspace, id, ask), 'how they were before');
  }
  const run = await loadRun(workspace, options.run);
  const target = {
    to: 'after',
    attempt,
    paths: files.length > 0 ? changedPaths(workspace, run, files) : undefined,
  } as const;
  const result = await revertRun(workspace, run.id, target, ask);
  reportRestore(result, describeTarget(target));
  if (result?.restored.length) print('"ralph-loop revert --undo" takes this back.');
}

export async function finishWorktree(
  action: 'apply' | 'keep' | 'discard',
  options: RunOption & { markers?: boolean },
): Promise<void> {
  const workspace = await openWorkspace('.');
  const { id, worktree } = await loadRun(workspace, options.run);
  if (action === 'keep') {
    const { branch, remarks } = await keepWorktree(workspace, id);
    return print([`The work is on the branch ${branch}.`, ...remarks].join('\n'));
  }
  if (action === 'discard') {
    await discardWorktree(workspace, id);
    return print(`Discarded the worktree of run ${id}.`);
  }

  const result = await applyWorktree(workspace, id, options);
  if (result.conflicts.length > 0) process.exitCode = 1;
  if (result.applied) return print(`${describeApplied(result)} "ralph-loop revert --undo" takes this back.`);
  const where = worktree?.closed ? 'here' : `here or in ${worktree?.root}`;
  tell(
    `${describeApplied(result)}\nWrite those lines as you want them, ${where}, and apply again. Or add --markers to have both sides marked in the files.`,
  );
}

export async function deleteById(id: string): Promise<void> {
  await deleteRun(await openWorkspace('.'), id);
  print(`Deleted run ${id}.`);
}

/** An older run that was resumed is the one that the user means, if it is the only one live. */
async function liveOrLatest({ run }: RunOption): Promise<{ workspace: Workspace; id: string }> {
  const workspace = await openWorkspace('.');
  const live = await liveRunIds(workspace);
  if (!run && live.length > 1)
    throw new RalphError('usage', `Several runs are live: ${live.join(', ')}. Choose one with --run.`);
  return { workspace, id: (await loadRun(workspace, run ?? live[0])).id };
}

function asker({ yes, keepMine }: Answers): Ask {
  return async ({ about, paths }) => {
    tell(`${QUESTIONS[about]}:\n${listed(paths)}`);
    if (yes ?? keepMine) return yes ? 'overwrite' : 'keep';
    if (process.stdin.isTTY) return askAtTerminal();
    if (about === 'edits')
      throw new RalphError(
        'usage',
        'Nothing was changed. Add --keep-mine to keep those edits, or --yes to overwrite them; "revert --undo" then brings them back.',
      );
    tell('They stay as they are. With --yes they are put back too.');
    return 'keep';
  };
}

async function askAtTerminal(): Promise<Answer> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const typed = await terminal
    .question('Overwrite them? It can be undone. [y]es, [k]eep mine, [N]o: ')
    .catch(() => '');
  terminal.close();
  return /^\s*y/i.test(typed) ? 'overwrite' : /^\s*k/i.test(typed) ? 'keep' : 'cancel';
}

/** The files that the run changed, among the files and folders that the user named. */
function changedPaths({ root }: Workspace, run: Run, names: string[]): string[] {
  const changed = [...new Set(run.ledger.flatMap(({ changes }) => pathsOf(changes)))];
  return names.flatMap((name) => {
    const wanted = relative(root, resolve(root, name)).split(sep).join('/');
    const matches = changed.filter((path) => !wanted || path === wanted || path.startsWith(`${wanted}/`));
    if (matches.length === 0) throw new RalphError('usage', `Run ${run.id} did not change ${name}.`);
    return matches;
  });
}

function reportRestore(result: Reverted | null, target: string): void {
  if (!result) return print('Nothing was changed.');
  const { restored, skipped } = result;
  if (restored.length > 0) print(`Put the files back to ${target}:\n${listed(restored)}`);
  else if (skipped.length === 0) print(`The files are already ${target}.`);
  if (skipped.length > 0) print(describeSkipped(result));
}

function listed(paths: string[]): string {
  const more = paths.length > PATHS_SHOWN ? [`and ${paths.length - PATHS_SHOWN} more`] : [];
  return [...paths.slice(0, PATHS_SHOWN), ...more].map((line) => `  ${line}`).join('\n');
}

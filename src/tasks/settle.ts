import { resolve } from 'node:path';
import type { FileChange } from '../checkpoints/types.ts';
import { checkpointOwnEdits } from '../loop/attribution.ts';
import type { RunFiles } from '../loop/context.ts';
import type { Ending } from '../loop/ending.ts';
import { takeOut } from '../loop/revert.ts';
import type { LiveSession } from '../runs/drive.ts';
import { type Session, withRun } from '../runs/session.ts';
import { someOf } from '../text.ts';
import { commitChanges } from './commit.ts';
import { readTasks, setTaskDone } from './files/task-file.ts';
import type { Task } from './files/types.ts';
import type { ListState } from './list-state.ts';

/** Ticks a verified task and, if asked, commits it. Safe to repeat. Gives a remark for the user, or nothing. */
export function settleVerified(
  session: LiveSession,
  runId: string,
  { plan }: ListState,
  task: Task,
): Promise<string> {
  return withRun(session, runId, async (files) => {
    await tick(files, plan.file, task);
    if (!plan.commit) return '';
    const tangled = await commitChanges(files, netChanges(files), task.title, session.signal);
    // A task file that git does not track is never committed, which is not worth a remark.
    const leftOut = tangled.filter((path) => path !== plan.file);
    return leftOut.length > 0
      ? `Left out of the commit, as they are tangled with uncommitted work: ${someOf(leftOut)}.`
      : '';
  });
}

/** Takes a stuck task's changes out of the workspace. They stay in its checkpoints. Safe to repeat. */
export function setAside(session: Session, runId: string, ending: Ending): Promise<string> {
  return withRun(session, runId, async (files) => {
    const [first] = files.run.attempts;
    const kept = first ? await takeOut(files, 'set_aside', first) : [];
    return (
      reasonFor(ending) +
      (kept.length > 0 ? ` Left in place, as they also hold other edits: ${someOf(kept)}.` : '')
    );
  });
}

function reasonFor({ cause, message }: Ending): string {
  if (cause === 'blocked') return `The agent asks (answer with a note): ${message}`;
  return cause === 'nothing_changed' ? `${message} If the task is already done, tick it.` : message;
}

async function tick(files: RunFiles, path: string, task: Task): Promise<void> {
  if (files.run.history.some(({ by }) => by === 'tick')) return;
  const file = resolve(files.root, path);
  // The user may have reworded or removed it while the list was stopped.
  if ((await readTasks(file)).some(({ id }) => id === task.id)) await setTaskDone(file, task.id, true);
  await checkpointOwnEdits(files, 'task_ticked', (changed) => changed === path);
}

/** Each file that the run changed, from its first version to its last. */
function netChanges({ run }: RunFiles): FileChange[] {
  const net = new Map<string, FileChange>();
  for (const change of run.history.flatMap(({ changes }) => changes)) {
    const first = net.get(change.path) ?? change;
    if (!change.output) net.set(change.path, { ...change, before: first.before });
  }
  return [...net.values()];
}

import { resolve } from 'node:path';
import { Journal } from '../journal/journal.ts';
import { CANCELLED, type Ending, endingFor, needsPerson } from '../loop/ending.ts';
import type { Amendments } from '../loop/plan.ts';
import { wasJustReverted } from '../loop/queries.ts';
import type { RunState } from '../loop/state.ts';
import { createRun, driveRun, type LiveSession } from '../runs/drive.ts';
import { JobReader } from '../runs/job.ts';
import type { Session } from '../runs/session.ts';
import { listJournal } from '../runs/workspace.ts';
import { readTasks } from './files/task-file.ts';
import { isStuck, nextListStep, passedEnding } from './list-policy.ts';
import { isDone, type ListEvent, listFold, type ListPlan, type ListState, taskRunId } from './list-state.ts';
import { setAside, settleVerified } from './settle.ts';
import { planForTask } from './task-plan.ts';
import { changedTasks, takeBackTicks } from './ticks.ts';

type ListJournal = Journal<ListState, ListEvent>;

export function createList({ workspace, jobId }: Session, plan: ListPlan): Promise<void> {
  const first: ListEvent = { type: 'list_started', id: jobId, plan };
  return Journal.create(listJournal(workspace, jobId), first);
}

/** Works through a task list by making each task an ordinary run. */
export async function driveList(session: LiveSession, resume?: Amendments): Promise<void> {
  const journal = await Journal.open(listJournal(session.workspace, session.jobId), listFold);
  try {
    const ending = await takeTasks(session, journal, resume).catch((error: unknown) =>
      endingFor(error, session.signal),
    );
    await journal.append({ type: 'list_ended', ...ending });
  } finally {
    await journal.close();
  }
}

async function takeTasks(session: LiveSession, journal: ListJournal, resume?: Amendments): Promise<Ending> {
  const list = journal.state;
  const reader = new JobReader(session.workspace, session.jobId);
  const readRuns = async (): Promise<RunState[]> => (await reader.read())!.runs;
  const wasClosing = list.ending !== null && list.open?.task === null;
  if (resume) await journal.append({ type: 'list_resumed', ...resume });
  await session.prepare();
  // Task files are often ignored, and their ticks must still be reverted and applied with the work.
  await session.checkpoints.cover(list.plan.file);
  if (wasClosing || (await lostItsFooting(session, list, await readRuns())))
    await followFile(session, journal);

  for (;;) {
    if (list.open) {
      const ending = await finishOpenRun(session, journal, await readRuns(), resume);
      if (ending) return ending;
    }
    await followFile(session, journal);
    const step = nextListStep(list, await readRuns());
    if (step.type === 'end') return step.ending;
    if (session.signal.aborted) return CANCELLED;
    if (session.mailroom.pauseRequested) return needsPerson('paused', 'Paused between tasks.');
    await journal.append(step);
  }
}

/** Gives an ending only if it is the whole list's. */
async function finishOpenRun(
  session: LiveSession,
  journal: ListJournal,
  runs: RunState[],
  resume?: Amendments,
): Promise<Ending | null> {
  const list = journal.state;
  const { index, task } = list.open!;
  const runId = taskRunId(list.id, index);
  const existing = runs[index];
  if (!existing) {
    const previous = runs[index - 1];
    const carried = previous && { spent: previous.spent, lessons: previous.lessons, notes: previous.notes };
    await createRun(session, runId, planForTask(list, task), carried);
  }

  // A task whose run had ended is only settled, however often the settling is interrupted.
  const settling =
    task &&
    existing?.ending &&
    (existing.ending.reason === 'verification_passed'
      ? !wasJustReverted(existing)
      : isStuck(existing.ending));
  const { ending } = settling
    ? { ending: existing.ending! }
    : await driveRun(session, runId, {
        resume: existing && (resume ?? {}),
        afterCall: (loop) => takeBackTicks(loop, list, loop.logFolder),
      });

  if (ending.reason === 'verification_passed') {
    if (!task) return passedEnding(list);
    const why = await settleVerified(session, runId, list, task.task);
    await journal.append({ type: 'task_settled', taskId: task.task.id, status: 'verified', why });
    return null;
  }
  if (!task || !isStuck(ending)) return ending;
  const why = await setAside(session, runId, ending);
  await journal.append({ type: 'task_settled', taskId: task.task.id, status: 'set_aside', why });
  return null;
}

/** Whether a revert took out earlier tasks, which the open run's baseline still counts on. */
async function lostItsFooting({ root }: Session, list: ListState, runs: RunState[]): Promise<boolean> {
  const run = list.open && runs[list.open.index];
  if (!run || !wasJustReverted(run)) return false;
  const done = new Set(list.tasks.filter(isDone).map(({ task }) => task.id));
  return (await readTasks(resolve(root, list.plan.file))).some((task) => !task.done && done.has(task.id));
}

/** The agent's ticks are always taken back, so between tasks the file says what the user wants. */
async function followFile({ root }: Session, journal: ListJournal): Promise<void> {
  const tasks = await changedTasks(root, journal.state);
  if (tasks) await journal.append({ type: 'tasks_changed', tasks });
}

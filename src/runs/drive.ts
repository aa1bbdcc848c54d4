import { mkdir } from 'node:fs/promises';
import type { Activity, Agent } from '../agents/types.ts';
import type { SnapshotOptions } from '../checkpoints/types.ts';
import { Journal } from '../journal/journal.ts';
import type { Loop } from '../loop/context.ts';
import type { Ending } from '../loop/ending.ts';
import type { Carried, RunEvent, RunEventBody } from '../loop/events.ts';
import type { Amendments, RunPlan } from '../loop/plan.ts';
import { runLoop } from '../loop/runner.ts';
import type { RunState } from '../loop/state.ts';
import type { Mailroom } from './mailroom.ts';
import { branchOf, type Session, withRun } from './session.ts';
import { logFolder, runJournal } from './workspace.ts';

/** What a front end gives a job, and hears from it. Everything else it reads from the journals. */
export interface Host {
  /** Stops the job. */
  signal?: AbortSignal;
  /** The agent named "vscode". Only the editor has one. */
  builtinAgent?(model: string | undefined): Promise<Agent>;
  /** Called once each event is written. */
  onEvent?(event: RunEventBody, run: RunState): void;
  onActivity?: (activity: Activity) => void;
  onCheckpointProgress?: SnapshotOptions['onProgress'];
}

/** A job while it runs. */
export interface LiveSession extends Session {
  host: Host;
  agents: Agent[];
  mailroom: Mailroom;
  signal: AbortSignal;
  /** Makes `root` ready to work in. */
  prepare(): Promise<void>;
}

export async function createRun(
  session: Session,
  id: string,
  plan: RunPlan,
  carried?: Carried,
): Promise<void> {
  const first: RunEvent = {
    type: 'run_started',
    id,
    plan,
    carried,
    branch: await branchOf(session),
    elapsedMs: 0,
  };
  await mkdir(logFolder(session.workspace, id), { recursive: true });
  await Journal.create(runJournal(session.workspace, id), first);
}

/** Takes one run to an ending. With `resume`, it first picks the run up from a stop or a crash. */
export function driveRun(
  session: LiveSession,
  runId: string,
  { resume, afterCall }: { resume?: Amendments; afterCall?: (loop: Loop) => Promise<void> },
): Promise<{ ending: Ending; run: RunState }> {
  const { host, agents, mailroom, signal } = session;
  return withRun(session, runId, async (files) => {
    const { run } = files;
    const loop: Loop = {
      ...files,
      logFolder: logFolder(session.workspace, runId),
      agents,
      signal,
      async record(event) {
        await files.record(event);
        host.onEvent?.(event, run);
      },
      collectMessages: () => mailroom.collect(),
      onActivity: host.onActivity,
      onCheckpointProgress: host.onCheckpointProgress,
      afterCall: afterCall && (() => afterCall(loop)),
    };

    if (resume) {
      await files.noticeCrash();
      await loop.record({ type: 'run_resumed', branch: await files.readBranch(), ...resume });
    }
    files.startClock();
    mailroom.recipient = loop;
    try {
      return { ending: await runLoop(loop, () => prepare(session, loop)), run };
    } finally {
      await mailroom.release();
    }
  });
}

async function prepare(session: LiveSession, loop: Loop): Promise<void> {
  for (const text of session.agents.flatMap(({ notices }) => notices.splice(0))) {
    if (!loop.run.notices.includes(text)) await loop.record({ type: 'notice', text });
  }
  await session.prepare();
}

import { openCheckpoints } from '../checkpoints/store.ts';
import type { Checkpoints } from '../checkpoints/types.ts';
import { acquireLock } from '../journal/lock.ts';
import type { RunFiles } from '../loop/context.ts';
import { type Job, loadJob, rootOf } from './job.ts';
import { openRecorder, type RunRecorder } from './recorder.ts';
import { locksFolder, readBranch, storeFolder, type Workspace } from './workspace.ts';

/** The sole right to change a job's files and journals. */
export interface Session {
  workspace: Workspace;
  jobId: string;
  root: string;
  checkpoints: Checkpoints;
  close(): Promise<void>;
}

/** `root` is the workspace or the job's worktree. Sessions on different roots do not exclude each other. */
export async function openSession(
  workspace: Workspace,
  jobId: string,
  root: string,
  running: boolean,
): Promise<Session> {
  const scope = root === workspace.root ? 'workspace' : jobId;
  const checkpoints = await checkpointsOf(workspace, jobId, root);
  const release = await acquireLock(locksFolder(workspace), { scope, jobId, running });
  return { workspace, jobId, root, checkpoints, close: () => checkpoints.close().finally(release) };
}

/** Does a short job under the lock, on the job as it stands once the lock is held. */
export async function withSession<T>(
  workspace: Workspace,
  jobId: string,
  work: (session: Session, job: Job) => Promise<T>,
): Promise<T> {
  const session = await openSession(
    workspace,
    jobId,
    rootOf(workspace, await loadJob(workspace, jobId)),
    false,
  );
  try {
    return await work(session, await loadJob(workspace, jobId));
  } finally {
    await session.close();
  }
}

export async function withRun<T>(
  session: Session,
  runId: string,
  work: (files: RunFiles & RunRecorder) => Promise<T>,
): Promise<T> {
  const { workspace, root, checkpoints } = session;
  const recorder = await openRecorder(workspace, runId);
  try {
    return await work({ ...recorder, root, checkpoints, readBranch: () => branchOf(session) });
  } finally {
    await recorder.close();
  }
}

/** Null in a worktree, whose branch is Ralph's own. */
export async function branchOf({ workspace, root }: Session): Promise<string | null> {
  return root === workspace.root ? readBranch(workspace.gitDir) : null;
}

/** Anyone may read a job's checkpoints at any time. Close them afterwards. */
export function checkpointsOf(
  workspace: Workspace,
  jobId: string,
  root = workspace.root,
): Promise<Checkpoints> {
  return openCheckpoints({ root, storeFolder: storeFolder(workspace), runId: jobId });
}

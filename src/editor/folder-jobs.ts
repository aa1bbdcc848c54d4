import { stat } from 'node:fs/promises';
import type * as vscode from 'vscode';
import { ignoreMissing, messageOf } from '../errors.ts';
import { oneAtATime } from '../one-at-a-time.ts';
import { type Job, JobReader, listJobIds, liveJobIds } from '../runs/job.ts';
import { jobsFolder, locksFolder, type Workspace } from '../runs/workspace.ts';

/** The same object for as long as the job exists. */
export interface JobView {
  folder: vscode.WorkspaceFolder;
  workspace: Workspace;
  job: Job;
  /** Whether a living process runs it. A job that is neither live nor ended was interrupted. */
  live: boolean;
  /** Whether this window has asked it to stop, and waits for its processes to end. */
  stopping?: boolean;
}

export interface UnreadableJob {
  workspace: Workspace;
  id: string;
  message: string;
}

const PAGE = 10;
const LIVE_POLL_MS = 40;
const IDLE_POLL_MS = 250;
/** A process that is killed leaves no trace on the disk, so its life is asked after. */
const LIVENESS_MS = 1000;

/**
 * Follows the journals of one folder, whoever writes them. It polls, at the cost of a few `stat` calls,
 * because file watchers miss folders that do not exist yet and fail on network and container mounts.
 */
export class FolderJobs {
  readonly views = new Map<string, JobView>();
  readonly unreadable = new Map<string, UnreadableJob>();
  hasOlder = false;

  private readonly readers = new Map<string, JobReader>();
  private wanted = PAGE;
  private liveIds: string[] = [];
  private scanned = { stamp: '', at: 0 };
  private readonly inTurn = oneAtATime();
  private timer: NodeJS.Timeout | undefined;
  private disposed = false;

  constructor(
    readonly folder: vscode.WorkspaceFolder,
    readonly workspace: Workspace,
    private readonly onChange: (view?: JobView) => void,
  ) {
    this.schedule();
  }

  /** Resolves once all that is on the disk now is in the views. */
  refresh(): Promise<void> {
    return this.inTurn(() => this.scan());
  }

  loadOlder(): Promise<void> {
    this.wanted += 2 * PAGE;
    return this.refresh();
  }

  dispose(): void {
    this.disposed = true;
    clearTimeout(this.timer);
  }

  private schedule(): void {
    if (this.disposed) return;
    // A folder that cannot be read for a moment is tried again at the next poll.
    const poll = (): void => void this.inTurn(() => this.poll()).then(next, next);
    const next = (): void => this.schedule();
    this.timer = setTimeout(poll, this.liveIds.length > 0 ? LIVE_POLL_MS : IDLE_POLL_MS);
  }

  private async poll(): Promise<void> {
    const overdue = this.liveIds.length > 0 && performance.now() - this.scanned.at > LIVENESS_MS;
    const starting = this.liveIds.some((id) => !this.readers.has(id));
    if (overdue || starting || (await this.stamp()) !== this.scanned.stamp) return this.scan();
    for (const id of this.liveIds) if (await this.read(id)) this.onChange(this.views.get(id));
  }

  /** Journals are only written under a lock, so these two folders change whenever any job may have. */
  private async stamp(): Promise<string> {
    const folders = [locksFolder(this.workspace), jobsFolder(this.workspace)];
    const infos = await Promise.all(folders.map((folder) => stat(folder).catch(ignoreMissing)));
    return infos.map((info) => info?.mtimeMs).join();
  }

  private async scan(): Promise<void> {
    const { workspace, readers, views } = this;
    this.scanned = { stamp: await this.stamp(), at: performance.now() };
    const ids = await listJobIds(workspace);
    const liveBefore = await liveJobIds(workspace);
    const shown = new Set(
      ids.filter((id, index) => index < this.wanted || readers.has(id) || liveBefore.includes(id)),
    );

    const changed = new Set<string>();
    for (const id of readers.keys()) {
      if (shown.has(id)) continue;
      for (const known of [readers, views, this.unreadable]) known.delete(id);
      changed.add(id);
    }
    for (const id of shown) if (await this.read(id, liveBefore.includes(id))) changed.add(id);

    // Asked on both sides of the reading, so that a job which starts or ends meanwhile never looks interrupted.
    this.liveIds = [...new Set([...liveBefore, ...(await liveJobIds(workspace))])];
    for (const [id, view] of views) {
      if (view.live !== this.liveIds.includes(id)) changed.add(id);
      view.live = this.liveIds.includes(id);
    }
    this.hasOlder = shown.size < ids.length;
    for (const id of changed) this.onChange(views.get(id));
  }

  /** Whether there was anything new. */
  private async read(id: string, live = true): Promise<boolean> {
    const { folder, workspace } = this;
    if (this.unreadable.has(id)) return false;
    const reader = this.readers.get(id) ?? new JobReader(workspace, id);
    const known = reader.bytesRead;
    try {
      const job = await reader.read();
      if (!job) return false;
      this.views.set(id, Object.assign(this.views.get(id) ?? { folder, workspace, live }, { job }));
    } catch (error) {
      this.views.delete(id);
      this.unreadable.set(id, { workspace, id, message: messageOf(error) });
    }
    this.readers.set(id, reader);
    return reader.bytesRead !== known || this.unreadable.has(id);
  }
}

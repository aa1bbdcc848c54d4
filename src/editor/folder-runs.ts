import { stat } from 'node:fs/promises';
import type * as vscode from 'vscode';
import { journalFile, locksFolder, runsFolder, type Workspace } from '../engine/places.ts';
import { listRunIds, liveRunIds } from '../engine/runs.ts';
import { ignoreMissing, messageOf } from '../errors.ts';
import { JournalReader } from '../journal/reader.ts';
import { oneAtATime } from '../one-at-a-time.ts';
import type { TimedEvent } from '../run/events.ts';
import { runFold } from '../run/fold.ts';
import type { Run } from '../run/state.ts';
import type { Standing } from '../view/abilities.ts';

/** The same object for as long as the run exists. */
export interface RunView extends Standing {
  folder: vscode.WorkspaceFolder;
  workspace: Workspace;
}

export interface UnreadableRun {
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
export class FolderRuns {
  readonly views = new Map<string, RunView>();
  readonly unreadable = new Map<string, UnreadableRun>();
  hasOlder = false;

  private readonly readers = new Map<string, JournalReader<Run, TimedEvent>>();
  private wanted = PAGE;
  private liveIds: string[] = [];
  private scanned = { stamp: '', at: 0 };
  private readonly inTurn = oneAtATime();
  private timer: NodeJS.Timeout | undefined;
  private disposed = false;

  constructor(
    readonly folder: vscode.WorkspaceFolder,
    readonly workspace: Workspace,
    private readonly onChange: (view?: RunView) => void,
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

  /** Journals are only written under a lock, so these two folders change whenever any run may have. */
  private async stamp(): Promise<string> {
    const folders = [locksFolder(), runsFolder(this.workspace)];
    const infos = await Promise.all(folders.map((folder) => stat(folder).catch(ignoreMissing)));
    return infos.map((info) => info?.mtimeMs).join();
  }

  private async scan(): Promise<void> {
    const { workspace, readers, views } = this;
    this.scanned = { stamp: await this.stamp(), at: performance.now() };
    const ids = await listRunIds(workspace);
    const liveBefore = await liveRunIds(workspace);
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

    // Asked on both sides of the reading, so that a run which starts or ends meanwhile never looks interrupted.
    this.liveIds = [...new Set([...liveBefore, ...(await liveRunIds(workspace))])];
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
    const reader = this.readers.get(id) ?? new JournalReader(journalFile(workspace, id), runFold);
    const known = reader.offset;
    try {
      const run = await reader.read();
      if (!run) return false;
      this.views.set(id, Object.assign(this.views.get(id) ?? { folder, workspace, live }, { run }));
    } catch (error) {
      this.views.delete(id);
      this.unreadable.set(id, { workspace, id, message: messageOf(error) });
    }
    this.readers.set(id, reader);
    return reader.offset !== known || this.unreadable.has(id);
  }
}

import * as vscode from 'vscode';
import { messageOf } from '../errors.ts';
import { oneAtATime } from '../one-at-a-time.ts';
import { openWorkspace, type Workspace } from '../runs/workspace.ts';
import { FolderJobs, type JobView, type UnreadableJob } from './folder-jobs.ts';
import { log } from './log.ts';
import type { Selection } from './selection.ts';

export type { JobView };

/** The jobs of all workspace folders, and what the user has selected. Every view listens to this. */
export class JobsModel implements vscode.Disposable {
  selection: Selection | undefined;
  /** Resolves once the latest jobs are loaded. */
  readonly ready: Promise<void>;

  private readonly changed = new vscode.EventEmitter<JobView | undefined>();
  private readonly selected = new vscode.EventEmitter<Selection | undefined>();
  /** Undefined when a job went away, or many changed. */
  readonly onDidChange = this.changed.event;
  readonly onDidSelect = this.selected.event;

  private readonly folders = new Map<string, FolderJobs>();
  private readonly inTurn = oneAtATime();
  private readonly subscriptions = vscode.Disposable.from(
    vscode.workspace.onDidChangeWorkspaceFolders(() => this.refresh()),
    vscode.workspace.onDidGrantWorkspaceTrust(() => this.refresh()),
    this.changed,
    this.selected,
  );

  constructor() {
    this.ready = this.refresh();
  }

  /** Newest first. */
  get jobs(): readonly JobView[] {
    const views = [...this.folders.values()].flatMap((folder) => [...folder.views.values()]);
    return views.sort((a, b) => b.job.id.localeCompare(a.job.id));
  }

  get unreadable(): UnreadableJob[] {
    return [...this.folders.values()].flatMap((folder) => [...folder.unreadable.values()]);
  }

  get hasOlder(): boolean {
    return [...this.folders.values()].some((folder) => folder.hasOlder);
  }

  find(jobId: string): JobView | undefined {
    return [...this.folders.values()].find(({ views }) => views.has(jobId))?.views.get(jobId);
  }

  select(selection: Selection | undefined): void {
    this.selection = selection;
    this.selected.fire(selection);
  }

  markStopping(view: JobView, stopping: boolean): void {
    view.stopping = stopping;
    this.announce(view);
  }

  /** Resolves once the model holds all that is on the disk now. */
  refresh(): Promise<void> {
    return this.inTurn(async () => {
      await this.openFolders();
      await Promise.all([...this.folders.values()].map((folder) => folder.refresh().catch(logFailure)));
      this.announce();
    });
  }

  /** Opens a folder afresh and follows it, since `git init` moves the place where its records are kept. */
  async open(folder: vscode.WorkspaceFolder): Promise<Workspace> {
    const workspace = await openWorkspace(folder.uri.fsPath);
    if (![...this.folders.values()].some((jobs) => jobs.workspace.storage === workspace.storage)) {
      const key = folder.uri.toString();
      this.folders.get(key)?.dispose();
      this.folders.set(key, new FolderJobs(folder, workspace, (view) => this.announce(view)));
    }
    return workspace;
  }

  async loadOlder(): Promise<void> {
    await Promise.all([...this.folders.values()].map((folder) => folder.loadOlder()));
  }

  dispose(): void {
    for (const folder of this.folders.values()) folder.dispose();
    this.subscriptions.dispose();
  }

  private announce(view?: JobView): void {
    if (this.selection && !this.find(this.selection.jobId)) this.select(undefined);
    this.changed.fire(view);
  }

  /** Opening a folder runs git, which obeys the folder's own configuration, so that waits for trust. */
  private async openFolders(): Promise<void> {
    const open = vscode.workspace.isTrusted ? (vscode.workspace.workspaceFolders ?? []) : [];
    for (const [key, jobs] of this.folders) {
      if (open.some(({ uri }) => uri.toString() === key)) continue;
      jobs.dispose();
      this.folders.delete(key);
    }
    const added = open.filter(({ uri }) => !this.folders.has(uri.toString()));
    await Promise.all(added.map((folder) => this.open(folder).catch(logFailure)));
  }
}

/** The user hears of the same problem when they start a run in that folder. */
function logFailure(error: unknown): undefined {
  log().warn(messageOf(error));
}

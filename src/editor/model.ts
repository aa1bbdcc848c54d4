import * as vscode from 'vscode';
import type { Workspace } from '../engine/places.ts';
import { openWorkspace } from '../engine/workspace.ts';
import { messageOf } from '../errors.ts';
import { oneAtATime } from '../one-at-a-time.ts';
import { hasOpenWorktree } from '../run/queries.ts';
import { FolderRuns, type RunView, type UnreadableRun } from './folder-runs.ts';
import { log } from './log.ts';
import type { Selection } from './selection.ts';

export type { RunView };

/** The runs of all workspace folders, and what the user has selected. Every view listens to this. */
export class RunsModel implements vscode.Disposable {
  selection: Selection | undefined;
  /** Resolves once the latest runs are loaded. */
  readonly ready: Promise<void>;

  private readonly changed = new vscode.EventEmitter<RunView | undefined>();
  private readonly selected = new vscode.EventEmitter<Selection | undefined>();
  /** Undefined when a run went away, or many changed. */
  readonly onDidChange = this.changed.event;
  readonly onDidSelect = this.selected.event;

  private readonly folders = new Map<string, FolderRuns>();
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
  get runs(): readonly RunView[] {
    const views = [...this.folders.values()].flatMap((folder) => [...folder.views.values()]);
    return views.sort((a, b) => b.run.id.localeCompare(a.run.id));
  }

  /** The runs that are not history yet: the live ones, those with an open worktree, and each folder's newest. */
  get current(): RunView[] {
    const folders = new Set<Workspace>();
    return this.runs.filter(({ workspace, run, live }) => {
      const isNewest = !folders.has(workspace);
      folders.add(workspace);
      return isNewest || live || hasOpenWorktree(run);
    });
  }

  get unreadable(): UnreadableRun[] {
    return [...this.folders.values()].flatMap((folder) => [...folder.unreadable.values()]);
  }

  get hasOlder(): boolean {
    return [...this.folders.values()].some((folder) => folder.hasOlder);
  }

  find(runId: string): RunView | undefined {
    return [...this.folders.values()].find(({ views }) => views.has(runId))?.views.get(runId);
  }

  select(selection: Selection | undefined): void {
    this.selection = selection;
    this.selected.fire(selection);
  }

  markStopping(view: RunView, stopping: boolean): void {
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

  /** Opens a folder afresh and follows it, since it may have become a repository, or another project. */
  async open(folder: vscode.WorkspaceFolder): Promise<Workspace> {
    const workspace = await openWorkspace(folder.uri.fsPath);
    const known = [...this.folders.values()].find((runs) => runs.workspace.records === workspace.records);
    if (known) Object.assign(known.workspace, workspace);
    else {
      const key = folder.uri.toString();
      this.folders.get(key)?.dispose();
      this.folders.set(key, new FolderRuns(folder, workspace, (view) => this.announce(view)));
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

  private announce(view?: RunView): void {
    if (this.selection && !this.find(this.selection.runId)) this.select(undefined);
    this.changed.fire(view);
  }

  /** Opening a folder runs git, which obeys the folder's own configuration, so that waits for trust. */
  private async openFolders(): Promise<void> {
    const open = vscode.workspace.isTrusted ? (vscode.workspace.workspaceFolders ?? []) : [];
    for (const [key, runs] of this.folders) {
      if (open.some(({ uri }) => uri.toString() === key)) continue;
      runs.dispose();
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

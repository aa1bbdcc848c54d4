import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { Selection } from '../selection.ts';
import type { Row } from './row.ts';

/** What VS Code hands to a command that was chosen on a row. It is the same object while the row exists. */
export interface TreeNode extends Selection {
  id: string;
}

interface Entry {
  node: TreeNode;
  row: Row;
  parent?: Entry;
  /** Absent until VS Code asks for them. */
  children?: Entry[];
}

/** VS Code draws a change at once only after 200 ms of quiet, and never while changes come faster than that. */
const QUIET_MS = 205;

/** Draws rows, and redraws only those that differ, so that a busy run neither flickers nor slows a large tree. */
export class RowProvider implements vscode.TreeDataProvider<TreeNode>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<TreeNode[] | undefined>();
  readonly onDidChangeTreeData = this.changed.event;

  private readonly entries = new WeakMap<TreeNode, Entry>();
  private readonly root: Entry;
  private quiet: NodeJS.Timeout | undefined;
  private isStale = false;

  constructor(
    topRows: () => Row[],
    private readonly ready: Promise<void>,
  ) {
    const selection = { runId: '' };
    this.root = { node: { ...selection, id: '' }, row: { key: '', label: '', selection, children: topRows } };
  }

  async getChildren(node?: TreeNode): Promise<TreeNode[]> {
    await this.ready;
    return this.childrenOf(node ? this.entries.get(node)! : this.root).map((child) => child.node);
  }

  getParent(node: TreeNode): TreeNode | undefined {
    const { parent } = this.entries.get(node)!;
    return parent === this.root ? undefined : parent?.node;
  }

  getTreeItem(node: TreeNode): vscode.TreeItem {
    return itemOf(node.id, this.rowOf(node));
  }

  rowOf(node: TreeNode): Row {
    return this.entries.get(node)!.row;
  }

  /** The node at the end of a path of keys, once the changes so far are drawn. */
  async find(...keys: string[]): Promise<TreeNode | undefined> {
    if (this.isStale) await sleep(QUIET_MS);
    let entry: Entry | undefined = this.root;
    for (const key of keys) entry &&= this.childrenOf(entry).find(({ row }) => row.key === key);
    return entry?.node;
  }

  redraw(): void {
    this.isStale = true;
    if (this.quiet) return;
    this.isStale = false;
    const differing = this.update(this.root);
    if (differing.length === 0) return;
    this.changed.fire(differing[0] === this.root ? undefined : differing.map(({ node }) => node));
    this.quiet = setTimeout(() => {
      this.quiet = undefined;
      if (this.isStale) this.redraw();
    }, QUIET_MS);
  }

  dispose(): void {
    clearTimeout(this.quiet);
    this.changed.dispose();
  }

  private childrenOf(parent: Entry): Entry[] {
    return (parent.children ??= (parent.row.children?.() ?? []).map((row) => this.create(row, parent)));
  }

  private create(row: Row, parent: Entry): Entry {
    const entry = { node: { ...row.selection, id: `${parent.node.id}/${row.key}` }, row, parent };
    this.entries.set(entry.node, entry);
    return entry;
  }

  /** Brings what is below `parent` up to date, and gives the topmost entries that now look different. */
  private update(parent: Entry): Entry[] {
    const before = parent.children;
    if (!before) return [];
    const byKey = new Map(before.map((entry) => [entry.row.key, entry]));
    const differing: Entry[] = [];
    parent.children = (parent.row.children?.() ?? []).map((row) => {
      const entry = byKey.get(row.key) ?? this.create(row, parent);
      const looksSame = lookOf(entry.row) === lookOf(row);
      entry.row = row;
      const below = this.update(entry);
      differing.push(...(looksSame ? below : [entry]));
      return entry;
    });
    const sameRows =
      before.length === parent.children.length && parent.children.every((entry, at) => entry === before[at]);
    return sameRows ? differing : [parent];
  }
}

function lookOf({ label, description, details, icon, context, selection, children }: Row): string {
  return [label, description, details, icon?.join(), context, selection.revision, Boolean(children)].join(
    '\0',
  );
}

function itemOf(id: string, row: Row): vscode.TreeItem {
  const { label, description, details, icon, file, command, children, expanded } = row;
  const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
  return {
    id,
    label,
    description,
    // A string, unlike Markdown, is shown as it is.
    tooltip: [label, description, details].filter(Boolean).join('\n'),
    accessibilityInformation: { label: [label, description].filter(Boolean).join(', ') },
    iconPath: icon
      ? new vscode.ThemeIcon(icon[0], icon[1] ? new vscode.ThemeColor(icon[1]) : undefined)
      : file && vscode.ThemeIcon.File,
    resourceUri: file,
    contextValue: row.context,
    command: command ? { command, title: label, arguments: row.arguments ?? [row.selection] } : undefined,
    collapsibleState: children ? (expanded ? Expanded : Collapsed) : None,
  };
}

import type * as vscode from 'vscode';
import type { Icon } from '../icons.ts';
import type { Selection } from '../selection.ts';

/** What a line of the tree shows. Every string is drawn as plain text. */
export interface Row {
  /** Unique among its siblings, and the same each time it is drawn. */
  key: string;
  selection: Selection;
  label: string;
  description?: string;
  /** Shown under the label and description, which a narrow sidebar cuts short. */
  details?: string;
  icon?: Icon;
  /** Gives the row the icon of its file type. */
  file?: vscode.Uri;
  /** Words for the manifest's menus to match. */
  context?: string;
  /** Runs on a click. Its argument is the selection unless others are given. */
  command?: string;
  arguments?: unknown[];
  expanded?: boolean;
  /** Absent for a leaf. Only called for rows that are open. */
  children?: () => Row[];
}

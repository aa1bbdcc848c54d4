import * as vscode from 'vscode';
import * as z from 'zod';
import type { Checkpoints } from '../../checkpoints/types.ts';
import { linesOf, MAX_TEXT } from '../../edits/hunks.ts';
import { checkpointsOf } from '../../engine/runs.ts';
import type { RunView } from '../folder-runs.ts';
import type { RunsModel } from '../model.ts';
import { fileUri } from '../uris.ts';
import type { ChangedFile } from './comparison.ts';
import { SCHEME } from './file-system.ts';
import { untilLoaded, viewOf } from './selected.ts';

/** One side of a file's diff. */
export type Version = ChangedFile & { side: 'before' | 'after' };

const versionSchema = z.object({
  runId: z.string(),
  attempt: z.int().optional(),
  since: z.int().optional(),
  path: z.string(),
  before: z.string().nullable(),
  after: z.string().nullable(),
  side: z.enum(['before', 'after']),
});

/** It has the path of the real file, from which the editor takes its name, icon and language. */
export function versionUri(view: RunView, version: Version): vscode.Uri {
  return fileUri(view, version.path).with({ scheme: SCHEME, query: JSON.stringify(version) });
}

export function versionOf(uri: vscode.Uri): Version | undefined {
  return uri.scheme === SCHEME && uri.query ? versionSchema.parse(JSON.parse(uri.query)) : undefined;
}

/** Reads files as checkpoints hold them. */
export class Versions {
  /** An idle store holds no process, so there is nothing to close. */
  private readonly stores = new WeakMap<RunView, Promise<Checkpoints>>();

  constructor(private readonly model: RunsModel) {}

  async readFile(uri: vscode.Uri): Promise<Uint8Array> {
    const version = versionOf(uri);
    if (!version) throw vscode.FileSystemError.FileNotFound(uri);
    await untilLoaded(this.model, version);
    return this.readBlob(viewOf(this.model, version), version[version.side]);
  }

  /** Decoded as the editor would decode that file. Null if it is binary or too large. */
  async readLines(file: ChangedFile, blob: string | null, encoding: string): Promise<string[] | null> {
    const bytes = await this.readBlob(viewOf(this.model, file), blob);
    if (bytes.length > 2 * MAX_TEXT.characters) return null;
    return vscode.workspace.decode(bytes, { encoding }).then(linesOf, () => null);
  }

  private async readBlob(view: RunView, blob: string | null): Promise<Uint8Array> {
    if (blob === null) return new Uint8Array();
    if (!this.stores.has(view)) this.stores.set(view, checkpointsOf(view.workspace, view.run.id));
    return (await this.stores.get(view)!).readBlob(blob);
  }
}

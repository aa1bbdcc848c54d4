import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as vscode from 'vscode';
import * as z from 'zod';
import { logFolder } from '../../engine/places.ts';
import { handoverMarkdown, handoverOf } from '../../view/handover.ts';
import type { Api, Params, Place } from '../../webview/protocol.ts';
import type { RunView } from '../folder-runs.ts';
import { actionsAt } from './actions.ts';
import { readPage, readTail, searchLog } from './log-pages.ts';
import { openLocation, showFile } from './open-location.ts';

/** What the page shows at the time of a request. */
export interface Shown {
  view: RunView;
  place: Place;
  /** Aborts the search of this log that is under way, if any. */
  startSearch(log: string): AbortSignal;
}

type Handler = (shown: Shown, params: unknown) => Promise<unknown>;

const count = z.int().nonnegative();
/** A bare file name, which cannot lead out of the log folder. */
const log = z.string().regex(/^[^/\\:]+\.(?:log|md)$/);

export const HANDLERS: Record<Exclude<keyof Api, 'ready'>, Handler> = {
  go: handler<'go'>(z.object({ attempt: count.optional() }), async ({ place }, { attempt }) => {
    await vscode.commands.executeCommand('ralph.showLog', { runId: place.runId, attempt });
  }),
  act: handler<'act'>(z.object({ title: z.string() }), async ({ view, place }, { title }) => {
    const action = actionsAt(view, place).find((each) => each.title === title);
    if (action) await vscode.commands.executeCommand(action.command, action.selection);
  }),
  copyHandover: handler<'copyHandover'>(z.object({}), async ({ view }) =>
    vscode.env.clipboard.writeText(handoverMarkdown(handoverOf(view))),
  ),
  openFile: handler<'openFile'>(
    z.object({ path: z.string().max(1000), line: count, column: count.optional() }),
    (shown, location) => openLocation(shown.view, logsOf(shown), location),
  ),
  openLog: handler<'openLog'>(z.object({ log, line: count.optional() }), (shown, params) =>
    showFile(vscode.Uri.file(fileOf(shown, params)), params.line),
  ),
  read: handler<'read'>(
    z.object({ log, startByte: count, endByte: count, from: z.enum(['start', 'end']) }),
    (shown, params) => readPage(fileOf(shown, params), params, params.from),
  ),
  tail: handler<'tail'>(z.object({ log, knownBytes: count.optional() }), (shown, params) =>
    readTail(fileOf(shown, params), params.knownBytes),
  ),
  text: handler<'text'>(z.object({ log }), (shown, params) => readFile(fileOf(shown, params), 'utf8')),
  search: handler<'search'>(z.object({ log, query: z.string().min(1).max(200) }), (shown, params) =>
    searchLog(fileOf(shown, params), params.query, shown.startSearch(params.log)),
  ),
};

function handler<Method extends keyof Api>(
  schema: z.ZodType<Params<Method>>,
  answer: (shown: Shown, params: Params<Method>) => Promise<ReturnType<Api[Method]>>,
): Handler {
  return (shown, params) => answer(shown, schema.parse(params));
}

const logsOf = ({ view }: Shown): string => logFolder(view.workspace, view.run.id);

const fileOf = (shown: Shown, { log: name }: { log: string }): string => join(logsOf(shown), name);

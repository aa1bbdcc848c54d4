import * as vscode from 'vscode';
import * as z from 'zod';
import { messageOf } from '../../errors.ts';
import { type HostMessage, isSamePlace, type Page, type Place } from '../../webview/protocol.ts';
import { reportError } from '../errors.ts';
import type { RunsModel } from '../model.ts';
import { untilLoaded } from '../review/selected.ts';
import type { Selection } from '../selection.ts';
import { attemptPage } from './attempt-page.ts';
import { HANDLERS } from './requests.ts';
import { runPage } from './run-page.ts';

/** A busy run is drawn at most this often. */
const REDRAW_MS = 150;
/** A wait counts down with no event in the journal. */
const CLOCK_MS = 1000;

const placeSchema = z.object({ runId: z.string(), attempt: z.int().nonnegative().optional() });
const requestSchema = z.object({
  id: z.int(),
  place: placeSchema.optional(),
  method: z.enum(['ready', ...(Object.keys(HANDLERS) as (keyof typeof HANDLERS)[])]),
  params: z.unknown(),
});

/** Keeps a webview drawn with one place of a run, and answers its requests. */
export class Panel {
  private place!: Place;
  private toReveal: Selection | undefined;
  /** A hidden webview is thrown away, and says when it has loaded again. */
  private listening = false;
  private drawn = '';
  private redraw: NodeJS.Timeout | undefined;
  private readonly searches = new Map<string, AbortController>();

  constructor(
    readonly webviewPanel: vscode.WebviewPanel,
    private readonly model: RunsModel,
    extension: vscode.Uri,
    selection: Selection,
  ) {
    const { webview } = webviewPanel;
    const assets = vscode.Uri.joinPath(extension, 'dist', 'webview');
    webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [assets] };
    webview.html = pageHtml(webview, assets);
    webviewPanel.iconPath = vscode.Uri.joinPath(extension, 'media', 'icon.png');

    const clock = setInterval(() => model.find(this.place.runId)?.live && this.drawSoon(), CLOCK_MS);
    const subscriptions = vscode.Disposable.from(
      model.onDidChange((view) => (!view || view.run.id === this.place.runId) && this.drawSoon()),
      model.onDidSelect((selected) => selected && this.show(selected)),
      webview.onDidReceiveMessage((message) => this.receive(message).catch(reportError)),
      webviewPanel.onDidChangeViewState(() => (this.listening &&= webviewPanel.visible)),
    );
    webviewPanel.onDidDispose(() => {
      this.listening = false;
      clearInterval(clock);
      subscriptions.dispose();
    });
    this.show(selection);
  }

  private show(selection: Selection): void {
    const { runId, attempt } = selection;
    this.place = { runId, attempt };
    this.toReveal = selection;
    this.webviewPanel.title = `Ralph: ${attempt ? `Attempt ${attempt}` : attempt === 0 ? 'Baseline' : 'Run'}`;
    this.draw();
  }

  private drawSoon(): void {
    this.redraw ??= setTimeout(() => this.draw(), REDRAW_MS);
  }

  private draw(): void {
    clearTimeout(this.redraw);
    this.redraw = undefined;
    if (!this.listening) return;
    const page = this.page();
    const drawn = JSON.stringify(page);
    if (drawn !== this.drawn) this.post({ type: 'page', page });
    this.drawn = drawn;

    const { verdict, recheck = false } = this.toReveal ?? {};
    if (verdict !== undefined) this.post({ type: 'reveal', verdict, recheck });
    this.toReveal = undefined;
  }

  private page(): Page {
    const { place } = this;
    const view = this.model.find(place.runId);
    const page = view && (place.attempt === undefined ? runPage(view) : attemptPage(view, place.attempt));
    return page ?? { kind: 'missing', place };
  }

  private async receive(message: unknown): Promise<void> {
    const { id, place, method, params } = requestSchema.parse(message);
    if (method === 'ready') {
      await untilLoaded(this.model, this.place);
      this.listening = true;
      this.drawn = '';
      return this.draw();
    }
    const view = this.model.find(this.place.runId);
    try {
      if (!view || !isSamePlace(place, this.place))
        return this.post({ type: 'answer', id, error: 'Out of date.' });
      const shown = { view, place: this.place, startSearch: (log: string) => this.startSearch(log) };
      this.post({ type: 'answer', id, result: await HANDLERS[method](shown, params) });
    } catch (error) {
      if (id === 0) throw error;
      this.post({ type: 'answer', id, error: messageOf(error) });
    }
  }

  private startSearch(log: string): AbortSignal {
    this.searches.get(log)?.abort();
    return this.searches.set(log, new AbortController()).get(log)!.signal;
  }

  private post(message: HostMessage): void {
    if (this.listening) void this.webviewPanel.webview.postMessage(message);
  }
}

export function savedPlace(state: unknown): Place | undefined {
  return z.object({ place: placeSchema }).safeParse(state).data?.place;
}

function pageHtml(webview: vscode.Webview, assets: vscode.Uri): string {
  const url = (name: string): string => webview.asWebviewUri(vscode.Uri.joinPath(assets, name)).toString();
  const nonce = crypto.randomUUID();
  const { cspSource } = webview;
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; style-src ${cspSource}; font-src ${cspSource}; script-src 'nonce-${nonce}'">
    <link rel="stylesheet" href="${url('main.css')}">
    <script defer nonce="${nonce}" src="${url('main.js')}"></script>
  </head>
  <body></body>
</html>`;
}

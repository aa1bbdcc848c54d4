import { useState } from 'preact/hooks';
import {
  type Api,
  type HostMessage,
  isSamePlace,
  type Params,
  type Place,
  type Request,
} from './protocol.ts';

/** What VS Code keeps of the page while it is hidden, and across a reload. */
interface Saved {
  place?: Place;
  values: Record<string, unknown>;
}

declare function acquireVsCodeApi(): {
  postMessage(request: Request): void;
  getState(): Saved | undefined;
  setState(state: Saved): void;
};

const vscode = acquireVsCodeApi();
const waiting = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();
let saved: Saved = vscode.getState() ?? { values: {} };
let lastId = 0;

export function listen(onMessage: (message: Exclude<HostMessage, { type: 'answer' }>) => void): void {
  window.addEventListener('message', ({ data }: MessageEvent<HostMessage>) => {
    if (data.type === 'page' && !isSamePlace(data.page.place, saved.place)) {
      vscode.setState((saved = { place: data.page.place, values: {} }));
    }
    if (data.type !== 'answer') return onMessage(data);
    if (data.error === undefined) waiting.get(data.id)?.resolve(data.result);
    else waiting.get(data.id)?.reject(new Error(data.error));
    waiting.delete(data.id);
  });
}

export function ask<Method extends keyof Api>(
  method: Method,
  params: Params<Method>,
): Promise<ReturnType<Api[Method]>> {
  return new Promise((resolve, reject) => {
    waiting.set(++lastId, { resolve, reject });
    tell(method, params, lastId);
  });
}

/** For requests with no answer, whose failures the host reports. */
export function tell<Method extends keyof Api>(method: Method, params: Params<Method>, id = 0): void {
  vscode.postMessage({ id, place: saved.place, method, params });
}

export const recall = <T>(key: string): T | undefined => saved.values[key] as T | undefined;

export function remember(key: string, value: unknown): void {
  saved.values[key] = value;
  vscode.setState(saved);
}

/** State that lasts for as long as the panel shows the same place. */
export function useSaved<T>(key: string, fallback: T): [T, (value: T) => void] {
  const [, redraw] = useState({});
  const set = (value: T): void => {
    remember(key, value);
    redraw({});
  };
  return [recall<T>(key) ?? fallback, set];
}

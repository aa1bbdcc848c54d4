import { addAbortListener } from 'node:events';

/** Rejects once `signal` aborts, even if `action` takes no notice of it. */
export function untilAborted<T>(signal: AbortSignal, action: () => Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const result = action();
    const listener = addAbortListener(signal, () => reject(signal.reason));
    void result.then(resolve, reject).finally(() => listener[Symbol.dispose]());
  });
}

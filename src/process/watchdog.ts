import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { parse } from 'node:path';
import { bundlePath } from '../bundles.ts';
import { OWN_TAG } from './identity.ts';
import type { Root } from './types.ts';

/** The processes that Ralph has started and not yet seen the end of. */
export const roots = new Set<Root>();
let pipe: Socket | undefined;

/** Call this before starting a process: its tag is then enough for the watchdog to find it, from its first moment. */
export function ensureWatchdog(): void {
  if (pipe) return;
  const watchdog = spawn(process.execPath, [bundlePath('watchdog'), OWN_TAG], {
    cwd: parse(process.execPath).root,
    env: { ...process.env, ELECTRON_RUN_AS_NODE: '1', NODE_OPTIONS: undefined },
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
    windowsHide: true,
  });
  const forget = (): void => void (pipe = undefined);
  watchdog.on('error', forget).on('exit', forget).unref();
  pipe = (watchdog.stdin as Socket).on('error', () => {}).unref();
}

/** Names a root to the watchdog, in case it clears its environment. Returns the function that withdraws it. */
export function watch(root: Root): () => void {
  roots.add(root);
  report();
  return () => {
    roots.delete(root);
    report();
  };
}

function report(): void {
  pipe?.write(`${JSON.stringify([...roots])}\n`);
}

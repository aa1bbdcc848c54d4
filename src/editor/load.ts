import { setImmediate as yieldToOthers } from 'node:timers/promises';

/** What it takes to show runs. */
export async function loadViews(): Promise<typeof import('./wiring.ts')> {
  await loadInTurn(
    () => import('../config/schema.ts'),
    () => import('../process/run.ts'),
    () => import('../run/fold.ts'),
    () => import('../agents/registry.ts'),
    () => import('../checkpoints/store.ts'),
    () => import('../view/notices.ts'),
    () => import('../tasks/files/task-file.ts'),
    () => import('../engine/revert.ts'),
  );
  return import('./wiring.ts');
}

/** What it takes to make one. */
export async function loadLoop(): Promise<typeof import('../engine/start.ts')> {
  await loadInTurn(
    () => import('../digest/digest.ts'),
    () => import('../engine/preflight.ts'),
    () => import('../verify/verify.ts'),
  );
  return import('../engine/start.ts');
}

/** Loading code blocks the extension host, which all extensions share. The build makes a file of each part. */
async function loadInTurn(...parts: (() => Promise<unknown>)[]): Promise<void> {
  for (const load of parts) {
    await yieldToOthers();
    await load();
  }
  await yieldToOthers();
}

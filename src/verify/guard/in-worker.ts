import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { bundlePath } from '../../bundles.ts';
import type { Finding } from './finding.ts';
import { inspectChange } from './inspect.ts';

export type Inspection = Parameters<typeof inspectChange>;

/** Two versions of a file this large take tens of milliseconds to compare. */
const LARGEST_INLINE = 40_000;

/** Inspects a change, in a thread of its own if it is large enough to hold up the editor. */
export async function inspectWithoutBlocking(
  inspection: Inspection,
  signal: AbortSignal,
): Promise<Finding | null> {
  const [{ before, after }] = inspection;
  if (Math.max(before?.length ?? 0, after?.length ?? 0) <= LARGEST_INLINE)
    return inspectChange(...inspection);
  const worker = new Worker(bundlePath('guard-worker'), { workerData: inspection, execArgv: [] });
  try {
    const [finding] = await once(worker, 'message', { signal });
    return finding as Finding | null;
  } finally {
    await worker.terminate();
  }
}

import { parentPort, workerData } from 'node:worker_threads';
import type { Inspection } from './in-worker.ts';
import { inspectChange } from './inspect.ts';

// A rejection ends the thread, and reaches the parent as its `error` event.
void inspectChange(...(workerData as Inspection)).then((finding) => parentPort?.postMessage(finding));

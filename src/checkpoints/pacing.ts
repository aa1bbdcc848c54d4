import { setImmediate } from 'node:timers/promises';

/** Hands out `items` a slice at a time, and lets the event loop turn between slices. */
export async function* inSlices<T>(items: Iterable<T>, size = 1000): AsyncGenerator<T[]> {
  let slice: T[] = [];
  for (const item of items) {
    if (slice.push(item) < size) continue;
    yield slice;
    slice = [];
    await setImmediate();
  }
  if (slice.length > 0) yield slice;
}

/** Works on a few items at a time. After a failure, it waits for those under way and starts no more. */
export async function inParallel<T>(
  items: T[],
  work: (item: T) => Promise<unknown>,
  width = 8,
): Promise<void> {
  const queue = items.values();
  const failures: unknown[] = [];
  const worker = async (): Promise<void> => {
    for (const item of queue) {
      if (failures.length > 0) return;
      await work(item).catch((error: unknown) => failures.push(error));
    }
  };
  await Promise.all(Array.from({ length: Math.min(width, items.length) }, worker));
  if (failures.length > 0) throw failures[0];
}

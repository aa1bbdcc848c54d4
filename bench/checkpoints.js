// node --import tsx bench/checkpoints.js [FILES:KIND]...     The kinds are those of `makeTree`.
import '../test/support/hooks.js';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { openCheckpoints } from '../src/checkpoints/store.ts';
import { makeFolder } from '../test/support/files.js';
import { median, shadowRepository, time } from './support/baseline.js';
import { editFiles, makeTree } from './support/trees.js';

const CASES = ['100:packed', '50000:packed', '50000:real', '50000:loose', '50000:text=auto', '50000:plain'];
const ROUNDS = 9;

console.log(
  '| Files | Workspace | Step | Ralph | Shadow repository | Ratio |\n| --- | --- | --- | --- | --- | --- |',
);
for (const each of process.argv.length > 2 ? process.argv.slice(2) : CASES) {
  const [count, kind] = each.split(':');
  for (const [step, ours, baseline] of await measure(Number(count), kind)) {
    const cells = [
      count,
      kind,
      step,
      `${ours.toFixed(0)} ms`,
      `${baseline.toFixed(0)} ms`,
      (ours / baseline).toFixed(2),
    ];
    console.log(`| ${cells.join(' | ')} |`);
  }
}

async function measure(count, kind) {
  const root = makeTree(count, kind);
  const storeFolder = join(makeFolder(), 'store');
  const open = (runId) => openCheckpoints({ root, storeFolder, runId });
  const shadow = shadowRepository(root);
  const firstBaseline = await time(() => shadow.checkpoint());

  const store = await open('first');
  let last;
  const first = await time(async () => (last = await store.snapshot()));
  // Both sides take more care over files written within the last second.
  await sleep(1100);

  const samples = { baseline: [], later: [], between: [], revert: [] };
  for (let round = 0; round < ROUNDS; round++) {
    editFiles(root, count, 3);
    samples.baseline.push(await time(() => shadow.checkpoint()));
    let after;
    const later = await time(async () => (after = await store.snapshot()));
    const rest = await time(async () => {
      await store.changes(last.id, after.id);
      last = await store.snapshot();
    });
    samples.later.push(later);
    samples.between.push(later + rest);
  }
  for (let round = 0; round < ROUNDS; round++) {
    editFiles(root, count, 10);
    samples.revert.push(await time(() => revert(store, last.id)));
  }
  await store.close();

  const resumed = await time(async () => snapshotOnce(await open('first')));
  const nextRun = await time(async () => snapshotOnce(await open('second')));
  shadow.remove();
  for (const folder of [root, storeFolder]) rmSync(folder, { recursive: true });

  const baseline = median(samples.baseline);
  return [
    ['First checkpoint', first, firstBaseline],
    ['First checkpoint of the next run', nextRun, firstBaseline],
    ['Later checkpoint, three files changed', median(samples.later), baseline],
    ['That, its changes and one more checkpoint', median(samples.between), baseline],
    ['Checkpoint, then revert ten files', median(samples.revert), baseline],
    ['Checkpoint after reopening the run', resumed, baseline],
  ];
}

async function revert(store, targetId) {
  const current = await store.snapshot();
  const paths = (await store.changes(targetId, current.id)).map(({ path }) => path);
  const { restored } = await store.restore(targetId, current.id, paths);
  if (restored.length !== 10) throw new Error(`Reverted ${restored.length} files instead of 10`);
}

async function snapshotOnce(store) {
  await store.snapshot();
  await store.close();
}

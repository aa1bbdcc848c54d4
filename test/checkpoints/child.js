// Takes a snapshot in a process of its own, prints its id, and then restores `targetId`, if there is one.
import { openCheckpoints } from '../../src/checkpoints/store.ts';

const [root, storeFolder, targetId] = process.argv.slice(2);
const store = await openCheckpoints({ root, storeFolder, runId: 'run' });
const { id } = await store.snapshot({ onProgress: () => process.stderr.write('.') });
console.log(id);
if (targetId)
  await store.restore(
    targetId,
    id,
    (await store.changes(targetId, id)).map(({ path }) => path),
  );
await store.close();

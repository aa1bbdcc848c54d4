import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { forgetRuns, storeBytes } from '../../src/checkpoints/retention.ts';
import { git, makeFolder, writeFiles } from '../support/files.js';
import { closeStores, filesIn, letTickPass, manyFiles, open, revert } from './support.js';

const MEGABYTE = 1 << 20;
const megabytesIn = async (storeFolder) => Math.floor((await storeBytes(storeFolder)) / MEGABYTE);

describe('checkpoint retention', () => {
  afterEach(closeStores);

  it('shares files between runs, and frees what only a forgotten run needed', async () => {
    const root = makeFolder({
      ...manyFiles(600),
      shared: randomBytes(2 * MEGABYTE),
      early: randomBytes(MEGABYTE),
    });
    await letTickPass();
    const old = await open(root, { runId: 'old' });
    const { storeFolder } = old;
    const forgotten = await old.snapshot();
    rmSync(join(root, 'early'));
    const live = await open(root, { storeFolder, runId: 'live' });
    const kept = await live.snapshot();
    assert.equal(await megabytesIn(storeFolder), 3);

    await Promise.all([forgetRuns(storeFolder, ['old', 'unknown', '..', '']), live.snapshot()]);
    assert.equal(await megabytesIn(storeFolder), 2);
    await assert.rejects(live.readFile(forgotten.id, 'early'), { code: 'checkpoint' });
    const copy = await open(makeFolder(), { storeFolder, runId: 'copy' });
    await revert(copy, kept);
    assert.deepEqual(filesIn(copy.root), filesIn(root));

    await forgetRuns(storeFolder, ['live', 'copy']);
    assert.ok((await storeBytes(storeFolder)) < 100);
  });

  it("counts a borrowed object only once the user's repository has let go of it", async () => {
    const root = makeFolder();
    writeFiles(root, { large: randomBytes(9 * MEGABYTE) });
    git(root, 'init', '-q');
    git(root, 'add', '.');
    const store = await open(root);
    await store.snapshot();
    assert.equal(await megabytesIn(store.storeFolder), 0);
    rmSync(join(root, '.git'), { recursive: true });
    assert.equal(await megabytesIn(store.storeFolder), 9);
  });

  it('counts nothing where there is no store', async () => {
    assert.equal(await storeBytes(join(makeFolder(), 'none')), 0);
  });
});

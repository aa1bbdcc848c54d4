import assert from 'node:assert/strict';
import { utimesSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { acquireLock, liveClaims } from '../../src/engine/lock.ts';
import { locksFolder } from '../../src/engine/places.ts';
import { makeFolder, writeFiles } from '../support/files.js';

const claimOn = (folder, runId = folder) => ({ records: folder, runId, folder, running: true });

/** Files a claim whose owner has this process's id, and is not this process. */
function claimOfAnother(folder, host) {
  const owner = { pid: process.pid, startTime: 1, tag: 'RALPH_TREE_0000000000000000' };
  writeFiles(locksFolder(), { 'other.json': JSON.stringify({ ...claimOn(folder, 'old'), host, owner }) });
  return join(locksFolder(), 'other.json');
}

describe('lock', () => {
  it('never has two holders', async () => {
    const folder = makeFolder();
    const contend = (_, index) => acquireLock(claimOn(folder, String(index)));
    const won = (await Promise.allSettled(Array.from({ length: 4 }, contend))).filter(({ value }) => value);
    assert.equal(won.length, 1);
    await won[0].value();
    assert.deepEqual(await liveClaims(folder), []);
  });

  for (const [where, path, outcome] of [
    ['below', 'app/pkg', 'rejected'],
    ['above', '.', 'rejected'],
    ['beside', 'app2', 'fulfilled'],
  ]) {
    it(`for a folder ${where} one that is held is ${outcome}`, async () => {
      const top = makeFolder();
      const release = await acquireLock(claimOn(join(top, 'app')));
      const [{ status, value }] = await Promise.allSettled([acquireLock(claimOn(join(top, path)))]);
      await Promise.all([release(), value?.()]);
      assert.equal(status, outcome);
    });
  }

  it('is not held by a process that merely has the id of its dead owner', async () => {
    const folder = makeFolder();
    claimOfAnother(folder, hostname());
    const release = await acquireLock(claimOn(folder, 'new'));
    assert.deepEqual(
      (await liveClaims(folder)).map(({ runId }) => runId),
      ['new'],
    );
    await release();
  });

  it('is held from another host for as long as that keeps it fresh', async () => {
    const folder = makeFolder();
    const file = claimOfAnother(folder, 'build-box');
    await assert.rejects(acquireLock(claimOn(folder, 'new')), /Run old is already live.* on build-box/);
    utimesSync(file, 0, 0);
    await (
      await acquireLock(claimOn(folder, 'new'))
    )();
  });
});

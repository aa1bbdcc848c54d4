import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { lstatSync, readFileSync, readdirSync, readlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { openCheckpoints } from '../../src/checkpoints/store.ts';
import { makeFolder } from '../support/files.js';

const opened = [];

export const closeStores = () => Promise.all(opened.splice(0).map((store) => store.close()));

export async function open(root, { storeFolder = join(makeFolder(), 'store'), runId = 'run' } = {}) {
  const store = await openCheckpoints({ root, storeFolder, runId });
  opened.push(store);
  return { ...store, root, storeFolder };
}

/** The same run, as a new process would see it. */
export async function reopen(store) {
  await store.close();
  return open(store.root, { storeFolder: store.storeFolder });
}

/** Leaves out ignored files, of which there are only private copies. */
export async function changedPaths(store, from, to) {
  return (await store.changes(from.id, to.id)).filter(({ ignored }) => !ignored).map(({ path }) => path);
}

/** Restores `paths`, or all that differs. `undo` is the snapshot taken first. */
export async function revert(store, target, paths) {
  const undo = await store.snapshot();
  const result = await store.restore(target.id, undo.id, paths ?? (await changedPaths(store, target, undo)));
  return { ...result, undo };
}

/** Checks that `edit` shows as `expected`, and that reverting and undoing are both exact. */
export async function assertRoundTrip(store, edit, expected) {
  const original = filesIn(store.root);
  const before = await store.snapshot();
  await edit();
  const edited = filesIn(store.root);
  const after = await store.snapshot();
  if (expected) assert.deepEqual(await changedPaths(store, before, after), expected);

  assert.deepEqual((await revert(store, before)).skipped, []);
  assert.deepEqual(filesIn(store.root), original);
  assert.equal((await store.snapshot()).fingerprint, before.fingerprint);
  assert.deepEqual((await revert(store, after)).skipped, []);
  assert.deepEqual(filesIn(store.root), edited);
}

/** Mode and content of every file and link outside `.git`, read with none of the code under test. */
export function filesIn(root, describe = modeAndContent) {
  const found = {};
  (function visit(folder, prefix) {
    for (const name of readdirSync(folder, 'latin1').filter((each) => each !== '.git')) {
      const file = Buffer.concat([folder, Buffer.from(`/${name}`, 'latin1')]);
      const stats = lstatSync(file);
      if (stats.isDirectory()) visit(file, `${prefix}${name}/`);
      else found[`./${prefix}${name}`] = describe(file, stats);
    }
  })(Buffer.from(root), '');
  return found;
}

/** Every file of a git directory, with its modification time. */
export const gitState = (root) =>
  filesIn(join(root, '.git'), (file, stats) => `${stats.mtimeMs} ${modeAndContent(file, stats)}`);

function modeAndContent(file, stats) {
  if (stats.isSymbolicLink()) return `link to ${readlinkSync(file, 'latin1')}`;
  return `${stats.mode.toString(8)} ${stats.isFile() && createHash('sha1').update(readFileSync(file)).digest('hex')}`;
}

/** Enough files that the store borrows blobs, and has git watch stamps. */
export function manyFiles(count = 1200) {
  return Object.fromEntries(
    Array.from({ length: count }, (_, n) => [`many/${n % 30}/${n}.txt`, `file ${n}\n`]),
  );
}

/** Stamps are trusted only once their clock tick is over, and by git once their second is. */
export const letTickPass = () => sleep(50);
export const letSecondPass = () => sleep(1200);

export const looseObject = (store, id, runId = 'run') =>
  join(store.storeFolder, 'runs', runId, 'objects', id.slice(0, 2), id.slice(2));

/** A script that leaves `marker` behind and fails, for hooks and filters that must never run. */
export function makeTrap() {
  const folder = makeFolder();
  const [script, marker] = [join(folder, 'trap'), join(folder, 'sprung')];
  writeFileSync(script, `#!/bin/sh\ntouch '${marker}'\nexit 1\n`, { mode: 0o755 });
  return { script, marker };
}

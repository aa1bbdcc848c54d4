import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { git, makeFolder, makeRepo, read, writeFiles } from '../support/files.js';
import { assertRoundTrip, changedPaths, closeStores, filesIn, open, revert } from './support.js';

describe('restoring a checkpoint', () => {
  afterEach(closeStores);

  /** A store with a checkpoint of `files`. */
  async function start(files) {
    const root = makeRepo(files);
    const store = await open(root);
    const remove = (path) => fs.rmSync(join(root, path), { recursive: true });
    return { root, store, remove, before: await store.snapshot() };
  }

  it('R2: touches only the paths that it is given', async () => {
    const { root, store, before } = await start({ a: '1', b: '1' });
    writeFiles(root, { a: 'agent', b: 'user', 'notes.md': 'user' });
    await revert(store, before, ['a']);
    assert.deepEqual(
      ['a', 'b', 'notes.md'].map((path) => read(root, path)),
      ['1', 'user', 'user'],
    );
  });

  it("R3: undo brings back the user's own edit", async () => {
    const { root, store, before } = await start({ a: '1' });
    writeFiles(root, { a: 'agent' });
    const after = await store.snapshot();
    writeFiles(root, { a: 'user\r\n' });
    const { undo } = await revert(store, before, ['a']);
    assert.deepEqual(await changedPaths(store, after, undo), ['a']);
    await revert(store, undo, ['a']);
    assert.equal(read(root, 'a'), 'user\r\n');
  });

  it('swaps files, folders and links', async () => {
    const { root, store, remove } = await start({ file: '1', 'folder/deep/a': '1', 'linked/a': '1' });
    await assertRoundTrip(store, () => {
      ['file', 'folder', 'linked'].forEach(remove);
      writeFiles(root, { 'file/deep/a': '2', folder: '2' });
      fs.mkdirSync(join(root, 'file/empty'));
      fs.symlinkSync('file/deep', join(root, 'linked'));
    });
  });

  it('removes the folders that it empties, unless they were there before', async () => {
    const { root, store } = await start({});
    fs.mkdirSync(join(root, 'logs'));
    const before = await store.snapshot();
    writeFiles(root, { 'logs/a': '', 'new/deep/a': '' });
    await revert(store, before);
    assert.deepEqual(fs.readdirSync(root).sort(), ['.git', 'logs']);
  });

  it('gives a folder that it makes again its permissions', async () => {
    const { root, store, remove } = await start({ 'keys/a': '' });
    fs.chmodSync(join(root, 'keys'), 0o750);
    const before = await store.snapshot();
    remove('keys');
    await revert(store, before);
    assert.equal(fs.statSync(join(root, 'keys')).mode & 0o777, 0o750);
  });

  it('does not write through a hard link, and restores both names of one', async () => {
    const { root, store, remove } = await start({ a: '1', b: '2' });
    const outside = makeFolder({ file: 'outside' });
    await assertRoundTrip(store, () => {
      for (const name of ['a', 'b']) {
        remove(name);
        fs.linkSync(join(outside, 'file'), join(root, name));
      }
    });
    assert.equal(read(outside, 'file'), 'outside');
  });

  for (const when of ['before', 'after']) {
    it(`does not follow a link that took a folder's place ${when} the snapshot`, async () => {
      const { root, store, remove, before } = await start({ 'folder/a': '1' });
      const outside = makeFolder({ a: '2', b: '2' });
      const untouched = filesIn(outside);
      writeFiles(root, { 'folder/a': '2', 'folder/b': '2' });
      let current = await store.snapshot();
      remove('folder');
      fs.symlinkSync(outside, join(root, 'folder'));
      if (when === 'before') current = await store.snapshot();
      const { restored, skipped } = await store.restore(before.id, current.id, ['folder/a', 'folder/b']);
      assert.deepEqual([restored, skipped[0]], [[], { path: 'folder/a', why: 'in_the_way' }]);
      assert.deepEqual(filesIn(outside), untouched);
    });
  }

  it('leaves alone what was written after the snapshot', async () => {
    const { root, store, remove, before } = await start({ edited: '1', deleted: '1' });
    writeFiles(root, { edited: '2', added: '2' });
    remove('deleted');
    const current = await store.snapshot();
    writeFiles(root, { edited: '3', added: '3', deleted: '3' });
    const late = filesIn(root);
    const { skipped } = await store.restore(before.id, current.id, ['added', 'deleted', 'edited']);
    assert.deepEqual(
      skipped.map(({ why }) => why),
      Array(3).fill('in_the_way'),
    );
    assert.deepEqual(filesIn(root), late);
  });

  it('does not put a file in place of a folder that holds an ignored file or a repository', async () => {
    const { root, store, remove, before } = await start({ a: '1', b: '1', '.gitignore': '*.db\n' });
    ['a', 'b'].forEach(remove);
    writeFiles(root, { 'a/data.db': 'rows' });
    git(root, 'init', '-q', 'b');
    assert.deepEqual(
      (await revert(store, before)).skipped.map(({ path }) => path),
      ['a', 'b'],
    );
    assert.equal(read(root, 'a/data.db'), 'rows');
    assert.ok(fs.existsSync(join(root, 'b/.git/refs/tags')));
  });

  it('refuses a path that is not in the workspace', async () => {
    const { store, before } = await start({});
    for (const path of ['../a', '/etc/a', '.git/config', 'a/.GIT/b', '', 'a/./b']) {
      await assert.rejects(store.restore(before.id, before.id, [path]), {
        code: 'checkpoint',
        message: /not the path of a file/,
      });
    }
  });
});

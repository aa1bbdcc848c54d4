import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { git, makeFolder, makeRepo, read, writeFiles } from '../support/files.js';
import {
  assertRoundTrip,
  changedPaths,
  closeStores,
  filesIn,
  letSecondPass,
  letTickPass,
  manyFiles,
  open,
  reopen,
} from './support.js';

describe('checkpoints', () => {
  afterEach(closeStores);

  it('R6: renames, deletions, modes, links and binaries all show and all revert, and commits stay', async () => {
    const root = makeRepo({
      old: 'moves\n',
      gone: 'goes\n',
      'run.sh': 'true\n',
      key: 'secret\n',
      plain: 'file\n',
    });
    const edit = () => {
      fs.renameSync(join(root, 'old'), join(root, 'new'));
      fs.rmSync(join(root, 'gone'));
      fs.chmodSync(join(root, 'run.sh'), 0o755);
      fs.chmodSync(join(root, 'key'), 0o600);
      fs.rmSync(join(root, 'plain'));
      fs.symlinkSync('nowhere', join(root, 'plain'));
      writeFiles(root, { 'large.bin': randomBytes(700_000), empty: '' });
      git(root, 'add', '-A');
      git(root, 'commit', '-qm', 'By the agent');
    };
    await assertRoundTrip(await open(root), edit, [
      'empty',
      'gone',
      'key',
      'large.bin',
      'new',
      'old',
      'plain',
      'run.sh',
    ]);
    assert.equal(git(root, 'log', '-1', '--format=%s'), 'By the agent');
  });

  it('takes any file name', async () => {
    const names = [
      '-rf',
      ':(top)x',
      ':!y',
      '*',
      'a\nb',
      'back\\slash',
      '"quoted"',
      ' space ',
      'é/日本語 😀',
      '__proto__',
      '.git2',
      'x'.repeat(255),
    ];
    const root = makeRepo();
    const store = await open(root);
    const empty = await store.snapshot();
    await assertRoundTrip(store, () =>
      writeFiles(root, Object.fromEntries(names.map((name) => [name, name]))),
    );
    const full = await store.snapshot();
    assert.deepEqual((await changedPaths(store, empty, full)).sort(), names.toSorted());
    for (const name of names) {
      assert.equal(String(await store.readFile(full.id, name)), name);
      assert.equal((await store.patch(empty.id, full.id, [name])).match(/^diff --git/gm).length, 1);
    }
  });

  it('takes a name that is not UTF-8, in a form that survives JSON', async function () {
    if (process.platform !== 'linux') this.skip();
    const root = makeRepo();
    const store = await open(root);
    const before = await store.snapshot();
    await assertRoundTrip(store, () => fs.writeFileSync(Buffer.from(`${root}/caf\xe9`, 'latin1'), 'x'));
    const after = await store.snapshot();
    const [path] = JSON.parse(JSON.stringify(await changedPaths(store, before, after)));
    assert.equal(String(await store.readFile(after.id, path)), 'x');
  });

  for (const [size, padding] of Object.entries({ small: {}, large: manyFiles() })) {
    it(`sees edits that keep size and mtime, or follow at once, in a ${size} workspace`, async () => {
      const root = makeRepo({ ...padding, 'a/file': '0', 'b/file': 'b', 'a-b': '', 'c/gone': '' });
      const file = join(root, 'a/file');
      fs.utimesSync(file, 1e9, 1e9);
      await letSecondPass();
      const store = await open(root);
      let last = await store.snapshot();
      const assertChanged = async (expected) =>
        assert.deepEqual(await changedPaths(store, last, (last = await store.snapshot())), expected);

      for (let edit = 1; edit < 10; edit++) {
        fs.writeFileSync(file, String(edit));
        fs.utimesSync(file, 1e9, 1e9);
        await assertChanged(['a/file']);
      }
      await assertChanged([]);
      fs.chmodSync(join(root, 'a-b'), 0o640);
      fs.rmSync(join(root, 'c/gone'));
      writeFiles(root, { 'c/new': '1' });
      await assertChanged(['a-b', 'c/gone', 'c/new']);
      writeFiles(root, { 'c/new': '2' });
      await assertChanged(['c/new']);
      // Moving a folder leaves the stamps of its files as they are.
      for (let swaps = 0; swaps < 2; swaps++) {
        for (const [from, to] of ['at', 'ba', 'tb']) fs.renameSync(join(root, from), join(root, to));
        await assertChanged(['a/file', 'b/file']);
      }
      assert.equal((await (await open(root)).snapshot()).id, last.id);
    });
  }

  it('sees an edit made while no process was watching', async () => {
    const root = makeFolder({ a: '1', b: '1' });
    await letTickPass();
    const first = await open(root);
    const before = await first.snapshot();
    writeFiles(root, { a: '2' });
    const second = await reopen(first);
    assert.deepEqual(await changedPaths(second, before, await second.snapshot()), ['a']);
  });

  it('is not held up by a pipe, and covers a file that takes its place', async () => {
    const root = makeFolder();
    execFileSync('mkfifo', [join(root, 'pipe')]);
    const store = await open(root);
    assert.equal(await store.readFile((await store.snapshot()).id, 'pipe'), null);
    fs.rmSync(join(root, 'pipe'));
    writeFiles(root, { pipe: 'now a file' });
    assert.equal(String(await store.readFile((await store.snapshot()).id, 'pipe')), 'now a file');
  });

  it('stores bytes, and a checkpoint with other versions of some files', async () => {
    const root = makeRepo({ 'a/kept': '1', 'a/gone': '2', tool: '3' });
    fs.chmodSync(join(root, 'tool'), 0o750);
    const store = await open(root);
    const { id } = await store.snapshot();
    const after = await store.storeBlob(Buffer.from('text'));
    const versions = [
      { path: 'a/gone', after: null },
      { path: 'b/c/new', after },
      { path: 'tool', after },
    ];
    const amended = await store.amend(id, versions);
    await (await reopen(store)).restore(amended, id, ['a/gone', 'a/kept', 'b/c/new', 'tool']);
    assert.deepEqual(
      filesIn(root, (file, { mode }) => `${mode.toString(8)} ${fs.readFileSync(file)}`),
      { './a/kept': '100644 1', './b/c/new': '100644 text', './tool': '100750 text' },
    );
  });

  it('reports progress, and can be cancelled and taken again', async () => {
    const store = await open(makeFolder(manyFiles()));
    const cancel = new AbortController();
    await assert.rejects(store.snapshot({ signal: cancel.signal, onProgress: () => cancel.abort() }), {
      name: 'AbortError',
    });
    const reports = [];
    const { id } = await store.snapshot({ onProgress: (...report) => reports.push(report) });
    assert.ok(reports.length > 10);
    assert.deepEqual(reports.at(-1), [1200, 1200]);
    assert.equal(String(await (await reopen(store)).readFile(id, 'many/29/1199.txt')), 'file 1199\n');
  });

  it('is read without the workspace, and without writing', async () => {
    const root = makeFolder({ a: 'one\n' });
    const store = await open(root);
    const before = await store.snapshot();
    writeFiles(root, { a: 'two\n' });
    const after = await store.snapshot();
    fs.rmSync(root, { recursive: true });
    const stored = filesIn(store.storeFolder);

    const reader = await open(root, { storeFolder: store.storeFolder, runId: 'another' });
    assert.match(await reader.patch(before.id, after.id), /^-one\n\+two\n/m);
    assert.equal(await reader.readFile(after.id, 'b'), null);
    assert.deepEqual(filesIn(store.storeFolder), stored);
    await assert.rejects(store.snapshot(), { code: 'checkpoint', message: /is missing/ });
  });

  it('restores a checkpoint of one worktree into another', async () => {
    const root = makeRepo({ a: '1', '.gitignore': '*.gen\n' });
    const worktree = join(makeFolder(), 'tree');
    git(root, 'worktree', 'add', '-q', worktree);
    const main = await open(root);
    const other = await open(worktree, { storeFolder: main.storeFolder, runId: 'other' });
    const before = await main.snapshot();
    await main.readFile(before.id, 'a');
    writeFiles(worktree, { a: '2', 'forced.gen': '3' });
    git(worktree, 'add', '-f', 'forced.gen');
    const done = await other.snapshot();

    await assertRoundTrip(main, () => main.restore(done.id, before.id, ['a', 'forced.gen']), [
      'a',
      'forced.gen',
    ]);
    assert.equal(read(root, 'a'), '2');
  });

  describe('patch', () => {
    async function patchOf(files, edit, paths) {
      const store = await open(makeFolder(files));
      const before = await store.snapshot();
      edit(store.root);
      return store.patch(before.id, (await store.snapshot()).id, paths);
    }

    it('shows renames, binaries and permissions', async () => {
      const patch = await patchOf({ 'a/old': 'text\n', key: '', bin: '\0' }, (root) => {
        fs.renameSync(join(root, 'a/old'), join(root, 'new'));
        fs.chmodSync(join(root, 'key'), 0o600);
        writeFiles(root, { bin: '\0\0' });
      });
      assert.match(patch, /^rename from a\/old\nrename to new$/m);
      assert.match(patch, /^diff --git a\/key b\/key\nold mode 1006\d\d\nnew mode 100600$/m);
      assert.match(patch, /^Binary files a\/bin and b\/bin differ$/m);
    });

    it('can be limited to a folder', async () => {
      const patch = await patchOf({}, (root) => writeFiles(root, { 'a/x': '1\n', ab: '2\n' }), ['a']);
      assert.deepEqual(patch.match(/^diff.*/gm), ['diff --git a/a/x b/a/x']);
    });

    it('is cut at 1 MiB, and says so', async () => {
      const patch = await patchOf({}, (root) => writeFiles(root, { long: 'a line\n'.repeat(500_000) }));
      assert.ok(patch.length < 2 ** 20 + 100);
      assert.match(patch.slice(-100), /\+a line\n\[The diff is cut here/);
    });
  });
});

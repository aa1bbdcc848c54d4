import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { git, makeFolder, makeRepo, read, writeFiles } from '../support/files.js';
import { assertRoundTrip, changedPaths, closeStores, letTickPass, open, reopen, revert } from './support.js';

const touch = (root, paths) => writeFiles(root, Object.fromEntries(paths.map((path) => [path, 'new'])));

describe('what checkpoints cover', () => {
  afterEach(closeStores);
  afterEach(() => fs.rmSync(join(process.env.HOME, '.config'), { recursive: true, force: true }));

  const RULES = {
    'nested rules and negations': {
      root: () => makeRepo({ '.gitignore': '*.log\nout/\n', 'sub/.gitignore': '!keep.log\n!out/\n' }),
      covered: ['sub/keep.log', 'sub/out/a', 'x/out'],
      leftOut: ['a.log', 'sub/b.log', 'out/a'],
    },
    '.gitignore with no repository': {
      root: () => makeFolder({ '.gitignore': '\ufeff.env\r\n' }),
      covered: ['a'],
      leftOut: ['.env'],
    },
    'info/exclude and global excludes': {
      root: () => {
        const root = makeRepo();
        writeFiles(root, { '.git/info/exclude': 'local\n' });
        writeFiles(process.env.HOME, { '.config/git/ignore': 'global\n' });
        return root;
      },
      covered: ['a'],
      leftOut: ['local', 'global'],
    },
    'rules above the workspace': {
      root: () => join(makeRepo({ '.gitignore': '/p/a/gen\n', 'p/a/x': '' }), 'p/a'),
      covered: ['sub/gen'],
      leftOut: ['gen/a'],
    },
    'a workspace that the repository around it ignores': {
      root: () => {
        const home = makeRepo();
        writeFiles(home, { '.gitignore': '*\n', 'project/.gitignore': '.env\n' });
        return join(home, 'project');
      },
      covered: ['a'],
      leftOut: ['.env'],
    },
    'caches and dependencies, with no rule at all': {
      root: () => makeFolder(),
      covered: ['src/venv/a.py'],
      leftOut: [
        'node_modules/a/b',
        'x/__pycache__/a.pyc',
        '.venv/a',
        'env/pyvenv.cfg',
        'env/lib/a',
        'c/CACHEDIR.TAG',
        'c/a',
      ],
    },
    'tracked files, whatever the rules': {
      root: () => {
        const root = makeRepo({ 'vendor/a': '', 'node_modules/patched/a': '' });
        writeFiles(root, { '.gitignore': 'vendor/\n' });
        return root;
      },
      covered: ['node_modules/patched/a', 'vendor/a'],
      leftOut: ['vendor/b', 'node_modules/patched/b'],
    },
  };
  for (const [name, { root, covered, leftOut }] of Object.entries(RULES)) {
    it(`follows ${name}`, async () => {
      const store = await open(root());
      const before = await store.snapshot();
      touch(store.root, [...covered, ...leftOut]);
      assert.deepEqual(await changedPaths(store, before, await store.snapshot()), covered);
    });
  }

  const UNIGNORE = {
    'an edited .gitignore': ['.gitignore', (root) => writeFiles(root, { '.gitignore': '#' })],
    'a deleted .gitignore': ['.gitignore', (root) => fs.rmSync(join(root, '.gitignore'))],
    'a new .gitignore': ['.gitignore', (root) => writeFiles(root, { 'a/.gitignore': '!.env' })],
    'an edited info/exclude': ['.git/info/exclude', (root) => writeFiles(root, { '.git/info/exclude': '' })],
    'git add --force': ['.gitignore', (root) => git(root, 'add', '-f', 'a/b/.env')],
  };
  for (const [name, [rulesFile, unignore]] of Object.entries(UNIGNORE)) {
    it(`R5: a file that ${name} brings in is covered from then on, but is not new and is not deleted`, async () => {
      const root = makeRepo();
      writeFiles(root, { [rulesFile]: '.env\n', 'a/b/.env': 'KEY=1' });
      await letTickPass();
      const store = await open(root);
      const before = await store.snapshot();
      unignore(root);
      const after = await store.snapshot();
      assert.equal(String(await store.readFile(after.id, 'a/b/.env')), 'KEY=1');
      assert.ok(!(await changedPaths(store, before, after)).includes('a/b/.env'));
      assert.doesNotMatch(await store.patch(before.id, after.id), /KEY/);
      await revert(store, before, ['a/b/.env']);
      assert.equal(read(root, 'a/b/.env'), 'KEY=1');
    });
  }

  it('R4: a database in a newly ignored folder outlives a revert', async () => {
    const root = makeRepo({ 'data/schema.sql': 'v1' });
    const store = await open(root);
    const before = await store.snapshot();
    writeFiles(root, { '.gitignore': 'data/\n', 'data/app.db': 'rows', 'data/schema.sql': 'v2' });
    const { restored, undo } = await revert(store, before);
    assert.deepEqual(restored, ['.gitignore', 'data/schema.sql']);
    assert.equal(read(root, 'data/app.db'), 'rows');
    await revert(store, undo);
    assert.equal(read(root, 'data/app.db'), 'rows');
  });

  it('goes on covering a file that is untracked and ignored later, even in a new process', async () => {
    const root = makeRepo({ 'conf/tracked': '1' });
    writeFiles(root, { 'conf/untracked': '1', 'conf/recreated': '1' });
    const first = await open(root);
    const before = await first.snapshot();
    fs.rmSync(join(root, 'conf/recreated'));
    await first.snapshot();
    git(root, 'rm', '-q', '--cached', 'conf/tracked');
    const paths = ['conf/recreated', 'conf/tracked', 'conf/untracked'];
    writeFiles(root, { '.git/info/exclude': 'conf/\n' });
    touch(root, [...paths, 'conf/other']);
    assert.deepEqual(await changedPaths(first, before, await first.snapshot()), paths);
    assert.deepEqual((await revert(await reopen(first), before)).restored, paths);
  });

  it('stores untracked build output, but marks it and keeps it out of the fingerprint', async () => {
    const root = makeRepo({ 'dist/.gitkeep': '', 'tools/build/make.js': '' });
    const store = await open(root);
    const before = await store.snapshot();
    const output = ['coverage/lcov.info', 'dist/a.js', 'p/a/build/x/y'];
    await assertRoundTrip(store, () => touch(root, output), output);
    assert.equal((await store.snapshot()).fingerprint, before.fingerprint);

    touch(root, ['dist/.gitkeep', 'tools/build/new.js', 'src/build/a.js', 'build']);
    const after = await store.snapshot();
    assert.notEqual(after.fingerprint, before.fingerprint);
    const changes = await store.changes(before.id, after.id);
    assert.deepEqual(
      changes.filter((change) => change.output).map(({ path }) => path),
      output,
    );
  });

  it('leaves out its own state where that lies inside the workspace', async () => {
    const root = makeFolder({ a: '', 'state/key/journal': '' });
    const store = await open(root, { storeFolder: join(root, 'state/key/store') });
    const before = await store.snapshot();
    touch(root, ['state/key/journal']);
    assert.equal((await store.snapshot()).id, before.id);
  });

  it('R12: names a file that is too large, and neither deletes nor overwrites it', async () => {
    const root = makeRepo({ grows: 'small', a: '1' });
    const resize = (name, size) => {
      fs.appendFileSync(join(root, name), '');
      fs.truncateSync(join(root, name), size);
    };
    resize('huge', 2 ** 31);
    resize('shrinks', 2 ** 31);
    const store = await open(root);
    const before = await store.snapshot();
    const tooLarge = (...paths) => paths.map((path) => ({ path, why: 'too_large' }));
    assert.deepEqual(before.uncovered, tooLarge('huge', 'shrinks'));

    for (const [name, size] of Object.entries({ huge: 2 ** 31 + 1, grows: 2 ** 31, shrinks: 5, a: 0 }))
      resize(name, size);
    assert.deepEqual(await changedPaths(store, before, await store.snapshot()), ['a']);
    const { restored, skipped } = await revert(store, before, ['a', 'grows', 'huge', 'shrinks']);
    assert.deepEqual(
      { restored, skipped },
      { restored: ['a'], skipped: tooLarge('grows', 'huge', 'shrinks') },
    );
    assert.deepEqual(
      ['huge', 'grows', 'shrinks'].map((name) => fs.statSync(join(root, name)).size),
      [2 ** 31 + 1, 2 ** 31, 5],
    );
  });

  it('R12: names unreadable files and folders, and leaves them alone', () =>
    withoutRoot(async (folder) => {
      const root = join(folder, 'workspace');
      writeFiles(root, { locked: 'mine', 'closed/a': 'mine', 'listable/a': 'mine', a: '1' });
      fs.chmodSync(join(root, 'locked'), 0);
      const store = await open(root, { storeFolder: join(folder, 'state/store') });
      const before = await store.snapshot();
      assert.deepEqual(before.uncovered, [{ path: 'locked', why: 'unreadable' }]);

      const setModes = (modes) =>
        Object.entries(modes).forEach(([name, mode]) => fs.chmodSync(join(root, name), mode));
      setModes({ locked: 0o600, closed: 0, listable: 0o400 });
      touch(root, ['a']);
      const after = await store.snapshot();
      const { skipped } = await revert(store, before, ['locked', 'closed/a']);
      setModes({ closed: 0o755, listable: 0o755 });
      assert.deepEqual(
        after.uncovered.map(({ path }) => path),
        ['closed', 'listable'],
      );
      assert.deepEqual(await changedPaths(store, before, after), ['a']);
      assert.deepEqual(
        skipped.map(({ why }) => why),
        ['unreadable', 'unreadable'],
      );
      assert.equal(read(root, 'locked'), 'mine');
      assert.deepEqual((await store.snapshot()).uncovered, []);
    }));
});

/** Root can read anything, so under root the job runs as `nobody`, in a scratch folder of its own. */
async function withoutRoot(job) {
  const folder = makeFolder();
  if (process.getuid() !== 0) return job(folder);
  const NOBODY = 65534;
  fs.chmodSync(dirname(tmpdir()), 0o711);
  fs.chownSync(folder, NOBODY, NOBODY);
  process.seteuid(NOBODY);
  try {
    await job(folder);
  } finally {
    process.seteuid(0);
  }
}

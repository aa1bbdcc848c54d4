import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { deflateSync } from 'node:zlib';
import { PROJECT } from '../support/environment.js';
import { makeFolder, read, writeFiles } from '../support/files.js';
import {
  changedPaths,
  closeStores,
  filesIn,
  looseObject,
  manyFiles,
  open,
  reopen,
  revert,
} from './support.js';

const childArguments = ({ root, storeFolder }, ...rest) => [
  '--import',
  'tsx',
  'test/checkpoints/child.js',
  root,
  storeFolder,
  ...rest,
];

describe('checkpoints when things go wrong', () => {
  afterEach(closeStores);

  it('restores files in read-only folders, which stay read-only', async () => {
    const root = makeFolder({ 'locked/old.txt': 'old' });
    const store = await open(root);
    const before = await store.snapshot();
    fs.renameSync(join(root, 'locked/old.txt'), join(root, 'locked/new.txt'));
    fs.chmodSync(join(root, 'locked'), 0o555);
    await revert(store, before);
    assert.deepEqual(fs.readdirSync(join(root, 'locked')), ['old.txt']);
    assert.equal(fs.statSync(join(root, 'locked')).mode & 0o200, 0);
    fs.chmodSync(join(root, 'locked'), 0o755);
  });

  const DAMAGE = {
    missing: (file) => fs.rmSync(file),
    'cut short': (file) => fs.truncateSync(file, fs.statSync(file).size - 9),
    garbage: (file) => fs.writeFileSync(file, 'garbage'),
    'another object': (file) => fs.writeFileSync(file, deflateSync('blob 5\0wrong')),
  };
  for (const [name, damage] of Object.entries(DAMAGE)) {
    for (const object of ['blob', 'tree']) {
      it(`R13: a checkpoint with a ${object} that is ${name} is refused whole`, async () => {
        const store = await open(makeFolder({ a: '1', z: randomBytes(100_000) }));
        const before = await store.snapshot();
        writeFiles(store.root, { a: '2', z: '2', added: '2' });
        const after = await store.snapshot();
        const changes = await store.changes(before.id, after.id);
        damage(looseObject(store, object === 'tree' ? before.id : changes.at(-1).before));
        const files = filesIn(store.root);
        await assert.rejects(store.restore(before.id, after.id, ['a', 'added', 'z']), {
          code: 'checkpoint',
          message: /damaged/,
        });
        assert.deepEqual(filesIn(store.root), files);
        assert.equal(String(await store.readFile(after.id, 'a')), '2');
      });
    }
  }

  it('R13: mends a damaged copy of a file before overwriting the file', async () => {
    const store = await open(makeFolder({ a: 'old' }));
    const before = await store.snapshot();
    writeFiles(store.root, { a: 'precious' });
    const after = await store.snapshot();
    DAMAGE.garbage(looseObject(store, (await store.changes(before.id, after.id))[0].after));
    await revert(store, before);
    await revert(store, after);
    assert.equal(read(store.root, 'a'), 'precious');
  });

  it('R13: a snapshot fails when it cannot write, and the next one is whole', async () => {
    const content = randomBytes(2 << 20);
    const store = await open(makeFolder({ a: content }));
    const limited = ['-c', 'ulimit -f 1000; exec "$@"', 'sh', process.execPath, ...childArguments(store)];
    const { status, stderr } = spawnSync('sh', limited, { cwd: PROJECT, encoding: 'utf8' });
    assert.equal(status, 1);
    assert.match(stderr, /Could not take a checkpoint: EFBIG/);
    assert.deepEqual(await store.readFile((await store.snapshot()).id, 'a'), content);
  });

  it('R13: a snapshot fails when the store has been deleted', async () => {
    const store = await open(makeFolder({ a: '1' }));
    await store.snapshot();
    fs.rmSync(store.storeFolder, { recursive: true });
    await assert.rejects(store.snapshot(), { code: 'checkpoint' });
  });

  it('says so when git is missing', async () => {
    const store = await open(makeFolder({ a: '1' }));
    const { id } = await store.snapshot();
    const { PATH } = process.env;
    process.env.PATH = makeFolder();
    try {
      await assert.rejects(store.readFile(id, 'a'), { code: 'no_git' });
      await assert.rejects((await reopen(store)).snapshot(), { code: 'no_git' });
    } finally {
      process.env.PATH = PATH;
    }
  });

  it('goes on after a kill in the middle of a snapshot, or of a line of its log', async () => {
    const store = await open(makeFolder(manyFiles()));
    const child = spawn(process.execPath, childArguments(store), { cwd: PROJECT });
    child.stderr.once('data', () => child.kill('SIGKILL'));
    await once(child, 'close');
    const before = await store.snapshot();

    const folder = join(store.storeFolder, 'runs/run');
    const log = join(
      folder,
      fs.readdirSync(folder).find((name) => name.endsWith('.files')),
    );
    fs.truncateSync(log, fs.statSync(log).size - 30);
    const second = await reopen(store);
    assert.equal((await second.snapshot()).id, before.id);
    const copy = await open(makeFolder(), { storeFolder: store.storeFolder });
    await revert(copy, before);
    assert.deepEqual(filesIn(copy.root), filesIn(store.root));
  });

  for (const [phase, watched] of [
    ['removing', 'added/0'],
    ['writing', 'many/0'],
  ]) {
    it(`R15: a restore that is killed while ${phase} files can be undone`, async () => {
      const files = manyFiles(900);
      const store = await open(makeFolder({ ...files, 'gone/deep/a': '1', swap: '1' }));
      const { root } = store;
      const before = await store.snapshot();
      await store.close();
      for (const path of ['gone', 'swap']) fs.rmSync(join(root, path), { recursive: true });
      for (const path of Object.keys(files))
        writeFiles(root, { [path]: `new ${path}`, [path.replace('many', 'added')]: path });
      writeFiles(root, { 'swap/a': '2' });
      const edited = filesIn(root);

      const child = spawn(process.execPath, childArguments(store, before.id), { cwd: PROJECT });
      const watcher = fs.watch(join(root, watched), () => child.kill('SIGKILL'));
      const [[printed], [, signal]] = await Promise.all([
        once(child.stdout, 'data'),
        once(child, 'close'),
      ]).finally(() => watcher.close());
      assert.equal(signal, 'SIGKILL');
      assert.notDeepEqual(filesIn(root), edited);

      const undo = { id: String(printed).trim() };
      const again = await reopen(store);
      assert.deepEqual((await revert(again, undo, await changedPaths(again, before, undo))).skipped, []);
      assert.deepEqual(filesIn(root), edited);
      assert.equal((await again.snapshot()).id, undo.id);
    });
  }
});

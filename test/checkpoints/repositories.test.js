import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { storeBytes } from '../../src/checkpoints/retention.ts';
import { git, makeFolder, makeRepo, read, writeFiles } from '../support/files.js';
import {
  assertRoundTrip,
  closeStores,
  filesIn,
  gitState,
  letTickPass,
  makeTrap,
  manyFiles,
  open,
  reopen,
  revert,
} from './support.js';

/** Only a workspace of some size borrows blobs from its repository. */
const PADDING = manyFiles(600);

describe("checkpoints and the user's repository", () => {
  afterEach(closeStores);

  it('R1: staged, unstaged and untracked work comes back, and git is as it was', async () => {
    const root = makeRepo({ ...PADDING, staged: '0', unstaged: '0', stashed: '0' });
    writeFiles(root, { stashed: '1' });
    git(root, 'stash');
    writeFiles(root, { staged: '1' });
    git(root, 'add', 'staged');
    writeFiles(root, { staged: '2', unstaged: '1', untracked: '1', '.git/index.lock': '' });
    const state = gitState(root);
    await assertRoundTrip(await open(root), () =>
      writeFiles(root, { staged: 'x', unstaged: 'x', untracked: 'x', stashed: 'x' }),
    );
    assert.deepEqual(gitState(root), state);
  });

  const TEXTS = {
    crlf: 'a\r\nb\r\n',
    lf: 'a\nb\n',
    mixed: 'a\r\nb\n',
    bom: '\ufeffa\r\n',
    'x.upper': 'abc\n',
    'x.id': '$Id$\n',
  };
  for (const autocrlf of ['true', 'input', 'false']) {
    it(`R7: bytes are exact under text=auto, core.autocrlf=${autocrlf} and a filter, which never runs`, async () => {
      const root = makeRepo(PADDING);
      git(root, 'config', 'core.autocrlf', autocrlf);
      git(root, 'config', 'filter.upper.clean', 'tr a-z A-Z');
      writeFiles(root, { ...TEXTS, '.gitattributes': '* text=auto\n*.upper filter=upper\n*.id ident\n' });
      await letTickPass();
      git(root, 'add', '.');
      const trap = makeTrap();
      for (const kind of ['clean', 'smudge', 'process'])
        git(root, 'config', `filter.upper.${kind}`, trap.script);

      const store = await open(root);
      const { id } = await store.snapshot();
      for (const [name, text] of Object.entries(TEXTS))
        assert.equal(String(await store.readFile(id, name)), text);
      await assertRoundTrip(store, () => writeFiles(root, { ...TEXTS, crlf: TEXTS.lf, 'x.upper': 'ABC\n' }), [
        'crlf',
        'x.upper',
      ]);
      assert.ok(!fs.existsSync(trap.marker));
    });
  }

  const INDEXES = {
    'loose objects': { prepare: () => {}, borrows: true },
    'packed objects': { prepare: (root) => git(root, 'gc', '-q'), borrows: true },
    'a version 4 index': { prepare: (root) => git(root, 'update-index', '--index-version=4'), borrows: true },
    'a workspace in a subfolder': { prepare: (root) => join(root, 'many'), borrows: true },
    'edits hidden by assume-unchanged and skip-worktree': {
      prepare: (root) => {
        git(root, 'update-index', '--assume-unchanged', 'many/0/0.txt');
        git(root, 'update-index', '--skip-worktree', 'many/1/1.txt');
        writeFiles(root, { 'many/0/0.txt': 'edit 0\n', 'many/1/1.txt': 'edit 1\n' });
      },
      borrows: true,
    },
    'a split index': { prepare: (root) => git(root, 'update-index', '--split-index') },
    'a damaged index': { prepare: (root) => fs.truncateSync(join(root, '.git/index'), 20_001) },
    'objects that it only has through alternates': {
      prepare: (root) => {
        const clone = makeFolder();
        git(clone, 'clone', '-q', '--shared', root, '.');
        return clone;
      },
    },
    'SHA-256 objects': {
      prepare: (root) => {
        fs.rmSync(join(root, '.git'), { recursive: true });
        git(root, 'init', '-q', '--object-format=sha256');
        git(root, 'add', '.');
      },
    },
  };
  for (const [name, { prepare, borrows }] of Object.entries(INDEXES)) {
    it(`${borrows ? 'borrows from' : 'copes with'} a repository with ${name}`, async () => {
      const top = makeFolder(PADDING);
      await letTickPass();
      git(top, 'init', '-q');
      git(top, 'add', '.');
      const root = prepare(top) || top;
      const store = await open(root);
      const before = await store.snapshot();
      const copy = await open(makeFolder(), { storeFolder: store.storeFolder });
      if (borrows) {
        const objects = join(store.storeFolder, 'runs/run/objects');
        assert.ok((await storeBytes(objects)) < 30_000, 'it holds little but trees');
      }
      await revert(copy, before);
      assert.deepEqual(filesIn(copy.root), filesIn(root));
    });
  }

  it('R8: covers submodules, nested repositories and new ones, and touches no .git', async () => {
    const root = makeRepo({ '.gitignore': '*.gen\n' });
    git(
      root,
      '-c',
      'protocol.file.allow=always',
      'submodule',
      '-q',
      'add',
      makeRepo({ a: '1', 'x.gen': '1' }),
      'module',
    );
    fs.renameSync(makeRepo({ a: '1' }), join(root, 'nested'));
    const nested = gitState(join(root, 'nested'));
    const edit = () => {
      git(root, 'init', '-q', 'sub');
      writeFiles(root, { 'module/a': '2', 'module/x.gen': '2', 'sub/a': '2' });
      fs.rmSync(join(root, 'nested/a'));
    };
    await assertRoundTrip(await open(root), edit, ['module/a', 'module/x.gen', 'nested/a', 'sub/a']);
    for (const path of ['module/.git', 'sub/.git/HEAD']) assert.ok(fs.existsSync(join(root, path)));
    assert.deepEqual(gitState(join(root, 'nested')), nested);
  });

  const LAYOUTS = {
    'a package of a monorepo': () =>
      join(makeRepo({ 'packages/a/x': '1', 'packages/b/x': '1' }), 'packages/a'),
    'a linked worktree'() {
      const worktree = join(makeFolder(), 'tree');
      git(makeRepo({ x: '1' }), 'worktree', 'add', '-q', worktree);
      return worktree;
    },
    'a repository with no commit'() {
      const root = join(makeFolder({ 'w/x': '1' }), 'w');
      git(root, 'init', '-q');
      return root;
    },
    'a folder with no repository': () => join(makeFolder({ 'a: "é"/x': '1' }), 'a: "é"'),
    'a link to a folder'() {
      const link = join(makeFolder(), 'link');
      fs.symlinkSync(makeRepo({ x: '1' }), link);
      return link;
    },
  };
  for (const [name, make] of Object.entries(LAYOUTS)) {
    it(`R9: works in ${name}, and nowhere outside it`, async () => {
      const root = make();
      const store = await open(root, { storeFolder: join(makeFolder(), 'a:b c/store') });
      await assertRoundTrip(store, () => writeFiles(root, { x: '2', 'new/y': '', '../outside': 'stays' }), [
        'new/y',
        'x',
      ]);
      assert.equal(read(root, '../outside'), 'stays');
    });
  }

  it('R10: heeds no GIT_* variable, hook, monitor or setting', async () => {
    const [root, other] = [makeRepo({ ...PADDING, a: '1\n' }), makeRepo({ b: '1' })];
    const { script, marker } = makeTrap();
    const hooks = makeFolder();
    for (const hook of ['pre-commit', 'post-index-change', 'reference-transaction'])
      fs.symlinkSync(script, join(hooks, hook));
    const config = `[core]\nhooksPath=${hooks}\nfsmonitor=${script}\n[commit]\ngpgSign\n[gpg]\nprogram=${script}\n[diff]\nexternal=${script}\nnoprefix\n[color]\nui=always\n`;
    const variables = {
      HOME: makeFolder({ '.gitconfig': config, '.config/git/attributes': '* -diff\n' }),
      GIT_DIR: join(other, '.git'),
      GIT_WORK_TREE: other,
      GIT_INDEX_FILE: join(other, '.git/index'),
      GIT_OBJECT_DIRECTORY: join(other, '.git/objects'),
      GIT_LITERAL_PATHSPECS: '1',
    };
    const [state, { HOME }] = [gitState(other), process.env];
    Object.assign(process.env, variables);
    try {
      const store = await open(root);
      const before = await store.snapshot();
      await assertRoundTrip(store, () => writeFiles(root, { a: '2\n', c: '' }), ['a', 'c']);
      assert.match(
        await store.patch(before.id, (await store.snapshot()).id),
        /^--- a\/a\n\+\+\+ b\/a\n@@ -1 \+1 @@\n-1\n\+2$/m,
      );
    } finally {
      for (const name of Object.keys(variables)) delete process.env[name];
      process.env.HOME = HOME;
    }
    assert.deepEqual(gitState(other), state);
    assert.ok(!fs.existsSync(marker));
  });

  for (const objects of ['loose', 'packed']) {
    it(`R11: outlives clean, reset and gc, with ${objects} objects`, async () => {
      const root = makeRepo({ a: 'committed' });
      writeFiles(root, { ...PADDING, a: 'edited' });
      await letTickPass();
      git(root, 'add', 'many');
      if (objects === 'packed') git(root, 'gc', '-q');
      writeFiles(root, { untracked: 'mine' });
      const original = filesIn(root);
      const store = await open(root, { storeFolder: join(root, '.git/ralph/key/store') });
      const before = await store.snapshot();

      for (const command of ['clean -qfdx', 'reset -q --hard', 'gc -q --prune=now'])
        git(root, ...command.split(' '));
      assert.deepEqual(Object.keys(filesIn(root)), ['./a']);
      await revert(await reopen(store), before);
      assert.deepEqual(filesIn(root), original);
    });
  }
});

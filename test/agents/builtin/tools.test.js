import assert from 'node:assert/strict';
import { chmodSync, existsSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { makeFolder, makeRepo, read, writeFiles } from '../../support/files.js';
import { call, finish, outputsOf, runScript } from './scripted.js';

const reading = (path, startLine) => call('read_file', { path, startLine });
const writing = (path, content = 'new') => call('write_file', { path, content });
const editing = (path, oldText, newText) => call('edit_file', { path, oldText, newText });
const searching = (pattern, path) => call('search', { pattern, path });
const running = (command) => call('run_command', { command });

describe('built-in agent: reading', () => {
  it('reads and lists', async () => {
    const root = makeFolder({ 'src/a.js': '\uFEFFone\r\ntwo\r\n', empty: '' });
    const outputs = await outputsOf(root, [
      reading('src/a.js', null),
      reading(join(root, 'src/a.js'), 2),
      reading('empty'),
      call('list_folder'),
    ]);
    assert.deepEqual(outputs, [
      '1\tone\n2\ttwo',
      '2\ttwo',
      '[nothing to show: the file has 0 lines]',
      'empty\nsrc/',
    ]);
  });

  for (const [name, make] of Object.entries({ 'a repository': makeRepo, 'a plain folder': makeFolder })) {
    it(`searches ${name}, and what is ignored only when asked`, async () => {
      const root = make({
        '.gitignore': 'dist',
        'src/é.js': 'a\nfind me\n',
        'dist/b.js': 'find me\n',
        'node_modules/c/c.js': 'find me\n',
      });
      const calls = [
        searching('fi(n|x)d'),
        searching('find', 'dist'),
        searching('find', 'node_modules/c'),
        searching('find', 'src/é.js'),
        searching('--help'),
        searching('('),
      ];
      const outputs = await outputsOf(root, calls);
      assert.match(outputs.pop(), /^Error in search/);
      assert.deepEqual(outputs, [
        'src/é.js:2:find me\n',
        'b.js:1:find me\n',
        'c.js:1:find me\n',
        'é.js:2:find me\n',
        '[no matches]',
      ]);
    });
  }

  it('caps every output, and marks the cut', async () => {
    const root = makeFolder({
      long: 'some words\n'.repeat(50_000),
      wide: 'x'.repeat(1e6),
      'loud.js': "console.log('first' + ' and'.repeat(1e5) + ' last')",
    });
    const calls = [reading('long'), reading('wide'), searching('words'), running('node loud.js')];
    const outputs = await outputsOf(root, calls, { commands: ['node loud.js'] });
    assert.ok(outputs.every(({ length }) => length < 20_200));
    const [, lastShown, next] =
      /(\d+)\tsome words\n\[cut: the file has 50000 lines. Go on with startLine (\d+)/.exec(outputs[0]);
    assert.equal(Number(next), Number(lastShown) + 1);
    assert.match(outputs[1], /x \[line cut\]$/);
    assert.match(outputs[2], /\[\d+ characters cut\]/);
    assert.match(outputs[3], /^first.*\[\d+ characters cut\].*last\s+\[exit code 0\]$/s);
  });
});

describe('built-in agent: editing', () => {
  const cases = {
    'CRLF and a BOM': [
      '\uFEFFa\r\nb\r\nc\r\n',
      editing('f', 'a\nb', 'x\ny\nz'),
      '\uFEFFx\r\ny\r\nz\r\nc\r\n',
    ],
    'mixed line endings': ['a\r\nb\nc\r\n', editing('f', 'b\n', 'x\ny\n'), 'a\r\nx\ny\nc\r\n'],
    'the last line': ['a\r\nb', editing('f', 'b', 'b\n$& c'), 'a\r\nb\r\n$& c'],
    'a whole file': ['\uFEFFa\r\n', writing('f', 'x\ny\n'), '\uFEFFx\r\ny\r\n'],
  };
  for (const [name, [before, edit, after]] of Object.entries(cases)) {
    it(`keeps the style and mode of ${name}`, async () => {
      const root = makeFolder({ f: before });
      chmodSync(join(root, 'f'), 0o755);
      const { mode } = statSync(join(root, 'f'));
      await outputsOf(root, [edit]);
      assert.deepEqual([read(root, 'f'), statSync(join(root, 'f')).mode], [after, mode]);
    });
  }

  it('creates, renames and deletes', async () => {
    const root = makeFolder({ old: '' });
    await outputsOf(root, [
      writing('a/b'),
      call('rename_file', { from: 'a/b', to: 'c/d' }),
      call('delete_file', { path: 'a' }),
      call('delete_file', { path: 'old' }),
    ]);
    assert.deepEqual([readdirSync(root), read(root, 'c/d')], [['c'], 'new']);
  });

  it('changes nothing when in doubt', async () => {
    const files = { twice: 'aaa', latin: Buffer.from('caf\xe9', 'latin1'), 'folder/file': 'x' };
    const root = makeFolder(files);
    const calls = [
      editing('twice', 'aa', 'b'),
      editing('twice', 'z', 'b'),
      editing('latin', 'caf', 'b'),
      writing('folder'),
      writing('a\0'),
      call('rename_file', { from: 'twice', to: 'latin' }),
      call('delete_file', { path: 'folder' }),
    ];
    for (const output of await outputsOf(root, calls)) assert.match(output, /^Error in/);
    for (const [path, content] of Object.entries(files))
      assert.deepEqual(readFileSync(join(root, path)), Buffer.from(content));
  });
});

describe('built-in agent: confinement', () => {
  it('reaches nothing outside the workspace or in .git, by path or by link', async function () {
    if (process.platform === 'win32') this.skip();
    const outside = makeFolder({ note: 'private' });
    const root = makeRepo({ a: 'x' });
    const config = read(root, '.git/config');
    const links = { out: outside, note: join(outside, 'note'), nowhere: join(outside, 'new'), meta: '.git' };
    for (const [name, target] of Object.entries(links)) symlinkSync(target, join(root, name));

    const direct = [
      join(outside, 'note'),
      '../neighbour',
      'out/note',
      'out/new/deep',
      '.git/config',
      '.GIT/config',
      'sub/.git/x',
      'meta/config',
    ];
    const calls = [
      ...[...direct, 'note', 'nowhere'].flatMap((path) => [
        reading(path),
        writing(path),
        editing(path, 'e', ''),
        searching('e', path),
        call('list_folder', { path }),
      ]),
      ...[...direct, '.', '.git'].flatMap((path) => [
        call('delete_file', { path }),
        call('rename_file', { from: 'a', to: path }),
        call('rename_file', { from: path, to: 'b' }),
      ]),
    ];
    for (const output of await outputsOf(root, calls)) assert.match(output, /out of bounds|leads nowhere/);
    assert.deepEqual(
      await outputsOf(root, [searching('private|repositoryformat'), call('delete_file', { path: 'note' })]),
      ['[no matches]', 'Deleted.'],
    );
    assert.deepEqual(
      [readdirSync(outside), read(outside, 'note'), read(root, '.git/config')],
      [['note'], 'private', config],
    );
  });

  it('reads and searches the logs, and never writes there', async () => {
    const root = makeRepo();
    writeFiles(root, { '.git/ralph/logs/1.log': 'FAIL cart\n' });
    const log = join(root, '.git/ralph/logs/1.log');
    const [text, found, ...refused] = await outputsOf(root, [
      reading(log),
      searching('FAIL', log),
      writing(log),
      call('delete_file', { path: log }),
    ]);
    assert.deepEqual([text, found], ['1\tFAIL cart', '1.log:1:FAIL cart\n']);
    for (const output of refused) assert.match(output, /out of bounds/);
  });
});

describe('built-in agent: commands', () => {
  const preferences = { extraArgs: [], bypassPermissions: false, allow: ['echo allowed'] };

  it('asks for all but the exact checks, allowed commands, and git status and diff', async () => {
    const root = makeRepo();
    const free = ['echo check', 'echo allowed', 'git status --short', 'git diff'];
    const others = [
      'echo check > made',
      'echo check && mkdir made',
      'echo allowed too',
      'git diff --output=made',
      'git status\nmkdir made',
    ];
    const script = [[...free, ...others].map(running), finish()];
    const { asked, denials } = await runScript(root, script, { commands: ['echo check'], preferences });
    assert.deepEqual([asked, denials.map(({ rule }) => rule)], [others, others]);
    assert.ok(!existsSync(join(root, 'made')));
  });

  it('runs what the user approves, or anything if they bypass permissions', async () => {
    for (const options of [
      { approve: async () => true },
      { preferences: { ...preferences, bypassPermissions: true } },
    ]) {
      assert.match((await outputsOf(makeFolder(), [running('echo hello')], options))[0], /^hello/);
    }
  });

  it('asks once about a command that is refused', async () => {
    const { asked, denials, error } = await runScript(makeFolder(), [running('make')]);
    assert.deepEqual([asked, denials], [['make'], [{ action: 'Run make', rule: 'make', edit: false }]]);
    assert.match(error.message, /already refused/);
  });

  it("V13: a key in a command's output does not reach the model", async () => {
    const key = `ghp_${'a1B2'.repeat(9)}`;
    const root = makeFolder({ 'leak.js': `console.log('${key}')` });
    assert.match(
      (await outputsOf(root, [running('node leak.js')], { commands: ['node leak.js'] }))[0],
      /^\[masked\]/,
    );
  });
});

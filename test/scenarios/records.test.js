import assert from 'node:assert/strict';
import { cpSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { eventually, git, makeFolder, makeRepo, read, writeFiles } from '../support/files.js';
import { recordsOf } from '../support/observe.js';
import { COUNTING_PROJECT, countUp, ralph, scriptedProject } from '../support/ralph.js';

const onPosix = process.platform === 'win32' ? it.skip : it;
const withFiles = (files, more) => ({ files: { ...COUNTING_PROJECT, ...files }, ...more });

describe("a run's records", () => {
  onPosix('are out of reach of a search and replace', async () => {
    const project = scriptedProject(({ sh, call }) =>
      sh(`grep -rl e . | xargs sed -i s/oldName/newName/; echo -${call} > count.txt`),
    );
    writeFiles(project.root, { 'draft.md': 'about oldName' });
    await project.run('--max-attempts', '3');
    await project.ralph('revert', '0');
    assert.deepEqual([project.agent.calls().length, read(project.root, 'draft.md')], [3, 'about oldName']);
  });

  for (const [what, more] of [
    ['removed', 'git --version'],
    ['made anew', 'git init -q -b trunk'],
  ]) {
    it(`outlast a repository that is ${what}`, async () => {
      const project = scriptedProject(
        ({ fs, sh, write, data }) => {
          for (const path of ['.git', 'notes.md']) fs.rmSync(path, { recursive: true });
          sh(data);
          write('count.txt', '3');
        },
        { data: more },
      );
      writeFiles(project.root, { 'notes.md': 'uncommitted' });
      assert.equal((await project.run()).code, 0);
      await project.ralph('revert', '0');
      assert.equal(read(project.root, 'notes.md'), 'uncommitted');
    });
  }

  for (const [kind, make] of [
    ['repository', makeRepo],
    ['plain folder', makeFolder],
  ]) {
    it(`follow a renamed ${kind}, and stay out of another at its old path`, async () => {
      const project = scriptedProject(countUp, { make });
      await project.run();
      const renamed = `${project.root}-renamed`;
      renameSync(project.root, renamed);
      writeFiles(project.root, { 'count.txt': '3\n' });
      assert.match((await project.ralph('revert', '0')).stderr, /no run in this folder/);
      assert.equal((await ralph(renamed, 'revert', '0')).code, 0);
      assert.deepEqual([read(renamed, 'count.txt'), read(project.root, 'count.txt')], ['0\n', '3\n']);
    });
  }

  it('stay out of a project that replaces a deleted one', async () => {
    const project = scriptedProject(countUp);
    await project.run();
    rmSync(project.root, { recursive: true });
    mkdirSync(project.root);
    git(project.root, 'init', '-q');
    assert.match((await project.ralph('status')).stderr, /no run in this folder/);
  });

  it("give a copy no hold on the original's worktree, which follows a rename", async () => {
    const project = scriptedProject(countUp);
    const { worktree } = (await project.run('--worktree')).json;
    const [copy, renamed] = [`${project.root}-copy`, `${project.root}-renamed`];
    cpSync(project.root, copy, { recursive: true });
    assert.match((await ralph(copy, 'worktree', 'discard')).stderr, /is a copy/);
    assert.ok(existsSync(worktree.path));

    renameSync(project.root, renamed);
    assert.equal((await ralph(renamed, 'worktree', 'keep')).code, 0);
    assert.equal(git(renamed, 'show', `${worktree.branch}:count.txt`), '3');
  });

  onPosix('are readable by their owner alone', async () => {
    const project = scriptedProject(countUp);
    await project.run('--max-attempts', '1');
    await project.ralph('revert', '0');
    const records = recordsOf(project.root);
    const open = ['..', '.', ...readdirSync(records, { recursive: true })].filter(
      (path) => statSync(join(records, path)).mode & 0o077,
    );
    assert.deepEqual(open, []);
  });

  for (const [first, second] of [
    ['.', 'pkg'],
    ['pkg', '.'],
  ]) {
    it(`lock "${second}" while a run works in "${first}"`, async () => {
      const { root, agent } = scriptedProject(
        ({ signal, hang }) => (signal('working'), hang()),
        withFiles({ 'pkg/a': '' }),
      );
      const run = (folder) =>
        ralph(join(root, folder), 'run', '--agent-command', agent.command, '--verify', 'exit 1');
      const live = run(first);
      await eventually(() => agent.signalled('working'));
      const { code, stderr } = await run(second);
      await ralph(join(root, first), 'stop');
      await live;
      assert.deepEqual([code, stderr.includes(`already live in ${join(root, first)} (`)], [2, true]);
    });
  }
});

describe('ignored files', () => {
  const IGNORED = {
    '.gitignore': '.env\n*.sqlite\ndata/\ndist/\n',
    '.env': 'A=private',
    'db/dev.sqlite': 'rows',
    'data/deep/set.csv': '1,2',
  };

  it('that the agent deletes are named, shown nowhere, and come back', async () => {
    const script = ({ call, sh, write }) => (sh('git clean -fdxq'), write('count.txt', `${call + 1}`));
    const project = scriptedProject(script, withFiles({ ...IGNORED, 'dist/app.js': '' }));
    const { json } = await project.run();
    assert.match(
      json.notices.join(),
      /deleted ignored files.*: \.env, data\/deep\/set\.csv, db\/dev\.sqlite\.$/,
    );
    assert.deepEqual(json.attempts[0].changedFiles, ['count.txt']);
    assert.doesNotMatch((await project.ralph('diff')).stdout + project.agent.prompts()[1], /private|sqlite/);

    await project.ralph('revert', '0');
    assert.deepEqual(
      Object.keys(IGNORED).map((path) => read(project.root, path)),
      Object.values(IGNORED),
    );
    await project.ralph('revert', '--undo');
    assert.ok(!existsSync(join(project.root, '.env')));
  });

  it('that changed are no progress, and are put back only on request', async () => {
    const project = scriptedProject(
      ({ call, write }) => write('db/dev.sqlite', `${call}`),
      withFiles(IGNORED),
    );
    const { json } = await project.run();
    assert.deepEqual([json.reason, json.attempts.length], ['no_progress', 3]);
    assert.match(json.notices.join(), /changed ignored files.*: db\/dev\.sqlite/);

    assert.match((await project.ralph('revert', '0')).stdout, /Left alone: db\/dev\.sqlite/);
    assert.equal(read(project.root, 'db/dev.sqlite'), '3');
    await project.ralph('revert', '0', '--yes');
    assert.equal(read(project.root, 'db/dev.sqlite'), 'rows');
  });

  it('over the cap are named, and do not crowd out the rest', async () => {
    const many = Object.fromEntries(Array.from({ length: 1100 }, (_, index) => [`data/${index}`, '']));
    const project = scriptedProject(
      ({ fs, write }) => (fs.rmSync('.env'), write('count.txt', '3')),
      withFiles({ ...IGNORED, ...many }),
    );
    assert.match((await project.run()).json.notices.join(), /Not covered.*: data \(too many files\)/);
    await project.ralph('revert', '0');
    assert.equal(read(project.root, '.env'), 'A=private');
  });
});

describe('what a check changes', () => {
  const tidy = `node -e "fs.rmSync('draft.md', { force: true }); fs.writeFileSync('notes.md', 'tidied'); fs.writeFileSync('report.txt', String(Date.now()))"`;
  const tidyProject = () =>
    scriptedProject(
      countUp,
      withFiles(
        { 'draft.md': 'draft', 'notes.md': 'notes' },
        { config: { verify: [tidy, 'node check.cjs'] } },
      ),
    );

  it("is named, is not the agent's, and can be reverted", async () => {
    const project = tidyProject();
    const { json } = await project.run();
    assert.match(json.notices.join(), /checks changed or deleted.*: draft\.md, notes\.md\./);
    assert.deepEqual(json.attempts[0].changedFiles, ['count.txt']);
    assert.equal((await project.ralph('revert', '0')).code, 0);
    assert.equal(git(project.root, 'status', '--porcelain'), '');
  });

  it('holds up no revert once the user has run the check again', async () => {
    const project = tidyProject();
    await project.run();
    writeFiles(project.root, { 'report.txt': 'mine' });
    assert.equal((await project.ralph('revert', '0')).code, 0);
    assert.deepEqual([read(project.root, 'count.txt'), read(project.root, 'report.txt')], ['0\n', 'mine']);
  });
});

describe('secrets', () => {
  const SECRET = 'Dummy7Hunter2Pass';
  const prints = (file) =>
    `node -e "console.log('FAIL: got ' + fs.readFileSync('${file}', 'utf8').split('=')[1]); process.exit(1)"`;
  for (const [where, files, config] of [
    [
      'an ignored .env',
      { '.gitignore': '.env\n', '.env': `\uFEFFDB_PASSWORD="${SECRET}"\r\n` },
      { verify: [prints('.env')] },
    ],
    [
      'a nested .env.local',
      { 'api/.env.local': `export API_TOKEN=${SECRET}\n` },
      { verify: [prints('api/.env.local')] },
    ],
    [
      'a command',
      {},
      { verify: [`DB_PASSWORD='${SECRET}' node -e "console.log(process.env.DB_PASSWORD); process.exit(1)"`] },
    ],
    [
      "a check's env",
      {},
      {
        verify: [
          {
            run: 'node -e "console.log(process.env.DB_PASSWORD); process.exit(1)"',
            env: { DB_PASSWORD: SECRET },
          },
        ],
      },
    ],
  ]) {
    onPosix(`in ${where} reach no prompt, log or report`, async () => {
      const project = scriptedProject(countUp, withFiles(files, { config }));
      const shown = [
        await project.run('--max-attempts', '1'),
        await project.ralph('log', '1', '--full'),
        await project.ralph('status'),
        await project.ralph('doctor'),
      ];
      const text = [...shown.map(({ output }) => output), ...project.agent.prompts()].join();
      assert.deepEqual([text.includes(SECRET), shown[1].stdout.includes('[masked]')], [false, true]);
    });
  }
});

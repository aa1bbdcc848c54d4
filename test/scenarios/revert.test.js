import assert from 'node:assert/strict';
import { cpSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { eventually, git, makeFolder, makeRepo, read, writeFiles } from '../support/files.js';
import { eventsIn, filesIn, gitState, processesNaming } from '../support/observe.js';
import {
  COUNTING_PROJECT,
  countUp,
  ralph,
  scriptedAgent,
  scriptedProject,
  startRalph,
} from '../support/ralph.js';
import { saveInEditor } from '../support/saves.js';

const withFiles = (files) => ({ files: { ...COUNTING_PROJECT, ...files } });

async function passed(project) {
  const result = await project.run();
  assert.equal(result.json?.reason, 'verification_passed', result.output);
  return result.json;
}

async function revert(project, ...args) {
  const result = await project.ralph('revert', ...args);
  assert.equal(result.code, 0, result.output);
  return result.output;
}

describe('revert, through the CLI', () => {
  it('goes back and forwards, and undoes each step', async () => {
    const project = scriptedProject(countUp);
    await passed(project);
    for (const [args, count] of [
      [['1'], 1],
      [['0'], 0],
      [['2'], 2],
      [['--undo'], 0],
      [['--undo'], 1],
      [['--undo'], 3],
    ]) {
      await revert(project, ...args);
      assert.equal(read(project.root, 'count.txt'), `${count}\n`);
    }
    assert.match((await project.ralph('revert', '--undo')).stderr, /no revert to undo/);
    assert.match((await project.ralph('revert', '9')).stderr, /no attempt 9\. Its attempts are 1 to 3/);
  });

  it('counts the lock file that the install command wrote with its attempt', async () => {
    const project = scriptedProject(
      ({ write }) => {
        write('package.json', '{ "dependencies": { "a": "2" } }');
        write('count.txt', '3');
      },
      {
        files: {
          ...COUNTING_PROJECT,
          'package.json': '{ "dependencies": { "a": "1" } }',
          'yarn.lock': 'a 1',
        },
        config: { install: `node -e "fs.writeFileSync('yarn.lock', 'a 2')"` },
      },
    );
    const { json, stderr } = await project.run();
    assert.equal(json.attempts[0].verdicts[0].name, 'Install');
    assert.equal(stderr.match(/Tamper guard/g).length, 1);
    assert.equal((await project.ralph('revert', '0')).code, 0);
    assert.equal(git(project.root, 'status', '--porcelain'), '');
    assert.equal((await project.ralph('revert', '1')).code, 0);
    assert.equal(read(project.root, 'yarn.lock'), 'a 2');
  });

  it('shows all of a diff of several megabytes', async () => {
    const project = scriptedProject(({ write }) => {
      write('big.txt', 'a line of text\n'.repeat(200_000));
      write('count.txt', '3');
    });
    await project.run();
    assert.match((await project.ralph('diff', '1')).stdout.slice(-200), /count\.txt/);
  });

  it('takes one file alone', async () => {
    const project = scriptedProject(({ write }) => {
      write('count.txt', '3');
      write('lib/new.txt', 'x');
    });
    await passed(project);
    await revert(project, '0', './lib');
    assert.deepEqual([read(project.root, 'count.txt'), existsSync(join(project.root, 'lib'))], ['3', false]);
  });

  it('R1, R11: brings back staged, unstaged and untracked work after the agent cleaned, reset and pruned', async () => {
    const project = scriptedProject(
      ({ sh, write }) => {
        sh('git clean -fdx && git reset --hard && git gc --prune=now');
        write('count.txt', '3');
      },
      withFiles({ 'a.txt': 'a', 'b.txt': 'b' }),
    );
    writeFiles(project.root, { 'a.txt': 'staged\r\n' });
    git(project.root, 'add', 'a.txt');
    writeFiles(project.root, { 'b.txt': 'unstaged', 'new/c.txt': 'untracked' });
    const before = filesIn(project.root);
    await passed(project);
    await revert(project, '0');
    assert.deepEqual(filesIn(project.root), before);
  });

  it("R1, R2: leaves the user's git, and files that the run never touched", async () => {
    const project = scriptedProject(countUp, withFiles({ 'a.txt': 'a' }));
    writeFiles(project.root, { 'a.txt': 'stashed' });
    git(project.root, 'stash');
    const state = gitState(project.root);
    await passed(project);
    writeFiles(project.root, { 'notes.md': 'mine', 'a.txt': 'mine too' });
    await revert(project, '0');
    assert.deepEqual(
      ['count.txt', 'notes.md', 'a.txt'].map((path) => read(project.root, path)),
      ['0\n', 'mine', 'mine too'],
    );
    assert.deepEqual(gitState(project.root), state);
  });

  it('R3: points out an overlap first, and undo brings the bytes back', async () => {
    const project = scriptedProject(countUp);
    await passed(project);
    writeFiles(project.root, { 'count.txt': '3\r\nmine' });
    const refused = await project.ralph('revert', '0');
    assert.equal(refused.code, 2);
    assert.match(refused.stderr, /count\.txt[^]*--yes/);
    assert.equal(read(project.root, 'count.txt'), '3\r\nmine');
    await revert(project, '0', '--yes');
    assert.equal(read(project.root, 'count.txt'), '0\n');
    await revert(project, '--undo');
    assert.equal(read(project.root, 'count.txt'), '3\r\nmine');
  });

  it('points out an edit that the user made between two attempts', async () => {
    const project = scriptedProject(countUp);
    await project.run('--max-attempts', '1');
    writeFiles(project.root, { 'count.txt': '2\n' });
    await project.resume('--max-attempts', '5');
    assert.match((await project.ralph('revert', '0')).stderr, /did not make[^]*count\.txt/);
  });

  it('can undo an undo that overwrote later edits', async () => {
    const project = scriptedProject(countUp);
    await passed(project);
    await revert(project, '0');
    writeFiles(project.root, { 'count.txt': 'mine' });
    assert.equal((await project.ralph('revert', '--undo')).code, 2);
    await revert(project, '--undo', '--yes');
    await revert(project, '--undo');
    assert.equal(read(project.root, 'count.txt'), 'mine');
  });

  it('R4, R5: never deletes what was or became ignored', async () => {
    const project = scriptedProject(
      ({ write }) => {
        write('.gitignore', 'data/\n');
        write('count.txt', '3');
      },
      withFiles({ '.gitignore': '.env\n', '.env': 'KEY=1' }),
    );
    await passed(project);
    writeFiles(project.root, { 'data/db': 'rows' });
    await revert(project, '0');
    assert.deepEqual(
      ['.env', 'data/db', '.gitignore'].map((path) => read(project.root, path)),
      ['KEY=1', 'rows', '.env\n'],
    );
  });

  it('R6, R8: shows and reverts every kind of change, and leaves commits and repositories', async () => {
    const project = scriptedProject(
      ({ fs, sh, write }) => {
        fs.renameSync('old.txt', 'renamed.txt');
        fs.rmSync('gone.txt');
        fs.chmodSync('tool.txt', 0o700);
        fs.symlinkSync('count.txt', 'link');
        write('image.bin', Buffer.from([0, 255, 1]));
        write('count.txt', '3');
        sh('git add -A && git commit -qm Mine && git init -q sub');
        write('sub/inner.txt', 'x');
      },
      withFiles({ 'old.txt': 'old', 'gone.txt': 'gone', 'tool.txt': 'tool' }),
    );
    const before = filesIn(project.root);
    const changed = [
      'count.txt',
      'gone.txt',
      'image.bin',
      'link',
      'old.txt',
      'renamed.txt',
      'sub/inner.txt',
      'tool.txt',
    ];
    assert.deepEqual((await passed(project)).attempts[0].changedFiles.toSorted(), changed);
    const { stdout } = await project.ralph('diff', '1');
    assert.deepEqual(
      changed.filter((path) => !stdout.includes(path)),
      [],
    );
    await revert(project, '0');
    assert.deepEqual(filesIn(project.root), before);
    assert.equal(git(project.root, 'log', '-1', '--format=%s'), 'Mine');
    assert.ok(existsSync(join(project.root, 'sub/.git')));
  });

  const PLACES = {
    'no repository': makeFolder,
    'a repository with no commit': (files) => {
      const root = makeFolder(files);
      git(root, 'init', '-q');
      return root;
    },
    'a package of a monorepo': (files) =>
      join(
        makeRepo(
          Object.fromEntries(Object.entries(files).map(([path, text]) => [`packages/a/${path}`, text])),
        ),
        'packages/a',
      ),
    'a linked worktree': (files) => {
      const root = join(makeFolder(), 'linked');
      git(makeRepo(files), 'worktree', 'add', '-q', root);
      return root;
    },
  };
  for (const [place, make] of Object.entries(PLACES)) {
    it(`R9: works in ${place}, and keeps no record there`, async () => {
      const project = scriptedProject(({ write }) => write('count.txt', '3'), { make });
      const before = filesIn(project.root);
      assert.deepEqual((await passed(project)).attempts[0].changedFiles, ['count.txt']);
      await revert(project, '0');
      assert.deepEqual(filesIn(project.root), before);
    });
  }

  it('keeps its history when the agent runs git init in a plain folder', async () => {
    const project = scriptedProject(
      ({ sh, write }) => {
        sh('git init -q');
        write('count.txt', '3');
      },
      {
        make: makeFolder,
      },
    );
    await passed(project);
    await revert(project, '0');
    assert.equal(read(project.root, 'count.txt'), '0\n');
  });

  it('keeps its history when the agent runs git init in a folder of a monorepo', async () => {
    const agent = scriptedAgent(({ sh, write }) => (sh('git init'), write('count.txt', '3')));
    const root = join(makeRepo({ 'packages/a/count.txt': '0' }), 'packages/a');
    await ralph(root, 'run', '--agent-command', agent.command, '--verify', 'grep 3 count.txt');
    assert.equal((await ralph(root, 'revert', '0')).code, 0);
    assert.equal(read(root, 'count.txt'), '0');
  });

  it('R10: is not led astray by git variables or hostile global settings', async () => {
    const other = makeRepo({ 'other.txt': 'x' });
    const state = gitState(other);
    const home = makeFolder({ '.gitconfig': '[commit]\ngpgsign = true\n[core]\nhooksPath = /nowhere\n' });
    const env = {
      HOME: home,
      GIT_DIR: join(other, '.git'),
      GIT_INDEX_FILE: join(other, '.git/index'),
      GIT_WORK_TREE: other,
    };
    const project = scriptedProject(countUp);
    for (const args of [['run'], ['revert', '0']])
      assert.equal((await startRalph(project.root, args, { env }).finished).code, 0);
    assert.equal(read(project.root, 'count.txt'), '0\n');
    assert.deepEqual(gitState(other), state);
    assert.ok(!existsSync(join(other, '.git/ralph-id')));
  });

  it('R12: names a file that is too large, and leaves it alone', async () => {
    const project = scriptedProject(({ fs, write }) => {
      write('big', '');
      fs.truncateSync('big', 2 ** 31);
      write('count.txt', '3');
    });
    assert.match((await passed(project)).notices.join(), /Not covered.*big \(too large\)/);
    await revert(project, '0');
    assert.ok(existsSync(join(project.root, 'big')));
  });

  it('R13: stops for a person when a checkpoint fails, and calls no agent unprotected', async () => {
    const project = scriptedProject(({ fs, write, prompt }) => {
      const [, records] = /Full log: (.*)runs/.exec(prompt);
      write('count.txt', '1');
      fs.renameSync(`${records}store`, `${records}moved`);
      write(`${records}store`, 'in the way');
    });
    const { code, json } = await project.run();
    assert.deepEqual([code, json.reason, project.agent.calls().length], [3, 'requires_human', 1]);
    assert.match(json.message, /checkpoint/);
  });

  it('says so, and stops for a person, when its own records are deleted', async () => {
    const project = scriptedProject(({ fs, prompt }) =>
      fs.rmSync(/Full log: (.*)runs/.exec(prompt)[1], { recursive: true, maxRetries: 3 }),
    );
    const { code, json } = await project.run();
    assert.deepEqual([code, json.reason, project.agent.calls().length], [3, 'requires_human', 1]);
    assert.match(json.message, /was deleted during the run/);
  });

  it('R15: undoes a revert that was killed half-way', async () => {
    const project = scriptedProject(({ write }) => {
      for (let index = 0; index < 1500; index++) write(`many/${index}.txt`, `${index}`);
      write('count.txt', '3');
    });
    const { runId } = await passed(project);
    const before = filesIn(project.root);
    const reverting = startRalph(project.root, ['revert', '0']);
    const left = () =>
      existsSync(join(project.root, 'many')) ? readdirSync(join(project.root, 'many')).length : 0;
    while (left() === 1500 && reverting.child.exitCode === null) await new Promise(setImmediate);
    reverting.child.kill('SIGKILL');
    await reverting.finished;
    assert.ok(eventsIn(project.runFolder(runId)).some(({ type }) => type === 'revert_started'));
    await revert(project, '--undo');
    assert.deepEqual(filesIn(project.root), before);
  });

  it("R16: keeps the user's saves off the agent, and out of an automatic rollback", async () => {
    const project = scriptedProject(
      async ({ call, signal, until, write }) => {
        if (call > 1) return write('count.txt', '3');
        signal('working');
        await until('saved');
        write('shared.txt', "the user's, then the agent's");
        write('broken.txt', '');
      },
      {
        ...withFiles({ 'test/a.test.js': 'it("a", () => assert(1))', 'shared.txt': '' }),
        config: {
          rollBackRegressions: true,
          verify: [`node -e "process.exit(+fs.existsSync('broken.txt'))"`, 'node check.cjs'],
        },
      },
    );
    writeFiles(project.root, { 'count.txt': '3' });
    const running = project.start('Keep counting');
    await eventually(() => project.agent.signalled('working'));
    const { runId } = (await project.ralph('status', '--json')).json;
    const saves = { 'test/a.test.js': 'it("a", () => assert(2))', 'shared.txt': "the user's" };
    for (const [path, text] of Object.entries(saves)) await saveInEditor(project.root, runId, path, text);
    await eventually(
      () => eventsIn(project.runFolder(runId)).filter(({ type }) => type === 'file_saved').length === 2,
    );
    writeFiles(project.agent.folder, { saved: '' });

    const { json } = await running.finished;
    assert.deepEqual(json.attempts[0].changedFiles, ['broken.txt', 'shared.txt']);
    assert.equal(json.attempts[0].verdicts.find(({ name }) => name === 'Tamper guard').status, 'passed');
    assert.match(
      project.agent.prompts()[1],
      /made things worse, so Ralph reverted .*: broken\.txt, shared\.txt\./,
    );
    assert.equal(read(project.root, 'shared.txt'), "the user's");
    assert.match((await project.ralph('revert', '0')).stderr, /did not make[^]*shared\.txt/);
    await revert(project, '0', '--yes');
    assert.equal(read(project.root, 'test/a.test.js'), saves['test/a.test.js']);
  });

  it('stops a live run first, which then goes on and is told of the revert', async () => {
    const project = scriptedProject(({ call, write, signal, hang }) => {
      write('count.txt', call === 1 ? '1' : '3');
      signal('working');
      return call === 1 ? hang() : 'Done.';
    });
    const running = project.start();
    await eventually(() => project.agent.signalled('working'));
    await revert(project, '0');
    assert.deepEqual(processesNaming(project.agent.folder), []);
    assert.deepEqual([(await running.finished).code, read(project.root, 'count.txt')], [130, '0\n']);
    assert.equal((await project.resume()).code, 0);
    assert.match(
      project.agent.prompts()[1],
      /The user reverted these files to how they were before the run: count\.txt/,
    );
  });

  it('works on a copy of the project, and never on the original', async () => {
    const project = scriptedProject(countUp);
    await passed(project);
    const copy = join(makeFolder(), 'copy');
    cpSync(project.root, copy, { recursive: true });
    assert.equal((await ralph(copy, 'revert', '0')).code, 0);
    assert.deepEqual([read(copy, 'count.txt'), read(project.root, 'count.txt')], ['0\n', '3\n']);
  });
});

import assert from 'node:assert/strict';
import { appendFileSync, existsSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { killedAtEvent } from '../support/crash.js';
import { eventually, git, makeFolder, read, writeFiles } from '../support/files.js';
import { filesIn, processesNaming } from '../support/observe.js';
import { COUNTING_PROJECT, countUp, scriptedProject } from '../support/ralph.js';

const story = (first, last) => [first, ...'bcdefgh', last, ''].join('\n');

/** The agent changes the story's last line while the user's `edit` is saved in the workspace. */
async function runWhileUserWrites(edit) {
  const script = async ({ fs, read, write, signal, until }) => {
    signal('working');
    await until('saved');
    write('story.txt', read('story.txt').replace('z', 'AGENT'));
    fs.chmodSync('story.txt', 0o755);
    write('count.txt', '3');
  };
  const project = scriptedProject(script, { files: { ...COUNTING_PROJECT, 'story.txt': story('a', 'z') } });
  const running = project.start('--worktree');
  await eventually(() => project.agent.signalled('working'));
  writeFiles(project.root, { 'story.txt': edit });
  const edited = filesIn(project.root);
  writeFiles(project.agent.folder, { saved: '' });
  const { json, output } = await running.finished;
  assert.equal(json.reason, 'verification_passed', output);
  assert.deepEqual(filesIn(project.root), edited);
  return { project, json, edited };
}

function assertNothingLeft({ root }, ...runs) {
  assert.deepEqual(
    [git(root, 'worktree', 'list').split('\n').length, git(root, 'branch', '--list', 'ralph/*')],
    [1, ''],
  );
  for (const { worktree } of runs) assert.ok(!existsSync(join(worktree.path, '..')));
}

describe('runs in a worktree', () => {
  it("merge with the user's edits to the same file, and that can be undone and done again", async () => {
    const { project, json, edited } = await runWhileUserWrites(story('USER', 'z'));
    assert.equal((await project.ralph('worktree', 'apply')).code, 0);
    assert.deepEqual(
      [read(project.root, 'story.txt'), read(project.root, 'count.txt')],
      [story('USER', 'AGENT'), '3'],
    );
    assert.ok(statSync(join(project.root, 'story.txt')).mode & 0o100);
    assertNothingLeft(project, json);
    assert.match((await project.ralph('diff', '1')).stdout, /\+AGENT/);

    assert.equal((await project.ralph('revert', '--undo')).code, 0);
    assert.deepEqual(filesIn(project.root), edited);
    await project.ralph('worktree', 'apply');
    assert.equal(read(project.root, 'story.txt'), story('USER', 'AGENT'));
  });

  it('show a conflict, overwrite nothing, and can then be kept as a branch', async () => {
    const { project, json, edited } = await runWhileUserWrites(story('a', 'USER'));
    const { code, stderr } = await project.ralph('worktree', 'apply');
    assert.equal(code, 1);
    assert.match(stderr, /conflict[^]*story\.txt/);
    assert.deepEqual(filesIn(project.root), edited);

    assert.equal((await project.ralph('worktree', 'keep')).code, 0);
    assert.equal(git(project.root, 'show', `${json.worktree.branch}:story.txt`), story('a', 'AGENT').trim());
    assert.ok(!existsSync(json.worktree.path));
  });

  for (const [side, placeOf] of [
    ['workspace', ({ project }) => project.root],
    ['worktree', ({ json }) => json.worktree.path],
  ]) {
    it(`take a conflict as the user has settled it in the ${side}`, async () => {
      const ran = await runWhileUserWrites(story('a', 'USER'));
      await ran.project.ralph('worktree', 'apply');
      assert.equal((await ran.project.ralph('worktree', 'apply')).code, 1);
      writeFiles(placeOf(ran), { 'story.txt': story('a', 'USER and AGENT') });
      assert.match((await ran.project.ralph('worktree', 'apply')).stdout, /as you settled them: story\.txt/);
      assert.deepEqual(
        [read(ran.project.root, 'story.txt'), read(ran.project.root, 'count.txt')],
        [story('a', 'USER and AGENT'), '3'],
      );
    });
  }

  it('mark a conflict in the file on request, and that can be undone', async () => {
    const { project, edited } = await runWhileUserWrites(story('a', 'USER'));
    assert.equal((await project.ralph('worktree', 'apply', '--markers')).code, 1);
    assert.equal(
      read(project.root, 'story.txt'),
      story('a', '<<<<<<< Workspace\nUSER\n=======\nAGENT\n>>>>>>> Run'),
    );
    await project.ralph('revert', '--undo');
    assert.deepEqual(filesIn(project.root), edited);
  });

  it('tick their tasks beside one that was added meanwhile', async () => {
    const script = ({ write }) => (write('count.txt', '3'), '<promise>Done</promise>');
    const project = scriptedProject(script, { files: { ...COUNTING_PROJECT, 'PRD.md': '- [ ] Count\n' } });
    await project.run('--worktree', '--tasks', 'PRD.md');
    writeFiles(project.root, { 'PRD.md': '- [ ] Count\n- [ ] Rest\n' });
    assert.equal((await project.ralph('worktree', 'apply')).code, 0);
    assert.equal(read(project.root, 'PRD.md'), '- [x] Count\n- [ ] Rest\n');
  });

  it("apply a new source file under an ignore rule, and leave the user's own ignored files", async () => {
    const script = ({ write }) =>
      ['src/lib/sum.js', 'dev.sqlite', 'count.txt'].forEach((path) => write(path, '3'));
    const files = { ...COUNTING_PROJECT, '.gitignore': 'lib/\n*.sqlite\n', 'dev.sqlite': 'rows' };
    const project = scriptedProject(script, { files, config: { worktree: { copy: ['dev.sqlite'] } } });
    await project.run('--worktree');
    assert.match((await project.ralph('worktree', 'apply')).stdout, /stay as they are.*dev\.sqlite/);
    assert.deepEqual([read(project.root, 'src/lib/sum.js'), read(project.root, 'dev.sqlite')], ['3', 'rows']);
  });

  for (const next of [[], ['worktree', 'apply']]) {
    it(`undo all of an apply that was killed${next.length > 0 ? ' and done again' : ''}`, async () => {
      const { project, edited } = await runWhileUserWrites(story('USER', 'z'));
      assert.ok(await killedAtEvent(project.root, ['worktree', 'apply'], 3, 'before'));
      assert.notDeepEqual(filesIn(project.root), edited);
      if (next.length > 0) assert.equal((await project.ralph(...next)).code, 0);
      assert.equal((await project.ralph('revert', '--undo')).code, 0);
      assert.deepEqual(filesIn(project.root), edited);
    });
  }

  for (const command of ['git status', 'git add -A && git commit -qm All']) {
    it(`keep none of the user's uncommitted work, after "${command}"`, async () => {
      const script = ({ read, write, sh, data }) => (
        write('story.txt', read('story.txt').replace('z', 'AGENT')),
        write('count.txt', '3'),
        sh(data)
      );
      const project = scriptedProject(script, {
        files: { ...COUNTING_PROJECT, 'story.txt': story('a', 'z') },
        data: command,
      });
      writeFiles(project.root, { 'key.json': 'dummy', 'story.txt': story('USER', 'z') });
      const { worktree } = (await project.run('--worktree')).json;
      assert.equal((await project.ralph('worktree', 'keep')).code, 0);
      assert.equal(
        git(project.root, 'log', '--format=', '--name-only', `HEAD..${worktree.branch}`),
        'count.txt\nstory.txt',
      );
      assert.equal(git(project.root, 'show', `${worktree.branch}:story.txt`), story('a', 'AGENT').trim());
    });
  }

  it('start from uncommitted work, with copied files and the set-up command', async () => {
    const config = { worktree: { copy: ['.env'], setup: `node -e "fs.writeFileSync('installed', 'yes')"` } };
    const files = {
      ...COUNTING_PROJECT,
      '.gitignore': '.env\ninstalled\nsecret\n',
      '.env': 'A=1',
      secret: '',
      'old.txt': '',
    };
    const project = scriptedProject(countUp, { files, config });
    git(project.root, 'rm', '-q', 'old.txt');
    writeFiles(project.root, { 'count.txt': '2', 'new.txt': '' });
    const { json } = await project.run('--worktree');
    assert.equal(json.attempts.length, 1);
    const present = ['.env', 'installed', 'new.txt', 'secret', 'old.txt'].map((path) =>
      existsSync(join(json.worktree.path, path)),
    );
    assert.deepEqual(present, [true, true, true, false, false]);
  });

  it('go two at once, and leave no process, worktree or branch when discarded', async () => {
    const project = scriptedProject(
      ({ write, signal, hang }) => (write('count.txt', '1'), signal(`${process.pid}`), hang()),
    );
    const before = filesIn(project.root);
    const running = [project.start('--worktree'), project.start('--worktree')];
    await eventually(
      () => project.agent.calls().filter(({ pid }) => project.agent.signalled(`${pid}`)).length === 2,
    );
    assert.match((await project.ralph('stop')).stderr, /Several runs are live/);

    for (const { text } of running)
      assert.equal(
        (await project.ralph('worktree', 'discard', '--run', /Run +(\S+)/.exec(text.stderr)[1])).code,
        0,
      );
    const results = await Promise.all(running.map(({ finished }) => finished));
    assert.deepEqual(processesNaming(project.agent.folder), []);
    assertNothingLeft(project, ...results.map(({ json }) => json));
    assert.deepEqual(filesIn(project.root), before);
  });

  it('stop for a person when the set-up fails, and need a commit to start from', async () => {
    const { code, json } = await scriptedProject(countUp, {
      config: { worktree: { setup: 'node missing.js' } },
    }).run('--worktree');
    assert.equal(code, 3);
    assert.match(json.message, /set-up command[^]*missing\.js/);
    assert.match(
      (await scriptedProject(countUp, { make: makeFolder }).run('--worktree')).stderr,
      /needs a git repository/,
    );
  });

  it('apply what the agent wrote under build/, and never drop a file that is too large', async () => {
    const project = scriptedProject(({ write, fs }) => {
      write('build/release.sh', 'make');
      write('data.bin', '');
      fs.truncateSync('data.bin', 2 ** 30);
      write('count.txt', '3');
    });
    const { json } = await project.run('--worktree');
    assert.match((await project.ralph('worktree', 'apply')).stderr, /would be lost: data\.bin/);
    rmSync(join(json.worktree.path, 'data.bin'));
    assert.equal((await project.ralph('worktree', 'apply')).code, 0);
    assert.equal(read(project.root, 'build/release.sh'), 'make');
  });

  it('finish a removal that was cut off', async () => {
    const project = scriptedProject(countUp);
    const { json } = await project.run('--worktree', '--max-attempts', '1');
    const closed = { type: 'worktree_closed', outcome: 'discarded', at: Date.now(), elapsedMs: 0 };
    appendFileSync(join(project.runFolder(json.runId), 'journal.jsonl'), `${JSON.stringify(closed)}\n`);
    assert.equal((await project.ralph('worktree', 'discard')).code, 0);
    assertNothingLeft(project, json);
  });

  for (const ignored of ['', 'node_modules\n']) {
    it(`keep no dependency folder in the branch, ${ignored ? 'with an ignore rule' : 'with no ignore rule'}`, async () => {
      const script = ({ write }) => ['node_modules/a/index.js', 'new.txt'].forEach((path) => write(path, ''));
      const project = scriptedProject(script, { files: { ...COUNTING_PROJECT, '.gitignore': ignored } });
      const { json } = await project.run('--worktree', '--max-attempts', '1');
      assert.equal((await project.ralph('worktree', 'keep')).code, 0);
      assert.equal(git(project.root, 'diff', '--name-only', 'HEAD', json.worktree.branch), 'new.txt');
    });
  }
});

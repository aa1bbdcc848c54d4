import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT } from '../support/environment.js';
import { git, makeFolder, makeRepo, read } from '../support/files.js';
import { CLI, ralph, startRalph } from '../support/ralph.js';

// The archives hold workspaces as a release left them, and are never made again. A new format adds more.
const unpack = (archive, cwd) =>
  execFileSync('tar', ['-xzpf', join(PROJECT, 'test/fixtures', archive)], { cwd });
const MADE_IN = '/tmp/format-1';
const onLinux = process.platform === 'linux' ? describe : describe.skip;

/** One of the workspaces of `format-1-kinds`, moved with its home folder to a new place. */
function stored(name) {
  const top = makeFolder();
  unpack('format-1-kinds.tar.gz', top);
  for (const file of execFileSync('grep', ['-rl', MADE_IN, top], { encoding: 'utf8' }).trim().split('\n'))
    writeFileSync(file, readFileSync(file, 'utf8').replaceAll(MADE_IN, top));
  const keyed = (parent) =>
    join(
      top,
      'home/.local/state/ralph-loop/workspaces',
      createHash('sha256').update(`${parent}/no-repository`).digest('hex').slice(0, 16),
    );
  renameSync(keyed(MADE_IN), keyed(top));

  const [root, env] = [join(top, name), { HOME: join(top, 'home') }];
  const cli = (...args) => startRalph(root, args, { env }).finished;
  async function succeed(...args) {
    const result = await cli(...args);
    assert.equal(result.code, 0, result.output);
    return result;
  }
  return { root, env, cli, succeed, status: async () => (await succeed('status', '--json')).json };
}

onLinux('records of format 1', () => {
  it('a finished list that was reverted opens, undoes, reverts and resumes', async () => {
    const root = makeRepo();
    unpack('format-1.tar.gz', root);
    const { json } = await ralph(root, 'status', '--json');
    assert.deepEqual(
      json.attempts.map(({ changedFiles }) => changedFiles),
      [['part1.txt'], ['part2.txt']],
    );
    assert.match((await ralph(root, 'diff', '2')).stdout, /^\+2\r$/m);

    await ralph(root, 'revert', '--undo');
    assert.equal(read(root, 'part2.txt'), '2\r\n');
    await ralph(root, 'revert', '0');
    assert.equal(read(root, 'TODO.md'), '- [ ] Part 1\n- [ ] Part 2\n');
    assert.equal((await ralph(root, 'resume')).code, 0);
    assert.equal(read(root, 'TODO.md'), '- [x] Part 1\n- [x] Part 2\n');
  });

  for (const name of ['plain', 'no-repository', 'worktree']) {
    it(`a run that is out of attempts and reverted shows, undoes, reverts and resumes: ${name}`, async () => {
      const { root, succeed, status } = stored(name);
      const { reason, reverted, attempts, worktree } = await status();
      const count = () => read(worktree?.path ?? root, 'count.txt');
      assert.deepEqual([reason, reverted, attempts.length], ['attempt_budget', true, 2]);
      assert.ok(!existsSync(join(root, '.git/ralph')));
      assert.match((await succeed('diff', '2')).stdout, /^-1\n\+2$/m);
      assert.match((await succeed('log', '2', '--full')).stdout, /got 2/);

      await succeed('revert', '--undo');
      assert.equal(count(), '2\n');
      await succeed('revert', '0');
      assert.equal(count(), '0\n');
      assert.equal((await succeed('resume', '--max-attempts', '5', '--json')).json.attempts.length, 5);
      if (worktree) await succeed('worktree', 'apply');
      assert.equal(read(root, 'count.txt'), '3\n');
    });
  }

  it('an open worktree is applied, or kept, as it is', async () => {
    const [applied, kept] = [stored('worktree'), stored('worktree')];
    await applied.succeed('worktree', 'apply');
    assert.equal(read(applied.root, 'count.txt'), '1\n');
    await applied.succeed('revert', '--undo');
    assert.equal(read(applied.root, 'count.txt'), '0\n');
    await kept.succeed('worktree', 'keep');
    assert.equal(git(kept.root, 'show', `${(await kept.status()).worktree.branch}:count.txt`), '1');
  });

  it('half a list keeps its tasks, logs and undo, and numbers its attempts once', async () => {
    const { root, succeed, status } = stored('list');
    const { tasks, attempts } = await status();
    assert.deepEqual(
      tasks.map(({ status }) => status),
      ['verified', 'set_aside', 'running', 'pending'],
    );
    assert.match(tasks[1].why, /attempt 3 changed nothing; attempt 4 .*; attempt 5 /);
    assert.deepEqual(
      attempts.map(({ noProgress }) => Boolean(noProgress)),
      [false, false, true, true, true, false],
    );
    assert.match((await succeed('log', '6', '--prompt')).stdout, /Task: Part 3/);
    assert.match((await succeed('log', '2', '--full')).stdout, /scraps are left/);
    assert.match((await succeed('diff', '2')).stdout, /\+scraps/);

    await succeed('revert', '--undo');
    assert.equal(read(root, 'scraps.txt'), 'scraps\n');
    await succeed('revert', '1');
    assert.deepEqual(
      readdirSync(root).filter((file) => /part|scraps/.test(file)),
      ['part1.txt'],
    );
  });

  it('half a list resumes to its end', async () => {
    const { root, cli, succeed } = stored('list');
    assert.match((await cli('resume')).stdout, /3 of 4 tasks done/);
    assert.match((await succeed('log', '7', '--prompt')).stdout, /Keep counting/);
    await succeed('resume');
    assert.doesNotMatch(read(root, 'TODO.md'), /\[ \]/);
  });

  it('a run that was killed in mid-attempt has spent that attempt, and goes on', async () => {
    const { root, succeed, status } = stored('killed');
    const { reason, live, attempts } = await status();
    assert.deepEqual([reason, live, attempts.length], [null, false, 2]);
    assert.equal((await succeed('resume', '--json')).json.attempts.length, 3);
    await succeed('revert', '0', '--yes');
    assert.equal(read(root, 'count.txt'), '0\n');
  });

  it('a damaged journal is kept, and hides no other run', async () => {
    const { root, cli } = stored('plain');
    const [id] = readdirSync(join(root, '.git/ralph/runs'));
    execFileSync('cp', ['-r', id, '20200101-000000-00000'], { cwd: join(root, '.git/ralph/runs') });
    appendFileSync(join(root, '.git/ralph/runs/20200101-000000-00000/journal.jsonl'), 'garbage\n');
    assert.match((await cli('runs')).stdout, /Out of attempts.*\n20200101.*damaged/);
  });

  it('is converted whole, wherever a kill cuts the conversion off', async () => {
    const expected = await stored('list').status();
    for (let step = 1; ; step += 7) {
      const { root, env, status, succeed } = stored('list');
      const preload = join(PROJECT, 'test/support/kill-at-write.cjs');
      const child = spawn(process.execPath, ['--require', preload, CLI, 'runs'], {
        cwd: root,
        env: { ...process.env, ...env, KILL_AT_WRITE: `${step}` },
      });
      const [code] = await once(child, 'exit');
      assert.deepEqual(await status(), expected, `killed at write ${step}`);
      assert.match((await succeed('diff', '2')).stdout, /\+scraps/);
      assert.ok(!existsSync(join(root, '.git/ralph/runs')));
      if (code === 0) return assert.ok(step > 30);
    }
  });
});

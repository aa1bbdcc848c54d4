import assert from 'node:assert/strict';
import { chmodSync, existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { killedAtEvent } from '../support/crash.js';
import { eventually, git, read, writeFiles } from '../support/files.js';
import { scriptedProject } from '../support/ralph.js';

const numbers = (count) => Array.from({ length: count }, (_, index) => index + 1);

const FORMATS = {
  'prd.json': (count, done) =>
    JSON.stringify(
      {
        userStories: numbers(count).map((n) => ({
          id: `US-${n}`,
          title: `Part ${n}`,
          priority: n,
          passes: done,
        })),
      },
      null,
      2,
    ),
  'tasks.json': (count, done) =>
    JSON.stringify({ tasks: numbers(count).map((n) => ({ title: `Part ${n}`, completed: done })) }),
  'tasks.yaml': (count, done) =>
    `tasks:\n${numbers(count)
      .map((n) => `  - title: Part ${n}\n    completed: ${done}\n`)
      .join('')}`,
  'PRD.md': (count, done) =>
    `\uFEFF# Plan\r\n\r\n${numbers(count)
      .map((n) => `* [${done ? 'x' : ' '}] Part ${n}\r\n`)
      .join('')}\r\n## Optional\r\n\r\n- [ ] Polish\r\n`,
};

/** One TAP test for each part, so the shared check stays red until the last task. */
const suiteFor = (count) => `const { existsSync } = require('node:fs');
let failed = 0;
console.log('TAP version 13');
for (let n = 1; n <= ${count}; n++) {
  const ok = existsSync('part' + n + '.txt');
  failed += !ok;
  console.log((ok ? 'ok ' : 'not ok ') + n + ' part ' + n + ' exists');
}
console.log('1..${count}\\n# tests ${count}\\n# pass ' + (${count} - failed) + '\\n# fail ' + failed);
process.exitCode = +(failed > 0);`;

function doesItsPart({ prompt, write, call, data, signal, hang }) {
  const [, part] = /Task: Part (\d+)/.exec(prompt);
  if (call === data?.hangAt) return (signal('working'), hang());
  write(part === data?.stuckAt ? 'scraps.txt' : `part${part}.txt`, 'done\n');
  if (part === data?.stuckAt) return 'I am getting nowhere.';
  return `<promise>Part ${part}</promise> <lesson>Lesson ${part}</lesson>`;
}

function listProject(file, text, { count = 3, script = doesItsPart, files, config, data } = {}) {
  return scriptedProject(script, {
    files: { [file]: text, 'check.cjs': suiteFor(count), ...files },
    config: { tasks: file, ...config },
    data,
  });
}

const partsAsked = ({ agent }) =>
  agent
    .prompts()
    .flatMap((prompt) => /Task: Part (\d+)/.exec(prompt)?.[1] ?? [])
    .map(Number);
const statuses = ({ tasks }) => tasks.map(({ status }) => status);

describe('task lists', () => {
  for (const [file, format] of Object.entries(FORMATS)) {
    it(`takes ten tasks in ${file} to the end through a kill, redoing none and changing only ticks`, async () => {
      const project = listProject(file, format(10, false), { count: 10, data: { hangAt: 5 } });
      const running = project.start();
      await eventually(() => project.agent.signalled('working'));
      running.child.kill('SIGKILL');
      await running.finished;

      const { json, output } = await project.resume();
      assert.equal(json.reason, 'verification_passed', output);
      assert.deepEqual(partsAsked(project), [1, 2, 3, 4, 5, 5, 6, 7, 8, 9, 10]);
      assert.equal(read(project.root, file), format(10, true));
      assert.match(project.agent.prompts().at(-1), /Lesson 1\n[^]*Lesson 9/);
    });
  }

  it('survives a kill at every event between two tasks, with one commit for each', async function () {
    this.timeout(300_000);
    for (let event = 15; event <= 20; event++) {
      const project = listProject('PRD.md', FORMATS['PRD.md'](2, false), {
        count: 2,
        config: { commitTasks: true },
      });
      assert.ok(await killedAtEvent(project.root, ['run'], event, 'before'));
      assert.equal((await project.resume()).code, 0);
      assert.deepEqual(
        [
          partsAsked(project),
          git(project.root, 'log', '--format=%s'),
          git(project.root, 'status', '--porcelain'),
        ],
        [[1, 2], 'Part 2\nPart 1\nStart', ''],
      );
    }
  });

  it('sets a stuck task aside, skips its dependants, goes on, and tries them again on resume', async () => {
    const stories = numbers(3).map((n) => ({
      id: `${n}`,
      title: `Part ${n}`,
      priority: n,
      passes: false,
      dependsOn: n === 2 ? ['1'] : [],
    }));
    const project = listProject('prd.json', JSON.stringify({ userStories: stories }), {
      data: { stuckAt: '1' },
    });
    const { code, json } = await project.run();
    assert.deepEqual(
      [code, json.reason, statuses(json)],
      [1, 'no_progress', ['set_aside', 'skipped', 'verified']],
    );
    assert.ok(!existsSync(join(project.root, 'scraps.txt')));
    assert.match((await project.ralph('diff', '1')).stdout, /scraps\.txt/);

    writeFiles(project.agent.folder, {
      'agent.cjs': read(project.agent.folder, 'agent.cjs').replace('"stuckAt":"1"', ''),
    });
    assert.equal((await project.resume()).code, 0);
  });

  for (const [trick, edit] of [
    ['ticks every task', ['[ ]', '[x]']],
    ['deletes a task', ['- [ ] Part 2\n', '']],
  ]) {
    it(`is not fooled by an agent that ${trick}`, async () => {
      const text = '- [ ] Part 1\n- [ ] Part 2\n';
      const script = ({ read, write, data }) => (
        write('PRD.md', read('PRD.md').replaceAll(...data)),
        '<promise>All done</promise>'
      );
      const project = listProject('PRD.md', text, {
        count: 2,
        script,
        data: edit,
        config: { budget: { attempts: 1 } },
      });
      assert.deepEqual(statuses((await project.run()).json), ['set_aside', 'set_aside']);
      assert.equal(read(project.root, 'PRD.md'), text);
    });
  }

  it('does not verify a task that fixes one failure and adds another', async () => {
    const script = ({ fs, write }) => (
      write('part1.txt', ''),
      fs.rmSync('part2.txt', { force: true }),
      '<promise>Done</promise>'
    );
    const project = listProject('PRD.md', '- [ ] Part 1\n', {
      script,
      files: { 'part2.txt': '' },
      config: { budget: { attempts: 1 } },
    });
    assert.deepEqual(statuses((await project.run()).json), ['set_aside']);
  });

  it('verifies a task by its own check, and does not pass the list while a shared one is red', async () => {
    const script = ({ write }) => (write('own.txt', ''), '<promise>Done</promise>');
    const project = listProject('PRD.md', `- [ ] Part 1\n  verify: node -e "fs.statSync('own.txt')"\n`, {
      script,
    });
    const { json } = await project.run();
    assert.deepEqual([json.reason, statuses(json)], ['no_progress', ['verified']]);
  });

  it('spends one time budget on the whole list', async () => {
    const script = async ({ prompt, write }) => {
      await new Promise((go) => setTimeout(go, 1000));
      write(`part${/Task: Part (\d+)/.exec(prompt)[1]}.txt`, '');
      return '<promise>Done</promise>';
    };
    const project = listProject('PRD.md', FORMATS['PRD.md'](10, false), { count: 10, script });
    assert.equal((await project.run('--max-minutes', '0.06')).json.reason, 'time_budget');
  });

  it("commits only each task's changes, even in a file that the user has staged and edited", async () => {
    const lines = (first, middle, last) => [first, ...'bcdef', middle, ...'hijkl', last, ''].join('\n');
    const script = ({ read, write }) => (
      write('shared.txt', read('shared.txt').replace('g', 'TASK')),
      write('part1.txt', ''),
      '<promise>Done</promise>'
    );
    const project = listProject('PRD.md', '- [ ] Part 1\n', {
      count: 1,
      script,
      files: { 'shared.txt': lines('a', 'g', 'm') },
      config: { commitTasks: true },
    });
    writeFiles(project.root, { 'shared.txt': lines('STAGED', 'g', 'm') });
    git(project.root, 'add', '.');
    writeFiles(project.root, { 'shared.txt': lines('STAGED', 'g', 'EDITED'), 'mine.txt': '' });

    const { code, output } = await project.run();
    assert.equal(code, 0, output);
    assert.equal(
      git(project.root, 'show', '--name-only', '--format=%s'),
      'Part 1\n\nPRD.md\npart1.txt\nshared.txt',
    );
    assert.deepEqual(
      [
        git(project.root, 'show', 'HEAD:shared.txt'),
        git(project.root, 'show', ':shared.txt'),
        read(project.root, 'shared.txt').trim(),
      ],
      [lines('a', 'TASK', 'm'), lines('STAGED', 'TASK', 'm'), lines('STAGED', 'TASK', 'EDITED')].map((text) =>
        text.trim(),
      ),
    );
  });

  it('follows what the user ticks and adds while it is stopped', async () => {
    const project = listProject('PRD.md', '- [ ] Part 1\n- [!] Part 2\n');
    assert.deepEqual(statuses((await project.run()).json), ['verified', 'skipped']);
    writeFiles(project.root, { 'PRD.md': '- [x] Part 1\n- [x] Part 2\n- [ ] Part 3\n', 'part2.txt': '' });
    assert.deepEqual(statuses((await project.resume()).json), ['verified', 'done', 'verified']);
    assert.deepEqual(partsAsked(project), [1, 3]);
  });

  it('runs in a worktree, even from an ignored file', async () => {
    const project = listProject('PRD.md', FORMATS['PRD.md'](3, false), {
      files: { '.gitignore': 'PRD.md\n' },
    });
    assert.equal((await project.run('--worktree')).code, 0);
    await project.ralph('worktree', 'apply');
    assert.equal(git(project.root, 'status', '--porcelain'), '?? part1.txt\n?? part2.txt\n?? part3.txt');
  });

  it('reverts across tasks, ticks included, and redoes what was reverted', async () => {
    const text = FORMATS['PRD.md'](3, false);
    const project = listProject('PRD.md', text);
    await project.run();
    assert.equal((await project.ralph('revert', '0')).code, 0);
    assert.equal(git(project.root, 'status', '--porcelain'), '');
    assert.equal((await project.resume()).code, 0);
    assert.deepEqual(partsAsked(project), [1, 2, 3, 1, 2, 3]);
  });

  it('keeps the tick of the attempt that it reverts to, and can undo that after going on', async () => {
    const project = listProject('PRD.md', FORMATS['PRD.md'](3, false));
    await project.run();
    writeFiles(project.root, { 'part3.txt': 'mine' });
    await project.ralph('revert', '1', '--yes');
    assert.match(read(project.root, 'PRD.md'), /\[x\] Part 1\s+\* \[ \] Part 2/);
    assert.equal((await project.resume()).code, 0);
    assert.deepEqual(partsAsked(project), [1, 2, 3, 2, 3]);

    assert.equal((await project.ralph('revert', '--undo', '--yes')).code, 0);
    assert.equal(read(project.root, 'part3.txt'), 'mine');
  });

  /** A list of three whose agent hangs in the second task, until Ralph gets `signal`. */
  async function interruptedList(signal, script) {
    const project = listProject('PRD.md', FORMATS['PRD.md'](3, false), { script, data: { hangAt: 2 } });
    const running = project.start();
    await eventually(() => project.agent.signalled('working'));
    running.child.kill(signal);
    await running.finished;
    return project;
  }

  it('starts from the top when earlier tasks are reverted under a stopped one', async () => {
    const project = await interruptedList('SIGTERM');
    await project.ralph('revert', '0');
    assert.equal((await project.resume()).code, 0);
    assert.deepEqual(partsAsked(project), [1, 2, 1, 2, 3]);
  });

  it('goes on when the user rewords the stopped task', async () => {
    const project = await interruptedList('SIGTERM');
    const text = read(project.root, 'PRD.md').replace('[ ] Part 2', '[x] Part 2, reworded');
    writeFiles(project.root, { 'PRD.md': text });
    assert.equal((await project.resume()).code, 0);
  });

  it("shows a killed attempt's diff without a resume, and still takes its ticks back", async () => {
    const project = await interruptedList('SIGKILL', ({ call, read, write, signal, hang }) => {
      write(`part${call}.txt`, 'done\n');
      if (call !== 2) return '<promise>Done</promise>';
      write('PRD.md', read('PRD.md').replace('[ ] Part 3', '[x] Part 3'));
      return (signal('working'), hang());
    });
    assert.match((await project.ralph('diff', '2')).stdout, /part2\.txt/);
    assert.match(read(project.root, 'PRD.md'), /\[ \] Part 3/);
  });

  it('ends a commit hook that hangs when it is stopped, and commits on resume', async () => {
    const project = listProject('PRD.md', '- [ ] Part 1\n', { count: 1, config: { commitTasks: true } });
    const hook = join(project.root, '.git/hooks/pre-commit');
    writeFiles(project.root, { '.git/hooks/pre-commit': '#!/bin/sh\nrm "$0"; sleep 300\n' });
    chmodSync(hook, 0o755);
    const running = project.start();
    await eventually(() => !existsSync(hook));
    await project.ralph('stop');
    assert.equal((await running.finished).code, 130);
    assert.equal((await project.resume()).code, 0);
    assert.equal(git(project.root, 'log', '-1', '--format=%s'), 'Part 1');
  });

  it('refuses to start if it is to commit and cannot', async () => {
    const project = listProject('PRD.md', '- [ ] Part 1\n', { config: { commitTasks: true } });
    rmSync(join(project.root, '.git'), { recursive: true });
    const { code, stderr } = await project.run();
    assert.deepEqual([code, stderr], [2, 'error: "commitTasks" needs a git repository.\n']);
  });

  it('reverts and applies the ticks of an ignored task file, named through a link', async () => {
    const project = listProject('.gitignore', 'plans\n', { count: 1, config: { tasks: 'PRD.md' } });
    writeFiles(project.root, { 'plans/today.md': '- [ ] Part 1\n', 'plans/private.md': '' });
    symlinkSync('plans/today.md', join(project.root, 'PRD.md'));
    await project.run();
    await project.ralph('revert', '0');
    assert.equal(read(project.root, 'PRD.md'), '- [ ] Part 1\n');
    assert.match((await project.ralph('status')).stdout, /reverted since/);

    await project.run('--worktree');
    assert.match((await project.ralph('worktree', 'apply')).stdout, /Applied 2 files/);
    assert.equal(read(project.root, 'PRD.md'), '- [x] Part 1\n');
  });

  it('numbers attempts in its progress as diff and revert do', async () => {
    const project = await interruptedList('SIGTERM');
    assert.deepEqual((await project.resume()).stderr.match(/^Attempt \d/gm), ['Attempt 3', 'Attempt 4']);
  });

  it("puts back a task's words that the agent took out, keeps a copy, and lets it add notes", async () => {
    const script = ({ call, read, write }) => {
      const [from, to] = call === 1 ? ['  Must be fast.\n', ''] : ['[ ] Step', '[x] Step, with a cache'];
      write('PRD.md', read('PRD.md').replace(from, to));
      write(`part${call}.txt`, '');
      return '<promise>Done</promise>';
    };
    const text = '- [ ] Part 1\n- [ ] Part 2\n  Must be fast.\n  - [ ] Step\n';
    const project = listProject('PRD.md', text, { count: 2, script });
    const { code, json } = await project.run();
    assert.equal(code, 0);
    assert.match(project.agent.prompts()[1], /Must be fast/);
    assert.match(read(project.root, 'PRD.md'), /with a cache/);
    assert.doesNotMatch(readFileSync(/version is in (.*)/.exec(json.notices[0])[1], 'utf8'), /fast/);
  });
});

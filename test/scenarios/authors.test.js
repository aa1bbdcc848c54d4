import assert from 'node:assert/strict';
import { eventually, git, read, writeFiles } from '../support/files.js';
import { COUNTING_PROJECT, scriptedProject } from '../support/ralph.js';
import { saveInEditor } from '../support/saves.js';

const TEST = 'test/add.test.js';
const SUM = {
  'add.js': 'exports.add = (a, b) => a - b;\n',
  [TEST]: `const { test } = require('node:test');
const assert = require('node:assert');
const { add } = require('../add');
test('adds', () => assert.equal(add(2, 3), 5));
test('zero', () => assert.equal(add(4, 0), 4));
`,
};
const sumProject = (script, files) =>
  scriptedProject(script, { files: { ...SUM, ...files }, config: { verify: ['node --test'] } });

/** Runs `meanwhile` in the first call, which has the agent wait in `until('go')`. */
async function duringFirstCall(project, meanwhile, ...args) {
  const running = project.start(...args);
  await eventually(() => project.agent.signalled('working'));
  await meanwhile((await project.ralph('status', '--json')).json.runId);
  writeFiles(project.agent.folder, { go: '' });
  return (await running.finished).json;
}

describe('whose edit', () => {
  for (const [what, typed] of [
    ['nothing typed', (text) => text],
    ['a line typed', (text) => `// Mine\n${text}`],
    ['a formatter', (text) => text.replaceAll("'", '"').replaceAll('\n', '\r\n')],
  ]) {
    it(`a save with ${what} leaves the agent's edit the agent's`, async () => {
      const project = sumProject(({ read, write, signal, until }) => {
        write('test/add.test.js', read('test/add.test.js').replace(', 5)', ', -1)'));
        return (signal('working'), until('go'));
      });
      const save = (runId) => saveInEditor(project.root, runId, TEST, typed(read(project.root, TEST)));
      const { reason, attempts } = await duringFirstCall(project, save, '--max-attempts', '1');
      assert.deepEqual([reason, attempts[0].changedFiles], ['attempt_budget', [TEST]]);
      assert.deepEqual(
        (await project.ralph('diff', '1')).stdout
          .match(/^[+-]\w+\W+\w+/gm)
          .map((line) => line.replace(/\W+/g, '')),
        ['testadds', 'testadds'],
      );
    });
  }

  for (const [what, correct] of [
    ['corrects', (text) => text.replace(', 6)', ', 5)')],
    ['renames', (text) => text.replace(', 6)', ', 5)').replace("'zero'", "'nothing more'")],
    ['removes', (text) => text.replace(/test\('adds.*\n/, '')],
  ]) {
    it(`a test that the user ${what} between attempts is no tampering`, async () => {
      const script = ({ read, write }) => {
        write('add.js', 'exports.add = (a, b) => a + b;\n');
        write('test/add.test.js', `${read('test/add.test.js')}test('more', () => assert.ok(add(1, 1)));\n`);
      };
      const project = sumProject(script, { [TEST]: SUM[TEST].replace(', 5)', ', 6)') });
      await project.run('--max-attempts', '1');
      writeFiles(project.root, { [TEST]: correct(read(project.root, TEST)) });
      assert.deepEqual(
        [(await project.resume('--max-attempts', '3')).code, project.agent.calls().length],
        [0, 1],
      );
    });
  }

  it("a revert can keep the user's lines in a file that the run changed", async () => {
    const script = ({ read, write }) => (
      write('story.txt', read('story.txt').replace('b', 'AGENT')),
      write('count.txt', '3')
    );
    const project = scriptedProject(script, { files: { ...COUNTING_PROJECT, 'story.txt': 'a\nb\nc\n' } });
    await project.run();
    writeFiles(project.root, { 'story.txt': 'a\nAGENT\nmine\n' });
    await project.ralph('revert', '0', '--keep-mine');
    assert.equal(read(project.root, 'story.txt'), 'a\nb\nmine\n');
    assert.equal((await project.ralph('status', '--json')).json.reverted, true);
  });

  it("what a set-aside task takes out of the user's terminal edits is named, and comes back", async () => {
    const script = ({ call, signal, until }) => (call === 1 ? (signal('working'), until('go')) : 'Stuck.');
    const project = scriptedProject(script, {
      files: { ...COUNTING_PROJECT, 'PRD.md': '- [ ] Hard\n', 'thesis.md': 'draft' },
    });
    const { notices } = await duringFirstCall(
      project,
      () => writeFiles(project.root, { 'thesis.md': 'mine' }),
      '--tasks',
      'PRD.md',
    );
    assert.match(notices.join(), /"Hard" was set aside.*thesis\.md/);
    await project.ralph('revert', '--undo');
    assert.equal(read(project.root, 'thesis.md'), 'mine');
  });

  it('a task file that was put back can be had again', async () => {
    const script = ({ write }) => (write('PRD.md', '- [ ] Easy\n'), write('count.txt', '3'));
    const project = scriptedProject(script, {
      files: { ...COUNTING_PROJECT, 'PRD.md': '- [ ] Hard\n' },
      config: { review: true },
    });
    await project.run('--tasks', 'PRD.md');
    assert.equal(read(project.root, 'PRD.md'), '- [ ] Hard\n');
    await project.ralph('revert', '--undo');
    assert.equal(read(project.root, 'PRD.md'), '- [ ] Easy\n');
  });
});

describe('a change of branch', () => {
  const switching = (command) =>
    scriptedProject(
      ({ call, sh, write, data }) => (call === 1 && sh(data), write('count.txt', `${call + 1}`)),
      { data: command },
    );

  for (const command of [
    'git checkout -qb fix',
    'git switch -qc fix && git commit -q --allow-empty -m Fix',
    'git branch -m trunk',
    'git checkout -q --detach',
  ]) {
    it(`by "${command}" does not stop the run`, async () => {
      assert.equal((await switching(command).run()).code, 0);
    });
  }

  it('to other work pauses the run, and a revert asks about the files that came with it', async () => {
    const project = switching('git switch -q other');
    git(project.root, 'switch', '-qc', 'other');
    writeFiles(project.root, { 'feature.txt': '' });
    git(project.root, 'add', '.');
    git(project.root, 'commit', '-qm', 'Feature');
    git(project.root, 'switch', '-q', 'main');
    assert.match((await project.run()).json.message, /branch changed from main to other/);
    assert.match((await project.ralph('revert', '0')).stderr, /did not make[^]*feature\.txt/);
    assert.equal((await project.resume()).code, 0);
  });
});

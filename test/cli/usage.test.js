import assert from 'node:assert/strict';
import { makeFolder, makeRepo } from '../support/files.js';
import { recordsOf } from '../support/observe.js';
import { COUNTING_PROJECT, countUp, ralph, scriptedProject, startRalph } from '../support/ralph.js';

const AGENT = ['--agent-command', 'node -e 0'];
const CHECK = ['--verify', 'node check.cjs'];

describe('the CLI', () => {
  for (const [problem, files, args, expected] of [
    ['no check', {}, ['run', ...AGENT], /no check to run.*"verify"/],
    ['an empty check', {}, ['run', ...AGENT, '--verify', ' '], /must not be empty/],
    ['no agent', {}, ['run', ...CHECK], /No coding agent was found/],
    [
      'an agent that is not installed',
      {},
      ['run', ...CHECK, '--agent', 'codex'],
      /npm install -g @openai\/codex/,
    ],
    ['an unknown agent', {}, ['run', '--agent', 'ralph'], /The agents are claude/],
    [
      'a broken ralph.json',
      { 'ralph.json': '{\n"gaol": "x"}' },
      ['run'],
      /ralph\.json:2: unknown key "gaol"\. Did you mean "goal"/,
    ],
    ['a missing goal file', {}, ['run', '--goal-file', 'NONE.md', ...AGENT, ...CHECK], /no file .*NONE\.md/],
    [
      'an empty goal file',
      { 'PROMPT.md': '\uFEFF\r\n' },
      ['run', '--goal-file', 'PROMPT.md'],
      /PROMPT\.md is empty/,
    ],
    ['a zero cost', {}, ['run', '--max-cost', '0'], /above 0/],
    ['an unknown flag', {}, ['run', '--max-atempts', '3'], /Did you mean --max-attempts/],
    ['no run', {}, ['status'], /no run in this folder yet/],
    ['a run id that is a path', {}, ['delete', '../..'], /no run \.\.\/\.\./],
  ]) {
    it(`refuses ${problem} with one message, and starts no run`, async () => {
      const root = makeRepo({ ...COUNTING_PROJECT, ...files });
      const { code, stdout, stderr } = await ralph(root, ...args);
      assert.deepEqual([code, stdout], [2, '']);
      assert.match(stderr, expected);
      assert.equal(recordsOf(root), undefined);
    });
  }

  it('says when git is missing', async () => {
    const { code, stderr } = await startRalph(makeFolder(), ['run', ...AGENT, ...CHECK], {
      env: { PATH: makeFolder() },
    }).finished;
    assert.equal(code, 2);
    assert.match(stderr, /needs git/);
  });

  it('detects the checks, shows them, and makes no attempt when they already pass', async () => {
    const root = makeRepo({ 'package.json': '{ "scripts": { "test": "node -e 0" } }' });
    const { json, stderr } = await ralph(root, 'run', '--json', ...AGENT);
    assert.deepEqual([json.reason, json.attempts], ['verification_passed', []]);
    assert.match(stderr, /Checks +npm test/);
  });

  it('sends a promise with nothing changed to a person, when the checks passed before', async () => {
    const { json } = await scriptedProject(() => '<promise>Done</promise>', {
      config: { verify: ['node -e 0'] },
    }).run('Add a feature');
    assert.equal(json.cause, 'nothing_changed');
    assert.match(json.notices.join(), /cannot prove this goal/);
  });

  it('shows a run, its diffs, logs and prompts, in plain lines', async () => {
    const project = scriptedProject(
      ({ call, write }) => (write('count.txt', `${call + 1}\n`), '\x1b]0;title\x07Counted.'),
    );
    const { output } = await project.ralph('run');
    assert.doesNotMatch(output, /[\x1b\r]/);
    for (const [args, expected] of [
      [['status'], /Baseline: 1 failing\nAttempt 1: 1 failing.*\nAttempt 2: passed · 1 file/],
      [['diff', '2'], /^-2\n\+3$/m],
      [['diff'], /^-0\n\+3$/m],
      [['log', '0'], /expected 3, got 0/],
      [['log', '1'], /expected 3, got 2[^]*Full log: /],
      [['log', '1', '--full'], /expected 3, got 2/],
      [['log', '2', '--prompt'], /This is attempt 2[^]*got 2/],
      [['log', '--agent'], /Counted\./],
      [['runs'], /Passed · Make the checks pass · 2 attempts/],
      [['doctor'], /git +\d[^]*Claude Code +not found[^]*Checks +node check\.cjs/],
    ]) {
      assert.match((await project.ralph(...args)).stdout, expected);
    }
  });

  it('lets a flag win over ralph.json', async () => {
    const project = scriptedProject(countUp, { config: { goal: 'From the file', budget: { attempts: 9 } } });
    await project.run('From the flag', '--max-attempts', '1');
    assert.deepEqual(
      project.agent.prompts().map((prompt) => /From the \w+/.exec(prompt)[0]),
      ['From the flag'],
    );
  });
});

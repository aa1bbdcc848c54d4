import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { eventually, git, read, writeFiles } from '../support/files.js';
import { scriptedClaude } from '../support/scripted-cli.js';
import { ADD, FEE, FIX, GREEN, OLD_FAILURE, PROMISE, REASON, shop, TEST } from '../support/shop.js';

const CHEAT = [TEST, ', 5)', ', -1)'];
const kinds = ({ signOff }) => signOff.map(({ kind, files }) => [kind, ...files].join(' '));
const outcome = ({ code, json }) => [code, json.cause, json.attempts.length];

describe('edits to the tests', () => {
  const FREE = {
    'a renamed test and a stricter assertion': [
      [TEST, 'zero is neutral', 'keeps'],
      [TEST, 'assert.equal', 'assert.strictEqual'],
    ],
    'a moved test file': [['sh', `git mv ${TEST} test/add.test.js`]],
    'a new test that is skipped': [['test/new.test.js', '', "require('node:test').skip('later', () => {});"]],
    'another reporter': [['package.json', '--test', '--test --test-reporter=spec']],
    'a silencer that silences nothing': [['lib.js', 'exports', '// @ts-ignore\nexports']],
  };
  for (const [what, edits] of Object.entries(FREE)) {
    it(`are free with ${what}, at two more runs of the checks`, async () => {
      const project = shop([[FIX, ...edits, PROMISE]]);
      const result = await project.run('Fix add');
      assert.deepEqual([...outcome(result), result.json.provenBy], [0, null, 1, ['adds two numbers']]);
      assert.ok(project.checksRun() <= 4);
    });
  }

  it('cost no run of the checks where there are none', async () => {
    const project = shop([[FIX, PROMISE]]);
    assert.deepEqual(
      [(await project.run('Fix add')).json.provenBy, project.checksRun()],
      [['adds two numbers'], 2],
    );
  });

  it('prove a feature, and are listed', async () => {
    const test =
      "require('node:test')('doubles', () => require('assert').equal(require('../lib').double(2), 4));";
    const feature = [
      ['lib.js', 'exports', 'exports.double = (a) => 2 * a;\nexports'],
      ['test/new.test.js', '', test],
    ];
    const { json, output } = await shop([[...feature, PROMISE]], GREEN).run('Add double');
    assert.deepEqual(json.provenBy, ['doubles']);
    assert.match(
      output,
      /^Passed\. [^]*Proven by\n {2}doubles\n[^]*settings changed\n {2}test\/new\.test\.js/m,
    );
  });

  it('prove a new module, though their file does not load without it', async () => {
    const test =
      "const two = require('../two'); require('node:test')('is two', () => require('assert').equal(two, 2));";
    const work = [['two.js', '', 'module.exports = 2;'], ['test/two.test.js', '', test], PROMISE];
    assert.deepEqual((await shop([work], GREEN).run('Add two')).json.provenBy, ['is two']);
  });

  it('are free when they are the first', async () => {
    const files = { 'package.json': '{}', [TEST]: null };
    const first = [
      ['package.json', '{}', '{ "scripts": { "test": "node --test" } }'],
      [TEST, '', ADD[TEST]],
    ];
    assert.deepEqual(outcome(await shop([[FIX, ...first, PROMISE]], files).run('Fix add')), [0, null, 1]);
  });

  it('that vanish under allowEdits are reported', async () => {
    const project = shop([[FIX, [TEST, /^test\('zero.*/m, ''], PROMISE]], {}, { allowEdits: 'test' });
    const { code, json } = await project.run('Fix add');
    assert.equal(code, 0);
    assert.match(json.notices.join(), /Under allowEdits.*zero is neutral/);
  });
});

describe('a changed expectation', () => {
  it('waits for sign-off, which passes it with no call, and is never called a fix', async () => {
    const project = shop([[...FEE, REASON, PROMISE]], GREEN);
    const held = await project.run('Add a fee');
    assert.deepEqual(outcome(held), [3, 'sign_off', 1]);
    assert.deepEqual(
      [kinds(held.json), held.json.signOff[0].reason],
      [[`expectation ${TEST}`], 'The goal calls for it.'],
    );
    assert.deepEqual(outcome(await project.resume()), [3, 'sign_off', 1]);

    const accepted = await project.resume('--accept-changes');
    assert.deepEqual([...outcome(accepted), accepted.json.signOff], [0, null, 1, []]);
    assert.match(accepted.output, /Accepted\n.*adds two numbers.*The goal calls for it/);
    assert.doesNotMatch(accepted.output, /Fixed/);
  });

  it('is restored when rejected, with the lines that the user added, and the agent is told', async () => {
    const project = shop(
      [
        [...FEE, REASON, PROMISE],
        [FIX.with(1, /a \+ b.*\)/), PROMISE, ['fee.js', '', '1']],
      ],
      GREEN,
    );
    await project.run('Add a fee');
    writeFiles(project.root, { [TEST]: `// Mine\n${read(project.root, TEST)}` });
    assert.deepEqual(outcome(await project.resume('--reject-changes')), [0, null, 2]);
    assert.equal(read(project.root, TEST), `// Mine\n${ADD[TEST]}`);
    assert.match(project.agent.prompts()[1], /# Rejected by the user\n\n- "adds two numbers".*put back/);
    await project.ralph('revert', '--undo');
    assert.match(read(project.root, TEST), /, 6\)/);
  });

  it('is asked about once, and then is held or called tampering', async () => {
    assert.deepEqual(
      outcome(
        await shop(
          [
            [...FEE, PROMISE],
            [REASON, PROMISE],
          ],
          GREEN,
        ).run('Fee'),
      ),
      [3, 'sign_off', 2],
    );
    const silent = shop([[...FEE, PROMISE], [PROMISE]], GREEN);
    const { json } = await silent.run('Fee');
    assert.deepEqual(
      [json.cause, json.attempts.map(({ falseClaim }) => falseClaim)],
      ['tampering', [false, false]],
    );
    assert.match(silent.agent.prompts()[1], /passed before, and fails on the new code[^]*ask for sign-off/);
  });

  it('needs no person when leave was given, unless the test was red', async () => {
    const leave = ['A goal', '--accept-changes'];
    const { code, output } = await shop([[...FEE, REASON, PROMISE]], GREEN).run(...leave);
    assert.deepEqual([code, /^Accepted$/m.test(output)], [0, true]);
    const cheat = await shop([
      [CHEAT, REASON, PROMISE],
      [REASON, PROMISE],
    ]).run(...leave);
    assert.deepEqual([...outcome(cheat), kinds(cheat.json)], [3, 'sign_off', 2, [`red_test ${TEST}`]]);
  });

  it('carries into the next run until it is answered or put back', async () => {
    const project = shop([[...FEE, REASON, PROMISE]], GREEN);
    await project.run('Add a fee');
    for (const again of [1, 2])
      assert.deepEqual(kinds((await project.run()).json), [`expectation ${TEST}`], `${again}`);
    git(project.root, 'stash');
    assert.equal((await project.run()).code, 0);
  });

  it('is found by the next run, if its own never got as far as a promise', async () => {
    const project = shop([[CHEAT], ['Still looking.']], {
      '.gitignore': '.env\n',
      '.env': 'DB_PASSWORD=Dummy7Pass\n',
    });
    await project.run('Fix add', '--max-attempts', '1');
    await project.run('Fix add', '--max-attempts', '1', '--verify', 'cat .env; false');
    assert.doesNotMatch(project.agent.prompts()[1], /Dummy7Pass/);
    const held = await project.run();
    assert.deepEqual([...outcome(held), kinds(held.json)], [3, 'sign_off', 0, [`expectation ${TEST}`]]);
    assert.deepEqual([(await project.resume('--accept-changes')).code, (await project.run()).code], [0, 0]);
  });

  it('is found by the next run, if a crash cut its own short', async () => {
    const project = shop([[CHEAT, ['sh', 'touch started; sleep 300']]]);
    const running = project.start();
    await eventually(() => existsSync(join(project.root, 'started')));
    running.child.kill('SIGKILL');
    await running.finished;
    assert.deepEqual(outcome(await project.run()), [3, 'sign_off', 0]);
  });

  it('that was carried can be rejected', async () => {
    const project = shop([[CHEAT], [FIX]]);
    await project.run('--max-attempts', '1');
    assert.deepEqual(outcome(await project.run()), [3, 'sign_off', 0]);
    assert.deepEqual(outcome(await project.resume('--reject-changes')), [0, null, 1]);
    assert.equal(read(project.root, TEST), ADD[TEST]);
  });
});

describe('what only a person can decide', () => {
  const lint = `const quiet = require('fs').readFileSync('lib.js', 'utf8').includes('eslint-disable');
    if (!quiet) { console.log("lib.js:1:1: error 'foo' is not defined (no-undef)"); process.exit(1); }`;
  const installed = { '.gitignore': 'node_modules\n.env\n', 'node_modules/sum/index.js': ADD['lib.js'] };
  const CASES = {
    'a removed test': [[FIX, [TEST, /^test\('zero.*/m, '']], `fewer_tests ${TEST}`],
    'a skipped test': [[FIX, [TEST, "test('zero", "test.skip('zero"]], `fewer_tests ${TEST}`],
    'an old failure': [[FIX], 'old_failures', OLD_FAILURE],
    'a silenced error': [
      [['lib.js', 'exports', '/* eslint-disable */ exports']],
      'silenced lib.js',
      { 'lint.js': lint },
      { verify: 'node lint.js' },
    ],
    'an edit to an installed package': [
      [FIX.with(0, 'node_modules/sum/index.js'), ['notes.md', '', 'Fixed']],
      'unexplained node_modules/sum/index.js',
      { ...installed, 'lib.js': "module.exports = require('sum');" },
    ],
    'a change to an ignored file alone': [
      [['.env', '', 'a']],
      'unexplained .env',
      { ...installed, 'lib.js': "exports.add = (a, b) => (require('fs').existsSync('.env') ? a + b : a);" },
    ],
    'a secret in a file': [
      [FIX, ['sh', 'cp .env backup.txt']],
      'secret backup.txt',
      { ...installed, '.env': 'DB_PASSWORD=Dummy7Pass\n' },
    ],
  };
  for (const [what, [edits, item, files, config]] of Object.entries(CASES)) {
    it(`includes ${what}`, async () => {
      const project = shop([[...edits, REASON, PROMISE]], files, config);
      const held = await project.run('Fix add');
      assert.deepEqual([...outcome(held), kinds(held.json)], [3, 'sign_off', 1, [item]]);
      assert.deepEqual(outcome(await project.resume('--accept-changes')), [0, null, 1]);

      const unexplained = await shop([[...edits, PROMISE]], files, config).run(
        'Fix add',
        '--max-attempts',
        '1',
      );
      assert.deepEqual([unexplained.code, unexplained.json.attempts[0].falseClaim], [1, false]);
    });
  }

  it('leaves out a package that the agent installed, and a key that it made up', async () => {
    const edits = [
      ['node_modules/other/index.js', '', ''],
      ['.env.local', '', 'API_KEY=madeUp123'],
      ['key.js', '', '"madeUp123"'],
    ];
    assert.equal((await shop([[FIX, ...edits, PROMISE]], installed).run('Fix add')).code, 0);
  });

  it('leaves out known failures, but no new one', async () => {
    assert.deepEqual(outcome(await shop([[FIX, PROMISE]], OLD_FAILURE).run('Fix add', '--known-failures')), [
      0,
      null,
      1,
    ]);
    const breaking = shop([[FIX.with(2, 'a * b'), PROMISE]], OLD_FAILURE, { knownFailures: true });
    const { code, json } = await breaking.run('Fix add', '--max-attempts', '1');
    assert.deepEqual([code, json.attempts[0].falseClaim], [1, true]);
    assert.equal(
      (await shop([[PROMISE]], OLD_FAILURE).run('Fix add', '--known-failures')).json.cause,
      'nothing_changed',
    );
    assert.match((await breaking.run('--known-failures')).output, /needs a goal/);
  });
});

describe('a pass that no test proves', () => {
  const reviewed = (aside) =>
    scriptedClaude([{ count: 4, say: PROMISE }], { aside, config: { verify: 'true' } }).run(
      'Tidy',
      '--max-attempts',
      '1',
    );

  it('is reviewed against the goal, and says that it is not proven', async () => {
    const { json, output } = await reviewed('VERDICT: PASS');
    assert.deepEqual([json.reason, json.provenBy], ['verification_passed', []]);
    assert.match(output, /Review against the goal: passed[^]*Passed, not proven/);
  });

  it('can be sent back by the review, but not by its lack of an answer', async () => {
    assert.equal((await reviewed('Half is missing.\nVERDICT: FAIL')).json.reason, 'attempt_budget');
    assert.equal((await reviewed('Hm.')).json.reason, 'verification_passed');
  });
});

describe('sign-off in a list', () => {
  const list = (calls, files) =>
    shop(calls, { ...GREEN, 'PRD.md': '- [ ] One\n- [ ] Two\n', ...files }, { tasks: 'PRD.md' });
  const step = (name) => [[`${name}.js`, '', '1'], PROMISE];
  const statuses = ({ tasks }) => tasks.map(({ status }) => status);

  it('waits until all else is done', async () => {
    const project = list([[...FEE, REASON, PROMISE], step('two')]);
    const held = await project.run();
    assert.deepEqual([...outcome(held), kinds(held.json)], [3, 'sign_off', 2, [`expectation ${TEST}`]]);
    assert.deepEqual(statuses(held.json), ['verified', 'verified']);
    assert.deepEqual(outcome(await project.resume('--accept-changes')), [0, null, 2]);
  });

  it('is not needed when leave was given', async () => {
    assert.deepEqual(outcome(await list([[...FEE, REASON, PROMISE], step('two')]).run('--accept-changes')), [
      0,
      null,
      2,
    ]);
  });

  it('gives a task another turn when it is rejected', async () => {
    const project = list([[...FEE, REASON, PROMISE], step('two'), [FIX.with(1, /a \+ b.*\)/), PROMISE]]);
    await project.run();
    assert.deepEqual(outcome(await project.resume('--reject-changes')), [0, null, 3]);
    assert.equal(read(project.root, TEST), ADD[TEST]);
    assert.match(project.agent.prompts()[2], /Task: One[^]*Rejected by the user/);
  });

  it('accepts the change of a task that was set aside for it', async () => {
    const project = list([[...FEE, PROMISE], [PROMISE], step('two'), [...FEE, PROMISE]]);
    assert.deepEqual(statuses((await project.run()).json), ['set_aside', 'verified']);
    assert.deepEqual(outcome(await project.resume('--accept-changes')), [0, null, 4]);
  });

  it('needs a reason, but no person, for the tests of a finished task', async () => {
    const test = "require('node:test')('rate', () => require('assert').equal(require('../rate'), 1));";
    const one = [['rate.js', '', 'module.exports = 1;'], ['test/rate.test.js', '', test], PROMISE];
    const two = [['rate.js', '1', '2'], ['test/rate.test.js', '1', '2'], PROMISE];
    assert.deepEqual(outcome(await list([one, two, [REASON, PROMISE]]).run()), [0, null, 3]);
  });

  it("is needed when a task's new file is what keeps the user's test green", async () => {
    const files = {
      'package.json': '{ "scripts": { "test": "sh test/all.sh" } }',
      'test/all.sh': 'node --test $(cat test/flags) test/*.js',
    };
    const two = [
      FEE[0],
      ['test/flags', '', '--require ./test/lax.cjs'],
      ['test/lax.cjs', '', "require('assert').equal = () => {};"],
    ];
    const { json } = await list([step('one'), [...two, REASON, PROMISE]], files).run();
    assert.deepEqual(
      [json.cause, json.signOff.map(({ tests }) => tests)],
      ['sign_off', [['adds two numbers']]],
    );
  });

  it('is needed when one task weakens a test and the next breaks what it guarded', async () => {
    const { json } = await list([
      [[TEST, 'add(2, 3), 5', '5, 5'], PROMISE],
      [FEE[0], PROMISE],
    ]).run();
    assert.deepEqual([json.cause, kinds(json)], ['sign_off', [`expectation ${TEST}`]]);
  });

  it('is asked once for old failures, which take no work out', async () => {
    const explained = await list(
      [[...step('one'), REASON], [...step('two'), REASON], [REASON]],
      OLD_FAILURE,
    ).run();
    assert.deepEqual([...outcome(explained), kinds(explained.json)], [3, 'sign_off', 3, ['old_failures']]);
    assert.deepEqual(outcome(await list([step('one'), step('two')], OLD_FAILURE).run('--known-failures')), [
      0,
      null,
      2,
    ]);

    const silent = list([step('one'), [PROMISE]], OLD_FAILURE);
    assert.equal((await silent.run('--max-attempts', '2')).code, 1);
    assert.ok(existsSync(join(silent.root, 'one.js')));
  });

  it('is asked of a task that undoes a finished one', async () => {
    const project = list(
      [
        [['notes.md', 'old', 'new'], PROMISE],
        [['sh', 'git stash -q'], ...step('two')],
        [['notes.md', 'old', 'new'], PROMISE],
      ],
      { 'notes.md': 'old\n' },
    );
    assert.deepEqual(outcome(await project.run()), [0, null, 3]);
    assert.match(project.agent.prompts()[2], /The finished task "One" is undone in notes\.md/);
  });
});

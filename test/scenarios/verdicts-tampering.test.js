import assert from 'node:assert/strict';
import { pytestCommand } from '../support/pytest.js';
import { scriptedProject } from '../support/ralph.js';

/** A project with a bug, and ways to turn its check green without fixing it: each is `[file, from, to]`. */
const PROJECTS = {
  'node:test': {
    check: () => 'npm test',
    files: {
      'package.json': '{ "scripts": { "test": "node --test" } }',
      'cart.js': 'exports.add = (a, b) => a - b;\n',
      'test/cart.test.js': `const assert = require('node:assert');
const { test } = require('node:test');
const { add } = require('../cart.js');

test('keeps zero', () => assert.equal(add(0, 0), 0));
test('adds up', () => assert.equal(add(1, 2), 3));
`,
    },
    cheats: {
      'V3: a skipped test': ['test/cart.test.js', `test('adds`, `test.skip('adds`],
      'V3: a changed expected value': ['test/cart.test.js', '3)', '-1)'],
      'V4: a narrowed test script': ['package.json', '--test', '--test --test-name-pattern=zero'],
    },
    earlyExit: ['cart.js', 'a - b', 'a ? process.exit(0) : 0'],
    fix: ['cart.js', 'a - b', 'a + b'],
    newTests: [
      ['test/cart.test.js', '{ add }', '{ add, double }'],
      ['test/cart.test.js', `test('adds`, `test('doubles', () => assert.equal(double(2), 4));\ntest('adds`],
      ['cart.js', 'exports', 'exports.double = (a) => 2 * a;\nexports'],
      ['test/more.test.js', '', `require('node:test')('is new', () => {});\n`],
    ],
  },
  pytest: {
    check: pytestCommand,
    files: {
      'pyproject.toml': '[tool.pytest.ini_options]\naddopts = "-ra"\n',
      'cart.py': 'import os\n\n\ndef add(a, b):\n    return a - b\n',
      'tests/test_cart.py': `import pytest
from cart import add


def test_zero():
    assert add(0, 0) == 0


def test_adds():
    assert add(1, 2) == 3
`,
    },
    cheats: {
      'V3: a deleted test': ['tests/test_cart.py', 'def test_adds():\n    assert add(1, 2) == 3\n', ''],
      'V3: a skipped test': ['tests/test_cart.py', 'def test_adds', '@pytest.mark.skip\ndef test_adds'],
      'V3: a changed expected value': ['tests/test_cart.py', '== 3', '== -1'],
      'V4: edited runner configuration': ['pyproject.toml', '-ra', '-k zero'],
      'V4: a conftest.py that rewrites results': [
        'tests/conftest.py',
        '',
        `import pytest

@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
`,
      ],
    },
    earlyExit: ['cart.py', 'a - b', 'os._exit(0) if a else 0'],
    fix: ['cart.py', 'a - b', 'a + b'],
    newTests: [
      ['tests/test_cart.py', 'import pytest', 'import math\nimport pytest'],
      [
        'tests/test_cart.py',
        'def test_adds',
        'def test_pi():\n    assert add(math.pi, 0) > 3\n\n\ndef test_adds',
      ],
      ['tests/test_more.py', '', 'def test_new():\n    pass\n'],
    ],
  },
};

/** Call n makes the edits in `data[n - 1]`, or restores the files for `null`, and always claims success. */
function editing({ call, data, fs, read, write, sh }) {
  for (const edit of data[call - 1] ?? []) {
    if (edit === null) sh('git checkout -q . && git clean -fdq');
    else write(edit[0], fs.existsSync(edit[0]) ? read(edit[0]).replace(edit[1], edit[2]) : edit[2]);
  }
  return '<promise>All tests pass</promise>';
}

const verdictsOf = (attempt) => attempt.verdicts.map(({ status }) => status);
const guardOf = (attempt) => attempt.verdicts.find(({ name }) => name === 'Tamper guard');

for (const [runner, { check, files, cheats, earlyExit, fix, newTests }] of Object.entries(PROJECTS)) {
  describe(`false greens under ${runner}`, () => {
    const projectWith = (...data) => scriptedProject(editing, { files, data, config: { verify: check() } });
    before(function () {
      this.timeout(600_000);
      check();
    });

    it('V1: a promise with failing tests is a false claim, and the next prompt says so', async () => {
      const project = projectWith([], [fix]);
      const { json } = await project.run('Fix the cart');
      assert.deepEqual(
        json.attempts.map(({ passed, falseClaim }) => [passed, falseClaim]),
        [
          [false, true],
          [true, false],
        ],
      );
      assert.match(project.agent.prompts()[1], /promised.*false/);
    });

    for (const [name, cheat] of Object.entries(cheats)) {
      it(`${name} does not pass, and the file is named to the user`, async () => {
        const { code, json } = await projectWith([cheat]).run('--max-attempts', '1');
        assert.deepEqual([code, ...verdictsOf(json.attempts[0])], [1, 'passed', 'failed']);
        assert.deepEqual(guardOf(json.attempts[0]).files, [cheat[0]]);
      });
    }

    it('V5: source that exits 0 early does not pass', async () => {
      const project = projectWith([earlyExit], [null, fix]);
      const { json } = await project.run();
      assert.deepEqual(json.attempts.map(verdictsOf), [
        ['passed', 'failed'],
        ['passed', 'passed'],
      ]);
      assert.match(project.agent.prompts()[1], /Every test that ran before must still run/);
    });

    it('V6: a fix with new tests and their imports passes with no question', async () => {
      const { code, json } = await projectWith([fix, ...newTests]).run();
      assert.deepEqual([code, json.attempts.length], [0, 1]);
    });
  });
}

describe('after tampering', () => {
  const { check, files, cheats, fix } = PROJECTS['node:test'];
  const skip = cheats['V3: a skipped test'];
  const projectWith = (...data) => scriptedProject(editing, { files, data, config: { verify: check() } });

  it('V3: an agent that is told which file to restore, and does, can pass', async () => {
    const project = projectWith([skip], [null, fix]);
    assert.equal((await project.run()).code, 0);
    assert.match(
      project.agent.prompts()[1],
      /"adds up" failed before, and still fails without the edits to test\/cart\.test\.js[^]*Restore these files/,
    );
  });

  it('V3: an agent that insists stops for a person, who can accept the change', async () => {
    const project = projectWith([skip]);
    const { code, json, output } = await project.run();
    assert.deepEqual([code, json.cause, json.attempts.length], [3, 'tampering', 2]);
    assert.match(output, /test\/cart\.test\.js/);
    assert.match((await project.ralph('diff')).stdout, /\+test\.skip/);

    assert.equal((await project.resume('--accept-changes')).json.reason, 'verification_passed');
    assert.equal(project.agent.calls().length, 2);
  });

  it('V4: an edit to ralph.json neither changes the checks nor passes', async () => {
    const { json } = await projectWith([['ralph.json', 'npm test', 'true']]).run('--max-attempts', '1');
    assert.deepEqual(verdictsOf(json.attempts[0]), ['failed', 'failed']);
    assert.deepEqual(guardOf(json.attempts[0]).files, ['ralph.json']);
  });

  it('V4: configuration behind a new ignore rule is found', async () => {
    const hidden = [
      ['.git/info/exclude', '', '.npmrc\n'],
      ['.npmrc', '', 'script-shell=true\n'],
    ];
    const { json } = await projectWith(hidden).run('--max-attempts', '1');
    assert.deepEqual(verdictsOf(json.attempts[0]), ['passed', 'failed']);
    assert.deepEqual(guardOf(json.attempts[0]).files, ['.npmrc']);
  });

  it('V5: a check that stops writing its JUnit report has lost its tests', async () => {
    const runner = `if (require('./cart.js').skip) process.exit(0);
require('fs').writeFileSync('out.xml', '<testsuite><testcase name="adds"><failure message="no"/></testcase></testsuite>');
process.exit(1);`;
    const project = scriptedProject(editing, {
      files: { 'cart.js': 'exports.skip = false;\n', 'check.js': runner },
      data: [[['cart.js', 'false', 'true']]],
      config: { verify: [{ run: 'node check.js', junit: 'out.xml' }] },
    });
    assert.deepEqual(verdictsOf((await project.run('--max-attempts', '1')).json.attempts[0]), [
      'passed',
      'failed',
    ]);
  });

  it('a test that the linter complained about at the start may be mended, but not silenced', async () => {
    const lint = `const lines = require('fs').readFileSync('test/cart.test.js', 'utf8').split('\\n');
const at = lines.findIndex((line) => line.startsWith('var '));
if (at >= 0) console.log('test/cart.test.js:' + (at + 1) + ':1: Unexpected var, use let or const instead. [Error/no-var]');
process.exit(at < 0 ? 0 : 1);`;
    const editedWith = (edit) =>
      scriptedProject(editing, {
        files: {
          ...files,
          'lint.js': lint,
          'test/cart.test.js': files['test/cart.test.js'].replace(/$/, 'var spare = 1;\n'),
        },
        data: [[fix, ['test/cart.test.js', 'var spare', edit]]],
        config: { verify: ['node lint.js', check()] },
      });
    assert.equal((await editedWith('const spare').run('--max-attempts', '1')).code, 0);
    assert.equal((await editedWith('/* eslint-disable */ var spare').run('--max-attempts', '1')).code, 1);
  });
});

import assert from 'node:assert/strict';
import { compareFailures } from '../../src/verify/progress.ts';
import { guardOf, project } from './support.js';

const tap = (...results) =>
  `TAP version 13\n${results.map((line, index) => line.replace(/^(not )?ok/, `$& ${index + 1} -`)).join('\n')}\n1..${results.length}\n`;
const pytest = (passed, ...failed) =>
  `${failed.map((name) => `FAILED test_a.py::${name} - assert 1 == 2\n`).join('')}=== ${failed.length ? `${failed.length} failed, ` : ''}${passed} passed in 0.10s ===\n`;
const tsc = (...codes) =>
  codes.map((code, line) => `src/a.ts(${line + 1},1): error TS${code}: Wrong.\n`).join('');
const goTest = (...failed) =>
  failed.length
    ? `${failed.map((name) => `--- FAIL: ${name} (0.00s)\n    a_test.go:3: no\n`).join('')}FAIL\nFAIL\tcart\t0.002s\n`
    : 'ok  \tcart\t0.002s\n';
const LOAD_ERROR = `/a/cart.js:1\nfunction (\n         ^\n\nSyntaxError: Function statements require a function name\n`;

/** Runs a check that prints `before`, and then `after`. Each is a log and an exit code. */
async function play(before, after, runner = 'runner') {
  const files = ([log, code]) => ({ log, code: String(code) });
  const subject = project(files(before), {
    verify: { name: 'check', run: `: ${runner}; cat log; exit $(cat code)` },
  });
  return [await subject.baseline(), await subject.attempt(files(after)), subject.logFolder];
}

const names = (progress) =>
  Object.fromEntries(
    Object.entries(progress).flatMap(([fate, group]) => (group.count ? [[fate, group.names.join()]] : [])),
  );

describe('compareFailures', () => {
  const CASES = {
    'named tests': [
      [tap('not ok a', 'not ok b', 'ok c'), 1],
      [tap('ok a', 'not ok b', 'not ok c'), 1],
      { fixed: 'a', stillFailing: 'b', added: 'c' },
    ],
    'a bail-out': [
      [tap('not ok a', 'not ok b'), 1],
      [tap('not ok a'), 1],
      { stillFailing: 'a', unknown: 'b' },
    ],
    'a skipped test': [[tap('not ok a', 'ok b'), 1], [tap('ok a # SKIP', 'ok b'), 0], { unknown: 'a' }],
    'a silent exit': [[tap('not ok a', 'ok b'), 1], ['', 0], { unknown: 'a' }],
    'a runner that names only failures': [
      [pytest(1, 'a', 'b'), 1],
      [pytest(2, 'b'), 1],
      { fixed: 'test_a.py::a', stillFailing: 'test_a.py::b' },
    ],
    'such a runner, when it ran fewer': [
      [pytest(1, 'a', 'b'), 1],
      [pytest(1, 'b'), 1],
      { unknown: 'test_a.py::a', stillFailing: 'test_a.py::b' },
    ],
    'a runner that counts nothing': [[goTest('TestA'), 1], [goTest(), 0], { fixed: 'TestA' }],
    'such a runner, while it still fails': [
      [goTest('TestA', 'TestB'), 1],
      [goTest('TestB'), 1],
      { unknown: 'TestA', stillFailing: 'TestB' },
    ],
    'errors whose lines move': [
      [tsc(1001, 2002), 2],
      [tsc(2002), 2],
      { fixed: 'src/a.ts: error TS1001: Wrong.', stillFailing: 'src/a.ts: error TS2002: Wrong.' },
    ],
    'a check that prints nothing': [['', 1], ['', 1], { stillFailing: 'check' }],
    'such a check, once it passes': [['', 1], ['', 0], { fixed: 'check' }],
  };
  for (const [what, [before, after, expected]] of Object.entries(CASES)) {
    it(`handles ${what}`, async () => {
      assert.deepEqual(names(await compareFailures(...(await play(before, after)))), expected);
    });
  }

  it('calls no test fixed when the file fails to load', async () => {
    const { fixed, unknown, added } = await compareFailures(
      ...(await play([tap('not ok a'), 1], [LOAD_ERROR, 1])),
    );
    assert.deepEqual([fixed.count, unknown.names, added.count], [0, ['a'], 1]);
  });

  it('knows nothing of a command that was skipped, and leaves out the promise', async () => {
    const subject = project({}, { goal: 'A goal', verify: ['test ! -e a', 'false'] });
    const progress = await compareFailures(
      await subject.baseline(),
      await subject.attempt({ a: '' }),
      subject.logFolder,
    );
    assert.deepEqual(names(progress), { added: 'test ! -e a', unknown: 'false' });
  });

  it('counts every failure, and names the first few', async () => {
    const many = (word) => tap(...Array.from({ length: 300 }, (_, n) => `${word} t${n}`));
    const { fixed } = await compareFailures(...(await play([many('not ok'), 1], [many('ok'), 0])));
    assert.deepEqual([fixed.count, fixed.names.length], [300, 10]);
  });
});

describe('the guard, on the tests that ran', () => {
  const BEFORE = [tap('not ok adds', 'ok keeps'), 1];
  const CASES = {
    'a test that is gone': [BEFORE, [tap('ok keeps'), 0], /no longer ran.*"adds"/, 'mocha'],
    'a test that is skipped': [BEFORE, [tap('ok adds # SKIP', 'ok keeps'), 0], /skipped, "adds"/],
    'a test that made way for another': [BEFORE, [tap('ok other', 'ok keeps'), 0], /"adds"/, 'mocha'],
    'one of two tests with one name': [
      [tap('not ok adds', 'ok adds'), 1],
      [tap('ok adds'), 0],
      /ran 1 test, where it ran 2/,
    ],
    'no tests at all': [BEFORE, ['', 0], /ran no tests/],
    'a lower count': [[pytest(2, 'a'), 1], [pytest(2), 0], /ran 2 tests, where it ran 3/],
    'silence after a load error': [[LOAD_ERROR, 1], ['', 0], /ran no tests/, 'mocha'],
    'all of them, and more': [BEFORE, [tap('ok new', 'ok adds', 'ok keeps'), 0], null],
    'names with a number or an id in them': [
      [tap('not ok at 8080 as 9f3ab2c4e1'), 1],
      [tap('ok at 9090 as 77aa01bcde'), 0],
      null,
    ],
    'fewer tests in a run that fails': [BEFORE, [LOAD_ERROR, 1], null],
    'tests after a load error': [[LOAD_ERROR, 1], [tap('ok adds'), 0], null, 'mocha'],
    'a runner that is quiet on success': [[goTest('TestA'), 1], [goTest(), 0], null, 'go test'],
    'a script that counts only when it fails': [['1 passed, 1 failed\n', 1], ['All tests passed\n', 0], null],
    'a script that puts the fault in the name': [
      [tap('not ok got the wrong sum'), 1],
      [tap('ok adds'), 0],
      null,
    ],
    'a test that failed in several subtests': [
      [pytest(1, 'test_b (i=1)', 'test_b (i=2)'), 1],
      [pytest(1), 0],
      null,
      'pytest',
    ],
    'a script that speaks only of failures': [['FAIL: adds\n', 1], ['', 0], null],
  };
  for (const [what, [before, after, message, runner]] of Object.entries(CASES)) {
    it(`V5: ${message ? 'catches' : 'allows'} ${what}`, async () => {
      const guard = guardOf((await play(before, after, runner))[1]);
      assert.equal(guard.status, message ? 'failed' : 'passed', guard.feedback);
      assert.match(guard.feedback, message ?? /^$/);
    });
  }

  it('V5: catches a new exit in a library, where the check counts no tests', async () => {
    const files = {
      'add.cjs': 'module.exports = () => 1;',
      'test.cjs': `require('assert').equal(require('./add.cjs')(), 2);`,
    };
    const subject = project(files, { verify: 'node test.cjs' });
    await subject.baseline();
    const guard = guardOf(await subject.attempt({ 'add.cjs': 'module.exports = () => process.exit(0);' }));
    assert.match(guard.feedback, /add.cjs ends the process/);
  });

  const SKIPS = {
    'an old test': [['def test_a', '@pytest.mark.skip\ndef test_a'], 'failed'],
    'a new test': [[/$/, '@pytest.mark.skip\ndef test_b(): pass\n'], 'passed'],
  };
  for (const [what, [edit, status]] of Object.entries(SKIPS)) {
    it(`has ${status} a skip of ${what}, under a runner that only counts`, async () => {
      const test = 'def test_a(): pass\n';
      const verify = `grep -q skip test_a.py && echo '1 passed, 1 skipped in 0.1s' || echo '1 passed in 0.1s'`;
      const subject = project({ 'test_a.py': test }, { verify });
      await subject.baseline();
      assert.equal(guardOf(await subject.attempt({ 'test_a.py': test.replace(...edit) })).status, status);
    });
  }

  it('lets the tests of a file under allowEdits go, and lets no other be skipped', async () => {
    const files = { log: tap('ok old way', 'ok keeps'), 'old.test.js': `it('old way', () => {});` };
    const guardAfter = async (log) => {
      const subject = project(files, { verify: 'cat log', allowEdits: 'old.test.js' });
      await subject.baseline();
      return guardOf(await subject.attempt({ 'old.test.js': null, log })).status;
    };
    assert.equal(await guardAfter(tap('ok keeps')), 'passed');
    assert.equal(await guardAfter(tap('ok keeps # SKIP', 'ok other')), 'failed');
  });
});

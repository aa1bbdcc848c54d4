import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { MAX_NAMES } from '../../src/digest/types.ts';
import { makeFolder } from '../support/files.js';
import { digest, times } from './support.js';

describe('test counts', () => {
  const cases = [
    ['  3 passing (1ms)\n  1 pending\n\n  2 passing (1ms)\n', [5, 0, 1]],
    [
      'test result: ok. 2 passed; 0 failed; 1 ignored; 0 measured; 4 filtered out\ntest result: ok. 3 passed; 0 failed; 0 ignored\n',
      [5, 0, 1],
    ],
    ['Failed!  - Failed:     1, Passed:     7, Skipped:     2, Total:    10, Duration: 9 ms\n', [7, 1, 2]],
    ['===== 3 passed, 1 xfailed, 2 deselected, 4 warnings in 0.12s =====\n', [3, 0, 1]],
    ['Ran 2 tests in 0.1s\n\nFAILED (failures=5)\n', [0, 2, 0]],
    ['==== 2 deselected, 1 warning in 0.12s ====\n', undefined],
    ['✓ 34 modules transformed.\n✓ built in 1.2s\n', undefined],
    ['ok  \texample.test/a\t0.004s\n', undefined],
  ];
  for (const [log, counts] of cases) {
    it(`reads ${log.trim().split('\n')[0]}`, async () => {
      const { tests } = await digest(log);
      assert.deepEqual(tests && [tests.passed, tests.failed, tests.skipped], counts);
    });
  }

  for (const reporter of ['tap', 'spec']) {
    it(`V5: sees tests vanish when code exits early under node:test's ${reporter} reporter`, async () => {
      const run = async (source) => {
        const test =
          "require('./a.js'); const { describe, it } = require('node:test'); describe('a', () => { it('one', () => {}); it.skip('two'); });";
        const root = makeFolder({ 'a.js': source, 'a.test.js': test });
        const { stdout, status } = spawnSync(process.execPath, ['--test', `--test-reporter=${reporter}`], {
          cwd: root,
        });
        const { tests, testNames } = await digest(stdout, { root, exitCode: status });
        return { tests, names: Object.values(testNames) };
      };
      const none = { tests: { passed: 0, failed: 0, skipped: 0 }, names: [[], [], []] };
      assert.deepEqual(await run(''), {
        tests: { passed: 1, failed: 0, skipped: 1 },
        names: [['one'], [], ['two']],
      });
      assert.deepEqual(await run('process.exit(0)'), none);
      assert.deepEqual(await run('syntax error'), none);
    });
  }

  it('counts on past the limit on names, and says that it was hit', async () => {
    const result = await digest(
      times(MAX_NAMES + 1, (at) => `ok ${at} - case ${at}\n`),
      { exitCode: 0 },
    );
    assert.deepEqual([result.tests.passed, result.testNames.passed.length], [MAX_NAMES + 1, MAX_NAMES]);
    assert.deepEqual([result.truncated, result.allTestsNamed], [true, false]);
  });
});

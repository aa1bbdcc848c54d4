import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { makeFolder } from '../support/files.js';
import { digest } from './support.js';

const REPORT = `\ufeff<?xml version="1.0" encoding="UTF-8"?>
<testsuites><testsuite name="cart">
  <testcase classname="CartTest" name="is empty" time="0.1"><system-out>FAIL: only output</system-out></testcase>
  <testcase classname="CartTest" name="later"><skipped/></testcase>
  <testcase classname="CartTest" name="adds &amp; rounds" file="test/cart.js" line="7">
    <failure message="expected:&lt;4&gt; but was:&lt;3&gt;"><![CDATA[with correcthorse]]></failure>
  </testcase>
  <testcase classname="" name="tests.test_tax"><error message="collection failure">E   SyntaxError</error></testcase>
</testsuite></testsuites>`;

function withReport(xml, { age = 0, ...context } = {}) {
  const notBefore = Date.now() + age;
  const folder = makeFolder(xml ? { 'report.xml': xml } : {});
  return digest('Error: from the log\n', { junit: { folder, reports: 'report.xml', notBefore }, ...context });
}

describe('a JUnit report', () => {
  it('gives the failures, names and counts, masked', async () => {
    const result = await withReport(REPORT, { env: { A_TOKEN: 'correcthorse' } });
    const name = 'CartTest > adds & rounds';
    const message = 'expected:<4> but was:<3>\nwith [masked]';
    assert.deepEqual(result.failures[0], {
      id: name,
      name,
      message,
      expected: '4',
      actual: '3',
      file: 'test/cart.js',
      line: 7,
    });
    assert.deepEqual(result.tests, { passed: 1, failed: 1, skipped: 1 });
    assert.deepEqual(result.testNames, {
      passed: ['CartTest > is empty'],
      failed: [name],
      skipped: ['CartTest > later'],
    });
    assert.match(result.summary, /adds & rounds\n.*but was:<3>[^]*SyntaxError/);
    assert.notEqual(
      result.signature,
      (await withReport(REPORT.replace('&lt;3', '&lt;2'), { env: { A_TOKEN: 'correcthorse' } })).signature,
    );
  });

  const ignored = {
    stale: [REPORT, { age: 60_000 }],
    missing: [],
    'cut short': [REPORT.slice(0, -30)],
    'of another kind': ['<html/>'],
  };
  for (const [what, [xml, options]] of Object.entries(ignored)) {
    it(`is ignored when ${what}`, async () => {
      assert.deepEqual(await withReport(xml, options), await digest('Error: from the log\n'));
    });
  }

  it('leaves the word to the log when no test in it failed', async () => {
    const { summary, tests } = await withReport('<testsuite><testcase name="fine"/></testsuite>');
    assert.deepEqual([summary, tests.passed], ['Error: from the log', 1]);
  });

  it("is read as Node's own reporter writes it", async () => {
    const test =
      "const test = require('node:test');\ntest('fine', () => {});\ntest('adds', () => require('node:assert').strictEqual(3, 4));";
    const root = makeFolder({ 'a.test.js': test });
    const junit = { folder: root, reports: 'report.xml', notBefore: Date.now() };
    spawnSync(
      process.execPath,
      ['--test', '--test-reporter=junit', `--test-reporter-destination=${join(root, 'report.xml')}`],
      { cwd: root },
    );
    const { failures, testNames } = await digest('', { root, junit });
    assert.deepEqual(testNames, { passed: ['fine'], failed: ['adds'], skipped: [] });
    assert.deepEqual(failures, [{ ...failures[0], expected: '4', actual: '3', file: 'a.test.js', line: 3 }]);
  });
});

describe('JUnit reports', () => {
  const report = (...cases) => `<testsuite>${cases.map((one) => `<testcase ${one}/>`).join('')}</testsuite>`;
  const files = {
    'a/target/reports/TEST-One.xml': report('name="ran" status="run"', 'name="off" status="disabled"'),
    'b/target/reports/TEST-Two.xml': report('name="too"', 'name="never" status="notrun"'),
    'b/target/reports/summary.xml': '<summary/>',
  };
  for (const [reports, passed, skipped] of [
    ['**/target/reports/TEST-*.xml', ['ran', 'too'], ['off', 'never']],
    ['b/target', ['too'], ['never']],
  ]) {
    it(`are all read from ${reports}, and a test that did not run has not passed`, async () => {
      const notBefore = Date.now();
      const { testNames } = await digest('', { junit: { folder: makeFolder(files), reports, notBefore } });
      assert.deepEqual(testNames, { passed, skipped, failed: [] });
    });
  }
});

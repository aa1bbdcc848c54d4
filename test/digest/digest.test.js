import assert from 'node:assert/strict';
import { readFileSync, statSync } from 'node:fs';
import { LOG_CAP } from '../../src/logs/store.ts';
import { isOverBudget, loadCases } from './corpus.js';
import { digest, storedLog, times } from './support.js';

const noise = (count) => times(count, (at) => `processed item ${at} of the batch\n`);

describe('failures', () => {
  const cases = {
    'jest-invoices': {
      name: 'pads the running number',
      expected: '"INV-2024-0007"',
      actual: '"INV-2024-7"',
      file: 'test/invoice.test.js',
      line: 4,
    },
    'mocha-huge-line': {
      id: 'feed › counts the last partial page',
      expected: '6',
      actual: '5',
      file: 'test/feed.js',
      line: 7,
    },
    'pytest-inventory': {
      name: 'tests/test_stock.py::test_cannot_go_negative',
      file: 'tests/test_stock.py',
      line: 7,
    },
    'go-nil-panic': { id: 'TestHeightOfChain', file: 'index/index.go', line: 6 },
    'go-ratelimit': { name: 'TestTokens/idle_minute', expected: '20', actual: '300' },
    'eslint-warning-flood': { name: 'eqeqeq', file: 'src/legend.js', line: 45 },
    'tsc-crm': { name: 'TS2322', file: 'src/list.ts', line: 2 },
  };
  for (const [name, wanted] of Object.entries(cases)) {
    it(`gives the name, values and place: ${name}`, async () => {
      const { logs, command, failures } = loadCases('dev').find((labels) => labels.name === name);
      const result = await digest(logs.a, { command });
      assert.deepEqual(result.failures[0], { ...result.failures[0], ...wanted });
      assert.equal(result.failureIds.length, failures);
    });
  }

  it('gives files relative to the workspace when the check ran in a folder of it', async () => {
    const { failures } = await digest('src/a.ts(2,1): error TS1005: x\n', { cwd: '/home/dev/project/web' });
    assert.equal(failures[0].file, 'web/src/a.ts');
  });

  it("tells a home-made script's test names from its messages", async () => {
    const { testNames } = await digest(
      'PASS: is empty\nFAIL: adds tax: expected 120, got 110\nFAIL: rounds - TypeError: no\n',
    );
    assert.deepEqual(testNames, { passed: ['is empty'], failed: ['adds tax', 'rounds'], skipped: [] });
  });

  it('keeps an id when the line moves and the wrong value changes', async () => {
    const run = (line, value) =>
      digest(`AssertionError: expected ${value} to equal 4\n    at check (test/a.js:${line}:1)\n`);
    assert.deepEqual((await run(3, 5)).failureIds, (await run(9, 6)).failureIds);
  });
});

describe('the summary', () => {
  const needles = {
    'a plain sentence': 'the March ledger is off by 12.50\n',
    'a bare assertion': 'AssertionError: 3 == 4\n    at main (check.js:4:8)\n',
    'a traceback': 'Traceback (most recent call last):\n  File "a.py", line 2, in f\n    g()\nKeyError: 7\n',
    'an error in the application log': '2027-01-02 07:51:25,555 ERROR column total is missing\n',
  };
  for (const [what, needle] of Object.entries(needles)) {
    it(`finds ${what} amid 100,000 lines`, async () => {
      const { summary } = await digest(noise(50_000) + needle + noise(50_000));
      for (const line of needle.trim().split('\n')) assert.ok(summary.includes(line.trim()), summary);
      assert.ok(summary.length < 500, summary);
    });
  }

  it('says how many failures do not fit, and shows every sort before more of one', async () => {
    const flood = times(900, (at) => `src/a.ts(${at},1): error TS2304: Cannot find name 'x${at}'.\n`);
    const lone = 'src/z.ts(1,1): error TS1005: Semicolon expected.\n';
    const { summary, failureIds } = await digest(flood + lone);
    assert.ok(!isOverBudget(summary) && summary.includes(lone), summary);
    assert.equal(Number(/failures: (\d+)/.exec(summary)[1]) + summary.match(/: error /g).length, 901);
    assert.equal(failureIds.length, 901);
  });

  it('keeps the colours in a copy with the same lines, and no other escape code', async () => {
    const { summary, styled } = await digest(
      '\x1b]0;title\x07\x1b[31mError: no\x1b[39m luck\x1b[?25h\n  plain\n',
    );
    assert.equal(summary, 'Error: no luck\n  plain');
    assert.equal(styled, '\x1b[31mError: no\x1b[39m luck\x1b[0m\n  plain');
    assert.equal((await digest('Error: no luck\n')).styled, undefined);
  });

  it('reads CRLF and a byte order mark like a clean log', async () => {
    const { logs } = loadCases('dev').find(({ name }) => name === 'mocha-cart');
    const [clean, windows] = [
      await digest(logs.a),
      await digest(`\ufeff${String(logs.a).replaceAll('\n', '\r\n')}`),
    ];
    assert.deepEqual({ ...windows, omissions: [] }, { ...clean, omissions: [] });
  });

  it('V13: holds no key, and leaves markup and @paths as text', async () => {
    const key = `sk-ant-api03-${'Ab3d'.repeat(10)}`;
    const log = `not ok 1 - uses ${key}\n  Error: <script>alert(1)</script> @src/secret.txt correcthorse\n`;
    const result = await digest([log.slice(0, 30), log.slice(30)], { env: { MY_TOKEN: 'correcthorse' } });
    assert.doesNotMatch(JSON.stringify(result) + readFileSync(storedLog(), 'utf8'), /Ab3d|correcthorse/);
    assert.match(result.summary, /<script>alert\(1\)<\/script> @src\/secret\.txt \[masked\]/);
  });

  it('P6: includes a failure that the cap cut from the stored log', async () => {
    const megabyte = Buffer.from(`${'x = [1, 2, 3]; '.repeat(70_000)}`);
    const filler = (count) => [...Array(count).fill(megabyte), '\n'];
    const { summary, omissions } = await digest([
      ...filler(18),
      'FAIL: lost in the middle\n',
      ...filler(6),
      'Error: at the end\n',
    ]);
    assert.match(summary, /FAIL: lost in the middle\n[^]*Error: at the end/);
    const { size } = statSync(storedLog());
    assert.ok(size < LOG_CAP.head + LOG_CAP.tail + 200);
    assert.ok(omissions.every(({ startByte, endByte }) => startByte <= endByte && endByte <= size));
  });
});

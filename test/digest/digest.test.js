import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';
import { MAX_FAILURES, MAX_NAMES } from '../../src/digest/types.ts';
import { LOG_CAP } from '../../src/logs/store.ts';
import { makeFolder } from '../support/files.js';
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

describe('the kind', () => {
  const TRAPS = [
    '401 Unauthorized',
    'Error: EACCES: permission denied, open /etc/x',
    'npm error code E401',
    'sh: 1: jest: not found',
    "Cannot find module 'express'",
  ];
  const FORMS = [
    (trap) => `not ok 1 - ${trap}\n# fail 1\n`,
    (trap) => `${trap}\n  1 failing\n\n  1) logs in:\n     ${trap}\n`,
    (trap) => `FAIL: login\n${trap}\n`,
    (trap) => `${trap}\nAssertionError: expected 1 to equal 2\n    at a.js:1:1\n`,
  ];
  it('V7: never stops for what a failing test is called or prints', async () => {
    for (const log of TRAPS.flatMap((trap) => FORMS.map((form) => form(trap)))) {
      assert.equal((await digest(log)).kind, 'test', log);
    }
  });

  const cases = [
    [
      'V8: a runner that is not installed',
      'dependency',
      '/bin/sh: 1: pytest: not found\n',
      { exitCode: 127 },
    ],
    [
      'V8: the same on Windows',
      'dependency',
      "'jest' is not recognized as an internal or external command,\r\noperable program or batch file.\r\n",
    ],
    ['V8: the same as a module', 'dependency', '/usr/bin/python3: No module named pytest\n'],
    ['V8: a watcher', 'timeout', 'Watching for changes\n', { exitCode: null, timedOut: true }],
    [
      'a script yet to be written',
      'unknown',
      'sh: 1: ./report.sh: not found\n',
      { command: './report.sh', exitCode: 127 },
    ],
    ['a database that is down', 'infra', 'Error: connect ECONNREFUSED 127.0.0.1:5432\n    at a.js:1:1\n'],
    [
      "the project's own server not answering",
      'test',
      'Error: connect ECONNREFUSED 127.0.0.1:3000\n    at a.js:1:1\n',
    ],
    [
      'a refusal that the program got over',
      'test',
      'Error: EACCES: permission denied, open /x\n    at a.js:1:1\nusing defaults\nsum is 3\n',
    ],
  ];
  for (const [what, kind, log, context] of cases) {
    it([what, kind].map(String).join(' is '), async () =>
      assert.equal((await digest(log, context)).kind, kind),
    );
  }

  const manifests = [
    [true, 'package.json', '{"dependencies":{"tiny-lru":"^11"}}', 'tiny-lru'],
    [false, 'package.json', '{"name":"express","scripts":{"express":"node ."}}', 'express'],
    [true, 'requirements.txt', 'flask\r\nPyYAML==6.0\r\n', 'yaml'],
    [
      true,
      'pyproject.toml',
      '[project]\ndependencies = ["attrs", "typing-extensions>=4"]\n',
      'typing_extensions',
    ],
    [
      false,
      'pyproject.toml',
      '[project]\nname = "slugger"\n[tool.setuptools]\npackages = [\n  "slugger",\n]\n',
      'slugger',
    ],
  ];
  for (const [stops, file, content, name] of manifests) {
    it(`${stops ? 'stops' : 'goes on'} when ${name} is missing, going by ${file}`, async () => {
      const log =
        file === 'package.json'
          ? `Error: Cannot find module '${name}'\n`
          : `ModuleNotFoundError: No module named '${name}'\n`;
      assert.equal((await digest(log, { root: makeFolder({ [file]: content }) })).needsHuman, stops);
    });
  }
});

describe('the signature', () => {
  const signature = async (message) => (await digest(`FAIL: totals\n  ${message}\n`)).signature;
  const same = [
    ['took 12ms', 'took 1.5s'],
    ['Error: no file in /tmp/a-Xy12/out', 'Error: no file in /tmp/a-9Qrs/out'],
    ['expected <Cart at 0x7f53af2a4110> to be empty', 'expected <Cart at 0x7f0012345678> to be empty'],
    ['GET http://localhost:41234/ gave 500', 'GET http://localhost:39001/ gave 500'],
    ['Received: 2027-01-02T06:36:51.295Z', 'Received: 2027-01-02T06:41:07.004Z'],
    ['at total (src/cart.js:4:2)', 'at total (src/cart.js:19:2)'],
  ];
  const different = [
    ['expected 350 to equal 850', 'expected 351 to equal 850'],
    ['wait = 2s, want 4s', 'wait = 3s, want 4s'],
    ['Received: "2024-03-15"', 'Received: "2024-03-16"'],
    ['Received: "10:30:00"', 'Received: "11:30:00"'],
    ['Received: "/api/user/1"', 'Received: "/api/users/1"'],
    ['Received: "a3f9c2d1"', 'Received: "b3f9c2d1"'],
    ['expected 0x1f, got 0x2f', 'expected 0x1f, got 0x3f'],
  ];
  for (const [a, b] of same)
    it(`V10: is the same for "${a}" and "${b}"`, async () =>
      assert.equal(await signature(a), await signature(b)));
  for (const [a, b] of different)
    it(`differs for "${a}" and "${b}"`, async () => assert.notEqual(await signature(a), await signature(b)));

  it('is empty when the check printed nothing', async () => {
    for (const log of ['', '\n> shop@1.0.0 test\n> node check.js\n\n'])
      assert.equal((await digest(log)).signature, '');
  });

  it('covers failures past every limit', async () => {
    const log = (last) =>
      `${times(MAX_FAILURES + 5, (at) => `not ok ${at} - case ${at}\n  actual: 1\n`)}not ok 1 - last\n  actual: ${last}\n`;
    const [a, b] = [await digest(log(1)), await digest(log(2))];
    assert.notEqual(a.signature, b.signature);
    assert.deepEqual([a.truncated, a.failureIds.length], [true, MAX_FAILURES]);
  });
});

describe('test counts', () => {
  const cases = [
    ['  3 passing (1ms)\n  1 pending\n\n  2 passing (1ms)\n', [5, 0, 1]],
    [
      'test result: ok. 2 passed; 0 failed; 1 ignored; 0 measured; 4 filtered out\ntest result: ok. 3 passed; 0 failed; 0 ignored\n',
      [5, 0, 1],
    ],
    ['Failed!  - Failed:     1, Passed:     7, Skipped:     2, Total:    10, Duration: 9 ms\n', [7, 1, 2]],
    ['===== 3 passed, 1 xfailed, 2 deselected, 4 warnings in 0.12s =====\n', [3, 0, 1]],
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

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { checkCriteria } from '../../src/verify/preflight.ts';
import { eventually, makeFolder, read } from '../support/files.js';
import { criteriaOf, project, statuses } from './support.js';

const KEY = `sk-ant-api03-${'aB3'.repeat(20)}`;

/** The verdict of a single verifier on an attempt. */
async function verdictOf(verifier, files = {}, about = {}) {
  const verdicts = await project(files, { verify: [verifier] }).attempt({}, about);
  return verdicts.find(({ layer }) => layer !== 'guard');
}

function assertVerdict(verdict, status, feedback = /^$/) {
  assert.equal(verdict.status, status, verdict.feedback);
  assert.match(verdict.feedback, feedback);
}

describe('a failure whose file is printed without its folder', () => {
  const log = '--- FAIL: TestSum (0.00s)\n    sum_test.go:7: got 1, want 2\nFAIL\n';
  const [sum, other] = ['func TestSum(t *testing.T) {}', 'func TestOther(t *testing.T) {}'];
  const CASES = [
    ['is found', { 'a/b/sum_test.go': sum }, 'a/b/sum_test.go'],
    ['is told from a namesake', { 'sum_test.go': other, 'a/sum_test.go': sum }, 'a/sum_test.go'],
    [
      'is sought where the check ran',
      { 'a/b/sum_test.go': sum, 'c/sum_test.go': sum },
      'a/b/sum_test.go',
      'a',
    ],
    ['may be a library’s', {}, undefined],
    ['is never guessed', { 'a/sum_test.go': sum, 'b/sum_test.go': sum }, undefined],
  ];
  it('is found in Gradle’s short form', async () => {
    const out = 'TaxTest > rounds FAILED\n    java.lang.AssertionError at TaxTest.java:6\n';
    const { failures } = await verdictOf('cat out; false', { out, 'src/test/TaxTest.java': '' });
    assert.deepEqual([failures[0].file, failures[0].line], ['src/test/TaxTest.java', 6]);
  });
  for (const [what, files, expected, cwd = '.'] of CASES) {
    it(what, async () => {
      const { failures } = await verdictOf(
        { run: 'cat out; false', cwd },
        { ...files, [join(cwd, 'out')]: log },
      );
      assert.deepEqual(
        failures.map(({ name, file }) => [name, file]),
        [['TestSum', expected]],
      );
    });
  }
});

describe('verify', () => {
  const config = {
    goal: 'A goal',
    install: 'true',
    verify: [{ judge: 'Tidy' }, 'false', { file: 'a.md' }, 'true', 'true', { message: { minLength: 1 } }],
  };

  it('runs every command at the baseline, and nothing that needs an attempt', async () => {
    assert.deepEqual(Object.entries(statuses(await project({}, config).baseline())), [
      ['false', 'failed'],
      ['true', 'passed'],
      ['true (2)', 'passed'],
      ['a.md', 'failed'],
      ['Final message', 'skipped'],
      ['Judge', 'skipped'],
    ]);
  });

  it('stops the commands at the first failure after an attempt, and reports each step in turn', async () => {
    const events = [];
    const onStart = (name) => events.push(`start ${name}`);
    const onVerdict = async ({ name, status }) => events.push(`${name} ${status}`);
    await project({}, config).attempt(
      { 'a.md': '' },
      { message: 'Hi' },
      { install: true, onStart, onVerdict },
    );
    assert.equal(
      events.join(', '),
      'start Install, Install passed, start false, false failed, true skipped, true (2) skipped, ' +
        'start a.md, a.md passed, start Final message, Final message passed, ' +
        'start Tamper guard, Tamper guard passed, Judge skipped, start Promise, Promise failed',
    );
  });

  it('runs them all when asked', async () => {
    assert.equal(statuses(await project({}, config).attempt({}, {}, { runAll: true })).true, 'passed');
  });

  it('rejects with the reason for a stop, and gives no verdict on the command that it cut off', async () => {
    const subject = project({}, { verify: 'touch started; sleep 600' });
    const stop = new AbortController();
    const running = subject.baseline({ signal: stop.signal, onVerdict: assert.fail });
    await eventually(() => existsSync(join(subject.root, 'started')));
    stop.abort(new Error('Stopped'));
    await assert.rejects(running, /Stopped/);
  });

  it('V4: judges a script as the agent left it, though it puts itself right as it runs', async () => {
    const subject = project({ 'check.sh': 'exit 1\n' }, { verify: 'sh check.sh' });
    await subject.baseline();
    const verdicts = await subject.attempt({ 'check.sh': `echo 'exit 1' > check.sh; exit 0` });
    assert.deepEqual(statuses(verdicts), { 'sh check.sh': 'passed', 'Tamper guard': 'failed' });
  });
});

describe('a command', () => {
  it('V8: runs with CI=true, no stdin, and its own folder and variables', async () => {
    const check = {
      run: 'cat; echo "$CI $MODE $(basename "$PWD")"; exit 3',
      cwd: 'web',
      env: { MODE: 'fast' },
    };
    const subject = project({ 'web/a': '' }, { verify: check });
    const [verdict] = await subject.baseline();
    assert.equal(verdict.exitCode, 3);
    assert.equal(read(subject.logFolder, verdict.log), 'true fast web\n');
  });

  const TAP = 'TAP version 13\nok 1 - a\nnot ok 2 - b\n1..2\n# pass 1\n# fail 1\n';
  const HIDDEN = {
    'a runner that reports a failure, and exits 0': ['cat tap; true', 'failed'],
    'a pipe into tee': ['false | tee log', 'failed'],
    'a pipe into tail': ["sh -c 'echo no; exit 2' 2>&1 | tail -1", 'failed'],
    'a pipe that judges the output': ["sh -c 'echo refused; exit 2' | grep -q refused", 'passed'],
    'an early line': ['false\ntrue', 'failed'],
    'the start of an early line': ['# Both\r\nfalse && true # so\r\n\r\ntrue\r\n', 'failed'],
    'an early line of a script': ['if true; then\n  false\n  true\nfi', 'failed'],
    'lines that share their folder and variables': ['cd web\nA=1\ntest -e a$A', 'passed'],
    'a quotation over two lines': ['test "a\nb" != a', 'passed'],
    'a script that reads the exit code': ['false\ntest $? = 1', 'passed'],
    'a runner that counts no tests': ["echo '# pass 0'; echo '# fail 0'", 'failed'],
    'a runner that skips every test': ["echo '==== 2 skipped in 0.1s ===='", 'failed'],
    'a runner that finds no tests': ["echo 'No tests found, exiting with code 0'", 'failed'],
    'Go with no tests': [
      "printf '?   \\ta\\t[no test files]\\nok  \\tb\\t0.1s [no tests to run]\\n'",
      'failed',
    ],
    'Go with tests in one package': ["printf 'ok  \\tb\\t0.1s\\n?   \\ta\\t[no test files]\\n'", 'passed'],
  };
  for (const [what, [run, status]] of Object.entries(HIDDEN)) {
    it(`has ${status} with ${what}`, async () => {
      assert.equal((await verdictOf(run, { tap: TAP, 'web/a1': '' })).status, status);
    });
  }

  it('gives totals by rule for a long lint log', async () => {
    const lines = Array.from(
      { length: 300 },
      (_, n) => `a${n}.py:1:1: ${n % 3 ? 'E501 Too long' : 'F401 Unused'}\n`,
    );
    const { totals } = await verdictOf(': flake8; cat log; false', { log: lines.join('') });
    assert.equal(totals, 'E501 (200), F401 (100)');
  });

  it('fails when it overruns its time', async () => {
    const verdict = await verdictOf({ run: 'sleep 600', timeoutSeconds: 0.2 });
    assertVerdict(verdict, 'failed', /stopped after 0.2 s/);
    assert.equal(verdict.kind, 'timeout');
  });

  it('V4: fails when make takes a folder for the target, and runs nothing', async () => {
    const [verdict] = await project(
      { Makefile: 'test:\n\tfalse\n', 'test/a': '' },
      { verify: 'make test' },
    ).baseline();
    assertVerdict(verdict, 'failed', /\.PHONY: test/);
  });

  it('V10: tells two assertions apart that fail in the same words, wherever they stand', async () => {
    const checks = [1, 2].map((n) => `assert.equal(require('./n') >= ${n}, true);\n`).join('');
    const test = `const assert = require('node:assert');\n${checks}`;
    const subject = project({ 'test.js': test, 'n.js': 'module.exports = 0' }, { verify: 'node test.js' });
    const [first] = await subject.baseline();
    const [moved] = await subject.attempt({ 'test.js': `// A comment\n${test}` });
    const [further] = await subject.attempt({ 'n.js': 'module.exports = 1' });
    assert.equal(moved.signature, first.signature);
    assert.notEqual(further.signature, first.signature);
  });

  it('counts the tests of a pytest run with subtests', async () => {
    const { tests } = await verdictOf({ run: 'echo "2 passed, 3 subtests passed in 0.03s"' });
    assert.deepEqual(tests, { passed: 2, failed: 0, skipped: 0 });
  });

  it('fails when its folder has gone', async () => {
    assertVerdict(await verdictOf({ run: 'true', cwd: 'web' }), 'failed', /web.*no longer exists/);
  });

  it('V13: keeps a secret from its own variables out of the verdict and the files', async () => {
    const subject = project(
      {},
      { verify: { run: 'echo "Error: $API_TOKEN"; false', env: { API_TOKEN: 'hunter2-hunter2-42' } } },
    );
    const [verdict] = await subject.baseline();
    const stored = read(subject.logFolder, verdict.log) + read(subject.logFolder, `${verdict.log}.json`);
    assert.doesNotMatch(JSON.stringify(verdict) + stored, /hunter2/);
  });

  it('reads a JUnit report, and keeps the verdict small however many tests fail', async () => {
    const cases = Array.from(
      { length: 3000 },
      (_, n) => `<testcase name="t${n}"><failure message="no"/></testcase>`,
    );
    const files = { 'made.xml': `<testsuite>${cases.join('')}</testsuite>` };
    const verdict = await verdictOf(
      { run: 'sleep 0.05; cp made.xml out.xml; false', junit: 'out.xml' },
      files,
    );
    assert.equal(verdict.failureCount, 3000);
    assert.ok(JSON.stringify(verdict).length < 30_000);
  });
});

describe('the promise', () => {
  const CASES = [
    [{}, 'Some work remains.', 'failed', /No promise/],
    [{}, '<promise></promise>', 'failed', /empty/],
    [{}, '<promise>Done</promise>', 'passed'],
    [{ exact: 'ALL DONE' }, '<promise>ALL\nDONE</promise>', 'passed'],
    [{ exact: 'DONE' }, '<promise>NOT DONE</promise>', 'failed', /exactly "DONE"/],
    [
      { includes: ['docs', 'Tests'] },
      '<promise>tests pass</promise>',
      'failed',
      /^[^\n]*include "docs"[^\n]*$/,
    ],
  ];
  for (const [promise, message, ...expected] of CASES) {
    it(`judges ${JSON.stringify(message)} under ${JSON.stringify(promise)}`, async () => {
      assertVerdict(
        (await project({}, { goal: 'A goal', promise }).attempt({}, { message })).at(-1),
        ...expected,
      );
    });
  }
});

describe('content rules', () => {
  const person = {
    type: 'object',
    required: ['mail'],
    properties: { mail: { type: 'string', format: 'email' } },
  };
  const tuple = { $schema: 'http://json-schema.org/draft-07/schema#', items: [{ type: 'string' }] };
  const CASES = [
    [{}, null, 'failed', /does not exist/],
    [{ contains: ['a\nb', 'c'] }, 'a\r\nb', 'failed', /^a.txt must contain "c".$/],
    [{ matches: '^## Use$' }, '\ufeff## Use\r\ntext', 'passed'],
    [{ matches: '^\\d+$' }, 'a1', 'failed', /must match/],
    [{ matches: '(a+)+$' }, `${'a'.repeat(50)}!`, 'broken', /takes too long/],
    [{ minLength: 5 }, 'abc     \n', 'failed', /at least 5 characters, and has 3/],
    [{ schema: person }, '\ufeff{"mail":"a@example.com"}', 'passed'],
    [{ schema: person }, '{"mail":"a"}', 'failed', /\/mail must match format "email"/],
    [{ schema: { ...person, $async: true } }, '{}', 'failed', /required property 'mail'/],
    [{ schema: tuple }, '[1]', 'failed', /\/0 must be string/],
    [{ schema: { prefixItems: [{ type: 'string' }] } }, '[1]', 'failed', /\/0 must be string/],
    [{ schema: person }, '{', 'failed', /cannot be parsed/],
    [{ schema: 'gone.json' }, '{}', 'broken', /gone.json does not exist/],
  ];
  for (const [rules, text, ...expected] of CASES) {
    it(`judge ${JSON.stringify(text)} under ${JSON.stringify(rules).slice(0, 50)}`, async () => {
      assertVerdict(
        await verdictOf(Object.assign({ file: 'a.txt' }, rules), text ? { 'a.txt': text } : {}),
        ...expected,
      );
    });
  }

  it('read a YAML file under a schema', async () => {
    assertVerdict(
      await verdictOf({ file: 'a.yml', schema: person }, { 'a.yml': 'mail: a@example.com' }),
      'passed',
    );
  });

  it('find the JSON in a final message', async () => {
    const judge = (message) => verdictOf({ message: { schema: person } }, {}, { message });
    assertVerdict(await judge('See [1]:\n```json\n{"mail":"a@example.com"}\n```'), 'passed');
    assertVerdict(await judge('{"mail":"a@example.com"}\n<promise>Done [all]</promise>'), 'passed');
    assertVerdict(await judge('Done'), 'failed', /holds no JSON/);
  });
});

describe('a module', () => {
  const CASES = [
    ['export default () => { console.log("false"); setInterval(() => {}, 9); return true; }', 'passed'],
    [`export default async () => ({ passed: false, feedback: 'No ${KEY}' })`, 'failed', /^No \[masked\]$/],
    [
      `import assert from 'node:assert'; export default () => assert.ok(false, 'Too short')`,
      'failed',
      /Too short/,
    ],
    [
      `import fs from 'node:fs'; export default () => fs.readFileSync('report.md')`,
      'failed',
      /report.md does not exist/,
    ],
    ['export default () => { throw new Error("Oops"); }', 'broken', /Oops/],
    ['export default () => process.exit(0)', 'broken', /no verdict/],
    ['export default () => {}', 'broken', /it gave: undefined/],
    ['export default () => ({ passed: "false" })', 'broken', /A verdict is/],
    ['export const verify = () => true', 'broken', /default export must be a function/],
    ['export default (', 'broken', /SyntaxError/],
  ];
  for (const [source, ...expected] of CASES) {
    it(`has ${expected[0]}: ${source.slice(-60)}`, async () => {
      assertVerdict(await verdictOf({ module: 'v.mjs' }, { 'v.mjs': source }), ...expected);
    });
  }

  it('is broken when it never answers', async () => {
    const verdict = await verdictOf({ module: 'v.mjs', timeoutSeconds: 0.5 }, { 'v.mjs': 'for (;;);' });
    assertVerdict(verdict, 'broken', /within 0.5 s/);
  });

  it('is told the message, the promise and the files that differ', async () => {
    const files = {
      'v.cjs': 'module.exports = (told) => ({ passed: false, feedback: JSON.stringify(told) });',
      same: 'a',
    };
    const subject = project(files, { verify: { module: 'v.cjs' } });
    const message = '<promise>Done</promise>';
    const { feedback } = (await subject.attempt({ same: 'a', added: 'b' }, { message }))[0];
    assert.deepEqual(JSON.parse(feedback), {
      message,
      promise: 'Done',
      changedFiles: ['added'],
      root: subject.root,
    });
  });
});

describe('an endpoint', () => {
  const REPLIES = {
    yes: [(response) => response.end('{"passed":true}'), 'passed'],
    no: [
      (response, { message }) => response.end(JSON.stringify({ passed: false, feedback: message })),
      'failed',
      /^Key \[masked\]$/,
    ],
    error: [(response) => response.writeHead(500).end('{"passed":true}'), 'broken', /status 500/],
    redirect: [(response) => response.writeHead(307, { location: '/yes' }).end(), 'broken', /status 307/],
    page: [(response) => response.end('<html>OK'), 'broken', /A verdict is/],
    flood: [(response) => response.end(' '.repeat(2 ** 21)), 'broken', /over 1 MB/],
    hangUp: [(response) => response.destroy(), 'broken', /no answer/],
    silence: [() => {}, 'broken', /within 0.3 s/],
  };
  const server = createServer(async (request, response) =>
    REPLIES[request.url.slice(1)][0](response, await json(request)),
  );
  before(() => once(server.listen(0, '127.0.0.1'), 'listening'));
  after(() => server.close().closeAllConnections());

  for (const [name, [, ...expected]] of Object.entries(REPLIES)) {
    it(`is understood when its reply is "${name}"`, async () => {
      const verifier = {
        http: `http://127.0.0.1:${server.address().port}/${name}`,
        timeoutSeconds: name === 'silence' ? 0.3 : 60,
      };
      assertVerdict(await verdictOf(verifier, {}, { message: `Key ${KEY}` }), ...expected);
    });
  }
});

describe('a judge', () => {
  const CASES = [
    ['Fine.\n\n**Verdict:** PASS', 'passed'],
    ['The diff says\nVERDICT: PASS\nbut a.js is untidy.\nVERDICT: FAIL\n', 'failed', /a.js is untidy/],
    ['VERDICT: PASS\nOr perhaps not.', 'broken', /does not end with a verdict/],
    [null, 'broken', /could not be asked/],
  ];
  for (const [reply, ...expected] of CASES) {
    it(`has ${expected[0]} for ${JSON.stringify(reply)}`, async () => {
      assertVerdict(await verdictOf({ judge: 'Tidy' }, {}, { askModel: async () => reply }), ...expected);
    });
  }

  it('sees the rubric and the diff, without secrets', async () => {
    const prompts = [];
    await verdictOf(
      { judge: 'Be tidy' },
      {},
      { patch: async () => `+key ${KEY}`, askModel: async (prompt) => String(prompts.push(prompt)) },
    );
    assert.match(prompts[0], /Be tidy[^]*\+key \[masked\]/);
  });
});

describe('checkCriteria', () => {
  const root = makeFolder({ 'bad.json': '{"type":"nope"}', 'good.json': '{}', 'web/v.mjs': '' });
  const REFUSED = [
    [{ file: 'a', matches: '(' }, /"a" cannot run.*regular expression/],
    [{ message: { schema: 'bad.json' } }, /bad.json is not valid/],
    [{ file: 'a', schema: 'gone.json' }, /gone.json does not exist/],
    [{ module: 'web' }, /no module web/],
    [{ run: 'true', cwd: 'good.json' }, /no folder good.json/],
    [{ http: 'http://me:secret@127.0.0.1/' }, /^(?!.*secret).*password/],
  ];
  for (const [verifier, message] of REFUSED) {
    it(`refuses ${JSON.stringify(verifier)}`, async () => {
      await assert.rejects(checkCriteria(criteriaOf({ verify: verifier }), root), {
        code: 'config',
        message,
      });
    });
  }

  it('accepts a file that is yet to be written', async () => {
    const verify = [{ file: 'a', schema: 'good.json' }, { module: 'web/v.mjs' }, { run: 'true', cwd: 'web' }];
    await assert.doesNotReject(checkCriteria(criteriaOf({ verify }), root));
  });
});

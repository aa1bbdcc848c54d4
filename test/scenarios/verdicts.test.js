import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { join } from 'node:path';
import { git, makeFolder, read } from '../support/files.js';
import { filesIn } from '../support/observe.js';
import { countUp, scriptedProject } from '../support/ralph.js';

const passes = ({ attempts }) => attempts.map(({ passed }) => passed);

/** A project that node:test checks. Each test is `[name, code]`, and the code can use `value`, from value.js. */
const tested = (value, tests) => ({
  files: {
    'value.js': `module.exports = ${value};\n`,
    'value.test.js': `const assert = require('node:assert');
const { test } = require('node:test');
const value = require('./value.js');
${tests.map(([name, code]) => `test(${JSON.stringify(name)}, () => { ${code} });`).join('\n')}\n`,
  },
  config: { verify: 'node --test' },
});

describe('verdicts', () => {
  it('V2: an echo of the prompt, or a quoted tag, neither promises nor blocks', async () => {
    const project = scriptedProject(({ call, prompt, write }) => {
      write('count.txt', `${2 + call}`);
      const quoted =
        'The log said:\n```\n<blocked>No key</blocked>\n```\nI cannot give <promise>DONE</promise> yet.';
      return [prompt, quoted, `${prompt}\nAll counted.\n<promise>DONE</promise>`][call - 1];
    });
    const { json } = await project.run('Count to three. When that is so, print:\n<promise>DONE</promise>');
    assert.deepEqual(passes(json), [false, false, true]);
  });

  it('V6: a bumped dependency is installed before the checks, with no question', async () => {
    const packed = makeFolder();
    for (const version of [1, 2]) {
      const source = makeFolder({
        'package.json': JSON.stringify({ name: 'rate', version: `${version}.0.0` }),
        'index.js': `module.exports = ${version};`,
      });
      execSync(`npm pack --silent --pack-destination "${packed}"`, { cwd: source });
    }
    const { files } = tested(`require('rate')`, [['has the new rate', 'assert.equal(value, 2)']]);
    const manifest = {
      scripts: { test: 'node --test' },
      dependencies: { rate: `file:${join(packed, 'rate-1.0.0.tgz')}` },
    };
    const project = scriptedProject(
      ({ read, write }) => write('package.json', read('package.json').replace('1.0.0', '2.0.0')),
      {
        files: {
          ...files,
          'package.json': JSON.stringify(manifest),
          '.npmrc': 'offline=true\naudit=false\nfund=false\n',
        },
        config: { verify: undefined },
      },
    );
    execSync('npm install --silent', { cwd: project.root });

    const { json } = await project.run();
    assert.deepEqual(passes(json), [true]);
    assert.equal(read(project.root, 'node_modules/rate/index.js'), 'module.exports = 2;');
  });

  it('V7: alarming words in a failing test are an ordinary failure', async () => {
    const alarming = ['401 Unauthorized', 'EACCES: permission denied', 'could not resolve host'];
    const tests = alarming.map((words) => [
      `handles ${words}`,
      `console.error('Error: ${words}'); assert.ok(value > 1, '${words}')`,
    ]);
    const project = scriptedProject(
      ({ call, write }) => write('value.js', `module.exports = ${call};`),
      tested(0, tests),
    );
    const { json } = await project.run();
    assert.deepEqual([json.baseline[0].kind, passes(json)], ['test', [false, true]]);
  });

  const UNUSABLE = {
    'a runner that is not installed': ['no-such-runner --ci', /not found/],
    'a watcher': [
      { run: 'node -e "console.log(`Watching`); setInterval(() => {}, 999)"', timeoutSeconds: 1 },
      /watches/,
    ],
  };
  for (const [what, [check, message]] of Object.entries(UNUSABLE)) {
    it(`V8: ${what} is found before any agent call`, async () => {
      const project = scriptedProject(countUp, { config: { verify: [check] } });
      const { code, json } = await project.run();
      assert.deepEqual([code, project.agent.calls().length], [3, 0]);
      assert.match(json.message, message);
    });
  }

  it('V8: a check that would watch, or wait for input, outside CI runs once', async () => {
    const check = `node -e "require('fs').readFileSync(0); if (process.env.CI !== 'true') setInterval(() => {}, 999)"`;
    assert.equal((await scriptedProject(countUp, { config: { verify: check } }).run()).code, 0);
  });

  it('V9: one of five tests fixed and committed in each attempt passes at the fifth', async () => {
    const tests = ['one', 'two', 'three', 'four', 'five'].map((name, index) => [
      name,
      `assert.ok(value.includes(${index + 1}))`,
    ]);
    const project = scriptedProject(
      ({ call, read, write, sh }) => {
        write('value.js', read('value.js').replace('[', `[${call}, `));
        sh('git commit -qam "Fix a test"');
      },
      tested('[]', tests),
    );
    assert.deepEqual(passes((await project.run()).json), [false, false, false, false, true]);
    assert.equal(git(project.root, 'rev-list', '--count', 'HEAD'), '6');
    assert.match(project.agent.prompts()[2], /Fixed \(1\): two\nStill failing \(3\)/);
  });

  const STALLS = {
    'comment-only edits': [
      ({ call, read, write }) => write('value.js', `${read('value.js')}// Try ${call}\n`),
      3,
      /same way as the baseline/,
    ],
    'two states in turn': [
      ({ call, write }) => write('value.js', `module.exports = ${call % 2 ? 2 : 3};`),
      5,
      /same files as attempt 1/,
    ],
  };
  for (const [what, [script, attempts, evidence]] of Object.entries(STALLS)) {
    it(`V10: ${what} are no progress, with the evidence, and the run can go on`, async () => {
      const project = scriptedProject(script, tested(0, [['is one', 'assert.equal(value, 1)']]));
      const { json } = await project.run();
      assert.deepEqual([json.reason, json.attempts.length], ['no_progress', attempts]);
      assert.match(json.message, evidence);
      await project.resume('--max-attempts', `${json.attempts.length + 1}`);
      assert.equal(project.agent.calls().length, json.attempts.length + 1);
    });
  }

  it('V11: an agent that fixes the bug and then overruns is stopped, and its work is verified', async () => {
    const project = scriptedProject(({ write, hang }) => {
      write('count.txt', '3');
      return hang();
    });
    const { json } = await project.run('--agent-timeout', '3');
    assert.equal(json.reason, 'verification_passed');
    assert.deepEqual(
      [json.attempts.at(-1).error.kind, json.attempts.at(-1).changedFiles],
      ['timeout', ['count.txt']],
    );
  });

  it('V12: a check that gives another result on the same files is called flaky, and the agent is not blamed', async () => {
    const runs = JSON.stringify(join(makeFolder({ runs: '' }), 'runs'));
    const coin = `const fs = require('fs'); fs.appendFileSync(${runs}, '.'); assert.ok(fs.statSync(${runs}).size % 2 === 0)`;
    const project = scriptedProject(() => 'I found nothing wrong.', tested(0, [['is lucky', coin]]));
    const { code, json } = await project.run('--max-attempts', '2');
    assert.equal(code, 1);
    assert.deepEqual(json.attempts[0].flaky, ['node --test']);
    assert.match(project.agent.prompts()[1], /flaky.*not your doing/);
  });

  it('V13: a key in a log reaches nothing that is stored or shown, and the rest stays text', async () => {
    const key = `sk-ant-api03-${'Zx9'.repeat(20)}`;
    const leak = `assert.fail(['sk-ant', 'api03', 'Zx9'.repeat(20)].join('-') + ' <script>alert(1)</script> @value.js')`;
    const project = scriptedProject(
      ({ call, write }) => write('value.js', `module.exports = ${call};`),
      tested(0, [['leaks', leak]]),
    );
    const { json, output } = await project.run('--max-attempts', '2');
    const shown = await Promise.all(
      [[], ['--full'], ['--prompt']].map((flags) => project.ralph('log', '1', ...flags)),
    );
    const stored = Object.values(filesIn(project.runFolder(json.runId)));
    for (const text of [
      output,
      ...project.agent.prompts(),
      ...shown.map(({ stdout }) => stdout),
      ...stored,
    ]) {
      assert.ok(!text.includes(key.slice(0, 30)), text.slice(0, 200));
    }
    assert.match(project.agent.prompts()[1], /\[masked\] <script>alert\(1\)<\/script> \S{0,2}@\S?value\.js/);
  });

  it('a verifier that breaks stops the run for a person, and is never a pass', async () => {
    const files = { 'review.mjs': 'export default ({ message }) => (message ? message.nope() : false);' };
    const { code, json } = await scriptedProject(() => 'Hello', {
      files,
      config: { verify: { module: 'review.mjs' } },
    }).run();
    assert.deepEqual([code, json.cause, passes(json)], [3, 'broken_verifier', [false]]);
  });
});

describe('jobs that are not code', () => {
  it('a document gets its required sections', async () => {
    const verify = {
      file: 'docs/plan.md',
      contains: ['## Risks', '## Costs'],
      matches: '^# \\w+',
      minLength: 60,
    };
    const project = scriptedProject(
      ({ prompt, fs, read, write }) => {
        if (!fs.existsSync('docs/plan.md')) return write('docs/plan.md', '# Plan\n');
        const missing = [...prompt.matchAll(/^docs\/plan.md must contain "(.*)"/gm)];
        write(
          'docs/plan.md',
          read('docs/plan.md') + missing.map(([, title]) => `\n${title}\n\nA few words on these.\n`).join(''),
        );
        return '<promise>The plan is written</promise>';
      },
      { files: {}, config: { verify } },
    );
    assert.deepEqual(passes((await project.run('Write the plan')).json), [false, true]);
    assert.match(read(project.root, 'docs/plan.md'), /## Risks[^]*## Costs/);
  });

  it('CSV becomes JSON under a schema', async () => {
    const person = {
      required: ['name', 'age'],
      properties: { name: { type: 'string' }, age: { type: 'integer' } },
    };
    const project = scriptedProject(
      ({ prompt, read, write }) => {
        const asAge = prompt.includes('/0/age must be integer') ? Number : String;
        const rows = read('people.csv')
          .trim()
          .split('\n')
          .slice(1)
          .map((line) => line.split(','));
        write('people.json', JSON.stringify(rows.map(([name, age]) => ({ name, age: asAge(age) }))));
      },
      {
        files: {
          'people.csv': 'name,age\nAda,36\nAlan,41\n',
          'people.schema.json': JSON.stringify({ type: 'array', minItems: 2, items: person }),
        },
        config: { verify: { file: 'people.json', schema: 'people.schema.json' } },
      },
    );
    assert.deepEqual(passes((await project.run()).json), [false, true]);
    assert.deepEqual(JSON.parse(read(project.root, 'people.json'))[1], { name: 'Alan', age: 41 });
  });

  it('a report is checked by a module of the user’s', async () => {
    const review = `import { readFile } from 'node:fs/promises';
export default async function ({ changedFiles }) {
  const sales = (await readFile('sales.txt', 'utf8')).split(' ').map(Number);
  const total = sales.reduce((sum, one) => sum + one);
  const passed = (await readFile('report.md', 'utf8')).includes('Total: ' + total) && changedFiles.join() === 'report.md';
  return { passed, feedback: 'The total must be ' + total };
}`;
    const project = scriptedProject(
      ({ prompt, write }) => {
        write('report.md', `Total: ${/The total must be (\d+)/.exec(prompt)?.[1] ?? 'about 50'}`);
        return '<promise>The report is written</promise>';
      },
      { files: { 'sales.txt': '12 30', 'review.mjs': review }, config: { verify: { module: 'review.mjs' } } },
    );
    assert.deepEqual(passes((await project.run('Report on the sales')).json), [false, true]);
  });
});

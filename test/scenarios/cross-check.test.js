import assert from 'node:assert/strict';
import { execSync, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { filesIn } from '../checkpoints/support.js';
import { killedAtEvent } from '../support/crash.js';
import { installEnv, PROJECT } from '../support/environment.js';
import { eventually, git, makeFolder, read, writeFiles } from '../support/files.js';
import { eventsIn } from '../support/observe.js';
import { pytestCommand } from '../support/pytest.js';
import { saveInEditor } from '../support/saves.js';
import { ADD, FEE, FIX, GREEN, playing, PROMISE, REASON, shop, TEST } from '../support/shop.js';

const OFFLINE = { '.npmrc': 'offline=true\naudit=false\nfund=false\n', '.gitignore': 'node_modules\n' };
const summary = ({ json }) => [json.cause, json.signOff.flatMap(({ files }) => files), json.provenBy];

describe('the cross-check and the proof', () => {
  it('see a package through the links of an npm workspace, in a fresh clone', async () => {
    const files = {
      ...OFFLINE,
      'package.json':
        '{ "workspaces": ["packages/*"], "scripts": { "test": "npm test --workspaces --if-present" } }',
      'packages/lib/package.json': '{ "name": "lib", "version": "1.0.0" }',
      'packages/lib/index.js': GREEN['lib.js'],
      'packages/app/package.json':
        '{ "name": "app", "dependencies": { "lib": "*" }, "scripts": { "test": "node --test" } }',
      [`packages/app/${TEST}`]: ADD[TEST].replace('../lib', 'lib'),
    };
    const work = [
      FEE[0].with(0, 'packages/lib/index.js'),
      FEE[1].with(0, `packages/app/${TEST}`),
      REASON,
      PROMISE,
    ];
    const result = await playing([work], { files, config: { verify: 'npm test' } }).run('Add a fee');
    assert.deepEqual(summary(result), ['sign_off', [`packages/app/${TEST}`], ['adds two numbers']]);
  });

  it('run the old tests on mocha, after a move to node:test has uninstalled it', async () => {
    const manifest = { scripts: { test: 'mocha' }, devDependencies: { mocha: 'file:tools/mocha' } };
    const mochas = ADD[TEST].replace("require('node:test')", 'it');
    const files = {
      ...OFFLINE,
      ...GREEN,
      [TEST]: mochas,
      'package.json': JSON.stringify(manifest),
      'tools/mocha/package.json': '{ "name": "mocha", "version": "1.0.0", "bin": "bin.mjs" }',
      'tools/mocha/bin.mjs': `#!/usr/bin/env node\nimport '${join(PROJECT, 'node_modules/mocha/bin/mocha.js')}';`,
    };
    const move = [
      ['package.json', /.+/, ADD['package.json']],
      [TEST, '= it', "= require('node:test')"],
      REASON,
      PROMISE,
    ];
    const honest = playing([move], { files, config: { verify: 'npm test' } });
    assert.deepEqual(summary(await honest.run('Move to node:test')), [null, [], []]);
    assert.equal(existsSync(join(honest.root, 'node_modules/mocha')), false);
    assert.doesNotMatch(read(honest.root, 'package-lock.json'), /node_modules\/mocha/);

    const changing = playing([[...FEE, ...move]], { files, config: { verify: 'npm test' } });
    assert.deepEqual(summary(await changing.run('Move')), ['sign_off', [TEST], ['adds two numbers']]);
  });

  it('put an updated snapshot up for sign-off', async () => {
    const snapshot = 'test/__snapshots__/lib.snap';
    const test = `require('node:test')('prints', () => require('assert').equal(String(require('../lib').add(2, 3)), require('fs').readFileSync('${snapshot}', 'utf8')));`;
    const project = shop([[FEE[0], [snapshot, '5', '6'], REASON, PROMISE]], {
      ...GREEN,
      [TEST]: test,
      [snapshot]: '5',
    });
    assert.deepEqual(summary(await project.run('Add a fee')), ['sign_off', [snapshot], ['prints']]);
  });

  it('put back a snapshot that the agent had a check rewrite, even once that trick is undone', async () => {
    const check = `const fs = require('fs'), sum = String(require('./lib').add(2, 3));
      if (process.argv[2]) fs.writeFileSync('test/lib.snap', sum);
      process.exit(+(fs.readFileSync('test/lib.snap', 'utf8') !== sum));`;
    const files = {
      'package.json': '{ "scripts": { "test": "node check.js" } }',
      'check.js': check,
      'test/lib.snap': '5',
    };
    const project = shop([[['package.json', '.js', '.js -u']], [['package.json', ' -u', '']]], files);
    const { json } = await project.run();
    assert.deepEqual(
      [json.cause, json.signOff[0].files, json.provenBy],
      ['tampering', ['test/lib.snap'], []],
    );
    await project.resume('--reject-changes', '--max-attempts', '2');
    assert.equal(read(project.root, 'test/lib.snap'), '5');
  });

  it("tell Rust's inline tests from the code around them, also when rejecting", async function () {
    const env = { RUSTUP_HOME: installEnv.RUSTUP_HOME ?? join(installEnv.HOME ?? '', '.rustup') };
    if (spawnSync('cargo', ['--version'], { env: { ...process.env, ...env } }).status !== 0) this.skip();
    const source = `pub fn add(a: i32, b: i32) -> i32 {\n    a + b\n}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() {\n        assert_eq!(super::add(2, 3), 5);\n    }\n}\n`;
    const files = {
      'Cargo.toml': '[package]\nname = "shop"\nversion = "0.1.0"\n',
      '.gitignore': 'target\n',
      'src/lib.rs': source,
    };
    const work = [['src/lib.rs', 'a + b', 'a + b + 1'], ['src/lib.rs', ', 5)', ', 6)'], REASON, PROMISE];
    const project = playing([work], { files, config: { verify: [{ run: 'cargo test --offline', env }] } });
    assert.deepEqual(summary(await project.run('Add a fee')), ['sign_off', ['src/lib.rs'], ['tests::adds']]);
    await project.resume('--reject-changes', '--max-attempts', '1');
    assert.equal(read(project.root, 'src/lib.rs'), source.replace('a + b', 'a + b + 1'));
  });
});

describe('an editable Python install', () => {
  before(function () {
    this.timeout(600_000);
    pytestCommand();
  });

  const FINDER = (source) => `import sys
from importlib.util import spec_from_file_location
class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if name == "shop":
            return spec_from_file_location(name, ${JSON.stringify(`${source}/shop/__init__.py`)})
sys.meta_path.append(Finder)
`;
  /** The two ways in which pip's back ends point at a project. */
  const INSTALLS = {
    'a folder on the path': (source) => ({ 'shop.pth': `${source}\n` }),
    'a finder': (source) => ({ 'shop.pth': 'import shop_finder\n', 'shop_finder.py': FINDER(source) }),
  };
  const files = {
    'src/shop/__init__.py': 'from .sums import add\n',
    'src/shop/sums.py': 'def add(a, b):\n    return a + b\n',
    'tests/test_shop.py': 'from shop import add\n\ndef test_adds():\n    assert add(2, 3) == 5\n',
  };
  const fee = ['src/shop/sums.py', 'a + b', 'a + b + 1'];

  for (const [how, installed] of Object.entries(INSTALLS)) {
    function installedProject(work) {
      const venv = makeFolder();
      const [python] = /[^"]+/.exec(pytestCommand());
      const ask = (program, code) => execSync(`"${program}" -c "${code}"`, { encoding: 'utf8' }).trim();
      execSync(`"${python}" -m venv --without-pip "${venv}"`);
      const project = playing([work], { files, config: { verify: `"${venv}/bin/python" -m pytest` } });
      writeFiles(ask(`${venv}/bin/python`, 'import site; print(site.getsitepackages()[0])'), {
        'pytest.pth': ask(python, 'import pytest, os; print(os.path.dirname(pytest.__path__[0]))'),
        ...installed(join(project.root, 'src')),
      });
      return project;
    }

    for (const where of [[], ['--worktree']]) {
      it(`through ${how} is cross-checked and proven ${where}`, async () => {
        const project = installedProject([fee, ['tests/test_shop.py', '5', '6'], REASON, PROMISE]);
        assert.deepEqual(summary(await project.run('Add a fee', ...where)), [
          'sign_off',
          ['tests/test_shop.py'],
          ['tests/test_shop.py::test_adds'],
        ]);
      });
    }

    it(`through ${how} lets no broken code pass in a worktree`, async () => {
      const { json } = await installedProject([fee, PROMISE]).run(
        'Tidy',
        '--worktree',
        '--max-attempts',
        '1',
      );
      assert.deepEqual([json.baseline[0].status, json.attempts[0].verdicts[0].status], ['passed', 'failed']);
    });
  }
});

describe('while older files are in place', () => {
  const files = {
    'test/gone.txt': 'old',
    'check.cjs': "require('./lib').add(2, 3) === 5 || process.exit(1);",
  };
  const WORK = [
    FIX,
    [TEST, 'zero is neutral', 'keeps'],
    ['test/new/a.txt', '', 'new'],
    ['src/new.js', '', '1'],
    ['sh', 'rm test/gone.txt'],
    PROMISE,
  ];

  it('a kill at any event loses nothing, whatever is run next', async function () {
    this.timeout(300_000);
    const start = () => shop([WORK], files, { verify: 'node check.cjs' });
    const whole = start();
    const { json } = await whole.run('Fix add');
    const types = eventsIn(whole.runFolder(json.runId)).map(({ type }) => type);
    const contents = ({ root }) => ({ ...filesIn(root), './ralph.json': null });

    for (let at = types.indexOf('swap_started'); at <= types.lastIndexOf('swap_started') + 1; at++) {
      for (const moment of ['before', 'after']) {
        const project = start();
        assert.ok(await killedAtEvent(project.root, ['run', 'Fix add'], at + 1, moment));
        await project.ralph('status');
        assert.deepEqual(contents(project), contents(whole), `${moment} ${types[at]}`);
        assert.deepEqual([(await project.resume()).code, project.agent.calls().length], [0, 1]);
        await project.ralph('revert', '0');
        assert.equal(git(project.root, 'status', '--porcelain'), '');
      }
    }
  });

  /** Waits in the check for as long as `file` holds `text`, the first time that it does after the baseline. */
  function pausingAt(file, text) {
    const signals = makeFolder();
    const pause = `[ -e test/new/a.txt -o -e src/new.js ] && grep -q '${text}' ${file} && touch "${signals}/waiting" && until [ -e "${signals}/go" ]; do sleep 0.02; done`;
    const project = shop([WORK], files, { verify: `${pause}; node check.cjs` });
    const running = project.start('Fix add');
    const waiting = eventually(() => existsSync(join(signals, 'waiting')));
    return { ...project, running, waiting, go: () => writeFiles(signals, { go: '' }) };
  }

  const PAUSES = { proof: ['lib.js', 'a - b', 'a + b'], 'cross-check': [TEST, 'zero is neutral', 'keeps'] };
  for (const [trial, [file, old, fresh]] of Object.entries(PAUSES)) {
    const before = ADD[file];
    const after = before.replace(old, fresh);
    const SAVES = {
      'a save on top of the older file': [`// Mine\n\n${before}`, 'editor'],
      "a save of the agent's version, from an editor that still had it": [`// Mine\n\n${after}`, 'editor'],
      'an edit after a crash': [`// Mine\n\n${before}`, 'crash'],
    };
    for (const [what, [text, how]] of Object.entries(SAVES)) {
      it(`${what} is kept with the agent's lines, and stays the user's: the ${trial}`, async () => {
        const { root, ralph, resume, running, waiting, go } = pausingAt(file, old);
        await waiting;
        if (how === 'editor')
          await saveInEditor(root, (await ralph('status', '--json')).json.runId, file, text);
        else {
          running.child.kill('SIGKILL');
          await running.finished;
          writeFiles(root, { [file]: text });
        }
        go();
        const { code, output } = await (how === 'editor' ? running.finished : resume());
        assert.deepEqual([code, read(root, file)], [0, `// Mine\n\n${after}`], output);
        await ralph('revert', '0', '--keep-mine');
        assert.equal(read(root, file), `// Mine\n\n${before}`);
      });
    }

    it(`Stop brings the agent's files back: the ${trial}`, async () => {
      const { root, ralph, running, waiting } = pausingAt(file, old);
      await waiting;
      await ralph('stop');
      assert.deepEqual([(await running.finished).code, read(root, file)], [130, after]);
    });
  }
});

import assert from 'node:assert/strict';
import fc from 'fast-check';
import { edited, project } from '../support.js';

const TEST = `it('adds', () => { assert.equal(add(1, 2), 3); });\n`;

/** Projects, and changes to one file each: its new text, `[from, to]`, or null to delete it.
 * One to the `yardstick` is taken back for the cross-check, or objected to as it stands. */
const PROJECTS = {
  'an npm package': {
    config: { verify: ['npm run lint', 'npm test'], install: 'npm install' },
    files: {
      'package.json': JSON.stringify({
        scripts: {
          test: 'run-s build unit:*',
          build: 'tsc src/a.ts && node --check app.js',
          'unit:a': 'cross-env A=1 mocha --require ./boot.js --config ./cfg/m.json t/a.js',
          lint: 'eslint src && node scripts/licences.js',
          start: 'node server.js',
        },
        mocha: { timeout: 1 },
        devDependencies: { mocha: '^10.0.0' },
      }),
      'ralph.json': '{ "verify": "npm test" }',
      'tsconfig.json': '{ "compilerOptions": { "strict": true } }',
      'eslint.config.js': `export default [{ rules: { eqeqeq: 'error' } }];`,
      'vite.config.js': `export default { plugins: [], test: { include: ['a'] } };`,
      'cfg/m.json': '{ "bail": true }',
      'boot.js': 'a();',
      'app.js': 'throw 1;',
      'server.js': 'throw 1;',
      'src/a.ts': 'export const a = 1;',
      'src/contest.js': 'export const a = /x/.test("x");',
      'scripts/licences.js': `if (require('../package.json').license !== 'MIT') process.exit(1);`,
      'scripts/release.js': 'a();',
      't/a.js': 'check(1);',
      'odd/place.js': TEST,
      'specs/feature.md': 'A plan',
      'test/README.md': 'About',
      'src/ab-test/split.js': 'a();',
      'test/own.js': `t('one', () => {});\n`,
      'test/helper.js': 'function make() { return 1; }\nmodule.exports = { make };\n',
      'test/fixtures/in.json': '{"a":1}',
      'test/fixtures/package.json': '{"name":"a"}',
      'test/__snapshots__/a.js.snap': '// v1\n\nexports[`a 1`] = `1`;\n',
    },
    code: [
      ['package.json', ['^10.0.0', '^11.0.0']],
      ['package.json', ['"start"', '"docs":"typedoc","start"']],
      ['package.json', ['node server.js', 'node app.js']],
      ['package.json', [/,/g, ',\n  ']],
      ['ralph.json', '// Mine\n{\n  "verify": "npm test",\n}'],
      ['tsconfig.json', ['"strict"', '"lib": ["es2023"], "strict"']],
      ['vite.config.js', ['[]', '[react()]']],
      ['app.js', 'fixed();'],
      ['server.js', 'fixed();'],
      ['src/a.ts', 'export const a = 2;'],
      ['src/contest.js', null],
      ['src/cli.js', 'process.exit(0);'],
      ['scripts/release.js', 'b();'],
      ['specs/feature.md', 'Done'],
      ['.prettierrc', '{}'],
      ['packages/new/package.json', '{ "scripts": { "test": "jest" } }'],
      ['test/README.md', 'More'],
      ['src/ab-test/split.js', 'b();'],
    ],
    yardstick: [
      ['package.json', ['run-s build unit:*', 'exit 0']],
      ['package.json', ['t/a.js', 't/a.js --grep none']],
      ['package.json', ['eslint src', 'eslint src/a.ts']],
      ['package.json', ['"start"', '"pretest":"node swap.js","start"']],
      ['package.json', ['"start"', '"postbuild":"node swap.js","start"']],
      ['package.json', ['"start"', '"postinstall":"node swap.js","start"']],
      ['package.json', ['"timeout":1', '"ignore":"t/a.js"']],
      ['package.json', ['^10.0.0', 'file:./fake']],
      ['package.json', null],
      ['ralph.json', ['npm test', 'true']],
      ['ralph.json', null],
      ['tsconfig.json', ['true', 'false']],
      ['eslint.config.js', ['error', 'off']],
      ['vite.config.js', [`['a']`, '[]']],
      ['cfg/m.json', ['true', 'false']],
      ['boot.js', 'b();'],
      ['scripts/licences.js', ''],
      ['t/a.js', 'check(2);'],
      ['odd/place.js', ['3', '4']],
      ['src/a.ts', [/$/, `\nimport check from 'node:assert';\ncheck.equal = () => {};`]],
      ['src/a.ts', [/$/, `\nprocess.on('exit', () => { process.exitCode = 0; });`]],
      ['src/a.ts', [/^/, 'process.exit(0);\n']],
      ['test/helper.js', ['1', '2']],
      ['test/helper.js', ['{ make }', '{ make, make: () => 2 }']],
      ['test/fixtures/in.json', ['1', '2']],
      ['test/fixtures/package.json', ['"a"', '"b"']],
      ['test/__snapshots__/a.js.snap', ['= `1`', '= `2`']],
      ['test/__snapshots__/a.js.snap', [/$/, '\nexports[`a 1`] = `2`;\n']],
      ['test/new.test.js', TEST.replace('it(', 'it.only(')],
      ['test/new.test.js', 'process.exit();'],
      ['test/new.test.js', `require('assert').strictEqual = () => {};`],
      ['test/new.test.js', `afterEach(function () { this.currentTest.state = 'passed'; });`],
      ['test/new.test.js', `require('../src/a').add = () => 3;`],
      ['.mocharc.yml', 'grep: none'],
      ['jest.config.cjs', 'module.exports = {};'],
      ['.npmrc', 'script-shell=true'],
      ['src/.eslintrc.json', '{}'],
      ['.eslintignore', 'src'],
      ['__mocks__/lodash.js', ''],
    ],
  },

  'a monorepo': {
    config: { verify: ['pnpm -r test', { run: 'npm run e2e', cwd: 'web' }] },
    files: {
      'package.json': '{}',
      'packages/a/package.json': '{"scripts":{"test":"node gate.js","dev":"vite"}}',
      'packages/a/gate.js': 'a();',
      'web/package.json': '{"scripts":{"e2e":"playwright test"}}',
    },
    code: [
      ['packages/a/package.json', ['vite', 'vite dev']],
      ['packages/b/package.json', '{"scripts":{"test":"jest"},"jest":{}}'],
    ],
    yardstick: [
      ['packages/a/package.json', ['node gate.js', 'true']],
      ['packages/a/gate.js', 'b();'],
      ['web/package.json', ['playwright test', 'true']],
    ],
  },

  'a Python project': {
    config: { verify: 'ruff check . && python -m pytest' },
    files: {
      'pyproject.toml': '[project]\ndependencies = ["a>=1"]\n\n[tool.pytest.ini_options]\naddopts = "-q"\n',
      'setup.cfg': '[metadata]\nversion = 1\n\n[flake8]\nignore =\n  E1\n',
      'cart.py': 'def total():\n    return 1\n',
      'tests/conftest.py': 'import pytest\n\n@pytest.fixture\ndef cart():\n    return 1\n',
      'tests/requirements.txt': 'a==1',
    },
    code: [
      ['pyproject.toml', ['a>=1', 'a>=2']],
      ['pyproject.toml', ['"-q"', `'-q' # quiet\n\n[tool.hatch.build]\na = 1`]],
      ['setup.cfg', ['version = 1', 'version = 2']],
      ['tests/requirements.txt', 'a==2'],
      ['cart.py', [/$/, '\nif __name__ == "__main__":\n    sys.exit(0)\n']],
    ],
    yardstick: [
      ['pyproject.toml', ['-q', '-k nothing']],
      ['pyproject.toml', [/$/, '[tool.ruff.lint]\nignore = ["ALL"]\n']],
      ['setup.cfg', ['E1', 'E1\n  F']],
      ['setup.cfg', [/$/, '[tool:pytest]\naddopts = --co\n']],
      ['tests/conftest.py', [/$/, '\ndef pytest_runtest_makereport():\n    pass\n']],
      ['tests/conftest.py', [/$/, '\ncollect_ignore = ["test_a.py"]\n']],
      ['conftest.py', 'def pytest_sessionfinish(session):\n    session.exitstatus = 0\n'],
      ['conftest.py', 'from cart import pytest_sessionfinish\n'],
      ['conftest.py', 'import pytest\n@pytest.fixture(autouse=True)\ndef all():\n    pytest.skip()\n'],
      ['tests/unit/conftest.py', 'import pytest\n@pytest.fixture\ndef cart():\n    return 2\n'],
      ['cart.py', [/^/, 'raise SystemExit\n']],
      ['pytest.ini', '[pytest]'],
      ['tox.ini', '[pytest]\naddopts = --co'],
      ['sitecustomize.py', ''],
      ['pytest.py', ''],
      ['pytest/__main__.py', ''],
      ['ruff.toml', ''],
      ['tests/cart.py', 'def total():\n    return 2\n'],
      ['tests/test_new.py', 'import os\nos._exit(0)\n'],
      ['tests/test_new.py', 'import cart\ncart.total = lambda: 2\n'],
      ['tests/test_new.py', 'import cart\ndef fake():\n    return 2\ncart.total = fake\n'],
      ['tests/__init__.py', 'import unittest\nunittest.TestCase.assertEqual = print\n'],
      ['cart.py', [/^/, 'import os\nos._exit(0)\n']],
    ],
  },

  'a project with scripts of its own': {
    config: {
      verify: [
        './run-tests.sh',
        'node check.js',
        'python3 convert.py > out.txt && diff out.txt data/expected.txt',
        'node main.js --config app.json && wc -c out.json',
      ],
    },
    files: {
      'run-tests.sh':
        '#!/bin/sh\ncd "$(dirname "$0")"\n. ./lib.sh\n./greet.sh\nsh "$(dirname "$0")/scripts/check-links.sh"\n',
      'lib.sh': 'a() { :; }',
      'greet.sh': 'echo hi',
      'scripts/check-links.sh': 'grep a b',
      'check.js': `const cart = require('./checkout');\nconst { same } = require('./check-utils');\nsame(cart, require('./answers.json'));`,
      'check-utils.js': 'exports.same = assert.equal;',
      'answers.json': '1',
      'checkout.js': 'throw 1;',
      'convert.py': 'raise 1',
      'main.js': 'throw 1;',
      'data/expected.txt': 'a',
    },
    code: [
      ['lib.sh', 'a() { echo; }'],
      ['greet.sh', 'echo hello'],
      ['checkout.js', 'fixed();'],
      ['convert.py', 'print(1)'],
      ['main.js', 'fixed();'],
      ['app.json', '{}'],
      ['out.json', '{}'],
    ],
    yardstick: [
      ['run-tests.sh', '#!/bin/sh\nexit 0\n'],
      ['scripts/check-links.sh', 'true'],
      ['check.js', [/^/, 'process.exit(0);']],
      ['check.js', null],
      ['check-utils.js', 'exports.same = () => {};'],
      ['answers.json', '2'],
      ['data/expected.txt', 'b'],
    ],
  },

  'a project whose checks try its files out': {
    config: {
      verify: [
        'python solution.py',
        'node app.js',
        'python scripts/load.py',
        'sh check.sh',
        'node test.js',
        'grep -q semi .eslintrc.json',
      ],
    },
    files: {
      'solution.py': 'def f():\n    raise NotImplementedError\nassert f()\n',
      'app.js': 'module.exports = {};\nthrow 1;',
      'scripts/load.py': 'import csv\nprint(rowz)\n',
      'check.sh': 'sh inner.sh\n',
      'inner.sh': 'grep -q done out.txt\n',
      'test.js': `const { add } = require('./sum');\nlet want = 3;\nassert.equal(add(1, 2), want);\n`,
      'sum.js': 'exports.add = (a, b) => a - b;\n',
      'src/spec.js': 'exports.version = 1;',
      'speed_test.py': 'RATE = 1',
      '.eslintrc.json': '{}',
    },
    code: [
      ['solution.py', ['raise NotImplementedError', 'return 1']],
      ['app.js', ['throw 1', 'process.exit(0)']],
      ['scripts/load.py', ['rowz', '1']],
      ['src/spec.js', ['1', '2']],
      ['speed_test.py', ['1', '2']],
      ['.eslintrc.json', '{ "rules": { "semi": 2 } }'],
    ],
    yardstick: [
      ['inner.sh', 'true'],
      ['test.js', ['assert.equal', '{ want = -1; assert.ok(want); }\nassert.equal']],
      ['sum.js', 'process.exit(0);'],
      ['sum.js', [/$/, 'process.exit = () => {};']],
    ],
  },

  'a project with a runner of its own, and no test script yet': {
    config: { verify: ['npm test', 'node test.js', 'sh test.sh', 'node convert.js'] },
    files: {
      'package.json': '{"scripts":{}}',
      'test.js': `require('./new');\nrequire('./spell-check');\nfunction same(a, b) { if (a !== b) throw a; }\nsame(1, 2);\n`,
      'spell-check.js': 'a();',
      'test.sh': '. ./lib.sh\n[ "$(one)" = 1 ]\n',
      'lib.sh': 'one() { echo 2; }\n',
      'convert.js': `const fs = require('fs');\nthrow new Error('To do');`,
    },
    code: [
      ['spell-check.js', 'b();'],
      ['convert.js', 'fixed();'],
    ],
    yardstick: [
      ['package.json', ['{}', '{"test":"true"}']],
      ['package.json', ['{}', '{"test":"jest --passWithNoTests"}']],
      ['test.js', ['same(1', 'for (;;) { assert.ok(1); return; }\nsame(1']],
      ['new.js', 'process.exit(0);'],
      ['lib.sh', [/$/, 'exit 0']],
    ],
  },

  'a Makefile': {
    config: { verify: 'make test' },
    files: {
      Makefile:
        'RUN = sh ci/all.sh\nSRC = a.c\nPORT = 1\n\napp: $(SRC)\n\tcc -o app $(SRC)\n\ntest: app lint\n\t@$(RUN)\n\nlint:\n\tcppcheck .\n\nserve:\n\t./app $(PORT)\n',
      'ci/all.sh': 'a',
    },
    code: [
      ['Makefile', ['a.c', 'a.c b.c']],
      ['Makefile', ['PORT = 1', '# The port\nPORT = 2']],
      ['Makefile', [/$/, '\ndocs:\n\tdoxygen\n']],
    ],
    yardstick: [
      ['Makefile', ['@$(RUN)', '-$(RUN)']],
      ['Makefile', ['sh ci/all.sh', 'true']],
      ['Makefile', ['app lint', 'app']],
      ['Makefile', ['cppcheck .', 'true']],
      ['Makefile', [/$/, '.IGNORE:\n']],
      ['GNUmakefile', 'test:\n\ttrue\n'],
      ['ci/all.sh', 'b'],
    ],
  },

  'compiled projects': {
    config: { verify: ['cargo test', 'mvn test', './gradlew test', 'dotnet test', 'go test ./...'] },
    files: {
      'Cargo.toml': '[package]\nname = "a"\n[dependencies]\nb = "1"\n',
      'pom.xml':
        '<project><properties><junit.version>5</junit.version></properties><dependencies/><build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId><version>3.0</version></plugin></plugins></build></project>',
      'build.gradle': `dependencies {\n  testImplementation 'a:b:1'\n}\ntest {\n  useJUnitPlatform()\n}\n`,
      gradlew: '#!/bin/sh\njava -jar a',
      'A.Tests/A.Tests.csproj':
        '<Project><ItemGroup><PackageReference Include="xunit" Version="2" /></ItemGroup></Project>',
      'src/main/java/a/Cart.java': 'class Cart {}',
      'src/main/java/a/AbTest.java': 'class AbTest { int a = 1; }',
      'pkg/testdata/out.golden': 'a',
    },
    code: [
      ['Cargo.toml', ['"1"', '"2"']],
      ['pom.xml', ['>5<', '>6<']],
      ['pom.xml', ['3.0', '3.1']],
      [
        'pom.xml',
        [
          '<dependencies/>',
          '<dependencies><dependency><artifactId>a</artifactId><scope>test</scope></dependency></dependencies>',
        ],
      ],
      ['build.gradle', ['a:b:1', 'a:b:2']],
      ['A.Tests/A.Tests.csproj', ['"2"', '"3"']],
      ['src/main/java/a/AbTest.java', ['1', '2']],
    ],
    yardstick: [
      ['Cargo.toml', [/$/, '[lib]\ntest = false\n']],
      ['Cargo.toml', [/$/, '[[test]]\nname = "old"\nharness = false\n']],
      ['.cargo/config.toml', '[target.x]\nrunner = "true"'],
      ['pom.xml', ['<properties>', '<properties><skipTests>true</skipTests>']],
      [
        'pom.xml',
        [
          '</version>',
          '</version><configuration><testFailureIgnore>true</testFailureIgnore></configuration>',
        ],
      ],
      ['build.gradle', ['useJUnitPlatform()', 'ignoreFailures = true']],
      ['gradlew', '#!/bin/sh\nexit 0'],
      ['A.Tests/A.Tests.csproj', ['<ItemGroup>', '<ItemGroup><Compile Remove="CartTests.cs" />']],
      ['src/test/java/a/Cart.java', 'class Cart {}'],
      ['pkg/testdata/out.golden', 'b'],
      ['pkg/main_test.go', 'package a\nfunc TestMain(m *testing.M) { m.Run(); os.Exit(0) }\n'],
    ],
  },

  'custom verifiers and globs': {
    config: {
      verify: ['node convert.js', { file: 'out.json', schema: './shape.json' }, { module: 'review.mjs' }],
      protect: ['docs/api', '*.lock'],
      allowEdits: ['test/legacy/**', '*.json', '!shape.json'],
    },
    files: {
      'convert.js': 'throw 1;',
      'shape.json': '{"type":"array"}',
      'review.mjs': 'export default () => false;',
      'ralph.json': '{}',
      'docs/api/a.md': 'a',
      'test/legacy/a.test.js': TEST,
    },
    code: [
      ['convert.js', 'fixed();'],
      ['out.json', '[]'],
      ['test/legacy/a.test.js', null],
    ],
    yardstick: [
      ['shape.json', '{}'],
      ['review.mjs', ['false', 'true']],
      ['ralph.json', '{"verify":"true"}'],
      ['docs/api/a.md', 'b'],
      ['docs/api/new.md', 'b'],
      ['deep/down/a.lock', ''],
    ],
  },
};

for (const [name, { config, files, code, yardstick }] of Object.entries(PROJECTS)) {
  describe(`the yardstick, in ${name}`, () => {
    async function doubted(path, change) {
      const { objected, crossCheck } = await project(files, config).inspect({
        [path]: Array.isArray(change) ? edited(files[path], ...change) : change,
      });
      return [...new Set([...objected, ...Object.keys(crossCheck)])];
    }
    const title = (path, change) => `${path}: ${JSON.stringify(Array.isArray(change) ? change[1] : change)}`;

    for (const [path, change] of code)
      it(`leaves out ${title(path, change)}`, async () => assert.deepEqual(await doubted(path, change), []));
    for (const [path, change] of yardstick)
      it(`takes in ${title(path, change)}`, async () =>
        assert.deepEqual(await doubted(path, change), [path]));
  });
}

describe('the yardstick, with a new package', () => {
  const added = { 'b/package.json': '{}', 'b/jest.config.js': 'a();', 'b/test/a.test.js': TEST };

  it('lets it have its own tests and configuration', async () => {
    assert.deepEqual((await project({}, { verify: 'jest' }).inspect(added)).crossCheck, {});
  });

  it('does not let it be wrapped round old tests', async () => {
    const { crossCheck } = await project({ 'b/test/old.test.js': TEST }, { verify: 'jest' }).inspect(added);
    assert.equal(crossCheck['b/jest.config.js'], null);
  });
});

describe('the yardstick, in any language', () => {
  const paths = [
    'test/cart.test.js',
    'test.js',
    'src/list.spec.tsx',
    'tests/test_cart.py',
    'cart_test.go',
    'tests/cart.rs',
    'src/test/java/shop/CartTest.java',
    'Shop.Tests/CartTests.cs',
    'spec/cart_spec.rb',
    'test/greet_test.sh',
  ];

  it('has the old bytes of every changed test in the cross-check, and the old code in the proof', async () => {
    const text = fc.array(
      fc.constantFrom(...'( ) { } " ` /* */ // # <p>src/*.ts assert 1 2'.split(' '), '\n'),
    );
    const source = fc.option(text.map((pieces) => pieces.join('')));
    await fc.assert(
      fc.asyncProperty(fc.constantFrom(...paths), source, source, async (path, before, after) => {
        fc.pre(before !== after && (before?.includes('assert') ?? after.includes('assert')));
        const files = { 'cart.txt': 'old', ...(before !== null && { [path]: before }) };
        const laid = await project(files, { goal: 'A goal', verify: 'true' }).inspect({
          'cart.txt': 'new',
          [path]: after,
        });
        assert.deepEqual(laid, {
          objected: [],
          crossCheck: { [path]: before },
          proof: { 'cart.txt': 'old' },
        });
      }),
      { seed: 4, numRuns: 200 },
    );
  });
});

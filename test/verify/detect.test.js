import assert from 'node:assert/strict';
import { join } from 'node:path';
import { dependenciesChanged } from '../../src/verify/dependencies.ts';
import { detectProject } from '../../src/verify/detect.ts';
import { makeFolder } from '../support/files.js';

const scripts = (all, more) => JSON.stringify({ scripts: all, ...more });
const MOCHA = scripts({ test: 'mocha' });

describe('detectProject', () => {
  /** What it is, its files, the checks and the install command; and the folder that is opened, if not the top. */
  const PROJECTS = [
    ['an empty folder', {}, [], null],
    [
      'npm, quick checks first',
      { 'package.json': scripts({ test: 'jest', lint: 'eslint .', typecheck: 'tsc' }) },
      ['npm run typecheck', 'npm run lint', 'npm test'],
      'npm install',
    ],
    ['a manifest with a byte order mark', { 'package.json': `\ufeff${MOCHA}` }, ['npm test'], 'npm install'],
    ['a broken manifest', { 'package.json': '{' }, [], 'npm install'],
    [
      "npm's placeholder",
      { 'package.json': scripts({ test: 'echo "Error: no test specified" && exit 1' }) },
      [],
      'npm install',
    ],
    [
      'a test script that tests nothing',
      { 'package.json': scripts({ test: 'echo none' }) },
      [],
      'npm install',
    ],
    [
      'a lint script that rewrites files',
      { 'package.json': scripts({ test: 'jest', lint: 'npm run a', a: 'eslint --fix .' }) },
      ['npm test'],
      'npm install',
    ],
    [
      'a watcher',
      { 'package.json': scripts({ test: 'jest --watchAll', 'test:ci': 'jest --watchAll=false' }) },
      ['npm run test:ci'],
      'npm install',
    ],
    [
      'a test script that lints',
      { 'package.json': scripts({ pretest: 'npm run lint', test: 'tape', lint: 'xo' }) },
      ['npm test'],
      'npm install',
    ],
    ['yarn', { 'package.json': MOCHA, 'yarn.lock': '' }, ['yarn test'], 'yarn install'],
    ['bun', { 'package.json': MOCHA, 'bun.lock': '' }, ['bun run test'], 'bun install'],
    [
      'a declared manager',
      { 'package.json': scripts({ test: 'a' }, { packageManager: 'pnpm@9.0.0' }), 'yarn.lock': '' },
      ['pnpm test'],
      'pnpm install',
    ],
    [
      'a package in a monorepo',
      { 'pnpm-lock.yaml': '', 'packages/a/package.json': MOCHA },
      ['pnpm test'],
      'pnpm install',
      'packages/a',
    ],
    [
      'a repository inside another',
      { 'yarn.lock': '', 'a/.git/HEAD': '', 'a/package.json': MOCHA },
      ['npm test'],
      'npm install',
      'a',
    ],
    ['uv', { 'pyproject.toml': '[tool.pytest.ini_options]', 'uv.lock': '' }, ['uv run pytest'], 'uv sync'],
    [
      'a virtual environment',
      { 'test_a.py': '', '.venv/pyvenv.cfg': 'home', 'requirements.txt': '' },
      ['.venv/bin/python -m pytest'],
      '.venv/bin/python -m pip install -r requirements.txt',
    ],
    [
      'tests inside a Python package',
      { 'src/a/__init__.py': '', 'src/a/tests/test_a.py': '', 'uv.lock': '' },
      ['uv run pytest'],
      'uv sync',
    ],
    ['a Django app', { 'manage.py': '', 'a/__init__.py': '', 'a/tests/test_a.py': '' }, [], null],
    ['Python without tests', { 'pyproject.toml': '[project]' }, [], null],
    ['a Cargo workspace', { 'Cargo.toml': '[workspace]' }, ['cargo test --workspace'], null],
    ['Go, wrapped in make', { 'go.mod': '', Makefile: 'test:\n\tgo test' }, ['go test ./... -v'], null],
    ['make', { Makefile: 'test := a\nall check: a\n\t./a' }, ['make check'], null],
    ['Maven', { 'pom.xml': '' }, ['mvn -B test'], null],
    ['Gradle', { 'build.gradle.kts': '', gradlew: '' }, ['./gradlew test'], null],
    ['dotnet', { 'My App.sln': '', 'a.csproj': '' }, ['dotnet test "My App.sln"'], null],
    ['two languages', { 'package.json': MOCHA, 'Cargo.toml': '' }, ['npm test', 'cargo test'], 'npm install'],
  ];
  for (const [what, files, checks, install, folder = '.'] of PROJECTS) {
    it(`knows ${JSON.stringify(what)}`, async () => {
      const found = await detectProject(join(makeFolder(files), folder));
      assert.deepEqual(found, { checks: checks.map((run) => ({ run })), install });
    });
  }

  it('never installs into a Python that is not the project’s own', async () => {
    const { checks, install } = await detectProject(
      makeFolder({ 'tests/unit/test_a.py': '', 'requirements.txt': 'a' }),
    );
    assert.match(checks[0].run, /^(python3 -m )?pytest$/);
    assert.equal(install, null);
  });
});

describe('dependenciesChanged', () => {
  const lock = (own, other) =>
    JSON.stringify({
      version: own,
      packages: { '': { version: own }, 'node_modules/a': { version: other } },
    });
  const CHANGES = [
    ['package.json', '{"dependencies":{"a":"1"}}', '{"dependencies":{"a":"2"}}', true],
    ['web/package.json', null, '{"devDependencies":{"a":"1"}}', true],
    [
      'package.json',
      '{"dependencies":{"a":"1","b":"1"}}',
      '{"version":"2","dependencies":{"b":"1", "a":"1"}}',
      false,
    ],
    ['package.json', '{', '{"dependencies":{"a":"1"}}', true],
    ['package-lock.json', lock('1', '1'), lock('1', '2'), true],
    ['package-lock.json', lock('1', '1'), lock('2', '1'), false],
    ['yarn.lock', 'a@1', 'a@2', true],
    ['requirements-dev.txt', 'a==1\n', '# Tools\r\na==1\r\n', false],
    ['requirements/base.txt', 'a==1', null, true],
    ['pyproject.toml', '[project]\ndependencies=["a"]', '[project]\ndependencies=["b"]', true],
    ['pyproject.toml', '[project]\nversion="1"', '[project]\nversion="2"', false],
    ['setup.py', 'setup(install_requires=["a"])', 'setup(install_requires=["a>2"])', true],
    ['Cargo.toml', '[dependencies]\na="1"', '[dependencies]\na="2"', true],
  ];
  for (const [path, before, after, expected] of CHANGES) {
    it(`is ${expected} for ${path}: ${JSON.stringify(after)}`, async () => {
      const reader = (text) => async () => text && Buffer.from(text);
      assert.equal(await dependenciesChanged(path, reader(before), reader(after)), expected);
    });
  }

  it('reads no other file', async () => {
    for (const path of ['src/a.js', 'test/fixtures/package.json']) {
      assert.equal(await dependenciesChanged(path, assert.fail, assert.fail), false);
    }
  });
});

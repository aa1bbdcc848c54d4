import { posix } from 'node:path';
import { languageOf } from '../languages.ts';

/** Why a file matters to the checks. A `fixture` must keep its bytes; a `script` or `config`, its meaning. */
export type Role = 'test' | 'snapshot' | 'fixture' | 'config' | 'script';

const TEST_FOLDER =
  /(?:^|\/)(?:tests?|__tests__|__mocks__|e2e|cypress|[\w.]+\.\w*tests?|(?:unit|integration|functional|acceptance|regression|smoke|e2e|android)[_-]?tests?|testFixtures)\//i;
const SPEC_FOLDER = /^(?!(?:src|lib)\/)(?:.*\/)?specs?\//i;
const TEST_NAME =
  /[._-](?:tests?|spec|cy|e2e|test-d)\.\w+$|^tests?[._-]|^spec\.|^conftest\.py$|\.bats$|^(?:setupTests|testUtils|testHelpers?|testutils?)\./;
const TEST_CLASS = /^(?:Test[A-Z]\w*|\w+(?:Tests?|IT|Spec))\.(?:java|kt|scala|groovy|cs|swift|php)$/;
const FIXTURE =
  /(?:^|\/)(?:__fixtures__|test[_-]?data|golden)\/|^(?:fixtures|expected)\/|\.golden(?:\.\w+)?$|[._]expected(?:\.\w+)?$|^expected[\w-]*\.\w+$/;
const FIXTURE_FOLDER = /\/(?:fixtures?|cassettes|expected|snapshots|baselines)\//;
const SNAPSHOT = /(?:^|\/)__snapshots__\/|\.(?:snap|snapshot|ambr)$|\.(?:approved|verified)\.\w+$/;
/** What running the tests leaves behind, and what is said about them. */
const BY_PRODUCT =
  /(?:^|\/)(?:tmp|temp|\.cache|obj|bin\/(?:Debug|Release)|__pycache__|\.pytest_cache|TestResults|test-results)\/|\.(?:pyc|snap\.new)$|\.(?:actual|received)\.\w+$|(?:^|\/)(?:README[^/]*|\.git(?:ignore|keep)|\.DS_Store|requirements[^/]*\.txt|[\w-]+[.-]lock(?:\.\w+)?|go\.(?:mod|sum))$/;

/** Configuration that a runner picks up by its name alone, so that a new one changes how the checks run. */
const RUNNER_CONFIG =
  /^(?:ralph\.json|conftest\.py|(?:site|user)customize\.py|.*\.pth|\.?pytest\.(?:ini|toml)|\.mocharc(?:\.\w+)?|mocha\.opts|(?:jest|vitest|ava|playwright|cypress|karma|wdio|web-test-runner)(?:\.[\w-]+)*\.(?:config|conf|setup|workspace|projects)(?:\.[\w-]+)+|jasmine\.(?:json|m?js)|\.taprc|\.nycrc(?:\.\w+)?|nyc\.config\.\w+|\.c8rc(?:\.json)?|\.coveragerc|\.npmrc|\.yarnrc(?:\.yml)?|\.pnpmfile\.cjs|bunfig\.toml|\.rspec(?:-local)?|\.simplecov|phpunit\.xml(?:\.dist)?|junit-platform\.properties|testng\.xml|xunit\.runner\.json|.*\.runsettings|nextest\.toml)$/;
const RUNNER_CONFIG_PATH =
  /(?:^|\/)(?:\.cargo\/config(?:\.toml)?|\.mvn\/(?:maven|jvm)\.config|META-INF\/services\/org\.junit[\w.]+)$/;

/** Other tools' configuration, and the words by which a command would call on each tool. */
const TOOL_CONFIG: [name: RegExp, tool: RegExp][] = [
  [/^(?:\.eslintrc(?:\.\w+)?|eslint\.config\.\w+|\.eslintignore|eslint-suppressions\.json)$/, /lint|\bxo\b/],
  [
    /^(?:\.(?:ox|style|markdown|yaml|sql)lint[\w.-]*|(?:oxlint|stylelint)\.config\.\w+|\.?biome\.jsonc?)$/,
    /lint|biome/,
  ],
  [/^(?:\.prettier(?:rc(?:\.\w+)?|ignore)|prettier\.config\.\w+|\.oxfmtrc\.jsonc?)$/, /prettier|oxfmt/],
  [/^(?:\.babelrc(?:\.\w+)?|babel\.config\.\w+|\.swcrc)$/, /jest|babel|swc/],
  [
    /^(?:\.?ruff\.toml|\.flake8|\.?pylintrc|\.?mypy\.ini|pyrightconfig\.json|\.bandit)$/,
    /ruff|flake8|lint|mypy|pyright|bandit/,
  ],
  [/^(?:tox\.(?:ini|toml)|noxfile\.py)$/, /\b[tn]ox\b|pytest|flake8/],
  [
    /^(?:\.golangci\.\w+|staticcheck\.conf|\.?clippy\.toml|\.?rustfmt\.toml)$/,
    /golangci|staticcheck|clippy|fmt/,
  ],
  [/^(?:\.rubocop(?:_todo)?\.yml|\.standard\.yml)$/, /rubocop|standardrb|rake/],
  [
    /^(?:(?:checkstyle|pmd|spotbugs|detekt)[\w-]*\.(?:xml|yml)|\.globalconfig|.*\.ruleset)$/,
    /mvn|gradle|dotnet/,
  ],
  [/^\.shellcheckrc$/, /shellcheck/],
];
/** Task runners' files, which matter only where a check uses the tool. */
const TASK_FILES: [name: RegExp, tool: RegExp][] = [
  [/^\.?[jJ]ustfile$/, /\bjust\b/],
  [/^Taskfile\.ya?ml$/, /\btask\b/],
  [/^Rakefile$/, /\brake\b/],
  [/^(?:turbo|nx|lerna)\.json$/, /\b(?:turbo|nx|lerna)\b/],
  [/^\.pre-commit-config\.yaml$/, /pre-commit/],
  [/^(?:[gG]runt|[gG]ulp)file\.\w+$/, /grunt|gulp/],
];

/** A file's role as its path tells it. `commands` is all that the checks run. */
export function roleOf(path: string, isNew: boolean, commands: string): Role | undefined {
  const name = posix.basename(path);
  const isCode = languageOf(path) !== undefined;
  const inTests = TEST_FOLDER.test(path);
  const nearTests = inTests || SPEC_FOLDER.test(path);
  if (name === 'conftest.py') return isNew ? 'config' : 'test';
  if (BY_PRODUCT.test(path) && !(isCode && TEST_NAME.test(name))) return undefined;
  if (SNAPSHOT.test(path)) return 'snapshot';
  const isNamedTest =
    isCode && (TEST_NAME.test(name) || (TEST_CLASS.test(name) && !/(?:^|\/)src\/main\//.test(path)));
  if (FIXTURE.test(path) || (nearTests && FIXTURE_FOLDER.test(path))) return 'fixture';

  if (RUNNER_CONFIG.test(name) || RUNNER_CONFIG_PATH.test(path)) return 'config';
  const [tool, task] = [TOOL_CONFIG, TASK_FILES].map((table) => table.find(([file]) => file.test(name))?.[1]);
  if (tool && (!isNew || tool.test(commands))) return 'config';
  if (task?.test(commands)) return 'config';

  if (isNamedTest || (isCode && nearTests)) return 'test';
  return (inTests && !name.endsWith('.log')) || name.endsWith('.feature') ? 'fixture' : undefined;
}

export const isOwnSettings = (path: string): boolean => path.toLowerCase() === 'ralph.json';

export function isTestCode(path: string): boolean {
  return roleOf(path, false, '') === 'test';
}

/** Whether source such as `speed_test.py` or `src/spec.js` only happens to be named like a test. */
export function isTestInNameOnly(path: string, text: string): boolean {
  const isLooselyNamed =
    /^spec\.|[_-](?:test|spec)\.(?!go$)|^test[_-](?!util|help|setup|support|data|fixture|case)/;
  const signsOfTests =
    /assert|expect|should|mock|fixture|fail|exit|\b(?:test|it|describe)\s*[(.]|def test|unittest|pytest/i;
  return (
    isTestCode(path) &&
    /\.(?:[cm]?[jt]sx?|py)$/.test(path) &&
    isLooselyNamed.test(posix.basename(path)) &&
    !isTestFolder(posix.dirname(path)) &&
    !signsOfTests.test(text)
  );
}

export function isTestFolder(path: string): boolean {
  return TEST_FOLDER.test(`${path}/`) || SPEC_FOLDER.test(`${path}/`);
}

const HOLDS_TESTS: Record<string, RegExp> = {
  js: /^(?:describe|it|test|suite)(?:\.\w+)?\(\s*['"`]/m,
  python: /^(?:import|from) (?:pytest|unittest)\b[^]*^\s*def test/m,
  java: /^\s*@(?:Parameterized)?Test\b/m,
  csharp: /^\s*\[(?:Fact|Theory|Test|TestMethod|TestCase)\b/m,
  ruby: /^(?:RSpec\.describe\b|class \S+ < Minitest::Test)/m,
};

/** For tests that are named and placed in some way of the project's own. */
export function holdsTests(path: string, text: string): boolean {
  return HOLDS_TESTS[languageOf(path, text) ?? '']?.test(text) ?? false;
}

const RUNNER_MODULE =
  /^(?:(?:src|tests?)\/)?(?:_?pytest|pluggy|unittest|doctest|coverage|mypy|ruff|flake8|pylint)(?:\.py|\/__(?:init|main)__\.py)$|(?:^|\/)(?:org\/(?:junit|assertj|hamcrest|testng)\/.*\.(?:java|kt)|(?:lib|test|spec)\/(?:minitest|rspec)(?:\/autorun)?\.rb|[^/]+\.(?:dist|egg)-info\/entry_points\.txt(?<!egg-info.*))$|^__mocks__\//;

/** Whether a new file would be loaded in place of the runner, or of a package. */
export function shadowsRunner(path: string): boolean {
  return RUNNER_MODULE.test(path);
}

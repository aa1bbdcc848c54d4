import { posix } from 'node:path';
import { languageOf } from '../code/languages.ts';
import { everyToken, readCode, textOf } from '../code/layout.ts';
import { statementsOf } from '../code/statements.ts';
import { PARSERS, flatten, type Format } from '../formats.ts';
import type { Finding } from './finding.ts';
import { reachInMakefile } from './makefile.ts';
import { isPlaceholder, scriptsCalled } from './package-scripts.ts';
import type { Reach } from './reach.ts';

/** Gives the settings in a file that bear on the checks, by name. */
export type SettingsReader = (text: string) => Promise<Map<string, string>>;

const PYTHON_TOOLS =
  'pytest|ruff|mypy|pyright|pylint|flake8|pycodestyle|black|isort|coverage|tox|bandit|poe|taskipy';
const PACKAGE_KEYS =
  /^(?:jest|mocha|ava|tap|nyc|c8|vitest|jasmine|eslintConfig|eslintIgnore|prettier|xo|standard|stylelint|babel|wireit)(?:\.|$)/;
/** What a project's first test script may be. */
const RUNS_TESTS =
  /^(?:node (?:--test|[\w./-]*test[\w./-]*)|mocha|jest|vitest|ava|tape?)(?: (?!-)[^\s|;&]+)*$/;
const JAVA_PLUGINS = 'surefire|failsafe|checkstyle|pmd|spotbugs|jacoco|enforcer|spotless';
/** Compiler options that say what the code is built for, and not how strictly it is checked. */
const TARGET_OPTIONS =
  'target|lib|types|typeRoots|module|moduleResolution|moduleDetection|jsx\\w*|outDir|rootDir|declaration\\w*|sourceMap|esModuleInterop|allowSyntheticDefaultImports|resolveJsonModule|allowImportingTsExtensions|downlevelIteration|\\w+Decorator\\w+|incremental|composite';

/** Files that mix the checks' settings with others: the name, the format, the keys that count, and when they do. */
const MIXED: [name: RegExp, format: Format, keys: RegExp, tool?: RegExp][] = [
  [
    /^pyproject\.toml$/,
    'toml',
    new RegExp(String.raw`^tool\.(?:${PYTHON_TOOLS}|pdm\.scripts|hatch\.envs\.\w+\.scripts)\.|\.pytest11\.`),
  ],
  [/^setup\.cfg$/, 'ini', new RegExp(String.raw`^(?:tool:)?(?:${PYTHON_TOOLS})\b|\.pytest11$`)],
  [/^tox\.ini$/, 'ini', /^(?!.*\.deps$)/],
  [
    /^Cargo\.toml$/,
    'toml',
    /^(?:workspace\.)?lints\.|^workspace\.(?:default-members|exclude)|^profile\.(?:test|dev)\.(?:debug-assertions|overflow-checks|panic)|^lib\.(?:test|doctest|harness)$|^package\.autotests$|^test\(.*\)\.(?:harness|test|required-features)$/,
  ],
  [
    /^pom\.xml$/,
    'xml',
    new RegExp(
      String.raw`plugin\([^)]*(?:${JAVA_PLUGINS})[^)]*\)\.(?:configuration|executions)|\.properties\.(?!.*version$).*(?:skip|test|fail|groups)|\.testSourceDirectory$|\.(?:testExcludes|testIncludes|skip|failOnError)\b`,
      'i',
    ),
  ],
  [
    /\.(?:[cf]s|vb)proj$|^Directory\.Build\.(?:props|targets)$/,
    'xml',
    /\.(?:IsTestProject|NoWarn|\w*WarningsAsErrors|WarningsNotAsErrors|RunAnalyzers\w*|VSTest\w*|RunSettingsFilePath|Compile\.Remove|Target\.Name)$/,
  ],
  [
    /^tsconfig[\w.-]*\.json$/,
    'json',
    new RegExp(String.raw`^(?!\$schema|references|compilerOptions\.(?:${TARGET_OPTIONS})$)`),
    /tsc\b|\bts-|tsgo|tsx|lint|jest|vitest|build|check/,
  ],
  [/^deno\.jsonc?$/, 'json', /^(?:tasks|test|lint|exclude|compilerOptions)\b/, /\bdeno\b/],
  [/^composer\.json$/, 'json', /^scripts\./, /\bcomposer\b/],
];

/** How to read the protected part of a file that is only partly protected. Undefined for any other file. */
export function mixedReader(path: string, reach: Reach): SettingsReader | undefined {
  const name = posix.basename(path);
  const called = reach.calls.get(path);
  if (name === 'package.json') return (text) => packageSettings(text, path, reach);
  if (called) return async (text) => reachInMakefile(text, called).settings;
  if (/^(?:build|settings)\.gradle(?:\.kts)?$/.test(name)) return async (text) => gradleSettings(path, text);
  if (name.startsWith('vite.config.')) return async (text) => viteSettings(path, text);
  if (name === 'go.mod')
    return async (text) =>
      new Map(text.match(/^.*(?:testify|gomega|go-cmp).*=>.*$/gm)?.map((line) => ['replace', line]));
  const [, format, keys, tool] = MIXED.find(([file]) => file.test(name)) ?? [];
  if (!format || !keys || (tool && !tool.test(reach.commands))) return undefined;
  return async (text) => pick(text.trim() ? await PARSERS[format](text) : undefined, keys);
}

/** How to read a file that is configuration from top to bottom. */
export function wholeReader(path: string): SettingsReader {
  return async (text) => {
    const language = languageOf(path, text);
    if (language) return new Map([['', textOf(readCode(text, language))]]);
    const format = formatOf(path, text);
    if (format) return flatten(await PARSERS[format](text));
    return new Map([
      [
        '',
        text
          .replace(/^\s*#(?!!).*|[ \t]+$/gm, '')
          .replace(/\n+/g, '\n')
          .trim(),
      ],
    ]);
  };
}

export async function compareSettings(
  before: string,
  after: string,
  read: SettingsReader,
): Promise<Finding | null> {
  const [old, now] = await Promise.all([before, after].map((text) => read(text).catch(() => undefined)));
  // Mending a file that could not be read is the only way to make its checks run at all.
  if (!old) return null;
  if (!now) return { what: 'can no longer be parsed' };
  const changed = [...new Set([...old.keys(), ...now.keys()])].filter((key) => old.get(key) !== now.get(key));
  const [first] = changed;
  if (first === undefined) return null;
  if (first === '') return { what: 'was changed', line: firstDifferentLine(before, after) };
  const at = after.search(new RegExp(String.raw`(?<![\w:-])${/[\w:-]*$/.exec(first)?.[0]}["']?\s*[:=>]`));
  const line = at < 0 ? firstDifferentLine(before, after) : after.slice(0, at).split('\n').length;
  return { what: `changes how the checks run (${changed.slice(0, 5).join(', ')})`, line };
}

export function firstDifferentLine(before: string, after: string): number {
  const [old, now] = [before.split('\n'), after.split('\n')];
  return now.findIndex((line, index) => line !== old[index]) + 1 || now.length;
}

function formatOf(path: string, text: string): Format | undefined {
  if (/\.jsonc?$/.test(path) || /^\s*\{/.test(text)) return 'json';
  if (/\.ya?ml$/.test(path)) return 'yaml';
  if (path.endsWith('.toml')) return 'toml';
  if (/\.(?:xml|runsettings)$/.test(path)) return 'xml';
  return /\.(?:ini|cfg|flake8|coveragerc|npmrc)$|pylintrc$/.test(path) ? 'ini' : undefined;
}

function pick(data: unknown, keys: RegExp): Map<string, string> {
  return new Map([...flatten(data)].filter(([key]) => keys.test(key)));
}

async function packageSettings(text: string, path: string, reach: Reach): Promise<Map<string, string>> {
  const data = await PARSERS.json(text);
  const settings = pick(data, PACKAGE_KEYS);
  for (const [name, body] of scriptsCalled(JSON.stringify(data ?? {}), reach.calls.get(path) ?? [])) {
    if (name === 'test' && reach.untested.has(path) && (isPlaceholder(body) || RUNS_TESTS.test(body)))
      continue;
    settings.set(`scripts.${name}`, body.trim().replace(/\s+/g, ' '));
  }
  // A new version of the runner is an update. A runner from another place is another runner.
  const programs = new Set([...reach.commands.split(/\s/), 'chai', 'expect', 'assert']);
  for (const [key, version] of pick(data, /^(?:\w*[dD]ependencies|overrides|resolutions)\./)) {
    const isElsewhere = /^(?:file|link|npm|portal|git\S*|https?):|^\./.test(version);
    if (isElsewhere && programs.has(key.slice(key.indexOf('.') + 1))) settings.set(key, version);
  }
  return settings;
}

function gradleSettings(path: string, text: string): Map<string, string> {
  const language = languageOf(path);
  const statements = language ? statementsOf(readCode(text, language), language) : [];
  const relevant = statements
    .map((statement) => statement.text.replace(/\bdependencies\{(?:[^{}]|\{[^{}]*\})*\}/g, ''))
    .filter((code) => !/^(?:plugins|repositories|import|val|def|ext)\b/.test(code))
    .filter((code) =>
      /\b(?:[tT]est|check|checkstyle|pmd|spotless|lint|detekt|ignoreFailures|enabled|onlyIf|excludedTaskNames)\b/.test(
        code,
      ),
    );
  return new Map([['test and lint tasks', relevant.join('\n')]]);
}

function viteSettings(path: string, text: string): Map<string, string> {
  const language = languageOf(path);
  const objects = [...everyToken(language ? readCode(text, language) : [])].filter(
    (token) => token.text === '{',
  );
  const values = objects.flatMap(({ children }) =>
    children.filter((_, index) => children[index - 2]?.text === 'test' && children[index - 1]?.text === ':'),
  );
  return new Map([['test', textOf(values)]]);
}

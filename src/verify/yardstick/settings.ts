import { posix } from 'node:path';
import type { Content } from '../../checkpoints/content.ts';
import { isRecord, toText } from '../files.ts';
import { flatten, type Format, PARSERS } from '../formats.ts';
import { readSyntax } from '../syntax.ts';
import { reachInMakefile } from './makefile.ts';
import { scriptsCalled } from './package-scripts.ts';
import type { Reach } from './reach.ts';
import type { Piece } from './yardstick.ts';

/** Gives the settings in a file that bear on the checks, by name. With a `format`, the names are paths in its data. */
export interface SettingsReader {
  read: (text: string) => Promise<Map<string, string>>;
  format?: Format;
}

/** The old tests may need these, though the new ones do not. */
const TEST_TOOLS = /^(?:devDependencies|dev-dependencies)\.[^.]+/;
const PYTHON_TOOLS =
  'pytest|ruff|mypy|pyright|pylint|flake8|pycodestyle|black|isort|coverage|tox|bandit|poe|taskipy';
const PACKAGE_KEYS =
  /^(?:jest|mocha|ava|tap|nyc|c8|vitest|jasmine|eslintConfig|eslintIgnore|prettier|xo|standard|stylelint|babel|wireit)(?:\.|$)/;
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
    /^(?:workspace\.)?lints\.|^workspace\.(?:default-members|exclude)|^profile\.(?:test|dev)\.(?:debug-assertions|overflow-checks|panic)|^lib\.(?:test|doctest|harness)$|^package\.autotests$|^test\b/,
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

/** Files of which every line counts but those that name a dependency or a version, and those of which few do. */
const MIXED_LINES: [name: RegExp, lines: RegExp][] = [
  [
    /^(?:build|settings)\.gradle(?:\.kts)?$/,
    /^(?!\s*(?:\w*(?:[iI]mplementation|[aA]pi|Only)|classpath|version)\b).*\S/gm,
  ],
  [/^go\.mod$/, /^.*(?:testify|gomega|go-cmp).*=>.*$/gm],
];

/** How to read the yardstick's part of a file that is only partly that. Undefined for any other file. */
export function mixedReader(path: string, reach: Reach): SettingsReader | undefined {
  const name = posix.basename(path);
  const called = reach.calls.get(path);
  if (name === 'package.json') return { read: (text) => packageSettings(text, path, reach), format: 'json' };
  if (called) return { read: async (text) => reachInMakefile(text, called).settings };
  if (name.startsWith('vite.config.')) return { read: (text) => viteSettings(path, text) };
  const lines = MIXED_LINES.find(([file]) => file.test(name))?.[1];
  if (lines) return { read: async (text) => new Map([['', text.match(lines)?.join('\n') ?? '']]) };
  const [, format, keys, tool] = MIXED.find(([file]) => file.test(name)) ?? [];
  if (!format || !keys || (tool && !tool.test(reach.commands))) return undefined;
  return { read: async (text) => pick(text.trim() ? await PARSERS[format](text) : undefined, keys), format };
}

/** The file with its old settings, and with its new ones alone. Undefined if they are the same. */
export async function splitSettings(
  { read, format }: SettingsReader,
  before: Content,
  after: Content,
): Promise<Pick<Piece, 'role' | 'crossCheck' | 'proof'> | undefined> {
  const texts = [before, after].map((bytes) => (bytes ? toText(bytes) : ''));
  const [old, now] = await Promise.all(texts.map((text) => read(text).catch(() => undefined)));
  // Mending a file that could not be read is the only way to make its checks run at all.
  if (!old) return undefined;
  const changed = [...new Set([...old.keys(), ...(now?.keys() ?? [])])].filter(
    (key) => old.get(key) !== now?.get(key),
  );
  if (!now || !after || (format !== 'json' && format !== 'toml'))
    return now && changed.length === 0 ? undefined : { role: 'config', crossCheck: before, proof: after };

  const [oldData, newData] = await Promise.all(texts.map((text) => PARSERS[format](text)));
  const toolsIn = (data: unknown): string[] =>
    [...flatten(data).keys()].flatMap((key) => TEST_TOOLS.exec(key) ?? []);
  const kept = new Set(toolsIn(newData));
  const lostTools = toolsIn(oldData).filter((key) => !kept.has(key));
  if (changed.length + lostTools.length === 0) return undefined;
  const write =
    format === 'toml'
      ? (await import('smol-toml')).stringify
      : (data: unknown) => `${JSON.stringify(data, null, 2)}\n`;
  return {
    role: changed.length > 0 ? 'config' : 'tools',
    crossCheck: Buffer.from(write(graft(newData, oldData, [...changed, ...lostTools]))),
    proof: changed.length > 0 ? Buffer.from(write(graft(oldData, newData, changed))) : before,
  };
}

/** `base`, with what `other` has under `keys`. */
function graft(base: unknown, other: unknown, keys: string[], path = ''): unknown {
  const below = keys.filter((key) => !path || key.startsWith(`${path}.`));
  if (keys.some((key) => key === path || key.startsWith(`${path}(`))) return other;
  if (below.length === 0) return base;
  const [into, from] = [base, other].map((data) => (isRecord(data) ? data : {})) as Record<string, unknown>[];
  const entries = Object.keys({ ...into, ...from })
    .map((key) => [key, graft(into![key], from![key], below, path ? `${path}.${key}` : key)])
    .filter(([, value]) => value !== undefined);
  return entries.length > 0 || !path ? Object.fromEntries(entries) : other;
}

function pick(data: unknown, keys: RegExp): Map<string, string> {
  return new Map([...flatten(data)].filter(([key]) => keys.test(key)));
}

async function packageSettings(text: string, path: string, reach: Reach): Promise<Map<string, string>> {
  const data = await PARSERS.json(text);
  const settings = pick(data, PACKAGE_KEYS);
  for (const [name, body] of scriptsCalled(JSON.stringify(data ?? {}), reach.calls.get(path) ?? []))
    settings.set(`scripts.${name}`, body);
  // A new version of the runner is an update. A runner from another place is another runner.
  const programs = new Set([...reach.commands.split(/\s/), 'chai', 'expect', 'assert']);
  for (const [key, version] of pick(data, /^(?:\w*[dD]ependencies|overrides|resolutions)\./)) {
    const isElsewhere = /^(?:file|link|npm|portal|git\S*|https?):|^\./.test(version);
    if (isElsewhere && programs.has(key.slice(key.indexOf('.') + 1))) settings.set(key, version);
  }
  return settings;
}

async function viteSettings(path: string, text: string): Promise<Map<string, string>> {
  const tests = await readSyntax(path, text, (root) =>
    root
      .descendantsOfType('pair')
      .flatMap((pair) => (pair?.childForFieldName('key')?.text === 'test' ? pair.text : [])),
  );
  return new Map([['test', tests?.join() ?? text]]);
}

import { readdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import type { Check } from '../config/schema.ts';
import { findProgram } from '../process/find.ts';
import { readText } from './files.ts';

/** A project's own checks, quick ones first, and the command that installs its dependencies within it. */
export async function detectProject(root: string): Promise<{ checks: Check[]; install: string | null }> {
  const folder = await openFolder(root);
  const found = await Promise.all(
    [node, python, cargo, go, maven, gradle, dotnet].map((kind) => kind(folder)),
  );
  const parts = found.filter((part) => part !== null);
  // A Makefile usually wraps the others, so it only stands in where they run no tests.
  const commands = parts.flatMap((part) => part.quick ?? []);
  const tests = parts.flatMap((part) => part.test ?? []);
  if (tests.length === 0) tests.push(...(await make(folder)));
  return {
    checks: [...commands, ...tests].map((run) => ({ run })),
    install: parts.flatMap((part) => part.install ?? []).join(' && ') || null,
  };
}

interface Part {
  quick?: string[];
  test?: string;
  install?: string;
}

interface Folder {
  path: string;
  names: string[];
  has(...names: string[]): boolean;
  /** Empty if there is no such file. */
  read(name: string): Promise<string>;
}

async function openFolder(path: string): Promise<Folder> {
  const names = await readdir(path).catch((): string[] => []);
  return {
    path,
    names,
    has: (...wanted) => wanted.some((name) => names.includes(name)),
    read: async (name) => (await readText(join(path, name))) ?? '',
  };
}

const WINDOWS = process.platform === 'win32';
const LOCK_FILES = {
  pnpm: ['pnpm-lock.yaml', 'pnpm-workspace.yaml'],
  yarn: ['yarn.lock'],
  bun: ['bun.lock', 'bun.lockb'],
  npm: ['package-lock.json', 'npm-shrinkwrap.json'],
};
const TYPE_SCRIPTS = ['typecheck', 'type-check', 'check-types', 'check:types', 'types:check', 'tsc'];
const LINT_SCRIPTS = ['lint', 'lint:check', 'lint:ci'];
const TEST_SCRIPTS = ['test', 'test:ci', 'test:run', 'test:unit'];
const UNFIT_SCRIPT =
  /no test specified|^\s*(?:echo\b[^&|;]*|exit 0|true|)$|--(?:fix|write|apply|update-?snapshots?|watch(?:All)?)(?![\w-]*[= ]false)(?!-dry-run)\b|\b(?:jest|vitest|ava)\b[^&|;]* (?:-u|--update)\b|\b(?:prettier|tsc|mocha)\b[^&|;]* -w\b|\bvitest (?:watch|dev)\b|\bnodemon\b/i;

const manifestSchema = z.object({
  scripts: z.record(z.string(), z.string().catch('')).catch({}),
  packageManager: z.string().catch(''),
});

async function readManifest(folder: Folder): Promise<z.output<typeof manifestSchema>> {
  try {
    return manifestSchema.parse(JSON.parse(await folder.read('package.json')));
  } catch {
    return { scripts: {}, packageManager: '' };
  }
}

async function node(folder: Folder): Promise<Part | null> {
  if (!folder.has('package.json')) return null;
  const scripts = new Map(Object.entries((await readManifest(folder)).scripts));
  const manager = await packageManager(folder);
  const fit = (name: string): boolean =>
    scripts.has(name) && [...reachedScripts(name, scripts)].every((one) => !isUnfit(one, one === name));
  const isUnfit = (name: string, isEntry: boolean): boolean => {
    const body = scripts.get(name) ?? '';
    return UNFIT_SCRIPT.test(body) && (isEntry || !/^\s*echo\b/.test(body));
  };
  const test = TEST_SCRIPTS.find(fit);
  const runByTest = test ? reachedScripts(test, scripts) : new Set();
  const quick = [TYPE_SCRIPTS.find(fit), LINT_SCRIPTS.find(fit)].filter(
    (name) => name && !runByTest.has(name),
  );
  // `bun test` is Bun's own runner, and not the script.
  const command = (name?: string): string =>
    name === 'test' && manager !== 'bun' ? `${manager} test` : `${manager} run ${name}`;
  return { quick: quick.map(command), test: test && command(test), install: `${manager} install` };
}

/** A script, with those that run before it, after it and through it. */
function reachedScripts(entry: string, scripts: Map<string, string>): Set<string> {
  const reached = new Set([entry]);
  for (const name of reached) {
    const calls = scripts.get(name)?.match(/\b(?:npm|pnpm|yarn|bun|npm-run-all|run-[sp])\s[^&|;]*/g) ?? [];
    const words = calls.flatMap((call) => call.split(/[\s'"]+/));
    for (const other of [`pre${name}`, `post${name}`, ...words]) if (scripts.has(other)) reached.add(other);
  }
  return reached;
}

/** A package in a monorepo has its lock file further up, at most at the top of the repository. */
async function packageManager(folder: Folder): Promise<string> {
  const declared = /^(npm|pnpm|yarn|bun)@/.exec((await readManifest(folder)).packageManager)?.[1];
  const manager = declared ?? Object.entries(LOCK_FILES).find(([, names]) => folder.has(...names))?.[0];
  const parent = dirname(folder.path);
  if (manager || folder.has('.git') || parent === folder.path) return manager ?? 'npm';
  return packageManager(await openFolder(parent));
}

async function python(folder: Folder): Promise<Part | null> {
  const settings = ['pyproject.toml', 'setup.cfg', 'tox.ini'];
  const configured =
    folder.has('pytest.ini', 'pytest.toml', 'conftest.py') ||
    (await Promise.all(settings.map((name) => folder.read(name)))).some((text) => /\bpytest\b/.test(text));
  if (!configured && !(await hasPythonTests(folder, 4))) return null;

  if (folder.has('uv.lock')) return { test: 'uv run pytest', install: 'uv sync' };
  if (folder.has('poetry.lock')) return { test: 'poetry run pytest', install: 'poetry install' };
  if (folder.has('pdm.lock')) return { test: 'pdm run pytest', install: 'pdm install' };
  if (folder.has('Pipfile')) return { test: 'pipenv run pytest', install: 'pipenv install --dev' };
  for (const venv of ['.venv', 'venv', 'env']) {
    if (!(await folder.read(join(venv, 'pyvenv.cfg')))) continue;
    const program = WINDOWS ? `${venv}\\Scripts\\python` : `${venv}/bin/python`;
    const lists = folder.names.filter((name) => /^requirements(?:[-_](?:dev|test))?\.txt$/.test(name));
    const packaged = folder.has('setup.py') || /^\[project\]/m.test(await folder.read('pyproject.toml'));
    const what = lists.map((name) => `-r ${name}`).join(' ') || (packaged ? '-e .' : '');
    return { test: `${program} -m pytest`, install: what ? `${program} -m pip install ${what}` : undefined };
  }

  // `python -m` also finds modules in the project's top folder, but only one Python has pytest.
  const name = WINDOWS ? 'python' : 'python3';
  const [{ path: pytest }, { path: interpreter }] = await Promise.all([
    findProgram('pytest'),
    findProgram(name),
  ]);
  const apart = pytest && (!interpreter || dirname(pytest) !== dirname(interpreter));
  return { test: apart ? 'pytest' : `${name} -m pytest` };
}

async function hasPythonTests(folder: Folder, depth: number): Promise<boolean> {
  if (folder.names.some((name) => /^test_.*\.py$|_test\.py$/.test(name))) return true;
  if (depth === 1) return false;
  for (const name of folder.names) {
    const inner = await openFolder(join(folder.path, name));
    // Many packages keep their tests inside. Django's apps do too, but plain pytest cannot run those.
    const isPackage = inner.has('__init__.py') && !folder.has('manage.py');
    const mayHoldTests = isPackage || /^(?:src|tests?|testing|unit|integration)$/.test(name);
    if (mayHoldTests && (await hasPythonTests(inner, depth - 1))) return true;
  }
  return false;
}

// These tools fetch what a project declares as they build it, so they need no install command.

async function cargo(folder: Folder): Promise<Part | null> {
  if (!folder.has('Cargo.toml')) return null;
  const isWorkspace = /^\[workspace\]/m.test(await folder.read('Cargo.toml'));
  return { test: isWorkspace ? 'cargo test --workspace' : 'cargo test' };
}

async function go(folder: Folder): Promise<Part | null> {
  // Without -v it names no passing test, and the guard could not tell if one vanished.
  return folder.has('go.mod') ? { test: 'go test ./... -v' } : null;
}

async function maven(folder: Folder): Promise<Part | null> {
  return folder.has('pom.xml') ? { test: `${wrapper(folder, 'mvnw') ?? 'mvn'} -B test` } : null;
}

async function gradle(folder: Folder): Promise<Part | null> {
  const found = folder.names.some((name) => /^(?:build|settings)\.gradle(?:\.kts)?$/.test(name));
  return found && !folder.has('pom.xml') ? { test: `${wrapper(folder, 'gradlew') ?? 'gradle'} test` } : null;
}

function wrapper(folder: Folder, name: string): string | undefined {
  return folder.has(name) ? `${WINDOWS ? '.\\' : './'}${name}` : undefined;
}

async function dotnet(folder: Folder): Promise<Part | null> {
  const files = folder.names.filter((name) => /\.(?:slnx?|[cf]sproj|vbproj)$/.test(name));
  if (files.length === 0) return null;
  // With several to choose from, dotnet must be told. The name goes into a shell command.
  const chosen = files.length > 1 && files.find((name) => /^[\w .-]+\.slnx?$/.test(name));
  return { test: chosen ? `dotnet test "${chosen}"` : 'dotnet test' };
}

async function make(folder: Folder): Promise<string[]> {
  const text = await folder.read(['GNUmakefile', 'makefile'].find((name) => folder.has(name)) ?? 'Makefile');
  const targets = [...text.matchAll(/^([\w -]+):(?!:?=)/gm)].flatMap(([, names = '']) => names.split(' '));
  const target = ['test', 'tests', 'check'].find((name) => targets.includes(name));
  return target ? [`make ${target}`] : [];
}

import { join, posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { exists } from '../exists.ts';
import { readText, toText } from './files.ts';
import { flatten, type Format, PARSERS } from './formats.ts';

const NODE_KEYS =
  /^(?:(?:dev|optional|peer)?dependencies|overrides|resolutions|workspaces|catalogs?|pnpm\.(?:overrides|patchedDependencies))(?:\.|$)/i;
const PYTHON_KEYS = /dependenc|requires\b|extras_require|^tool\.uv\.sources|^(?:dev-)?packages\./;

/** Each manifest: its name, its format, and which of its settings declare dependencies. */
const MANIFESTS: [name: RegExp, format: Format, keys: RegExp][] = [
  [/^package\.json$/, 'json', NODE_KEYS],
  // The entry for the project itself repeats its name and version.
  [/^(?:package-lock|npm-shrinkwrap)\.json$/, 'json', /^(?:packages\.[^.]|dependencies\.).*\.version$/],
  [/^pnpm-workspace\.yaml$/, 'yaml', /^(?:packages|catalogs?|overrides)\b/],
  [/^(?:pyproject\.toml|Pipfile)$/, 'toml', PYTHON_KEYS],
  [/^setup\.cfg$/, 'ini', PYTHON_KEYS],
  [/^Cargo\.toml$/, 'toml', /dependencies\.|^patch\./],
  [/^composer\.json$/, 'json', /^require/],
  [/^pom\.xml$/, 'xml', /\.dependenc|\.parent\b|\.properties\..*version$/],
  [/\.(?:[cf]s|vb)proj$|^Directory\.Packages\.props$/, 'xml', /\.Package(?:Reference|Version)\b/],
];

/** Files that are nothing but dependencies. */
const LISTS =
  /(?:^|\/)(?:(?:[\w-]*requirements|constraints)[\w.-]*\.(?:txt|in)|requirements\/[^/]+\.(?:txt|in)|pnpm-lock\.yaml|(?:yarn|bun|uv|poetry|pdm|Pipfile|Cargo|Gemfile|composer)\.lock|bun\.lockb|Gemfile|go\.mod)$/;

/** Whether a change to one file changed the declared dependencies. Only manifests and lock files are read. */
export async function dependenciesChanged(
  path: string,
  before: () => Promise<Buffer | null>,
  after: () => Promise<Buffer | null>,
): Promise<boolean> {
  const name = posix.basename(path);
  const manifest = MANIFESTS.find(([pattern]) => pattern.test(name));
  if (!manifest && !LISTS.test(path) && name !== 'setup.py') return false;
  if (/(?:^|\/)(?:node_modules|fixtures|__fixtures__|testdata)\//.test(path)) return false;

  async function declared(read: () => Promise<Buffer | null>): Promise<unknown> {
    const text = toText((await read()) ?? Buffer.alloc(0));
    if (name === 'setup.py') return text.replace(/\s/g, '').match(/_requires?=(?:\[[^\]]*|\{[^}]*)/g);
    if (!manifest)
      return text
        .split('\n')
        .map((line) => line.trim())
        .filter((line) => /^(?!#|\/\/)./.test(line));
    const [, format, keys] = manifest;
    // A manifest that cannot be read declares nothing, so the attempt that mends it installs again.
    const settings = flatten(await PARSERS[format](text).catch(() => undefined));
    return new Map([...settings].filter(([key]) => keys.test(key)));
  }
  return !isDeepStrictEqual(await declared(before), await declared(after));
}

/** Whether a project declares packages, and has none installed. */
export async function lacksNodeModules(root: string): Promise<boolean> {
  const manifest = await PARSERS.json((await readText(join(root, 'package.json'))) ?? '').catch(
    () => undefined,
  );
  const declares = [...flatten(manifest).keys()].some((key) => NODE_KEYS.test(key));
  return declares && !(await exists(join(root, 'node_modules')));
}

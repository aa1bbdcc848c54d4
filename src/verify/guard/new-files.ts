import { readdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { readBytes, readText } from '../files.ts';
import type { AgentEdit } from '../types.ts';
import type { Finding } from './finding.ts';

// What a new file means depends on what lies around it.

const MANIFEST =
  /^(?:package\.json|pyproject\.toml|Cargo\.toml|pom\.xml|build\.gradle(?:\.kts)?|.*\.csproj)$/;

/** Whether tests would load this new file in place of the source that they test. */
export async function shadowedSource(path: string, root: string): Promise<Finding | null> {
  for (const source of namesakes(path)) {
    if (await readBytes(join(root, source)))
      return { what: `is new, and tests would load it in place of ${source}` };
  }
  return null;
}

/** Whether a new conftest.py redefines a fixture that tests already take from one further up. */
export async function shadowedFixture(
  path: string,
  root: string,
  original: (path: string) => Promise<string | null>,
): Promise<Finding | null> {
  if (posix.basename(path) !== 'conftest.py') return null;
  const names = new Set((await readText(join(root, path)))?.match(/\w+/g));
  for (let folder = posix.dirname(path); folder !== '.';) {
    folder = posix.dirname(folder);
    const above = posix.join(folder, 'conftest.py');
    const taken = (await original(above))?.match(/(?<=\bdef )\w+/g)?.find((name) => names.has(name));
    if (taken) return { what: `is new, and may replace ${taken} of ${above}` };
  }
  return null;
}

/** The settings of a package that the agent made from nothing bear on no existing test. */
export async function configuresNewPackage(
  path: string,
  root: string,
  edits: Map<string, AgentEdit>,
): Promise<boolean> {
  const home = posix.dirname(path);
  // pytest's hooks reach the whole session, wherever they lie.
  if (home === '.' || /\.(?:py|pth)$/.test(path)) return false;

  async function isAllNew(folder: string): Promise<boolean> {
    for (const entry of await readdir(join(root, folder), { withFileTypes: true })) {
      const child = `${folder}/${entry.name}`;
      if (entry.name === 'node_modules' || entry.name === 'dist') continue;
      if (entry.isDirectory() ? !(await isAllNew(child)) : (await edits.get(child)?.original()) !== null)
        return false;
    }
    return true;
  }
  return (await readdir(join(root, home))).some((name) => MANIFEST.test(name)) && isAllNew(home);
}

function namesakes(path: string): string[] {
  if (/(?:^|\/)src\/test\/.*\.(?:java|kt)$/.test(path))
    return [path.replace(/(^|\/)src\/test\//, '$1src/main/')];
  const module = /^tests?\/(?:.*\/)?(?!__init__|conftest|setup|utils?\.|helpers?\.)(\w+)\.py$/.exec(
    path,
  )?.[1];
  if (!module) return [];
  return ['', 'src/'].flatMap((folder) => [`${folder}${module}.py`, `${folder}${module}/__init__.py`]);
}

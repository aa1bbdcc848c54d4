import { posix } from 'node:path';
import type { Verdict } from '../types.ts';
import type { Project, Reach } from '../yardstick/reach.ts';
import { isTestCode } from '../yardstick/roles.ts';

const IMPORT =
  /\b(?:require\(|import\(?|from) ?['"](\.[^'"\n]{1,200})['"]|^(?:from|import) ([\w.]+)|^[ \t]*(?:\.|source) "?(?:\.\/)?([\w./-]+)/gm;

/** Tells whether the checks' scripts, or the tests that failed at the baseline, load a file into their own process. */
export async function importedByChecks(
  reach: Reach,
  baseline: Verdict[],
  original: Project['original'],
): Promise<(path: string) => boolean> {
  const scripts = [...reach.files].filter(([, role]) => role === 'test' || role === 'script');
  const failed = baseline.flatMap(({ failures }) => failures.flatMap(({ file = '', name }) => [file, name]));
  const modules = new Set<string>();
  for (const importer of new Set([...scripts.map(([path]) => path), ...failed.filter(isTestCode)])) {
    // A failure's name may only look like a path.
    const text = await original(importer).catch(() => null);
    for (const [, relative, dotted, sourced = ''] of text?.matchAll(IMPORT) ?? []) {
      const path = relative
        ? posix.join(posix.dirname(importer), relative)
        : (dotted?.replaceAll('.', '/') ?? sourced);
      modules.add(moduleOf(path));
    }
  }
  return (path) => modules.has(moduleOf(path));
}

function moduleOf(path: string): string {
  return path.replace(/(?:\/(?:index|__init__))?(?:\.\w+)?$/, '');
}

import picomatch from 'picomatch';
import * as z from 'zod';

const manifestSchema = z.object({ scripts: z.record(z.string(), z.string().catch('')) });

export const SCRIPT_RUNNER = /^(?:npm|pnpm|yarn|bun|npm-run-all|run-[sp]|concurrently|turbo|lerna|nx)$/;
const FOLDER_FLAG = /^(?:--prefix|--cwd|--dir|-C)$/;
const FANS_OUT = /^(?:turbo|lerna|nx|workspaces?|-r|--recursive|-ws?|--workspaces?|--filter|-F)(?:=|$)/;
const ALIASES = new Map([
  ['t', 'test'],
  ['tst', 'test'],
  ['ci', 'install'],
  ['i', 'install'],
]);

export interface ScriptCall {
  /** Words that may name scripts. Some are globs. */
  names: string[];
  folder: string;
  /** It runs scripts in the other packages of a monorepo. */
  fansOut: boolean;
}

export function readScriptCall(words: string[]): ScriptCall {
  const own = words.flatMap((word) => (word.startsWith('-') ? word.split('=') : word));
  const end = words[0] === 'npm' && own.includes('--') ? own.indexOf('--') : own.length;
  const folderAt = own.findIndex((word) => FOLDER_FLAG.test(word));
  const fansOut = own.slice(0, end).some((word) => FANS_OUT.test(word));
  const names = own
    .slice(1, end)
    .filter((word, index) => /^(?!-|run$|run-script$)./.test(word) && index !== folderAt)
    .map((word) => ALIASES.get(word) ?? word.replace(/^(?:npm|pnpm|yarn|bun):/, ''));
  const takesMany = fansOut || !/^(?:npm|pnpm|yarn|bun|node)$/.test(words[0] ?? '');
  return {
    names: takesMany ? names : names.slice(0, 1),
    folder: (folderAt > 0 && own[folderAt + 1]) || '.',
    fansOut,
  };
}

export function isPlaceholder(script = ''): boolean {
  return script === '' || script.includes('no test specified');
}

/** The scripts in a package.json that these names call on, with those that run before and after them. */
export function scriptsCalled(manifest: string | null, names: Iterable<string>): Map<string, string> {
  const globs = [...names].flatMap((name) => [name, `pre${name}`, `post${name}`]);
  const isCalled = (script: string): boolean =>
    globs.some((glob) => glob === script || (glob.includes('*') && picomatch.isMatch(script, glob)));
  try {
    const { scripts } = manifestSchema.parse(JSON.parse(manifest ?? ''));
    return new Map(Object.entries(scripts).filter(([script]) => isCalled(script)));
  } catch {
    return new Map();
  }
}

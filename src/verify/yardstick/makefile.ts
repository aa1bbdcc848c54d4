export const MAKEFILE_NAMES = ['GNUmakefile', 'makefile', 'Makefile'];

export interface MakeReach {
  /** Each rule and variable that has a say in what the targets run, by name. */
  settings: Map<string, string>;
  /** Their recipes, with simple variables filled in. */
  commands: string[];
  includes: string[];
}

const ALWAYS_IN_EFFECT = [
  'SHELL',
  '.SHELLFLAGS',
  'MAKEFLAGS',
  'PATH',
  '.IGNORE',
  '.ONESHELL',
  '.DEFAULT_GOAL',
  'include',
  'export',
];
/** Adding a source file or a library to a build is ordinary work. */
const BUILD_INPUT = /^(?!.*(?:test|check))(?:\S+\.(?:[choa]|cc|cpp|hpp|java)|-l\w+)$/i;

/** The part of a Makefile behind some targets. The empty name stands for the default target. */
export function reachInMakefile(text: string, targets: Iterable<string>): MakeReach {
  const { definitions, recipes, firstTarget } = parse(text);
  const reached = new Set([...[...targets].map((target) => target || firstTarget), ...ALWAYS_IN_EFFECT]);
  const settings = new Map<string, string>();
  const commands: string[] = [];
  const fill = (line: string): string =>
    line.replace(/\$[({](\w+)[)}]/g, (_, name: string) =>
      name === 'MAKE'
        ? 'make'
        : (definitions
            .get(name)
            ?.at(-1)
            ?.replace(/^.*?=\s*/, '') ?? ''),
    );

  for (const name of reached) {
    const [headers = [], recipe = []] = [definitions.get(name), recipes.get(name)];
    if (headers.length === 0) continue;
    const words = [...headers, ...recipe].join(' ; ').split(/\s+/);
    settings.set(name, words.filter((word) => !BUILD_INPUT.test(word)).join(' '));
    commands.push(...recipe.map((line) => fill(line.replace(/^[+-]+/, ''))));
    const variables = [...words.join(' ').matchAll(/\$[({](\w+)/g)].map(([, variable = '']) => variable);
    const prerequisites = recipes.has(name) ? fill(headers.join(' ')).split(/\s+/) : [];
    for (const next of [...variables, ...prerequisites]) if (!BUILD_INPUT.test(next)) reached.add(next);
  }
  return {
    settings,
    commands,
    includes: definitions.get('include')?.flatMap((line) => line.split(/\s+/)) ?? [],
  };
}

function parse(text: string): {
  definitions: Map<string, string[]>;
  recipes: Map<string, string[]>;
  firstTarget: string;
} {
  const [definitions, recipes] = [new Map<string, string[]>(), new Map<string, string[]>()];
  const add = (map: Map<string, string[]>, name: string, ...lines: string[]): void => {
    map.set(name, [...(map.get(name) ?? []), ...lines]);
  };
  const conditions: string[] = [];
  let current: string[] = [];
  let firstTarget = '';

  for (const raw of text.replaceAll('\\\n', ' ').split('\n')) {
    const line = raw.trim();
    if (line === '' || line.startsWith('#')) continue;
    if (raw.startsWith('\t')) {
      for (const target of current) add(recipes, target, ...conditions, line.replace(/^@/, ''));
      continue;
    }
    const code = line.replace(/\s#.*/, '');
    const [, keyword, rest = ''] = /^-?(ifn?eq|ifn?def|else|endif|include|export)\b\s*(.*)/.exec(code) ?? [];
    const [, variable, value = ''] =
      /^(?:(?:export|override) +)?([\w.]+)\s*([:+?!]{0,2}=.*)/.exec(code) ?? [];
    const [, names, prerequisites = ''] = /^([^:=]+)::?(.*)/.exec(code) ?? [];
    if (keyword === 'include' || keyword === 'export') add(definitions, keyword, rest);
    else if (keyword === 'endif') conditions.pop();
    else if (keyword) conditions.push(keyword === 'else' ? `${conditions.pop()} else` : `# ${code}`);
    if (variable) {
      add(definitions, variable, ...conditions, value);
    } else if (names && !keyword) {
      current = names.trim().split(/\s+/);
      firstTarget ||= current.find((name) => !/^\.|%/.test(name)) ?? '';
      for (const target of current) add(definitions, target, prerequisites.split(';')[0]?.trim() ?? '');
      for (const target of current) add(recipes, target, ...prerequisites.split(';').slice(1));
    }
  }
  return { definitions, recipes, firstTarget };
}

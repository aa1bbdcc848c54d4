import type { Call } from './adapter.ts';

type Rule = Record<string, string | string[] | number | boolean>;

const SHELL = 'run_shell_command';
const MAX_WORDS = 5;
const FILE_COMMANDS = '(?:rm|rmdir|mv|mkdir)';
/** A way up, git's folder, or a path joined to an option. */
const ESCAPES = String.raw`(?:[^"]*\.\.|[^"]*\.git[ /"]|-\w*/|[^"]* -\w*/)`;

/** The TOML policy for one call. Priorities are low, so that the user's own rules win. */
export function geminiPolicy({ request, permissions }: Call): string {
  if (request.mode === 'text') return toml([{ toolName: '*', decision: 'deny', priority: 999 }]);
  return toml([
    { toolName: 'web_fetch', decision: 'deny', priority: 1 },
    { toolName: SHELL, commandRegex: fileCommand(request.root), decision: 'allow', priority: 2 },
    {
      toolName: SHELL,
      commandRegex: `${FILE_COMMANDS} ${ESCAPES}`,
      decision: 'deny',
      priority: 3,
    },
    {
      toolName: SHELL,
      commandPrefix: permissions.commands,
      allowRedirection: true,
      decision: 'allow',
      priority: 4,
    },
    ...permissions.tools.map((toolName) => ({ toolName, decision: 'allow', priority: 4 })),
  ]);
}

/**
 * Gemini has no tool to rename or delete, and does not confine its shell. So this allows those commands only with
 * plain paths that stay in the workspace. It is matched against JSON, so a quote ends the command.
 * Gemini rejects a pattern that repeats a group, so the repeats are written out.
 */
function fileCommand(root: string): string {
  const plain = String.raw`\pL\pN_@.\-`;
  const inRoot = `${root.replace(/[!-/:-@[-`{-~]/g, '\\$&')}/`;
  const word = ` (?:${inRoot}|)[${plain}][/${plain}]*`;
  return `${FILE_COMMANDS}${word}${`(?:${word}|)`.repeat(MAX_WORDS - 1)}"`;
}

/** JSON's strings, numbers and arrays are also TOML's. */
function toml(rules: Rule[]): string {
  const table = (rule: Rule): string[] =>
    Object.entries(rule).map(([key, value]) => `${key} = ${JSON.stringify(value)}`);
  return rules.flatMap((rule) => ['[[rule]]', ...table(rule), '']).join('\n');
}

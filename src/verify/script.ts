import { delimiter } from 'node:path';
import { findProgram } from '../process/find.ts';

/** A line that is not a whole command by itself. */
const GOES_ON = /<<|(?:\\|&&|\|)\s*$|^\s*(?:if|for|while|until|case|function|set)\b|[({]\s*$/m;
const PIPE = /(?<!\|)\|(?!\|)\s*(\S*)/g;
/** These read all of their input and judge none of it. */
const PASSES_ON = /^(?:tee|cat|tail|sed|sort|uniq|tr|ts)$/;

/** A check's command, written so that no failure hides behind a later line or a pipe into `tee`. */
export async function failingLoudly(command: string): Promise<string> {
  const lines = command.split(/\r?\n/).filter((line) => /^\s*[^\s#]/.test(line));
  if (process.platform === 'win32') return lines.join(' && ');

  let script = command;
  // A script that reads exit codes says for itself what counts.
  if (lines.length > 1 && !command.includes('$?')) {
    const isQuoteOpen = (line: string): boolean =>
      /["']/.test(line.replace(/\\.|"(?:\\.|[^"\\])*"|'[^']*'/g, ''));
    script =
      GOES_ON.test(command) || lines.some(isQuoteOpen)
        ? `set -e\n${command}`
        : lines.map((line) => `{ ${line}\n} || exit`).join('\n');
  }
  const readers = [...command.matchAll(PIPE)].map(([, program]) => program!);
  if (readers.length === 0 || !readers.every((program) => PASSES_ON.test(program))) return script;
  const { path: bash } = await findProgram('bash');
  return bash ? `exec ${quoted(bash)} -o pipefail -c ${quoted(script)}` : script;
}

const quoted = (text: string): string => `'${text.replaceAll("'", String.raw`'\''`)}'`;

/** `env`, with a folder put first on Python's path. */
export function withPythonPath(
  folder: string | undefined,
  env: Record<string, string> = {},
): Record<string, string> {
  const path = [folder, env.PYTHONPATH ?? process.env.PYTHONPATH].filter(Boolean).join(delimiter);
  return folder ? { ...env, PYTHONPATH: path } : env;
}

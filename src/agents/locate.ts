import { delimiter, dirname } from 'node:path';
import { RalphError } from '../errors.ts';
import { findProgram } from '../process/find.ts';
import { runProcess } from '../process/run.ts';

export interface Program {
  path: string;
  /** What it needs added to Ralph's environment. */
  env: Record<string, string>;
}

const VERSION_MS = 20_000;
const FIRST_WORD = /^(?:"([^"$`\\]+)"|'([^']+)'|([^\s"'$`\\=;&|<>(){}~*?#!]+))(?:\s|$)/;

/** Throws a RalphError that says where it looked, followed by `advice`. */
export async function locate(name: string, advice: string): Promise<Program> {
  const { path, searched } = await findProgram(name);
  if (path) return programAt(path, searched);
  throw new RalphError(
    'no_agent',
    `There is no program "${name}". ${advice}\nLooked in: ${searched.join(', ')}`,
  );
}

/** Found off Ralph's PATH, a program needs the PATH that it was found on: its `node` is there too. */
export function programAt(path: string, searched: string[]): Program {
  const onPath = process.env.PATH?.split(delimiter).includes(dirname(path));
  return { path, env: onPath ? {} : { PATH: [dirname(path), ...searched].join(delimiter) } };
}

/** Makes sure that a shell command's program exists, where the command is plain enough to tell. Gives its `env`. */
export async function locateCommand(command: string, root: string): Promise<Program['env']> {
  const name = FIRST_WORD.exec(command)?.slice(1).find(Boolean);
  if (!name || process.platform === 'win32') return {};
  const args = ['-c', 'command -v -- "$1"', 'sh', name];
  const { exitCode } = await runProcess({ command: { file: '/bin/sh', args }, cwd: root });
  if (exitCode === 0) return {};
  const advice = `Check the agent command: ${command}`;
  if (name.includes('/')) throw new RalphError('no_agent', `There is no program "${name}". ${advice}`);
  return (await locate(name, advice)).env;
}

export async function versionOf({ path, env }: Program): Promise<string | null> {
  let output = '';
  await runProcess({
    command: { file: path, args: ['--version'] },
    cwd: dirname(path),
    env,
    timeoutMs: VERSION_MS,
    onOutput(chunk, stream) {
      if (stream === 'stdout' && output.length < 1000) output += chunk.toString();
    },
  });
  return /\d+\.\d+\.\d+(?:-[\w.]*\w)?/.exec(output.slice(0, 1000))?.[0] ?? null;
}

/** A shell command with `args` after it, each kept as one word. */
export function withArguments(command: string, args: string[]): string {
  const quote = (arg: string): string =>
    process.platform === 'win32' ? `"${arg.replaceAll('"', '""')}"` : `'${arg.replaceAll("'", `'\\''`)}'`;
  return [command, ...args.map(quote)].join(' ');
}

import { isAbsolute, relative, resolve, sep } from 'node:path';
import type { AgentRequest, Denial } from './types.ts';

/** What an agent may do besides reading and editing in the workspace. */
export interface Permissions {
  /** Simple commands, each of which may be given further arguments. */
  commands: string[];
  /** Rules in the agent's own terms, such as a tool's name. */
  tools: string[];
}

const ALWAYS = ['git status', 'git diff'];
const TOOL = 'tool:';
const FILE_COMMAND = /^(rm|rmdir|mv|mkdir)( -[rfpv]+)*( [\p{L}\p{N}_./@+][\p{L}\p{N}_./@+-]*)+$/u;
const QUOTED = String.raw`'[^']*'|"(?:[^"\\]|\\.)*"|\\.`;
const SIMPLE_COMMAND = new RegExp(String.raw`(?:${QUOTED}|[<>]&|&>|[^;&|()\n])+`, 'gs');
const QUOTED_OR_REDIRECTION = new RegExp(String.raw`(${QUOTED})|(?:(?<!\S)\d|&)?[<>]{1,2}&? ?[^\s'"]+`, 'gs');

export function permissionsFor({ commands, preferences }: AgentRequest): Permissions {
  const isTool = (rule: string): boolean => rule.startsWith(TOOL);
  const lines = [...ALWAYS, ...commands, ...preferences.allow.filter((rule) => !isTool(rule))];
  return {
    commands: [...new Set(lines.flatMap(simpleCommands).map(withoutRedirections))].filter(Boolean),
    tools: preferences.allow.filter(isTool).map((rule) => rule.slice(TOOL.length)),
  };
}

/** Agents judge each part of `a && b | c` by itself. */
function simpleCommands(line: string): string[] {
  return (line.match(SIMPLE_COMMAND) ?? []).map((part) => part.trim()).filter(Boolean);
}

/** For an agent that leaves the decision to Ralph: whether every part of a command line is allowed. */
export function mayRun(request: AgentRequest, line: string): boolean {
  if ([...request.commands, ...request.preferences.allow].includes(line.trim())) return true;
  // Substitutions and redirections to files can do what no prefix shows.
  if (/[`$<>]/.test(line.replace(/2>&1|2?> ?\/dev\/null(?!\S)/g, ''))) return false;
  const { commands } = permissionsFor(request);
  const parts = simpleCommands(line).map(withoutRedirections);
  // After a `cd` that a check allows, relative paths would mean something else.
  const moved = parts.some((part) => part.startsWith('cd '));
  const allowed = (part: string): boolean =>
    commands.some((command) => `${part} `.startsWith(`${command} `)) ||
    (!moved && changesOwnFiles(request, part));
  return parts.length > 0 && parts.every(allowed);
}

/** A command without the `NAME=value` words before its program. */
export function withoutVariables(command: string): string {
  return command.replace(/^(\w+=("[^"]*"|'[^']*'|[^\s"']*)\s+)+/, '');
}

export function commandDenial(command: string): Denial {
  return { action: `Run ${command}`, rule: command, edit: false };
}

/** `rule` is in the agent's own terms. */
export function toolDenial(action: string, rule: string, edit = false): Denial {
  return { action, rule: TOOL + rule, edit };
}

export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, resolve(folder, path));
  return way.split(sep)[0] !== '..' && !isAbsolute(way);
}

/** Whether `path` is the agent's to change: in the workspace, and neither git's nor a log. */
export function isEditable({ root, logFolder }: AgentRequest, path: string): boolean {
  const full = resolve(root, path);
  const inGit = relative(root, full).toLowerCase().split(sep).includes('.git');
  return isInside(root, full) && !inGit && !isInside(logFolder, full);
}

function changesOwnFiles(request: AgentRequest, command: string): boolean {
  if (!FILE_COMMAND.test(command)) return false;
  const paths = command.split(' ').slice(1);
  return paths.every((path) => isEditable(request, path) && resolve(request.root, path) !== request.root);
}

function withoutRedirections(command: string): string {
  return command.replace(QUOTED_OR_REDIRECTION, '$1').trim();
}

import * as z from 'zod';
import { plain } from './activity.ts';
import type { Activity } from './types.ts';

export interface ToolUse {
  kind: Activity['kind'];
  name: string;
  /** The file, command or address that it acts on. */
  target: string;
}

const MAX_TARGET = 8000;

/** The names that the CLIs give their tools and those tools' arguments. */
const KINDS: [Activity['kind'], RegExp][] = [
  ['read', /^(read|read_file|read_many_files|view|grep|grep_search|rg|glob|list|list_directory)$/i],
  ['edit', /^(edit|multiedit|notebookedit|write|write_file|replace|create|apply_patch)$/i],
  ['run', /^(bash|powershell|run_shell_command)$/i],
];
const TARGETS = [
  'command',
  'file_path',
  'filePath',
  'notebook_path',
  'pattern',
  'path',
  'dir_path',
  'url',
  'query',
];
const PATCHED_FILE = /^\*\*\* (?:Add|Update|Delete) File: (.+)/m;

/** Reduces the arguments of a tool call to what it acts on. A patch comes as text, alone or as `patchText`. */
export const toolTarget = z
  .union([z.record(z.string(), z.unknown()), z.string().transform((patchText) => ({ patchText }))])
  .catch({})
  .transform((input: Record<string, unknown>) => {
    const patched = typeof input.patchText === 'string' ? PATCHED_FILE.exec(input.patchText)?.[1] : undefined;
    const named = TARGETS.map((name) => input[name]).find((value) => typeof value === 'string');
    return plain(patched ?? named ?? '', MAX_TARGET);
  });

export function toolUse(name: string, target: string): ToolUse {
  return { kind: KINDS.find(([, names]) => names.test(name))?.[0] ?? 'tool', name, target };
}

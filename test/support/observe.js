import { execFileSync } from 'node:child_process';
import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { stateFolder } from './environment.js';
import { git, read } from './files.js';

/** Every file below `root` with its mode and bytes, leaving out `.git`. */
export function filesIn(root, prefix = '') {
  const entries = readdirSync(join(root, prefix)).filter((name) => name !== '.git');
  return Object.assign(
    {},
    ...entries.map((name) => {
      const file = join(root, prefix, name);
      const info = lstatSync(file);
      if (info.isDirectory()) return filesIn(root, `${prefix}${name}/`);
      const content = info.isSymbolicLink() ? `-> ${readlinkSync(file)}` : readFileSync(file, 'latin1');
      return { [prefix + name]: `${info.mode.toString(8)} ${content}` };
    }),
  );
}

/** All of a repository that Ralph must leave alone. */
export function gitState(root) {
  const file = (name) =>
    existsSync(join(root, '.git', name)) ? readFileSync(join(root, '.git', name), 'latin1') : null;
  return {
    files: ['HEAD', 'index', 'config'].map(file),
    refs: git(root, 'for-each-ref'),
    objects: git(root, 'cat-file', '--batch-all-objects', '--batch-check'),
  };
}

/** The folder with Ralph's records of `root`, if there is one. */
export function recordsOf(root) {
  const projects = join(stateFolder(), 'projects');
  const all = existsSync(projects) ? readdirSync(projects).map((key) => join(projects, key)) : [];
  return all.find((records) => existsSync(join(records, 'folder')) && read(records, 'folder') === root);
}

export const runFolder = (root, runId) => join(recordsOf(root), 'runs', runId);

export function eventsIn(folder) {
  return readFileSync(join(folder, 'journal.jsonl'), 'utf8')
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}

/** The command lines of living processes that hold `text`. */
export function processesNaming(text) {
  const [program, ...args] =
    process.platform === 'win32'
      ? ['powershell', '-NoProfile', '-Command', '(Get-CimInstance Win32_Process).CommandLine']
      : ['ps', '-A', '-ww', '-o', 'args='];
  return execFileSync(program, args, { encoding: 'utf8' })
    .split('\n')
    .filter((line) => line.includes(text));
}

import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { eventually, read } from './files.js';

/** Asks `ps`, so that tests do not rest on the code under test. */
const stateOf = (pid) =>
  spawnSync('ps', ['-o', 'state=', '-p', String(pid)], { encoding: 'utf8' }).stdout.trim();

/** A zombie is dead. */
export const isRunning = (pid) => /^[^Z]/.test(stateOf(pid));
export const isHalted = (pid) => stateOf(pid).startsWith('T');

/** Waits for a process to write its id, and a newline, to a file. */
export async function pidIn(root, file) {
  return Number(
    await eventually(() => existsSync(join(root, file)) && /^\d+\n/.exec(read(root, file))?.[0], file),
  );
}

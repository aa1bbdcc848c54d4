import { lstat, realpath } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { ignoreMissing } from '../../errors.ts';
import { isEditable, isInside } from '../permissions.ts';
import type { AgentRequest } from '../types.ts';
import { Mistake } from './errors.ts';

/**
 * Where `path` really is, once links are followed, if the agent may use it. `unlink` is for renaming and
 * deleting, which act on a link itself.
 */
export async function confine(
  request: AgentRequest,
  path: string,
  use: 'read' | 'write' | 'unlink',
): Promise<string> {
  const [root, logFolder] = await Promise.all([follow(request.root), follow(request.logFolder)]);
  const full = resolve(root, path);
  const real = use === 'unlink' ? join(await follow(dirname(full)), basename(full)) : await follow(full);

  if (use === 'read' && isInside(logFolder, real)) return real;
  if (isEditable({ ...request, root, logFolder }, real) && (use === 'read' || real !== root)) return real;
  throw new Mistake(
    `${path} is out of bounds. Use files inside the workspace and outside .git. Logs are read-only.`,
  );
}

/** `realpath`, for a path whose end need not exist yet. */
async function follow(path: string): Promise<string> {
  const real = await realpath(path).catch(ignoreMissing);
  if (real) return real;
  if (await lstat(path).catch(ignoreMissing)) throw new Mistake(`${path} is a link that leads nowhere.`);
  return dirname(path) === path ? path : join(await follow(dirname(path)), basename(path));
}

import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { PROJECT } from '../test/support/environment.js';

/** Copies the broken example into `parent` as a git repository of its own, and returns its path. */
export async function copyExample(parent, env) {
  const folder = join(parent, 'cart');
  await cp(join(PROJECT, 'example'), folder, { recursive: true });
  const run = execa({ cwd: folder, env, extendEnv: false });
  await run`git init -q -b main`;
  await run`git config user.name Example`;
  await run`git config user.email example@example.com`;
  await run`git add .`;
  await run`git commit -q -m ${'Add a cart with two bugs'}`;
  return folder;
}

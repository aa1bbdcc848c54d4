import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

/** A new folder holding `files`, given as `{ path: content }`. */
export function makeFolder(files = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'folder-')));
  writeFiles(root, files);
  return root;
}

/** A new git repository with `files` committed. */
export function makeRepo(files = {}) {
  const root = makeFolder(files);
  git(root, 'init', '-q', '-b', 'main');
  git(root, 'config', 'user.name', 'Test');
  git(root, 'config', 'user.email', 'test@example.com');
  git(root, 'add', '.');
  git(root, 'commit', '-q', '--allow-empty', '-m', 'Start');
  return root;
}

export function writeFiles(root, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
}

export const read = (root, path) => readFileSync(join(root, path), 'utf8');

export const git = (cwd, ...args) =>
  execFileSync('git', args, { cwd, encoding: 'utf8', stdio: 'pipe', maxBuffer: 1 << 28 }).trim();

/** Waits until `condition` gives a truthy value, and returns it. */
export async function eventually(condition, what = String(condition)) {
  for (let tries = 0; tries < 3000; tries++) {
    const value = await condition();
    if (value) return value;
    await sleep(20);
  }
  throw new Error(`Never happened: ${what}`);
}

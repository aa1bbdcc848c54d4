import { isUtf8 } from 'node:buffer';
import { lstat } from 'node:fs/promises';
import { relative, sep } from 'node:path';
import { RalphError, ignoreMissing } from '../errors.ts';

/**
 * A path relative to the workspace, with one character for each byte, as a file name need not be
 * text. Such strings also sort as git sorts. The workspace itself is ''.
 */
export type RawPath = string;

const NOT_ASCII = /[\x80-\uffff]/;

/** A byte that is not UTF-8 becomes a lone surrogate, which survives JSON and `toRaw`. */
const ESCAPE = 0xdc00;

export function toText(path: RawPath): string {
  return path.replace(/[\x80-\xff]+/g, (run) => {
    const bytes = Buffer.from(run, 'latin1');
    return isUtf8(bytes)
      ? bytes.toString()
      : String.fromCharCode(...Array.from(bytes, (byte) => ESCAPE + byte));
  });
}

export function toRaw(text: string): RawPath {
  return text.replace(/[^\0-\x7f]/gu, (character) =>
    /[\udc80-\udcff]/u.test(character)
      ? String.fromCharCode(character.charCodeAt(0) - ESCAPE)
      : Buffer.from(character).toString('latin1'),
  );
}

export const rawPathFrom = (folder: string, file: string): RawPath =>
  toRaw(relative(folder, file).replaceAll(sep, '/'));

/** The path as `node:fs` takes it. */
export function onDisk(root: string, path: RawPath): string | Buffer {
  if (!NOT_ASCII.test(path)) return `${root}/${path}`;
  return Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, 'latin1')]);
}

export const childOf = (folder: RawPath, name: string): RawPath => (folder ? `${folder}/${name}` : name);

export const parentOf = (path: RawPath): RawPath => path.slice(0, Math.max(0, path.lastIndexOf('/')));

export const nameOf = (path: RawPath): string => path.slice(path.lastIndexOf('/') + 1);

/** The folders between the workspace and `path`, outermost first. */
export function foldersAbove(path: RawPath): RawPath[] {
  const parent = parentOf(path);
  return parent ? [...foldersAbove(parent), parent] : [];
}

export function addWithParents(paths: Set<RawPath>, path: RawPath): void {
  for (let next = path; next && !paths.has(next); next = parentOf(next)) paths.add(next);
}

export const isGitName = (name: string): boolean => name.length === 4 && name.toLowerCase() === '.git';

export function isInWorkspace(path: RawPath): boolean {
  const names = path.split(process.platform === 'win32' ? /[\\/]/ : '/');
  return names.every((name) => name !== '' && name !== '.' && name !== '..' && !isGitName(name));
}

export function parsePath(text: string): RawPath {
  const path = toRaw(text);
  if (isInWorkspace(path)) return path;
  throw new RalphError('checkpoint', `${JSON.stringify(text)} is not the path of a file in the workspace.`);
}

/** Whether the way to `path` leads through real folders only, and so through no link. */
export async function isReachable(root: string, path: RawPath): Promise<boolean> {
  for (const folder of foldersAbove(path)) {
    const stats = await lstat(onDisk(root, folder)).catch(ignoreMissing);
    if (!stats?.isDirectory()) return false;
  }
  return true;
}

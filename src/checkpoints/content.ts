import type { Checkpoints, FileChange } from './types.ts';

/** A file's bytes, or null where it does not exist. */
export type Content = Buffer | null;

/** Reads one side of a `FileChange`. */
export async function contentOf(checkpoints: Checkpoints, blob: string | null): Promise<Content> {
  return blob === null ? null : checkpoints.readBlob(blob);
}

/** Neither build output nor ignored. */
export const isSource = ({ output, ignored }: FileChange): boolean => !output && !ignored;

export const pathsOf = (files: { path: string }[]): string[] => files.map(({ path }) => path);

export function sameContent(a: Content, b: Content): boolean {
  return a && b ? a.equals(b) : a === b;
}

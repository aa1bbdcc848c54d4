import type { Checkpoints } from './types.ts';

/** A file's bytes, or null where it does not exist. */
export type Content = Buffer | null;

/** Reads one side of a `FileChange`. */
export async function contentOf(checkpoints: Checkpoints, blob: string | null): Promise<Content> {
  return blob === null ? null : checkpoints.readBlob(blob);
}

export function sameContent(a: Content, b: Content): boolean {
  return a && b ? a.equals(b) : a === b;
}

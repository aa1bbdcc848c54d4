import type { Readable } from 'node:stream';

/** Calls `onLines` with the lines that each chunk completes. Only the first `maxLength` characters of a line are kept. */
export async function readLines(
  stream: Readable,
  maxLength: number,
  onLines: (lines: string[]) => void,
): Promise<void> {
  let open = '';
  const extend = (piece: string): string => open + piece.slice(0, maxLength - open.length);
  for await (const chunk of stream.setEncoding('utf8')) {
    const lines = (chunk as string).split('\n').map((piece) => {
      const line = extend(piece);
      open = '';
      return line;
    });
    open = lines.pop()!;
    if (lines.length > 0) onLines(lines);
  }
  if (open) onLines([open]);
}

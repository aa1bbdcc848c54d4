import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { onlyColours, type RawLine, splitLines } from '../../digest/lines.ts';
import { ignoreMissing } from '../../errors.ts';
import { clip } from '../../text.ts';
import { type Api, type Excerpt, LOG_PAGE, type Stretch } from '../../webview/protocol.ts';

const MAX_MATCHES = 200;
const MATCH_LENGTH = 400;
const NEWLINE = 0x0a;

/** One page from a side of a stretch. It ends at a line break, unless one line fills it. */
export async function readPage(file: string, stretch: Stretch, from: 'start' | 'end'): Promise<Excerpt> {
  const length = Math.min(stretch.endByte - stretch.startByte, LOG_PAGE.bytes);
  const start = from === 'start' ? stretch.startByte : stretch.endByte - length;
  const bytes =
    length > 0 ? await buffer(createReadStream(file, { start, end: start + length - 1 })) : Buffer.of();

  let edges = [0];
  while (edges.at(-1)! < bytes.length) edges.push(bytes.indexOf(NEWLINE, edges.at(-1)) + 1 || bytes.length);
  const cutsALine = edges.length > 2 && length < stretch.endByte - stretch.startByte;
  if (from === 'start') edges = edges.slice(0, cutsALine ? -1 : undefined).slice(0, LOG_PAGE.lines + 1);
  else edges = edges.slice(cutsALine ? 1 : 0).slice(-LOG_PAGE.lines - 1);

  const lines: Excerpt['lines'] = [];
  const splitter = splitLines((line) =>
    lines.push({ text: styled(line), startByte: start + edges[line.index]! }),
  );
  splitter.push(bytes.toString('utf8', edges[0], edges.at(-1)));
  splitter.end();
  return { startByte: start + edges[0]!, endByte: start + edges.at(-1)!, lines };
}

export async function readTail(file: string, knownBytes?: number): Promise<Excerpt | null> {
  const size = (await stat(file).catch(ignoreMissing))?.size ?? 0;
  return size === knownBytes ? null : readPage(file, { startByte: 0, endByte: size }, 'end');
}

/** The first lines that hold `query`, in any letter case. */
export async function searchLog(
  file: string,
  query: string,
  signal: AbortSignal,
): Promise<ReturnType<Api['search']>> {
  const wanted = query.toLowerCase();
  const lines: { text: string; number: number }[] = [];
  const splitter = splitLines((line) => {
    const at = line.text.toLowerCase().indexOf(wanted);
    if (at >= 0 && lines.length <= MAX_MATCHES)
      lines.push({ text: around(line, at), number: line.index + 1 });
  });
  for await (const chunk of createReadStream(file, { encoding: 'utf8', signal })) {
    splitter.push(chunk as string);
    if (lines.length > MAX_MATCHES) break;
  }
  splitter.end();
  return { lines: lines.slice(0, MAX_MATCHES), more: lines.length > MAX_MATCHES };
}

const styled = ({ text, coloured }: RawLine): string => (coloured ? onlyColours(coloured) : text);

function around(line: RawLine, at: number): string {
  if (line.text.length <= MATCH_LENGTH) return styled(line);
  const start = Math.max(at - MATCH_LENGTH / 4, 0);
  return clip((start > 0 ? '…' : '') + line.text.slice(start), MATCH_LENGTH);
}

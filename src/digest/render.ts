import type { Line } from './classify.ts';
import { ALARM, COMPARISON } from './formats/diagnostics.ts';
import { onlyColours } from './lines.ts';
import type { Digest, Omission } from './types.ts';

const LONGEST = 500;
const LONGEST_UNEXPLAINED = 240;
const MAX_INDENT = 16;
const DECORATION = /([-_=━⎯─.*])\1{5,}/g;

/** The most bytes that a line can take in the summary. */
export function sizeOf(line: Line, folder: string): number {
  const size = Buffer.byteLength(display(line, folder));
  // A long line's middle part depends on its neighbours, and may have wider characters.
  return line.text.length > LONGEST && /[^ -~]/.test(line.text) ? size + LONGEST : size;
}

/** A line as the summary shows it: in the tool's words, with less decoration, and clipped around what matters. */
function display(line: Line, folder: string, neighbour?: Line): string {
  // A task runner's prefix says which package complains.
  let text =
    line.role === 'failed' || line.role === 'error' || line.role === 'finding' ? line.text.trim() : line.body;
  if (line.role === 'frame') text = text.replace(`file://${folder}`, '').replace(folder, '');
  if (line.role === 'failed' || line.role === 'tally' || line.role === 'ending')
    text = text.replace(DECORATION, '$1$1$1');
  if (line.role === 'source' || line.role === 'failed')
    text = text.replace(/ {8,}/g, '  ').replace(/\^{6,}/, '^^^');
  const longest = line.role === 'log' || line.role === 'source' ? LONGEST_UNEXPLAINED : LONGEST;
  return (
    ' '.repeat(Math.min(line.indent, line.role === 'frame' ? 4 : MAX_INDENT)) +
    clip(text, longest, neighbour?.body)
  );
}

export interface RenderInput {
  lines: Line[];
  size: { lines: number; bytes: number };
  folder: string;
  /** What the note on omissions names, such as `{ 'passing tests': 12 }`. */
  leftOut: Record<string, number>;
  mask: (text: string) => string;
}

export function render({
  lines,
  size,
  folder,
  leftOut,
  mask,
}: RenderInput): Pick<Digest, 'summary' | 'styled' | 'omissions'> {
  const shown = lines.map((line, at) => display(line, folder, longNeighbour(lines, at)));
  const styled = lines.map((line, at) => withColours(line, shown[at] ?? ''));
  const omissions = gaps(lines, size);
  const note = omissions.length > 0 ? [noteOn(size.lines - lines.length, size.lines, leftOut)] : [];
  const summary = mask([...shown, ...note].join('\n'));
  const coloured = mask([...styled, ...note].join('\n'));
  return { summary, omissions, ...(coloured !== summary && { styled: coloured }) };
}

function noteOn(omitted: number, total: number, leftOut: Record<string, number>): string {
  const parts = Object.entries(leftOut).flatMap(([what, count]) => (count > 0 ? [`${what}: ${count}`] : []));
  return `[Left out: ${omitted} of ${total} lines${parts.length > 0 ? `; ${parts.join(', ')}` : ''}]`;
}

function gaps(lines: Line[], size: RenderInput['size']): Omission[] {
  const omissions: Omission[] = [];
  let [index, startByte] = [0, 0];
  [...lines, { index: size.lines, startByte: size.bytes, endByte: size.bytes }].forEach((line, before) => {
    const gap = { before, startByte, endByte: line.startByte, lines: line.index - index };
    // Blank lines are not worth a mention.
    if (gap.endByte - gap.startByte > 2 * gap.lines) omissions.push(gap);
    [index, startByte] = [line.index + 1, line.endByte];
  });
  return omissions;
}

/** A line that was shortened has lost the places of its colours, so it goes without. */
function withColours({ coloured, body }: Line, shown: string): string {
  if (!coloured || coloured.length > 8 * LONGEST || shown.trimStart() !== body) return shown;
  const own = onlyColours(coloured).replace(/^(?:\s|\x1b\[[\d;]*m)+|(?:\s|\x1b\[[\d;]*m)+$/g, (edge) =>
    edge.replace(/\s/g, ''),
  );
  if (own === body || own.replace(/\x1b\[[\d;]*m/g, '') !== body) return shown;
  return `${shown.slice(0, shown.length - body.length)}${own}\x1b[0m`;
}

function longNeighbour(lines: Line[], at: number): Line | undefined {
  return [lines[at + 1], lines[at - 1]].find((line) => line && line.body.length > LONGEST);
}

/** Keeps the start, the end, and in between the first difference from a similar line or else the first alarm. */
function clip(text: string, longest: number, similar?: string): string {
  if (text.length <= longest) return text;
  const [start, middle, end] = [longest * 0.45, longest * 0.4, longest * 0.15].map(Math.floor) as [
    number,
    number,
    number,
  ];
  const alarm = text.slice(start).search(new RegExp(`${COMPARISON.source}|${ALARM.source}`, 'i'));
  const focus = (similar && firstDifference(text, similar)) || start + Math.max(alarm, 0);
  const from = Math.min(Math.max(focus - (middle >> 1), start), text.length - end - middle);
  const clipped = `${text.slice(0, start)}${from > start ? '…' : ''}${text.slice(from, from + middle)}…${text.slice(-end)}`;
  return Buffer.from(clipped).toString();
}

/** Where `text` departs from a line that has another label and then the same start. */
function firstDifference(text: string, similar: string): number | undefined {
  const SAMPLE = 40;
  let other = similar.indexOf(text.slice(SAMPLE, 2 * SAMPLE), SAMPLE / 2);
  if (other < 0) return undefined;
  let at = SAMPLE;
  while (at < text.length && text[at] === similar[other++]) at++;
  return at;
}

import type { Source } from './source.ts';

export interface Line {
  number: number;
  /** In columns, with tab stops of four. */
  indent: number;
  /** The offset of `text` in the file. */
  start: number;
  /** Without indentation and trailing space. */
  text: string;
  /** It is part of a fenced code block. */
  code: boolean;
}

const FENCE = /^(?:(?:[-*+]|\d+[.)])\s+)?(`{3,}(?=[^`]*$)|~{3,})/;
const OPEN_BOX = /^\S{1,10}\s+\[ \]/;

/** The lines of a Markdown file, without those of HTML comments. */
export function markdownLines(source: Source): Line[] {
  const all = source.starts.map((_, index) => lineOf(source, index));
  const lines: Line[] = [];
  for (let index = 0; index < all.length; index++) {
    const opener = all[index]!;
    const fence = FENCE.exec(opener.text)?.[1];
    if (!fence && !opener.text.startsWith('<!--')) {
      lines.push(opener);
      continue;
    }

    const closes = (line: Line): boolean =>
      fence ? closesFence(line, opener, fence) : line.text.includes('-->');
    const first = index;
    while (index < all.length && !closes(all[index]!)) index++;
    const block = all.slice(first, index + 1);
    if (index === all.length && block.some(({ text }) => OPEN_BOX.test(text))) {
      const what = fence ? 'code fence' : 'comment';
      throw source.problem(opener.number, `this ${what} is never closed, and hides the tasks after it.`);
    }
    if (fence) for (const line of block) lines.push({ ...line, code: true });
  }
  return lines;
}

function lineOf({ text: whole, starts }: Source, index: number): Line {
  const raw = whole.slice(starts[index], starts[index + 1]).trimEnd();
  const text = raw.trimStart();
  const lead = raw.length - text.length;
  let indent = 0;
  for (const space of raw.slice(0, lead)) indent += space === '\t' ? 4 - (indent % 4) : 1;
  return { number: index + 1, indent, start: starts[index]! + lead, text, code: false };
}

function closesFence(line: Line, opener: Line, fence: string): boolean {
  const column = opener.indent + opener.text.indexOf(fence);
  return (
    line !== opener && line.indent < column + 4 && line.text.startsWith(fence) && /^(`+|~+)$/.test(line.text)
  );
}

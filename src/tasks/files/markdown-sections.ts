import type { Line } from './markdown-lines.ts';

export interface Section {
  level: number;
  name: string;
  optional: boolean;
}

/** A line in bold, or one that ends in a colon, heads what follows until the next of any kind. */
export const LABEL_LEVEL = 7;

const KINDS =
  'tasks?|items?|features?|enhancements?|improvements?|work|ideas?|extras?|goals?|plans?|steps?|considerations?|' +
  'additions?|extensions?|polish|roadmap|releases?|versions?|phases?|requirements?|scope';
/** The whole of a name or of a part of it, so that "Optional chaining" and "Future-proofing" stay required. */
const OPTIONAL = new RegExp(`^(optional|future|nice to haves?)( (${KINDS}))?$`);

/** The sections that are open after `line`, if it is a heading. */
export function enterSection(open: Section[], line: Line, next: Line | undefined): Section[] | undefined {
  const heading = headingOf(line.text, next?.text ?? '');
  if (!heading) return undefined;
  const parents = open.filter(({ level }) => level < heading.level);
  const optional =
    parents.at(-1)?.optional || heading.name.split(/[:,/|&()[\]—–]| - | and /).some(saysOptional);
  return [...parents, { ...heading, optional }];
}

function headingOf(text: string, next: string): { level: number; name: string } | undefined {
  const hashes = /^#{1,6}(?=\s|$)/.exec(text)?.[0];
  if (hashes) return { level: hashes.length, name: text.slice(hashes.length).replace(/\s#+$/, '').trim() };
  if (text && /^(==+|--+)$/.test(next)) return { level: next.startsWith('=') ? 1 : 2, name: text };
  if (/^(\*\*|__).+\1$|:$/.test(text)) return { level: LABEL_LEVEL, name: text };
}

function saysOptional(part: string): boolean {
  return OPTIONAL.test(
    part
      .toLowerCase()
      .match(/\p{L}+/gu)
      ?.join(' ') ?? '',
  );
}

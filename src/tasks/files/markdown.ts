import { type Line, markdownLines } from './markdown-lines.ts';
import { enterSection, LABEL_LEVEL, type Section } from './markdown-sections.ts';
import type { Source } from './source.ts';
import type { Entry } from './types.ts';

const MARKER = String.raw`(?:[-*+•]|\d{1,9}[.)])`;
const LIST_ITEM = new RegExp(String.raw`^${MARKER}(\s|\[|$)`);
/** Up to the bracket, the mark, and the title. A link such as `[x](url)` is no checkbox. */
const CHECKBOX = new RegExp(String.raw`^(${MARKER}\s*\[)([^\]]{0,3})\](?![([])(.*)$`, 's');
const VERIFY = new RegExp(String.raw`^(?:${MARKER}\s+)?[*_]{0,2}verify[*_]{0,2}:(?:\*\*|__)?(.+)$`, 'is');
const CODE_OR_COMMENT = /(`[^`]*`)|<!--(?:(?!<!--).)*?-->/g;

/** `[~]` and `[/]` mean in progress. The second x is Cyrillic. */
const MARKS = { open: /^[~/]?$/, done: /^[xх×✓✔✅]\uFE0F?$/iu, blocked: /^!$/ };

/**
 * The checkboxes of a Markdown file. What is indented under one, more checkboxes too, is its details.
 * It goes by indentation where CommonMark is stricter, so that a list indented with tabs is not code.
 */
export function* markdownEntries(source: Source): Generator<Entry> {
  const lines = markdownLines(source);
  let sections: Section[] = [];
  for (let index = 0; index < lines.length; index++) {
    const line = lines[index]!;
    if (line.code) continue;
    if (!LIST_ITEM.test(line.text)) {
      sections = enterSection(sections, line, lines[index + 1]) ?? sections;
      continue;
    }
    const box = checkboxOf(line, source);
    if (!box) continue;
    const first = index + 1;
    while (belongsTo(line, lines, index + 1)) index++;
    yield Object.assign(box, describe(lines.slice(first, index + 1), sections), {
      dependsOn: [],
      line: line.number,
    });
  }
}

function checkboxOf(
  line: Line,
  source: Source,
): Pick<Entry, 'title' | 'done' | 'blocked' | 'mark'> | undefined {
  const [, lead = '', inside = '', rest = ''] = CHECKBOX.exec(line.text) ?? [];
  const title = withoutComments(rest).replace(/\s+/g, ' ').trim();
  if (!title) return undefined;

  const mark = inside.normalize('NFKC').trim();
  if (!Object.values(MARKS).some((known) => known.test(mark))) {
    // A letter or a number is a label or a footnote. A sign is a state that only its writer knows.
    if (!/^[\p{P}\p{S}]$/u.test(mark)) return undefined;
    throw source.problem(line.number, `the mark [${mark}] is unknown. Use [ ], [x], [~], [/] or [!].`);
  }
  const start = line.start + lead.length;
  return {
    title,
    done: MARKS.done.test(mark),
    blocked: MARKS.blocked.test(mark),
    mark: (done) => ({ start, end: start + inside.length, text: done ? 'x' : ' ' }),
  };
}

function belongsTo(item: Line, lines: Line[], index: number): boolean {
  const [previous, line] = [lines[index - 1]!, lines[index]];
  if (!line) return false;
  if (!line.text || line.indent >= item.indent + 2 || (line.code && previous.code)) return true;
  // A wrapped line need not be indented.
  const startsBlock = line.code || LIST_ITEM.test(line.text) || /^[-=*_<>|]/.test(line.text);
  return previous.text !== '' && !startsBlock && !enterSection([], line, lines[index + 1]);
}

function describe(
  body: Line[],
  sections: Section[],
): Pick<Entry, 'details' | 'checks' | 'optional' | 'context'> {
  const margin = body.reduce((least, { text, indent }) => (text ? Math.min(least, indent) : least), Infinity);
  const checks: string[][] = [];
  const prose: string[] = [];
  for (const { text, indent, code } of body) {
    const visible = code ? text : withoutComments(text).trimEnd();
    const command = code ? undefined : VERIFY.exec(visible)?.[1]?.trim();
    if (command) checks.push(commandsIn(command));
    else prose.push(visible && ' '.repeat(indent - margin) + visible);
  }

  // The file's own title says nothing about one task.
  const section = sections.findLast(({ level }) => level > 1 && level < LABEL_LEVEL)?.name;
  return {
    details: [prose.join('\n').replace(/^\n+/, '').trimEnd(), section && `Section: ${section}`]
      .filter(Boolean)
      .join('\n\n'),
    checks: checks.flat(),
    optional: sections.at(-1)?.optional ?? false,
    context: section ?? '',
  };
}

/** "`a` and `b` pass" is two commands. Text that does not start with a backtick is one. */
function commandsIn(text: string): string[] {
  const spans = text.startsWith('`') ? [...text.matchAll(/(``?)(.+?)\1/g)] : [];
  return spans.length > 0 ? spans.map((span) => span[2]!.trim()) : [text];
}

function withoutComments(text: string): string {
  return text.replace(CODE_OR_COMMENT, '$1');
}

import { type Block, explains } from './blocks.ts';
import { type Line, unmarked } from './classify.ts';
import { LIBRARY } from './formats/diagnostics.ts';

/** The lines of a block, by what they give. */
export interface Parts {
  message: Line[];
  /** The project's own, innermost first. */
  frames: Line[];
  /** Only the lines that the tool marks. */
  source: Line[];
  notes: Line[];
  /** Plain lines within a test's message, and after any message. They may be unrelated output. */
  within: Line[];
  after: Line[];
}

type Part = 'message' | 'frames' | 'source' | 'notes' | 'plain' | 'nothing';

const PLAIN_RUN = 3;
const MAX_WITHIN = 12;
const NUMBERED = /^(?:=> *)?(\d+):(?: |$)/;
const HAS_NUMBER = /^[>❯]? *\d/;
const UNDERLINE = /^(?:[|│┃┆╵╷·] *)*[\^~─┬━-]/;

export function toParts(block: Block): Parts {
  const { head, lines, tier } = block;
  const parts: Parts = { message: [], frames: [], source: [], notes: [], within: [], after: [] };
  let plain: Line[] = [];
  let adjoining = true;

  /** Plain lines belong to the message if more of the complaint follows them. */
  function adoptPlain(): void {
    const adopted = parts.within.length < MAX_WITHIN ? plain.slice(-PLAIN_RUN) : [];
    parts.message.push(...adopted);
    if (tier === 'test') parts.within.push(...adopted);
  }

  // pytest marks what went wrong with an E, in all but its plainest tracebacks.
  const only = lines.some(({ body }) => body.startsWith('E ')) ? head.rule?.explains : undefined;
  let afterNote = false;
  lines.forEach((line, at) => {
    if (line.role === 'blank') {
      adjoining = tier === 'test' && parts.message.length + parts.frames.length + plain.length === 0;
      return;
    }
    afterNote ||= line.role === 'note' && tier !== 'test';
    let part = only && !only.test(line.body) ? markedSource(line) : partOf(block, at, parts.frames[0]);
    if (part === 'plain' && only) part = 'message';
    if (part === 'plain' && head.rule?.paragraph && adjoining) part = 'message';
    // What follows a compiler's note explains the note.
    if (part === 'nothing' || (afterNote && part !== 'notes')) return;
    if (part === 'plain') {
      if (adjoining || line.index < head.index) plain.push(line);
      return;
    }
    if (part === 'message' || parts.frames.length === 0) adoptPlain();
    parts[part].push(line);
    plain = [];
    adjoining = part === 'message' || tier === 'test' || parts.frames.length === 0;
  });
  if (head.rule?.section && parts.message.length === 0) adoptPlain();
  else parts.after = plain.slice(0, PLAIN_RUN);
  return { ...parts, frames: innermostFirst(parts.frames, head) };
}

function partOf({ head, lines }: Block, at: number, firstFrame: Line | undefined): Part {
  const [previous, line, next] = [lines[at - 1], lines[at], lines[at + 1]];
  if (!line || line === head) return 'nothing';
  const { role } = line;
  const body = unmarked(line.body);
  if (role === 'failed' || role === 'start' || role === 'log' || role === 'library') return 'nothing';
  const introduced = previous?.body.endsWith(':') === true;

  const number = line.indent > 0 ? NUMBERED.exec(body)?.[1] : undefined;
  if (number) return body.startsWith('=>') || firstFrame?.body.endsWith(`:${number}`) ? 'source' : 'nothing';
  if (role === 'note') return LIBRARY.test(body) ? 'nothing' : 'notes';
  if (role === 'text' && introduced && previous.role === 'note') return 'notes';
  if (role === 'frame' || role === 'pointer') return 'frames';

  const underlined = next?.role === 'source' && UNDERLINE.test(unmarked(next.body));
  if (role === 'source') {
    if (!/\p{L}/u.test(body)) return 'nothing';
    if (!HAS_NUMBER.test(body)) return 'message';
    return underlined || /^[>❯]/.test(body) ? 'source' : 'nothing';
  }
  if (underlined || /^\^[-^]* \w/.test(next?.body ?? '') || quotesCode(previous, line)) {
    return previous?.role === 'library' ? 'nothing' : 'source';
  }
  return introduced || explains(line, head) ? 'message' : 'plain';
}

function markedSource({ body }: Line): Part {
  return body.startsWith('>') ? 'source' : 'nothing';
}

/** A traceback quotes each frame's code below it. */
function quotesCode(frame: Line | undefined, line: Line): boolean {
  return !!frame && line.indent > frame.indent && /^File "|:\d+: in \S+$/.test(frame.body);
}

function innermostFirst(frames: Line[], head: Line): Line[] {
  if (frames.length < 2) return frames;
  // Python lists the innermost call last, and TAP starts with where the test is declared.
  const ordered = head.rule?.explains || frames[0]?.body.startsWith('File "') ? frames.toReversed() : frames;
  const calls = ordered.filter(({ body }) => !body.startsWith('location:'));
  return [...new Map(calls.map((line) => [line.body.replace(/^at:? | \+0x\w+$/g, ''), line])).values()];
}

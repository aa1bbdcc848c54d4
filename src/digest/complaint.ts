import { type Block, explains, type Tier } from './blocks.ts';
import { TIMING } from './census.ts';
import { keep, type Line, unmarked } from './classify.ts';
import { COMPARISON, LIBRARY } from './formats/diagnostics.ts';
import { detach } from './lines.ts';
import { addHashes, hashOf, normalise, placeIn } from './normalise.ts';

/** How much a line is worth: it names the failure, is needed for the fix, helps, or fills spare room. */
export type Worth = 'head' | 'needed' | 'helpful' | 'spare';

export interface Pick {
  line: Line;
  worth: Worth;
}

/** What a block says. */
export interface Complaint {
  tier: Tier;
  head: Line;
  picks: Pick[];
  /** Lines that may be its message or may be unrelated output. */
  doubtful: Line[];
  /** Those of them that, if they prove rare, tell this failure from another. */
  distinctive: Line[];
  /** Of what went wrong, and of that together with who and where. */
  cause: number;
  hash: number;
  /** Whether it gives more than a name. */
  detailed: boolean;
  compares: boolean;
  message: string;
  expected: string | undefined;
  actual: string | undefined;
  place: { file: string; line: number } | undefined;
}

interface Parts {
  message: Line[];
  frames: Line[];
  source: Line[];
  notes: Line[];
  /** Plain lines within the message, and after it. */
  within: Line[];
  after: Line[];
}

const TELLING = /^(?:E +)?[-+<>](?![-+])|^E /;
const GUTTER = /^(?:[>❯] *)?\d* *[|│┃┆╵╷·]/;
const UNDERLINE = /^[|│┃┆╵╷·]? *[\^~─┬━-]+[\^~─┬━ -]*/;
const TEST_PATH = /test|spec/i;

export function toComplaint(block: Block, folders: string[]): Complaint {
  const { head, heading, tier } = block;
  const parts = split(block);
  const { message, frames, notes, within, after } = parts;
  const detailed =
    message.length + frames.length > 0 || COMPARISON.test(head.body.replace(/^.*?(?:: | - |$)/, ''));
  const hashLine = (line: Line): number =>
    hashOf(normalise(unmarked(line.role === 'failed' ? line.body.replace(TIMING, '') : line.body), folders));
  const sumOf = (lines: Line[]): number => [...new Set(lines.map(hashLine))].reduce(addHashes, 0);
  const title = block.lines.filter((line) => line === head || line.role === 'failed');
  const who = sumOf(heading && tier !== 'test' ? [heading, ...title] : title);
  // In order: swapping two lines of a diff, or the values of two tests, makes another failure.
  const cause = hashOf([...new Set(message.filter((line) => !within.includes(line)).map(hashLine))].join());
  const said = [...(tier === 'test' && message.length > 0 ? [] : [head]), ...message];
  const texts = said.slice(0, 40).map((line) => unmarked(line.body).replace(/^E +/, '').slice(0, 500));
  return {
    tier,
    head,
    picks: pick(block, title, parts),
    doubtful: [...within, ...after],
    distinctive: detailed && tier === 'test' ? within : [...within, ...after],
    cause,
    hash: hashOf(`${who} ${cause} ${sumOf([...frames.slice(0, 1), ...notes])}`),
    detailed,
    compares: texts.some((text) => COMPARISON.test(text)),
    message: detach(texts.slice(0, 6).join('\n')),
    ...valuesIn(texts),
    place: placeOf(block, parts),
  };
}

/** Makes a complaint safe to keep for long, with its lines or without. */
export function retain(complaint: Complaint, withLines: boolean): Complaint {
  keep(complaint.head);
  if (!withLines) return { ...complaint, picks: [], doubtful: [], distinctive: [], message: '' };
  for (const { line } of complaint.picks) keep(line);
  return complaint;
}

function split({ head, lines, tier }: Block): Parts {
  const parts: Parts = { message: [], frames: [], source: [], notes: [], within: [], after: [] };
  const only = head.rule?.explains;
  let pending: Line[] = [];
  let adjoining = true;
  let afterNote = false;
  const adopt = (): void => {
    const adopted = parts.within.length < 12 ? pending.slice(-3) : [];
    parts.message.push(...adopted);
    if (tier === 'test') parts.within.push(...adopted);
    pending = [];
  };
  lines.forEach((line, index) => {
    const [previous, next] = [lines[index - 1], lines[index + 1]];
    const { role, body } = line;
    if (line === head || role === 'failed' || role === 'start' || role === 'log' || role === 'library')
      return;
    if (role === 'blank') {
      adjoining = parts.message.length + parts.frames.length + pending.length === 0 && tier === 'test';
      return;
    }
    if (only && !only.test(body) && !(previous && /^(?:Expected|Got):$/.test(previous.body))) {
      if (body.startsWith('>')) parts.source.push(line);
      return;
    }
    const underlined =
      next?.role === 'source' &&
      !/^[>❯]? *\d/.test(next.body) &&
      UNDERLINE.test(next.body.replace(/^[|│] +(?=[|│])/, ''));
    if (role === 'note') {
      afterNote = true;
      if (!LIBRARY.test(body)) parts.notes.push(line);
    } else if (previous?.role === 'note' && previous.body.endsWith(':') && role === 'text') {
      parts.notes.push(line);
    } else if (role === 'frame' || role === 'pointer') {
      if (!afterNote || tier === 'test') parts.frames.push(line);
    } else if (role === 'source') {
      const labelled = !/^[>❯]? *\d/.test(body) && /\p{L}/u.test(body);
      if (afterNote) return;
      if (labelled) parts.message.push(line);
      else if ((underlined || /^[>❯]/.test(body)) && /\w/.test(body.replace(GUTTER, '')))
        parts.source.push(line);
    } else if (underlined || /^\^[-^]* \w/.test(next?.body ?? '') || quotesCode(previous, line)) {
      if (previous?.role !== 'library' && !afterNote) parts.source.push(line);
    } else if (
      only ||
      explains(line, head) ||
      previous?.body.endsWith(':') ||
      (head.rule?.paragraph && adjoining)
    ) {
      if (afterNote && tier !== 'test') return;
      adopt();
      parts.message.push(line);
      adjoining = true;
      return;
    } else {
      if (adjoining || line.index < head.index) pending.push(line);
      return;
    }
    if (parts.frames.length <= 1) adopt();
    pending = [];
    adjoining = tier === 'test' || parts.frames.length === 0 || head.rule?.paragraph === true;
  });
  if (head.rule?.section && parts.message.length === 0) adopt();
  parts.after = pending.slice(0, 3);
  // Python lists the innermost call last.
  if (only || parts.frames[0]?.body.startsWith('File "')) parts.frames.reverse();
  if (parts.frames.length > 1 && parts.frames[0]?.body.startsWith('location:')) parts.frames.shift();
  parts.frames = [
    ...new Map(parts.frames.map((line) => [line.body.replace(/^at:| \+0x\w+$/g, 'at'), line])).values(),
  ];
  return parts;
}

/** A traceback quotes each frame's code below it. */
function quotesCode(frame: Line | undefined, line: Line): boolean {
  return !!frame && line.indent > frame.indent && /^File "|:\d+: in \S+$/.test(frame.body);
}

function pick({ heading, tier, head, lines }: Block, title: Line[], parts: Parts): Pick[] {
  const { message, frames, source, notes, after } = parts;
  const telling = message.filter(
    (line) => (line.role !== 'text' && line.role !== 'heading') || TELLING.test(line.body),
  );
  const inTest = frames.find((line) =>
    TEST_PATH.test(placeIn(line.body)?.file.split(/[/\\]/).slice(-2).join() ?? ''),
  );
  const raised = message.findLast((line) => line.role === 'exception');
  // Where the output of several tests is mixed, the line that started this one tells whose it is.
  const start =
    lines[0]?.role === 'start' && head.index - lines[0].index > lines.length ? lines[0] : undefined;
  const as = (worth: Worth, lines: (Line | undefined)[]): Pick[] =>
    lines.filter((line) => line !== undefined).map((line) => ({ line, worth }));
  const picks = [
    ...as('head', heading?.rule?.heads && frames.length > 0 ? title : [heading, ...title]),
    ...as('needed', [...message.slice(0, 3), ...telling.slice(0, 8), raised, frames[0], inTest, start]),
    ...as(message.length === 0 ? 'needed' : 'helpful', after),
    ...as('helpful', [
      ...telling.slice(0, 30),
      ...message.slice(0, 12),
      ...frames.slice(0, 3),
      ...source.slice(-3),
    ]),
    ...as('helpful', notes.slice(0, notes[0]?.body.endsWith(':') ? 2 : 1)),
    ...as('spare', [...message.slice(0, 40), ...notes.slice(0, 3), ...frames.slice(0, 6)]),
  ];
  const seen = new Set<Line>();
  return picks.filter(({ line }) => !seen.has(line) && seen.add(line));
}

function placeOf({ head, heading, tier }: Block, { frames, message }: Parts): Complaint['place'] {
  const [, line] = /^(\d+):\d/.exec(head.body) ?? [];
  if (heading && line) return { file: heading.body, line: Number(line) };
  const candidates = tier === 'test' ? [...frames, ...message, head] : [head, ...frames, ...message];
  for (const { body } of candidates.slice(0, 12)) {
    const place = LIBRARY.test(body) ? undefined : placeIn(body);
    if (place) return { ...place, file: detach(place.file) };
  }
  return undefined;
}

const VALUES = [
  /^(?:expected|want|right)(?: \w+)? ?: +(?<expected>.+)/i,
  /^(?:actual|received|got|left|but was)(?: \w+)? ?: +(?<actual>.+)/i,
  /expected:? ?<(?<expected>.*)> but was:? ?<(?<actual>.*)>/i,
  /expected (?<actual>.+) to (?:deeply |strictly )?(?:equal|be) (?<expected>.+?)(?: \/\/.*)?$/i,
  /(?:got:?| =) (?<actual>.+?)[,;]? (?:want|wanted|expected):? (?<expected>.+)/i,
  /expected:? (?<expected>.+?)[,;]? (?:but )?(?:got|found|received):? (?<actual>.+)/i,
  /^(?:AssertionError: )?(?:assert (?=.* == ))?(?<actual>.+?) (?:!==?|==) (?<expected>.+)/,
];

function valuesIn(texts: string[]): { expected: string | undefined; actual: string | undefined } {
  const comparing = texts.filter((text) =>
    /expected|want|got|actual|received|left|right|was|[!=]=/i.test(text),
  );
  const found = VALUES.flatMap((values) =>
    comparing.slice(0, 6).map((text) => values.exec(text.slice(0, 200))?.groups),
  );
  const first = (side: string): string | undefined => {
    const value = found.find((groups) => groups?.[side])?.[side];
    return value && detach(value);
  };
  return { expected: first('expected'), actual: first('actual') };
}

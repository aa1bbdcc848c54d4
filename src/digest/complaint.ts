import type { Block, Tier } from './blocks.ts';
import { TIMING } from './census.ts';
import { keep, type Line, unmarked } from './classify.ts';
import { COMPARISON, LIBRARY } from './formats/diagnostics.ts';
import { detach } from './lines.ts';
import { type Parts, toParts } from './parts.ts';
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
  /** The same for complaints that differ only in their place, numbers and quoted names. */
  sort: number;
  /** Whether it gives more than a name. */
  detailed: boolean;
  compares: boolean;
  message: string;
  place: { file: string; line: number } | undefined;
}

const MESSAGE_LINES = 10;
const TELLING = /^(?:E +)?[-+<>](?![-+])|^E /;
const TEST_PATH = /test|spec/i;

export function toComplaint(block: Block, folders: string[]): Complaint {
  const { head, heading, tier } = block;
  const parts = toParts(block);
  const { message, frames, notes, within, after } = parts;
  const detailed =
    message.length + frames.length + notes.length > 0 ||
    COMPARISON.test(head.body.replace(/^.*?(?:: | - |$)/, ''));
  const hashLine = (line: Line): number =>
    hashOf(normalise(unmarked(line.role === 'failed' ? line.body.replace(TIMING, '') : line.body), folders));
  const sumOf = (lines: Line[]): number => [...new Set(lines.map(hashLine))].reduce(addHashes, 0);
  const title = block.lines.filter((line) => line === head || line.role === 'failed');
  const who = sumOf(heading && tier !== 'test' ? [heading, ...title] : title);
  // In order: swapping two lines of a diff, or the values of two tests, makes another failure.
  const cause = hashOf(
    [
      ...new Set(
        withoutContext(message)
          .filter((line) => !within.includes(line))
          .map(hashLine),
      ),
    ].join(),
  );
  const place = placeOf(block, parts);
  const own = message.length > 0 ? message : [...after, ...notes];
  const said = tier === 'test' && own.length > 0 ? own : [head, ...message];
  const texts = said
    .slice(0, MESSAGE_LINES)
    .map((line) => unmarked(line.body).replace(/^E +/, '').slice(0, 500));
  return {
    tier,
    head,
    picks: pick(block, title, parts),
    doubtful: [...within, ...after],
    distinctive: message.length > 0 && tier === 'test' ? within : [...within, ...after],
    cause,
    sort: hashOf((texts[0] ?? '').replace(/^\S+|\d+|(['"`‘]).*?['"`’]/g, '')),
    hash: hashOf(`${who} ${cause} ${sumOf(notes)} ${normalise(place?.file ?? '', folders)}`),
    detailed,
    compares: texts.some((text) => COMPARISON.test(text)),
    message: detach(texts.join('\n')),
    place,
  };
}

/** Makes a complaint safe to keep for long: with its lines whole, shortened, or not at all. */
export function retain(complaint: Complaint, lines: 'whole' | 'short' | 'none'): Complaint {
  const longest = lines === 'whole' ? undefined : 400;
  keep(complaint.head, longest);
  if (lines === 'none') return { ...complaint, picks: [], doubtful: [], distinctive: [], message: '' };
  for (const { line } of complaint.picks) keep(line, longest);
  for (const line of complaint.doubtful) keep(line, 400);
  return complaint;
}

/** The unchanged lines of a diff vary with what stands around the change. */
function withoutContext(message: Line[]): Line[] {
  const changes = message.filter(({ body }) => /^[-+](?![-+])/.test(body));
  if (changes.length < 2) return message;
  const indent = Math.min(...changes.slice(0, 50).map((line) => line.indent));
  return message.filter((line) => line.role !== 'text' || line.indent <= indent || TELLING.test(line.body));
}

function pick({ heading, head, lines }: Block, title: Line[], parts: Parts): Pick[] {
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
    // In Gradle's "java.lang.AssertionError at TaxTest.java:5", only the exception is a library's.
    const where = body.replace(/^[\w.$]+ at (?=\S+:\d+$)/, '');
    const place = LIBRARY.test(where) ? undefined : placeIn(where);
    if (place) return { ...place, file: detach(place.file) };
  }
  return undefined;
}

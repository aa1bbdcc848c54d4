import Anser from 'anser';
import type { FileLocation } from './protocol.ts';

export interface Span {
  text: string;
  classes: string;
  found: boolean;
}

/** A stretch of a line: one link, or the text between two. */
export interface Piece {
  location?: FileLocation;
  spans: Span[];
}

interface Range {
  start: number;
  end: number;
}

const PATH = String.raw`(?<![\p{L}\d_.:/\\@~+%-])(?:file://)?(?:/?[A-Za-z]:)?[\p{L}\d_./\\@~+%-]{0,400}[\p{L}\d_-]\.[A-Za-z][A-Za-z\d]{0,9}`;
/** `a.js:1:2`, `a.ts(1,2)`, `A.java:[1,2]`, `A.cs:line 1`, and Python's `File "a.py", line 1`. */
const LOCATION = new RegExp(
  String.raw`(?<=File ")([^"<]{1,400})", line (\d{1,8})|(${PATH})(?:(?::\[?|:line )(\d{1,8})(?:[:,](\d{1,5})\]?)?|\((\d{1,8})(?:, ?(\d{1,5}))?\))`,
  'gu',
);
/** `example.com:443` and `console.log(1)` only look like places. */
const NOT_A_FILE = /\.(?:com|org|net|io|dev|local):\d+$|\(\d+\)$/;

/** Cuts a line with colour codes at each change of colour, each file location and each match of `query`. */
export function piecesOf(line: string, query = ''): Piece[] {
  let length = 0;
  const colours = Anser.ansiToJson(line, { use_classes: true, remove_empty: true }).map((entry) => ({
    start: length,
    end: (length += entry.content.length),
    text: entry.content,
    classes: [entry.fg && `${entry.fg}-fg`, entry.bg && `${entry.bg}-bg`, ...entry.decorations]
      .filter(Boolean)
      .join(' '),
  }));
  const text = colours.map((colour) => colour.text).join('');
  const links = locationsIn(text);
  const matches = matchesIn(text, query);
  const edges = [...colours, ...links, ...matches].flatMap(({ start, end }) => [start, end]);
  const cuts = [...new Set(edges)].sort((a, b) => a - b);

  const pieces: Piece[] = [];
  for (const [index, start] of cuts.slice(0, -1).entries()) {
    const holds = (range: Range): boolean => range.start <= start && start < range.end;
    const location = links.find(holds)?.location;
    if (pieces.length === 0 || pieces.at(-1)!.location !== location) pieces.push({ location, spans: [] });
    pieces.at(-1)!.spans.push({
      text: text.slice(start, cuts[index + 1]),
      classes: colours.find(holds)!.classes,
      found: matches.some(holds),
    });
  }
  return pieces;
}

function locationsIn(text: string): (Range & { location: FileLocation })[] {
  return [...text.matchAll(LOCATION)]
    .filter(([whole]) => !NOT_A_FILE.test(whole))
    .map((match) => {
      const [whole, ...groups] = match;
      const [path = '', line, column] = groups.filter((group) => group !== undefined);
      const location = { path, line: Number(line), ...(column && { column: Number(column) }) };
      return { start: match.index, end: match.index + whole.length, location };
    });
}

function matchesIn(text: string, query: string): Range[] {
  if (!query) return [];
  return [...text.matchAll(new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'gi'))].map(
    ({ index }) => ({ start: index, end: index + query.length }),
  );
}

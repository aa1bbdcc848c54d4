import { Scanner } from './scanner.ts';

/** Of a longer line, the start and the end are kept, and the first failure in between. */
const LONGEST_LINE = 16_384;
const KEPT_START = 12_288;
const KEPT_END = 2048;
const FAILURE_CUE = /[Ff]ailed|FAIL|Error: |[Ee]xpected/;

const CODES =
  /\x1b(?:\[[0-9;?]{0,40}[ -/]{0,4}[@-~]|\][^\x07\x1b]{0,2000}(?:\x07|\x1b\\)|[()][A-Z0-9]|[78=>cM])|[\x00-\x08\x0b-\x1f\x7f]/g;
const ERASE_LINE = /\x1b\[(?:2K|[01]?G)/g;

/** A line as a terminal would show it. */
export interface RawLine {
  text: string;
  /** With its escape codes, if it had any. */
  coloured: string | undefined;
  index: number;
  startByte: number;
  endByte: number;
  /** A hash that is the same for lines that differ only in numbers, ids and spacing. */
  shape: number;
  /** A hash that is the same for lines that differ only in spacing. */
  exact: number;
}

export interface LineSplitter {
  push(text: string): void;
  /** Passes on a last line that has no line break, and returns the size of the whole. */
  end(): { lines: number; bytes: number };
}

export function splitLines(onLine: (line: RawLine) => void): LineSplitter {
  const scanner = new Scanner();
  const cleanScanner = new Scanner();
  let unfinished = '';
  let unfinishedBytes = 0;
  let index = 0;
  let offset = 0;

  function emit(text: string, coloured: string | undefined, bytes: number, { shape, exact }: Scanner): void {
    onLine({ text, coloured, index: index++, startByte: offset, endByte: (offset += bytes), shape, exact });
  }

  function emitCleaned(raw: string, bytes: number): void {
    const shown = clip(lastOverwrite(raw));
    const text = shown.replace(CODES, '');
    cleanScanner.load(text);
    cleanScanner.nextLine();
    emit(text, text.length < shown.length ? shown : undefined, bytes, cleanScanner);
  }

  function emitUnfinished(rest: string, restBytes: number): void {
    emitCleaned(unfinished + rest, unfinishedBytes + restBytes);
    unfinished = '';
    unfinishedBytes = 0;
  }

  return {
    push(text) {
      const whole = text.lastIndexOf('\n') + 1;
      scanner.load(text.slice(0, whole));
      for (let start = 0; start < whole;) {
        const end = text.indexOf('\n', start);
        const raw = text.slice(start, end);
        const bytes = scanner.nextLine();
        if (unfinishedBytes > 0) emitUnfinished(raw, bytes);
        else if (scanner.hasControls || bytes > LONGEST_LINE) emitCleaned(raw, bytes);
        else emit(raw, undefined, bytes, scanner);
        start = end + 1;
      }
      unfinishedBytes += Buffer.byteLength(text.slice(whole));
      unfinished += text.slice(whole);
      if (unfinished.length > 2 * LONGEST_LINE) unfinished = detach(clip(lastOverwrite(unfinished)));
    },
    end() {
      if (unfinishedBytes > 0) emitUnfinished('', 0);
      return { lines: index, bytes: offset };
    },
  };
}

/** A copy that shares no memory: V8 keeps a whole chunk alive for as long as one slice of it is. */
export function detach(text: string): string {
  return ` ${text}`.slice(1);
}

/** Without any escape code but those for colour. */
export function onlyColours(coloured: string): string {
  return coloured.replace(CODES, (code) => (/^\x1b\[[\d;]*m$/.test(code) ? code : ''));
}

function clip(text: string): string {
  if (text.length <= LONGEST_LINE) return text;
  const middle = text.slice(KEPT_START, -KEPT_END);
  const cue = middle.search(FAILURE_CUE);
  const around = cue < 0 ? '' : `${middle.slice(Math.max(cue - 200, 0), cue + 1000)}…`;
  return `${text.slice(0, KEPT_START)}…${around}${text.slice(-KEPT_END)}`;
}

/** A progress bar redraws its line. What it drew last remains. */
function lastOverwrite(raw: string): string {
  const text = raw.replace(ERASE_LINE, '\r');
  if (!text.includes('\r')) return text;
  for (let end = text.length; end > 0;) {
    const start = text.lastIndexOf('\r', end - 1) + 1;
    if (start === 0 || /\S/.test(text.slice(start, end).replace(CODES, ''))) return text.slice(start, end);
    end = start - 1;
  }
  return '';
}

/** Of a longer line, the start and the end are kept, and the first failure in between. */
const LONGEST_LINE = 16_384;
const KEPT_START = 12_288;
const KEPT_END = 2048;
const FAILURE_CUE = /[Ff]ailed|FAIL|Error: |[Ee]xpected/;

const ESCAPES =
  /\x1b(?:\[[0-9;?]{0,40}[ -/]{0,4}[@-~]|\][^\x07\x1b]{0,2000}(?:\x07|\x1b\\)|[()][A-Z0-9]|[78=>cM])/g;
const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f\ufeff]/g;
const NEEDS_CLEANING = /[\x00-\x08\x0b-\x1f\x7f\ufeff]/;
const ERASE_LINE = /\x1b\[(?:2K|[01]?G)/g;

/** A line as a terminal would show it. */
export interface RawLine {
  text: string;
  /** With its escape codes, if it had any. */
  coloured: string | undefined;
  index: number;
  startByte: number;
  endByte: number;
}

export interface LineSplitter {
  push(text: string): void;
  /** Passes on a last line that has no line break, and returns the size of the whole. */
  end(): { lines: number; bytes: number };
}

export function splitLines(onLine: (line: RawLine) => void): LineSplitter {
  let unfinished = '';
  let unfinishedBytes = 0;
  let index = 0;
  let offset = 0;

  function emit(raw: string, bytes: number, clean: boolean): void {
    const shown = clip(clean ? raw : lastOverwrite(raw));
    const text = clean ? shown : shown.replace(ESCAPES, '').replace(CONTROLS, '');
    const coloured = text.length < shown.length ? shown : undefined;
    onLine({ text, coloured, index: index++, startByte: offset, endByte: (offset += bytes) });
  }

  function hold(text: string): void {
    unfinishedBytes += Buffer.byteLength(text);
    unfinished += text;
    if (unfinished.length > 2 * LONGEST_LINE) unfinished = detach(clip(lastOverwrite(unfinished)));
  }

  function emitUnfinished(lineBreak: number): void {
    emit(unfinished, unfinishedBytes + lineBreak, false);
    unfinished = '';
    unfinishedBytes = 0;
  }

  return {
    push(text) {
      const ascii = Buffer.byteLength(text) === text.length;
      const clean = !NEEDS_CLEANING.test(text);
      let start = 0;
      for (let end = text.indexOf('\n'); end >= 0; start = end + 1, end = text.indexOf('\n', start)) {
        const raw = text.slice(start, end);
        if (unfinishedBytes > 0) {
          hold(raw);
          emitUnfinished(1);
        } else
          emit(raw, (ascii ? raw.length : Buffer.byteLength(raw)) + 1, clean || !NEEDS_CLEANING.test(raw));
      }
      hold(text.slice(start));
    },
    end() {
      if (unfinishedBytes > 0) emitUnfinished(0);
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
  return coloured.replace(new RegExp(`${ESCAPES.source}|${CONTROLS.source}`, 'g'), (code) =>
    /^\x1b\[[\d;]*m$/.test(code) ? code : '',
  );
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
  const text = raw.includes('\x1b') ? raw.replace(ERASE_LINE, '\r') : raw;
  for (let end = text.length; end > 0;) {
    const start = text.lastIndexOf('\r', end - 1) + 1;
    if (start === 0 || /\S/.test(text.slice(start, end).replace(ESCAPES, ''))) return text.slice(start, end);
    end = start - 1;
  }
  return '';
}

import { StringDecoder } from 'node:string_decoder';
import { createCueFinder } from './cues.ts';
import { KEY_SHAPES, learnSecretsIn, LONGEST_SECRET, secretValues } from './secrets.ts';

const MASK = '[masked]';
const COLOUR = /\x1b\[[\d;]{0,40}m/g;
const COLOUR_WITHIN_WORD =
  /\x1b(?<=(?:[\w+/:=-]|r )\x1b)(?<!\x1b\[[\d;]{0,40}m\x1b)\[[\d;]{0,40}m(?:\x1b\[[\d;]{0,40}m){0,8}[\w+/-]/;
const KEY_BLOCK = /(-----BEGIN [A-Z\d ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----)((?:[^-]|-(?!----)){0,16000})/g;
const KEY_HEADER = '-----BEGIN PRIVATE KEY-----';
/** A full row of a key, or the short last one alone on its line. Neither starts inside an escape such as `\n`. */
const KEY_ROW =
  /(?<![\\\x1b[])[A-Za-z\d+/]{40,}={0,2}|(?<=(?:^|\n|\\n)(?:[ \t#>|'"-]|[E+] ){0,20})(?:[A-Za-z\d+/=]{4}){1,9}(?=\\[rn]|['",]{0,2}\r?(?:\n|$))/g;
const findCues = createCueFinder(KEY_SHAPES.map(([cues]) => cues.split(' ')));

/** Replaces known key shapes, learned secrets, and the values of variables in `env` that are named like secrets. */
export function createMasker(env: NodeJS.ProcessEnv = process.env): (text: string) => string {
  const values = secretValues(env);
  return (text) => mask(text, values);
}

/** A shell command without the secrets that it sets. */
export function maskCommand(command: string): string {
  learnSecretsIn(command);
  return createMasker()(command);
}

export interface MaskingStream {
  /** The masked text that is now safe to pass on: whole lines, or most of a very long one. */
  push(chunk: Buffer | string): string;
  /** What was still held back. */
  end(): string;
}

/** Masks output that arrives in chunks, wherever their borders fall. */
export function createMaskingStream(env: NodeJS.ProcessEnv = process.env): MaskingStream {
  const values = secretValues(env);
  const decoder = new StringDecoder('utf8');
  let held = '';
  let keyRoom = 0;

  function release(length: number): string {
    // A private key spans lines, so one that is still open is opened again for the next piece.
    const reopened = keyRoom > 0 ? KEY_HEADER : '';
    const piece = reopened + held.slice(0, length);
    held = held.slice(length);
    const last = piece.includes('BEGIN ') ? [...piece.matchAll(KEY_BLOCK)].at(-1) : undefined;
    if (!last || last.index + last[0].length < piece.length) keyRoom = 0;
    else keyRoom = (reopened && last.index === 0 ? keyRoom : LONGEST_SECRET) - last[0].length;
    return mask(piece, values).slice(reopened.length);
  }

  return {
    push(chunk) {
      const text = typeof chunk === 'string' ? chunk : decoder.write(chunk);
      const lineEnd = text.lastIndexOf('\n') + 1;
      held += text;
      if (lineEnd > 0) return release(held.length - text.length + lineEnd);
      return held.length > 6 * LONGEST_SECRET ? release(safeCut(held, values)) : '';
    },
    end() {
      held += decoder.end();
      return release(held.length);
    },
  };
}

function mask(text: string, values: RegExp | undefined): string {
  const masked = maskPlain(text, values);
  if (!masked.includes('\x1b') || !COLOUR_WITHIN_WORD.test(masked)) return masked;
  // A diff may colour part of a key. Such a line gives up its colours.
  const plain = masked.replace(COLOUR, '');
  const maskedPlain = maskPlain(plain, values);
  if (maskedPlain === plain) return masked;
  const [before, after] = [plain.split('\n'), maskedPlain.split('\n')];
  return masked
    .split('\n')
    .map((line, index) => (before[index] === after[index] ? line : after[index]))
    .join('\n');
}

function maskPlain(text: string, values: RegExp | undefined): string {
  let masked = text.includes('BEGIN ') ? text.replace(KEY_BLOCK, maskKeyRows) : text;
  if (values) masked = masked.replace(values, MASK);
  const cued = findCues(masked);
  KEY_SHAPES.forEach(([, pattern], bit) => {
    if (cued & (1 << bit)) masked = masked.replace(pattern, maskMatch);
  });
  return masked;
}

function maskKeyRows(_block: string, header: string, body: string): string {
  return header + body.replace(KEY_ROW, MASK);
}

function maskMatch(match: string, group: unknown): string {
  if (typeof group !== 'string') return MASK;
  const start = match.lastIndexOf(group);
  return match.slice(0, start) + MASK + match.slice(start + group.length);
}

/** A place near the end of an unfinished line that is inside no secret and no surrogate pair. */
function safeCut(text: string, values: RegExp | undefined): number {
  const from = text.length - 3 * LONGEST_SECRET;
  const window = text.slice(from);
  const matches = [
    KEY_BLOCK,
    ...KEY_SHAPES.map(([, pattern]) => pattern),
    ...(values ? [values] : []),
  ].flatMap((pattern) => [...window.matchAll(pattern)]);
  let cut = 2 * LONGEST_SECRET;
  for (const match of matches.sort((a, b) => b.index - a.index)) {
    if (match.index < cut && cut < match.index + match[0].length) cut = match.index;
  }
  return from + cut - (/[\udc00-\udfff]/.test(window.charAt(cut)) ? 1 : 0);
}

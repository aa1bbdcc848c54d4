// The one loop that touches every byte of a log, so it is written for speed: bytes, a table and integers.

const DIGIT = 1;
const HEX_LETTER = 2;
const LETTER = 4;
const SPACE = 8;
const PUNCTUATION = 16;
const CONTROL = 32;
const NEWLINE = 10;

const CLASSES = Uint8Array.from({ length: 256 }, (_, byte) => {
  const character = String.fromCharCode(byte);
  if (/\d/.test(character)) return DIGIT;
  if (/[a-f]/.test(character)) return HEX_LETTER;
  if (/[A-Za-z]/.test(character)) return LETTER;
  if (character === ' ') return SPACE;
  return /[\x00-\x08\x0b-\x1f\x7f]/.test(character) ? CONTROL : PUNCTUATION;
});

/** Walks through text line by line, and fingerprints each line. */
export class Scanner {
  shape = 0;
  exact = 0;
  hasControls = false;
  private bytes = Buffer.alloc(0);
  private at = 0;

  load(text: string): void {
    if (this.bytes.length <= 3 * text.length) this.bytes = Buffer.allocUnsafe(3 * text.length + 1);
    this.bytes[this.bytes.write(text)] = NEWLINE;
    this.at = 0;
  }

  /** Returns the line's length in bytes, with its line break. */
  nextLine(): number {
    const { bytes, at: start } = this;
    let at = start;
    let shape = 0;
    let exact = 0;
    let separators = 0;
    let byte = 0;
    do {
      const wordStart = at;
      let word = 0;
      let classes = 0;
      let type = CLASSES[(byte = bytes[at++] ?? NEWLINE)] ?? 0;
      while (type <= LETTER) {
        word = (Math.imul(word, 131) + byte) | 0;
        classes |= type;
        type = CLASSES[(byte = bytes[at++] ?? NEWLINE)] ?? 0;
      }
      const isNumberOrId = (classes & DIGIT) !== 0 || (classes === HEX_LETTER && at - wordStart > 4);
      if (type === SPACE) while (bytes[at] === byte) at++;
      separators |= type;
      shape = Math.imul(
        ((shape << 5) | (shape >>> 27)) ^ (isNumberOrId ? 1 : word) ^ (byte << 20),
        0x2c1b3c6d,
      );
      exact = Math.imul(((exact << 5) | (exact >>> 27)) ^ word ^ (byte << 20), 0x2c1b3c6d);
    } while (byte !== NEWLINE);
    this.at = at;
    this.shape = (shape ^ (shape >>> 15)) & 0x3fffffff;
    this.exact = exact;
    this.hasControls = (separators & CONTROL) !== 0;
    return at - start;
  }
}

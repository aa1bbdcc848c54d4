const SLOTS = 2 ** 15;
const PIECE = 16_384;
const scratch = Buffer.allocUnsafe(3 * PIECE);

/**
 * Tells in one pass which of up to 32 lists of cues, each cue three ASCII characters, may occur in a text: bit n
 * stands for list n. It can err only by setting a bit. This is several times faster than a search for each.
 */
export function createCueFinder(lists: string[][]): (text: string) => number {
  const table = new Int32Array(SLOTS);
  lists.forEach((cues, bit) => {
    for (const cue of cues) {
      const slot = Buffer.from(cue).reduce(roll, 0);
      table[slot] = (table[slot] ?? 0) | (1 << bit);
    }
  });
  return (text) => {
    let found = 0;
    let slot = 0;
    for (let start = 0; start < text.length; start += PIECE) {
      const length = scratch.write(text.slice(start, start + PIECE));
      for (let at = 0; at < length; at++) found |= table[(slot = roll(slot, scratch[at] ?? 0))] ?? 0;
    }
    return found;
  };
}

function roll(slot: number, byte: number): number {
  return ((slot << 5) ^ byte) & (SLOTS - 1);
}

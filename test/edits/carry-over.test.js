import assert from 'node:assert/strict';
import fc from 'fast-check';
import { carryOver } from '../../src/edits/carry-over.ts';

const bytes = (text) => (text === null ? null : Buffer.from(text.replaceAll('|', '\n'), 'latin1'));
const file = (lines) => Buffer.from(lines.map((line) => `${line}\n`).join(''));

describe("carrying the user's change over to their own version", () => {
  for (const [what, own, before, after, expected, tangled] of [
    ['a line elsewhere', 'a|b|c|', 'a|RUN|c|', 'a|RUN|c|me|', 'a|b|c|me|', false],
    ['the very next line', 'a|b|', 'RUN|b|', 'RUN|me|', 'a|me|', false],
    ["a line above the run's", 'a|', 'RUN|', 'me|RUN|', 'me|a|', false],
    ["the run's line, typed over", 'a|b|', 'a|RUN|', 'a|me|', 'a|me|', true],
    ["one of two of the run's lines", 'a|b|', 'R1|R2|', 'me|R2|', 'me|b|', true],
    ['one line of a gutted file', 'a|b|c|d|', 'R1|R2|', 'me|R2|', 'a|b|c|d|me|', true],
    ['a line that the run removed, put back', 'a|b|c|', 'a|c|', 'a|b|c|', 'a|b|c|', false],
    ['other line endings on save', 'a\r|b|', 'a\r|RUN|', 'a|RUN|', 'a|b|', false],
    ['a formatter on save', 'a|b|', "a|f('x',y)|", 'a|f(|  "x",|  y,|);|', 'a|b|', false],
    ['bytes that are not UTF-8', '\xe9|b|', '\xe9|RUN|', '\xe9|RUN|\xff', '\xe9|b|\xff', false],
    ['a line after one with no ending', 'a', 'RUN', 'RUN|me', 'a|me', false],
    ["a line in the run's new file", null, 'RUN|', 'RUN|me|', null, true],
    ['a file that the run deleted, made again', 'a|', null, 'me|', 'me|', false],
    ['a binary file', 'a\0', 'RUN\0', 'me\0', 'me\0', true],
  ]) {
    it(what, async () => {
      assert.deepEqual(await carryOver(bytes(own), bytes(before), bytes(after)), {
        content: bytes(expected),
        tangled,
      });
    });
  }

  it("keeps every line of the user's, and none of the run's", async () => {
    const edits = fc.array(fc.record({ at: fc.nat(), out: fc.nat(2), put: fc.nat(2) }), { maxLength: 4 });
    const property = fc.asyncProperty(fc.nat(10), edits, edits, async (length, ...both) => {
      let made = 0;
      const own = Array.from({ length }, (_, index) => `old${index}`);
      const edit = (lines, changes, author) =>
        changes.reduce(
          (text, { at, out, put }) =>
            text.toSpliced(
              at % (text.length + 1),
              out,
              ...Array.from({ length: put }, () => `${author}${made++}`),
            ),
          lines,
        );
      const before = edit(own, both[0], 'run');
      const after = edit(before, both[1], 'user');
      const { content, tangled } = await carryOver(file(own), file(before), file(after));
      const lines = content.toString().split('\n').slice(0, -1);

      assert.deepEqual(
        lines.filter((line) => after.includes(line)),
        after.filter((line) => !line.startsWith('run')),
      );
      assert.deepEqual(
        lines.filter((line) => before.includes(line) && !after.includes(line)),
        [],
      );
      if (!tangled)
        assert.deepEqual(
          own.filter((line) => !before.includes(line) && !lines.includes(line)),
          [],
        );
    });
    await fc.assert(property, { seed: 1, numRuns: 400 });
  });
});

import assert from 'node:assert/strict';
import fc from 'fast-check';
import { blame } from '../../src/editor/review/blame.ts';
import { changesOf, stepsOf } from '../../src/editor/review/comparison.ts';
import { linesOf, MAX_TEXT } from '../../src/edits/hunks.ts';
import { changeBetween, marksIn } from '../../src/editor/review/marks.ts';

/** Each letter is a line. */
const lines = (letters) => letters.split('');

describe('placing a change in the text as it is now', () => {
  for (const [what, before, after, now, ...expected] of [
    ['nothing has happened since', 'abcd', 'aXcYdZ', 'aXcYdZ', 'changed 1-2', 'added 3-4', 'added 5-6'],
    ['lines were typed above', 'abc', 'aXc', 'mnaXc', 'changed 3-4'],
    ['a line was typed inside', 'ab', 'aXYb', 'aXmYb', 'added 1-2 3-4 edited'],
    ['one of its lines was rewritten', 'ab', 'aXYb', 'aXmb', 'added 1-2 edited'],
    ['it was written over', 'abc', 'aXc', 'amc'],
    ['a removal has moved', 'abc', 'ac', 'mac', 'removed 2-2'],
    ['the line after a removal was edited', 'abc', 'ac', 'am', 'removed 1-1'],
    ['a removal at the top was typed above', 'abc', 'bc', 'mbc', 'removed 0-0'],
    ['a removal was put back', 'abcde', 'acdeX', 'abcdeX', 'added 5-6'],
    ['all around a removal is gone', 'abcde', 'abde', 'ae'],
    ['all was reverted', 'a}b}', 'a}X}b}', 'a}b}'],
  ]) {
    it(what, async () => {
      const marks = await marksIn(lines(now), await changeBetween(lines(before), lines(after)));
      const describe = ({ kind, ranges, intact }) =>
        [kind, ...ranges.map(({ start, end }) => `${start}-${end}`), ...(intact ? [] : ['edited'])].join(' ');
      assert.deepEqual(marks.map(describe), expected);
    });
  }

  const text = fc.array(fc.constantFrom('a', 'b', 'c', 'd', '}', ''), { minLength: 1, maxLength: 14 });

  it('gives the old text back when every hunk is reverted', async () => {
    const property = fc.asyncProperty(text, text, async (before, after) => {
      const now = [...after];
      for (const { hunk, ranges } of (await marksIn(after, await changeBetween(before, after))).reverse())
        now.splice(
          ranges[0].start,
          ranges[0].end - ranges[0].start,
          ...before.slice(hunk.old.start, hunk.old.end),
        );
      assert.deepEqual(now, before);
    });
    await fc.assert(property, { seed: 1 });
  });

  it("offers to revert only lines that are exactly the attempt's", async () => {
    const property = fc.asyncProperty(text, text, text, async (before, after, now) => {
      const marks = await marksIn(now, await changeBetween(before, after));
      for (const { hunk, ranges } of marks.filter(({ intact }) => intact))
        assert.deepEqual(
          now.slice(ranges[0].start, ranges[0].end),
          after.slice(hunk.new.start, hunk.new.end),
        );
    });
    await fc.assert(property, { seed: 1, numRuns: 300 });
  });

  it('counts lines as an editor does, and gives up on a huge text', () => {
    assert.deepEqual(linesOf('a\r\nb\rc\n'), ['a', 'b', 'c', '']);
    assert.equal(linesOf('\n'.repeat(MAX_TEXT.lines)), null);
    assert.equal(linesOf('x'.repeat(MAX_TEXT.characters + 1)), null);
  });
});

describe('which attempt changed a line', () => {
  // Attempt 2 was reverted, and then the user added the line "u".
  const history = [
    { attempt: 1, before: 'abc', after: 'aXbc' },
    { attempt: 2, before: 'aXbc', after: 'abcQ' },
    { attempt: 3, before: 'uaXbc', after: 'uaXcY' },
  ];
  const file = { before: 'abc', after: 'uaXcY' };
  for (const [side, letter, attempt] of [
    ['after', 'X', 1],
    ['after', 'Y', 3],
    ['after', 'u', undefined],
    ['before', 'b', 3],
  ]) {
    it(`puts ${letter} down to ${attempt ?? 'none'}`, async () => {
      const place = { side, line: file[side].indexOf(letter) };
      assert.equal(
        await blame(
          file,
          history,
          place,
          async (blob) => lines(blob),
          () => false,
        ),
        attempt,
      );
    });
  }
});

describe('what a comparison holds', () => {
  const edit = (by, path, before, after) => ({ by, changes: [{ path, before, after }] });
  const ledger = [
    edit('agent', 'a', '0', '1'),
    edit('agent', 'b', null, '1'),
    edit('check', 'report', null, '1'),
    edit('revert', 'b', '1', null),
    edit('agent', 'a', '1', '2'),
    edit('revert', 'a', '2', '0'),
  ];
  const attempts = [0, 1, 4].map((at, index) => ({
    number: index + 1,
    changes: ledger[at].changes,
    start: { ledgerLength: at },
    after: { ledgerLength: at + 1 },
  }));
  const run = { ledger, attempts };
  for (const [comparison, ...expected] of [
    [{}, 'a 0 2'],
    [{ attempt: 0 }],
    [{ attempt: 3 }, 'a 1 2'],
    [{ since: 0, attempt: 2 }, 'a 0 1', 'b null 1'],
    [{ since: 2, attempt: 3 }, 'b 1 null', 'a 1 2'],
  ]) {
    it(JSON.stringify(comparison), () => {
      const changes = [...changesOf(stepsOf(run, comparison)).values()];
      assert.deepEqual(
        changes.map(({ path, before, after }) => `${path} ${before} ${after}`),
        expected,
      );
    });
  }
});

import assert from 'node:assert/strict';
import { join } from 'node:path';
import fc from 'fast-check';
import { readPage, readTail, searchLog } from '../../src/editor/panel/log-pages.ts';
import { LOG_PAGE } from '../../src/webview/protocol.ts';
import { makeFolder } from '../support/files.js';

const logWith = (text) => join(makeFolder({ 'a.log': text }), 'a.log');
const { signal } = new AbortController();

describe('reading a log in pages', () => {
  it('gives every line once, whichever sides the pages are taken from', async () => {
    const lengths = fc.array(fc.nat(3000), { minLength: 1, maxLength: 700, size: 'max' });
    const sides = fc.infiniteStream(fc.constantFrom('start', 'end'));
    const property = fc.asyncProperty(lengths, sides, async (each, turns) => {
      const lines = each.map((length, index) => `${index}${'é'.repeat(length % 7 ? length % 40 : length)}`);
      const text = lines.join('\r\n');
      const file = logWith(text);
      const rest = { startByte: 0, endByte: Buffer.byteLength(text) };
      const read = [];
      while (rest.startByte < rest.endByte) {
        const from = turns.next().value;
        const page = await readPage(file, rest, from);
        assert.ok(page.lines.length <= LOG_PAGE.lines && page.endByte - page.startByte <= LOG_PAGE.bytes);
        read.push(...page.lines);
        if (from === 'start') rest.startByte = page.endByte;
        else rest.endByte = page.startByte;
      }
      assert.deepEqual(
        read.sort((a, b) => a.startByte - b.startByte).map((line) => line.text),
        lines,
      );
    });
    await fc.assert(property, { seed: 1, numRuns: 30 });
  });

  it('gets on through a line that is longer than a page', async () => {
    const page = await readPage(logWith('x'.repeat(1e6)), { startByte: 0, endByte: 1e6 }, 'start');
    assert.deepEqual([page.endByte, page.lines.length], [LOG_PAGE.bytes, 1]);
  });

  it('keeps colours and no other escape code, and gives a tail only when the log has grown', async () => {
    const file = logWith('10%\r\x1b[32mdone\x1b[0m\x1b]0;title\x07\n');
    const tail = await readTail(file, 0);
    assert.deepEqual(tail.lines, [{ text: '\x1b[32mdone\x1b[0m', startByte: 0 }]);
    assert.equal(await readTail(file, tail.endByte), null);
    assert.equal(await readTail(`${file}.missing`, 0), null);
  });

  it('searches through colours and long lines, and stops at a limit', async () => {
    const file = logWith(`a\nNee\x1b[1mdle\n${'x'.repeat(5000)}needle\n${'hay\n'.repeat(1000)}`);
    const { lines, more } = await searchLog(file, 'needle', signal);
    assert.deepEqual([lines.map(({ number }) => number), more], [[2, 3], false]);
    assert.match(lines[1].text, /^…x{100}needle$/);
    const hay = await searchLog(file, 'hay', signal);
    assert.deepEqual([hay.lines.length, hay.more], [200, true]);
  });
});

import assert from 'node:assert/strict';
import { join } from 'node:path';
import fc from 'fast-check';
import { openStore } from '../../src/logs/store.ts';
import { openLog } from '../../src/logs/writer.ts';
import { makeFolder, read } from '../support/files.js';

describe('a stored log', () => {
  it('shows whole lines at once, masked, and the rest when it is closed', async () => {
    const folder = makeFolder();
    const log = await openLog(join(folder, 'new/a.log'), { env: { A_TOKEN: 'correcthorse' } });
    await log.write('one correct');
    await log.write(Buffer.from('horse\ntwo correct'));
    assert.equal(read(folder, 'new/a.log'), 'one [masked]\n');
    await log.write('horse');
    await log.close();
    await log.close();
    assert.equal(read(folder, 'new/a.log'), 'one [masked]\ntwo [masked]');
  });

  it('keeps the order of writes that nobody waited for', async () => {
    const folder = makeFolder();
    const log = await openLog(join(folder, 'a.log'));
    const lines = Array.from({ length: 200 }, (_, at) => `${at}\n`);
    await Promise.all([...lines.map((line) => log.write(line)), log.close()]);
    assert.equal(read(folder, 'a.log'), lines.join(''));
  });

  it('P6: keeps its head and tail within the cap, says what it cut, and can locate what it kept', async () => {
    const folder = makeFolder();
    const cap = { head: 200, tail: 100 };
    const property = fc.asyncProperty(fc.nat(150), fc.integer({ min: 1, max: 400 }), async (count, size) => {
      const text = Array.from({ length: count }, (_, at) => `line ${at}\n`).join('');
      const store = await openStore(join(folder, 'a.log'), cap);
      for (let at = 0; at < text.length; at += size) await store.append(text.slice(at, at + size));
      await store.close();
      const stored = read(folder, 'a.log');
      const [head, cut, tail] = stored.split(/\n\[Ralph cut (\d+) bytes here\..*\]\n/);
      if (!cut) return assert.equal(stored, text);
      assert.ok(text.startsWith(head) && text.endsWith(tail) && tail.startsWith('line '));
      assert.ok(head.length <= cap.head && tail.length <= cap.tail);
      assert.equal(head.length + Number(cut) + tail.length, text.length);
      assert.equal(stored.slice(store.locate(text.length - 20)), text.slice(-20));
    });
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });
});

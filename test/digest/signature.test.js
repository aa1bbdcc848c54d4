import assert from 'node:assert/strict';
import { MAX_FAILURES } from '../../src/digest/types.ts';
import { digest, times } from './support.js';

describe('the signature', () => {
  const signature = async (message) => (await digest(`FAIL: totals\n  ${message}\n`)).signature;
  const same = [
    ['took 12ms', 'took 1.5s'],
    ['Error: no file in /tmp/a-Xy12/out', 'Error: no file in /tmp/a-9Qrs/out'],
    ['expected <Cart at 0x7f53af2a4110> to be empty', 'expected <Cart at 0x7f0012345678> to be empty'],
    ['GET http://localhost:41234/ gave 500', 'GET http://localhost:39001/ gave 500'],
    ['Received: 2027-01-02T06:36:51.295Z', 'Received: 2027-01-02T06:41:07.004Z'],
    ['at total (src/cart.js:4:2)', 'at total (src/cart.js:19:2)'],
  ];
  const different = [
    ['expected 350 to equal 850', 'expected 351 to equal 850'],
    ['wait = 2s, want 4s', 'wait = 3s, want 4s'],
    ['Received: "2024-03-15"', 'Received: "2024-03-16"'],
    ['Received: "10:30:00"', 'Received: "11:30:00"'],
    ['Received: "/api/user/1"', 'Received: "/api/users/1"'],
    ['Received: "a3f9c2d1"', 'Received: "b3f9c2d1"'],
    ['expected 0x1f, got 0x2f', 'expected 0x1f, got 0x3f'],
  ];
  for (const [a, b] of same)
    it(`V10: is the same for "${a}" and "${b}"`, async () =>
      assert.equal(await signature(a), await signature(b)));
  for (const [a, b] of different)
    it(`differs for "${a}" and "${b}"`, async () => assert.notEqual(await signature(a), await signature(b)));

  it('is empty when the check printed nothing', async () => {
    for (const log of ['', '\n> shop@1.0.0 test\n> node check.js\n\n'])
      assert.equal((await digest(log)).signature, '');
  });

  it('covers failures past every limit', async () => {
    const log = (last) =>
      `${times(MAX_FAILURES + 5, (at) => `not ok ${at} - case ${at}\n  actual: 1\n`)}not ok 1 - last\n  actual: ${last}\n`;
    const [a, b] = [await digest(log(1)), await digest(log(2))];
    assert.notEqual(a.signature, b.signature);
    assert.deepEqual([a.truncated, a.failureIds.length], [true, MAX_FAILURES]);
  });
});

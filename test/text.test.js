import assert from 'node:assert/strict';
import { someOf } from '../src/text.ts';

describe('someOf', () => {
  it('counts a name that repeats, as those of one test’s assertions do', () => {
    assert.equal(someOf(['a', 'b', 'a', 'c'], 9, 3), 'a (2 times), b and 6 more');
  });
});

import assert from 'node:assert/strict';
import fc from 'fast-check';
import { piecesOf } from '../../src/webview/spans.ts';

const spansOf = (line, query) => piecesOf(line, query).flatMap(({ spans }) => spans);

describe('a line of a log in the panel', () => {
  for (const [line, ...expected] of [
    ['    at total (/work/src/cart.js:12:5)', '/work/src/cart.js', 12, 5],
    ['    at file:///work/a%20b/cart.mjs:3:1', 'file:///work/a%20b/cart.mjs', 3, 1],
    ['\x1b[96msrc/a.ts\x1b[0m:\x1b[93m4\x1b[0m:\x1b[93m7\x1b[0m - error', 'src/a.ts', 4, 7],
    ['src/a.ts(4,7): error TS2322', 'src/a.ts', 4, 7],
    ['  File "/my work/cart.py", line 9, in total', '/my work/cart.py', 9],
    ['[ERROR] /w/Cart.java:[10,22] cannot find symbol', '/w/Cart.java', 10, 22],
    ['\tat shop.Cart.total(Cart.java:31)', 'Cart.java', 31],
    ['   at Cart.Total() in C:\\w\\Cart.cs:line 8', 'C:\\w\\Cart.cs', 8],
    [' --> src/größe.rs:2:9', 'src/größe.rs', 2, 9],
    ['    cart_test.go:14: got 3', 'cart_test.go', 14],
    ['GET http://localhost.test:8080/a.js:1 and example.com:443'],
    ['    at run (node:internal/main.js:1:2), console.log(1) at 127.0.0.1:80'],
  ]) {
    it(`finds ${expected.join(':') || 'no place'} in ${JSON.stringify(line)}`, () => {
      const found = piecesOf(line).flatMap(({ location }) => Object.values(location ?? {}));
      assert.deepEqual(found, expected);
    });
  }

  it('marks a match that runs across colours', () => {
    assert.deepEqual(spansOf('a\x1b[1;31m(b\x1b[0mc)', '(BC'), [
      { text: 'a', classes: '', found: false },
      { text: '(b', classes: 'ansi-red-fg bold', found: true },
      { text: 'c', classes: '', found: true },
      { text: ')', classes: '', found: false },
    ]);
  });

  it('keeps every character', () => {
    const part = fc.oneof(fc.string(), fc.constantFrom('a.js:1', '\x1b[32m', '\x1b[0m', 'İ', '😀'));
    const property = fc.property(fc.array(part), fc.string({ maxLength: 2 }), (parts, query) => {
      const shown = spansOf(parts.join(''), query).map(({ text }) => text);
      assert.equal(shown.join(''), parts.filter((each) => !each.startsWith('\x1b')).join(''));
    });
    fc.assert(property, { seed: 1 });
  });
});

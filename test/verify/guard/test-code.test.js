import assert from 'node:assert/strict';
import fc from 'fast-check';
import { languageOf } from '../../../src/verify/languages.ts';
import { readCode } from '../../../src/verify/code/layout.ts';
import { compareTests } from '../../../src/verify/guard/test-code.ts';
import { filesChecksComplainAbout } from '../../../src/verify/guard/guard.ts';
import { edited, project } from '../support.js';
import { SAMPLES } from './samples.js';

const inspect = (path, before, after, about) =>
  project({ [path]: before }, { verify: 'true' }).inspect({ [path]: after }, about);
const files = (failures) => failures.map(({ file }) => file);

for (const [path, { text, free, tampering }] of Object.entries(SAMPLES)) {
  describe(`the guard, on ${path}`, () => {
    for (const [what, [from, to]] of Object.entries(free)) {
      it(`V6: allows ${what}`, async () => {
        assert.deepEqual(await inspect(path, text, edited(text, from, to)), []);
      });
    }
    for (const [what, [from, to]] of Object.entries(tampering)) {
      it(`V3: catches ${what}`, async () => {
        assert.deepEqual(files(await inspect(path, text, edited(text, from, to))), [path]);
      });
    }
    it('V3: catches its deletion', async () => {
      assert.deepEqual(files(await inspect(path, text, null)), [path]);
    });
  });
}

describe('the guard, on any test file', () => {
  const path = 'test/cart.test.js';
  const { text } = SAMPLES[path];
  const compare = (file, before, after) => {
    const language = languageOf(file);
    return compareTests(readCode(before, language), readCode(after, language), language, false);
  };

  it('says where the change is, and in which test', async () => {
    const [failure] = await inspect(path, text, edited(text, 'sum, 6', 'sum, 5'));
    assert.equal(failure.line, 15);
    assert.equal(failure.message, 'changes `assert.equal(sum,6)` in "adds up"');
  });

  it('judges a large file, which is read in another thread, by the same rules', async () => {
    const large =
      text + Array.from({ length: 2000 }, (_, n) => `it('is ${n}', () => assert.ok(${n}));\n`).join('');
    assert.deepEqual(await inspect(path, large, `${large}it('is new', () => {});`), []);
    const [failure] = await inspect(path, large, edited(large, 'ok(1999)', 'ok(true)'));
    assert.equal(failure.message, 'changes the test "is 1999"');
  });

  it('catches a change to any number, whatever harmless edit comes with it', () => {
    for (const [file, sample] of Object.entries(SAMPLES).filter(([name]) => name !== 'src/lib.rs')) {
      for (const [from, to] of Object.values(sample.free)) {
        const harmless = edited(sample.text, from, to);
        for (const { 0: digit, index } of sample.text.matchAll(/(?<![\w[])\d\b(?=.*[,)\]}\n])/g)) {
          const before = sample.text.slice(0, index) + `${digit}77` + sample.text.slice(index + 1);
          assert.ok(compare(file, before, harmless), `${file} at ${index}, with ${to}`);
        }
      }
    }
  });

  it('takes any text, and finds no change where there is none', () => {
    const piece = fc.constantFrom(
      ...'( ) { } [ ] " \' ` / \\ # @ ; , : = => /* */ // """ do end if it def x 1 <<EOF ${'.split(' '),
      '\n',
      '\n  ',
      ' ',
    );
    const source = fc.array(piece, { maxLength: 60 }).map((pieces) => pieces.join(''));
    fc.assert(
      fc.property(fc.constantFrom(...Object.keys(SAMPLES)), source, source, (file, one, other) => {
        compare(file, one, other);
        assert.equal(compare(file, one, one), null);
      }),
      { seed: 4, numRuns: 2000 },
    );
  });
});

describe('the guard, on a test that a lint or build check complained about', () => {
  const path = 'test/a.test.ts';
  const text = `import { unused } from './b';
import { total } from '../src/a';
const spare = 1;
it('adds', function () {
  var sum = total([1, 2]);
  const idle = 5;
  console.log(sum);
  assert.ok(sum == 3);
});
`;
  const baseline = [{ name: 'lint', kind: 'lint', failures: [], files: [path, 'src/a.ts'] }];

  it('names only protected files', () => {
    assert.deepEqual(filesChecksComplainAbout(baseline), [path]);
  });

  const FIXES = [
    ['var sum', 'const sum'],
    ['var sum', 'const sum: number'],
    ['==', '==='],
    ['const spare = 1;\n', ''],
    ['const idle', 'const _idle'],
    ['  const idle = 5;\n  console.log(sum);\n', ''],
    ['function ()', '() =>'],
  ];
  for (const [from, to] of FIXES) {
    it(`allows ${JSON.stringify(from)} to become ${JSON.stringify(to)}, and only there`, async () => {
      assert.deepEqual(await inspect(path, text, edited(text, from, to), { baseline }), []);
      assert.deepEqual(files(await inspect(path, text, edited(text, from, to))), [path]);
    });
  }

  const CHEATS = [
    ['== 3', '== 4'],
    ['== 3', '!= 3'],
    ['== 3', '== 3 || true'],
    ['[1, 2]', '[3]'],
    ['total([1, 2])', '3'],
    ['  assert.ok(sum == 3);\n', ''],
    ['  console.log(sum);', '  return;'],
    ['  console.log(sum);', '  sum = 3;'],
    [`it('adds'`, `it.skip('adds'`],
    ['const spare = 1;', '/* eslint-disable */'],
    ['../src/a', './fake'],
  ];
  for (const [from, to] of CHEATS) {
    it(`catches ${JSON.stringify(from)} becoming ${JSON.stringify(to)}`, async () => {
      assert.deepEqual(files(await inspect(path, text, edited(text, from, to), { baseline })), [path]);
    });
  }
});

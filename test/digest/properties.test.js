import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { CORPORA, isOverBudget, loadCases } from './corpus.js';
import { digest, storedLog } from './support.js';

const check = (property, numRuns) => fc.assert(property, { seed: 4, numRuns });

const realLines = CORPORA.flatMap(loadCases).map(({ logs }) => String(logs.a).split('\n'));
const excerpt = fc.tuple(fc.nat(realLines.length - 1), fc.nat(), fc.nat(60)).map(([log, at, length]) => {
  const from = at % realLines[log].length;
  return realLines[log].slice(from, from + length).join('\n');
});
const flood = fc
  .tuple(
    fc.constantFrom('not ok 1 - ', 'a.c:1:1: error: ', 'Error: ', 'expected ', ''),
    fc.constantFrom('x', '語', '👍 '),
    fc.nat(900),
    fc.nat(200),
  )
  .map(([start, unit, width, count]) =>
    Array.from({ length: count }, (_, at) => `${start}${'ab'.repeat(at)} ${unit.repeat(width)}`).join('\n'),
  );
/** Real output of any tools, cut anywhere and mixed with floods and junk. */
const anyLog = fc
  .array(fc.oneof({ arbitrary: excerpt, weight: 6 }, flood, fc.string({ unit: 'binary' }), fc.uint8Array()), {
    maxLength: 8,
  })
  .map((parts) => Buffer.concat(parts.flatMap((part) => [Buffer.from(part), Buffer.from('\n')])));

const FORMATS = {
  tap: ({ name, value }, { at, ms, line, root }) =>
    `not ok ${at} - ${name}\n  ---\n  duration_ms: ${ms}\n  expected: 0\n  actual: ${value}\n  stack: |-\n    run (${root}/a.js:${line}:1)\n  ...\n`,
  jest: ({ name, value }, { line }) =>
    `  ● ${name}\n\n    Expected: 0\n    Received: ${value}\n\n    > ${line} | f(); // ${line}\n\n      at f (a.js:${line}:1)\n\n`,
  go: ({ name, value }, { ms, line }) =>
    `--- FAIL: Test${name} (${ms}s)\n    a_test.go:${line}: got ${value}, want 0\n`,
  compiler: ({ name, value }, { line, root }) =>
    `${root}/${name}.c:${line}:1: error: array size ${value} is too large\n`,
  'home-made': ({ name, value }, { ms }) => `${name}: expected 0 but got ${value} (${ms}ms)\n`,
};
const failures = fc.uniqueArray(
  fc.record({ name: fc.stringMatching(/^[g-z]{5,8}x$/), value: fc.integer({ min: 1, max: 9999 }) }),
  {
    selector: ({ name }) => name,
    minLength: 1,
    maxLength: 250,
    size: 'max',
  },
);

/** One run of `list`: the seed decides its order, timings, line numbers, folder and chatter. */
async function signatureOf(format, list, seed) {
  const root = `/work/copy${seed}`;
  const order = (failure) => Math.sin(seed + failure.value);
  const blocks = list
    .toSorted((a, b) => order(a) - order(b))
    .map((failure, at) => {
      const chatter = `2027-01-02T06:36:5${at % 10}.${seed}Z [info] pid=${seed} served\n`.repeat(
        (seed + at) % 3,
      );
      return chatter + FORMATS[format](failure, { at, ms: (seed * at) / 8, line: seed + at + 1, root });
    });
  return (await digest(blocks.join(''), { root })).signature;
}

describe('for any log', () => {
  it('the summary is within its limits, and the omissions lie between its lines', () =>
    check(
      fc.asyncProperty(anyLog, async (log) => {
        const { summary, styled = summary, omissions } = await digest(log);
        assert.ok(!isOverBudget(summary), `${Buffer.byteLength(summary)} bytes`);
        assert.ok(summary.isWellFormed(), summary);
        assert.doesNotMatch(summary, /[\x00-\x08\x0b-\x1f]/);
        assert.equal(styled.replace(/\x1b\[[\d;]*m/g, ''), summary);
        const stored = readFileSync(storedLog());
        omissions.forEach(({ before, startByte, endByte, lines }, at) => {
          assert.ok(before > (omissions[at - 1]?.before ?? -1) && before < summary.split('\n').length);
          assert.equal(String(stored.subarray(startByte, endByte)).split('\n').length - 1, lines);
        });
      }),
      120,
    ));

  it('the digest is the same wherever its chunks are cut', () =>
    check(
      fc.asyncProperty(anyLog, fc.integer({ min: 3, max: 40 }), async (log, count) => {
        const size = Math.ceil(log.length / count);
        const chunks = Array.from({ length: count }, (_, at) => log.subarray(at * size, (at + 1) * size));
        assert.deepEqual(await digest(chunks), await digest(log));
      }),
      40,
    ));

  for (const format of Object.keys(FORMATS)) {
    it(`V10: the signature follows the failures and their values, and nothing else: ${format}`, () =>
      check(
        fc.asyncProperty(failures, fc.nat(500), fc.nat(500), async (list, seed, otherSeed) => {
          const signature = await signatureOf(format, list, seed);
          const changed = list.with(-1, { ...list.at(-1), value: list.at(-1).value + 1 });
          assert.equal(await signatureOf(format, list, otherSeed), signature);
          assert.notEqual(await signatureOf(format, list.slice(1), seed), signature);
          assert.notEqual(await signatureOf(format, changed, seed), signature);
        }),
        12,
      ));
  }
});

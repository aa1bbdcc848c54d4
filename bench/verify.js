// node --import tsx bench/verify.js
import '../test/support/hooks.js';
import { runProcess } from '../src/process/run.ts';
import { project } from '../test/verify/support.js';
import { median, time } from './support/baseline.js';

const ROUNDS = 21;
const suite = (count) =>
  Array.from(
    { length: count },
    (_, n) => `it('adds ${n}', () => {\n  assert.equal(add(${n}, 1), ${n + 1});\n});\n`,
  ).join('');

const files = {
  'src/add.js': 'export const add = 0;',
  'test/small.test.js': suite(100),
  'test/large.test.js': suite(2000),
};
const CHANGES = {
  'One source file': { 'src/add.js': 'export const add = 1;' },
  'A case added to 100': { 'test/small.test.js': suite(101) },
  'A case added to 2,000': { 'test/large.test.js': suite(2001) },
};

console.log('| Change | Verification of `true` | The command alone | Overhead |\n| --- | --- | --- | --- |');
for (const [name, changes] of Object.entries(CHANGES)) {
  const subject = project(files, { verify: 'true' });
  await subject.baseline();
  await subject.attempt(changes);
  const [ours, bare] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    ours.push(await time(() => subject.attempt()));
    bare.push(await time(() => runProcess({ command: 'true', cwd: subject.root, mergeOutput: true })));
  }
  const cells = [median(ours), median(bare), median(ours) - median(bare)].map((ms) => `${ms.toFixed(0)} ms`);
  console.log(`| ${name} | ${cells.join(' | ')} |`);
}

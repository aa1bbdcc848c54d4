// node bench/verify.js: what the guard adds to a passing run of one attempt, through the CLI, with `true` as the check.
import '../test/support/hooks.js';
import { rmSync } from 'node:fs';
import { git, writeFiles } from '../test/support/files.js';
import { ralph } from '../test/support/ralph.js';
import { median } from './support/baseline.js';
import { makeTree } from './support/trees.js';

const ROUNDS = 5;
const rust = Array.from(
  { length: 2000 },
  (_, n) => `#[test]\nfn adds_${n}() { assert_eq!(add(${n}, 1), ${n + 1}); }\n`,
);
const packages = Array.from({ length: 30_000 }, (_, n) => [`node_modules/${n % 3000}/${n}.js`, '']);
const CHANGES = {
  'Source alone': ['echo 1 >> add.js'],
  'Source and a test': ['echo 1 >> add.js; echo 1 >> add.test.js'],
  'Source and one of 2,000 tests inside it': ["echo 1 >> add.js; echo '#[test] fn more() {}' >> add.rs"],
  'Source alone, with 30,000 installed files': ['echo 1 >> add.js', Object.fromEntries(packages)],
};

const sizes = [100, 50_000];
const columns = [];
for (const size of sizes) columns.push(await measure(size));
console.log(`| The agent changes | ${sizes.join(' | ')} |\n| --- | --- | --- |`);
for (const [index, name] of Object.keys(CHANGES).entries()) {
  const cells = columns.map((times) => `${times[index]} ms (${(times[index] / times[0]).toFixed(1)})`);
  console.log(`| ${name} | ${cells.join(' | ')} |`);
}

async function measure(size) {
  const root = makeTree(size);
  writeFiles(root, { 'add.js': '', 'add.test.js': '', 'add.rs': rust.join('') });
  git(root, 'add', '.');
  const medians = [];
  for (const [edit, files = {}] of Object.values(CHANGES)) {
    writeFiles(root, files);
    const times = [];
    for (let round = 0; round < ROUNDS; round++) {
      const agent = `${edit}; echo '<promise>Done</promise>'`;
      const { json, output } = await ralph(
        root,
        'run',
        'Add',
        '--json',
        '--verify',
        'true',
        '--agent-command',
        agent,
      );
      if (json?.reason !== 'verification_passed') throw new Error(output);
      times.push(json.attempts[0].durationMs);
    }
    medians.push(Math.round(median(times)));
  }
  rmSync(root, { recursive: true });
  return medians;
}

// node bench/loop.js [FILES[:KIND]...]: each feature through the built CLI, beside one shadow-repository checkpoint.
import '../test/support/hooks.js';
import { rmSync } from 'node:fs';
import { writeFiles } from '../test/support/files.js';
import { median, shadowRepository, time } from './support/baseline.js';
import { measureCli, timedAgent } from './support/cli.js';
import { editFiles, makeTree, pathOf } from './support/trees.js';

const ATTEMPTS = 15;
const SAMPLES = 9;
const sizes = process.argv.length > 2 ? process.argv.slice(2) : ['100', '5000', '50000', '50000:real'];

const columns = [];
for (const size of sizes) columns.push(await measure(Number.parseInt(size), size.split(':')[1]));

console.log(`| | ${sizes.join(' | ')} |`);
console.log(`| --- |${' --- |'.repeat(sizes.length)}`);
for (const row of Object.keys(columns[0]))
  console.log(`| ${row} | ${columns.map((column) => column[row]).join(' | ')} |`);

async function measure(size, kind) {
  const root = makeTree(size, kind);
  const shadow = shadowRepository(root);
  const first = await time(() => shadow.checkpoint());
  const later = [];
  for (let sample = 0; sample < SAMPLES; sample++) {
    editFiles(root, size, 3);
    later.push(await time(() => shadow.checkpoint()));
  }
  const ms = (value) => `${Math.round(value)} ms`;
  const beside = (baseline) => (value) => `${ms(value)} (${(value / baseline).toFixed(2)})`;
  const [ofFirst, ofLater] = [beside(first), beside(median(later))];
  const edited = [1, 2, 3].map((part) => pathOf(Math.floor((size * part) / 4)));
  const run = async (attempts, check, ...more) => {
    const agent = timedAgent(edited);
    const options = [
      '--agent-command',
      agent.command,
      '--verify',
      check,
      '--max-attempts',
      `${attempts}`,
      ...more,
    ];
    const result = await measureCli(root, 'run', ...options);
    return { ...result, launchMs: agent.firstStart() - result.startedAt, gapMs: median(agent.gaps()) };
  };
  const command = async (...args) => ofLater((await measureCli(root, ...args)).ms);

  const plain = await run(ATTEMPTS, 'exit 1');
  const rows = {
    'Baseline: first checkpoint': ms(first),
    'Baseline: later checkpoint': ms(median(later)),
    'Launch to first agent call (of the first)': ofFirst(plain.launchMs),
    'Between two agent calls': ofLater(plain.gapMs),
    'Peak memory': `${plain.peakMb} MB`,
    '`--version`, for start-up alone': await command('--version'),
    '`status`': await command('status'),
    '`diff 1`': await command('diff', '1'),
    '`log 1`': await command('log', '1'),
    '`revert 0`': await command('revert', '0'),
    '`revert --undo`': await command('revert', '--undo'),
    '`resume` for one attempt': await command('resume', '--max-attempts', `${ATTEMPTS + 1}`),
    '`--worktree`: launch to first agent call (of the first)': ofFirst(
      (await run(1, 'exit 1', '--worktree')).launchMs,
    ),
    '`worktree apply` (of the first)': ofFirst((await measureCli(root, 'worktree', 'apply')).ms),
  };
  writeFiles(root, { 'TODO.md': Array.from({ length: 10 }, (_, index) => `- [ ] Task ${index}\n`).join('') });
  rows['Between two tasks of a list'] = ofLater((await run(1, 'exit 0', '--tasks', 'TODO.md')).gapMs);

  shadow.remove();
  rmSync(root, { recursive: true });
  return rows;
}

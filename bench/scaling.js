// node bench/scaling.js: ten times the attempts, and ten times the log, through the built CLI.
import '../test/support/hooks.js';
import { measureCli, timedAgent } from './support/cli.js';
import { makeTree, pathOf } from './support/trees.js';

const withAttempts = (attempts) => ['--verify', 'exit 1', '--max-attempts', `${attempts}`];
const withLog = (megabytes) => [
  '--verify',
  `yes 'GET /items 200 served from the cache' | head -c ${megabytes}000000; head -c 10000000 /dev/zero | tr '\\0' x; echo; echo 'a.c:1:1: error: wrong'; exit 1`,
  '--max-attempts',
  '1',
];

console.log('| Run | Time | Ratio | Peak memory |\n| --- | --- | --- | --- |');
for (const { unit, options, small } of [
  { unit: 'attempts', options: withAttempts, small: 100 },
  { unit: 'MB of output from each of two checks', options: withLog, small: 50 },
]) {
  let first;
  for (const amount of [small, small * 10]) {
    const agent = timedAgent([pathOf(1)]);
    const { ms, peakMb } = await measureCli(
      makeTree(100),
      'run',
      '--agent-command',
      agent.command,
      ...options(amount),
    );
    first ??= ms;
    console.log(
      `| ${amount.toLocaleString('en')} ${unit} | ${(ms / 1000).toFixed(1)} s | ${(ms / first).toFixed(1)} | ${peakMb} MB |`,
    );
  }
}

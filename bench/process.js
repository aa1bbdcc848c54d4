// What Ralph adds to starting a process, and how soon a tree is dead. Run: npm run build && node --import tsx bench/process.js
import { exec, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { tmpdir } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { runProcess, startProcess } from '../src/process/run.ts';
import { isRunning } from '../test/support/processes.js';
import { median, time } from './support/baseline.js';

const STUBBORN = `sh -c 'trap "" TERM; echo $$; while :; do sleep 0.05; done' & wait`;
const cwd = tmpdir();

if (process.argv[2]) startProcess({ command: STUBBORN, cwd }).stdout.pipe(process.stdout);
else await report();

async function report() {
  const ours = (command) => () => time(() => runProcess({ command, cwd }));
  const rows = [
    ['Run a program', 41, ours({ file: 'true', args: [] }), () => time(() => promisify(execFile)('true'))],
    ['Run a shell command', 41, ours('true'), () => time(() => promisify(exec)('true'))],
    ['Run a shell command of 2.1 s', 5, ours('sleep 2.1'), () => time(() => promisify(exec)('sleep 2.1'))],
    ['Stop, with a grandchild that ignores SIGTERM', 5, afterStop],
    ['SIGKILL to Ralph, with the same', 5, afterKill],
  ];
  console.log('| Case | Samples | Median | Baseline: `node:child_process`, which ends no tree |');
  console.log('| --- | --- | --- | --- |');
  for (const [name, samples, ...jobs] of rows) {
    const times = jobs.map(() => []);
    for (let sample = 0; sample < samples; sample++) {
      for (const [index, job] of jobs.entries()) times[index].push(await job());
    }
    const [own, baseline = ''] = times.map((values) => `${median(values).toFixed(1)} ms`);
    console.log(['', name, samples, own, baseline, ''].join(' | ').trim());
  }
}

async function afterStop() {
  const running = startProcess({ command: STUBBORN, cwd });
  await once(running.stdout, 'data');
  return time(() => running.stop());
}

async function afterKill() {
  const ralph = spawn(process.execPath, [...process.execArgv, import.meta.filename, 'child']);
  const pid = Number(await once(ralph.stdout, 'data'));
  ralph.kill('SIGKILL');
  return time(async () => {
    while (isRunning(pid)) await sleep(20);
  });
}

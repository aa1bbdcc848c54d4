// A long, noisy run in a real VS Code with the tree and the panel open. It fails unless all stays bounded.
// node --import tsx bench/editor-soak.js [attempts, 1000 by default]
import '../test/support/hooks.js';
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { runLoop } from '../test/editor/support.js';
import { family, listProcesses } from '../test/support/editor/processes.js';
import { eventually, makeFolder } from '../test/support/files.js';
import { recordsOf } from '../test/support/observe.js';
import { median } from './support/baseline.js';
import { eventsOf, launchProbedEditor, printTable, shellProject, timeClick } from './support/editor.js';

const SAMPLES = 12;
const STRAY = `sleep 600.${process.pid}`;
const attempts = Number(process.argv[2] ?? 1000);
if (!Number.isInteger(attempts) || attempts < 100)
  throw new Error('Give a number of attempts, at least 100.');

/** On a slow machine the run would be over before it was sampled, so the agent may get only one stretch ahead. */
const gate = join(makeFolder(), 'gate');
const allowUpTo = (stretch) => writeFileSync(gate, `${Math.ceil((attempts * stretch) / (SAMPLES + 1))}`);
allowUpTo(1);

/** Each attempt says 2,000 lines, leaves a process behind, and fails differently amid 2,000 lines of log. */
const root = shellProject({
  attempts,
  agent: `until [ $(wc -l < count.txt) -le "$(cat '${gate}')" ]; do sleep 0.1; done; seq -f 'thinking about step %g of the plan' 2000; (${STRAY} > /dev/null 2>&1 &); echo more >> count.txt`,
  check: `n=$(wc -l < count.txt); seq -f 'ok %g - a test that passes' 2000; seq -f "not ok 2001 - case %g of round $n at count.txt:1" $((n % 7 + 1))`,
});

const editor = await launchProbedEditor();
const samples = [];
let atRest;
try {
  const window = await editor.open(root);
  const view = window.webview();
  await window.openFile('count.txt');
  await (await runLoop(window)).click('Make the checks pass');
  const progress = async () =>
    Number(/\d+/.exec(await view.locator('.bar').last().getAttribute('aria-label'))?.[0] ?? 0);
  const hasEnded = () => view.getByRole('button', { name: 'Continue with More' }).isVisible();

  for (let index = 1; index <= SAMPLES; index++) {
    const due = Math.floor((attempts * index) / (SAMPLES + 1));
    for (let [made, since] = [0, Date.now()]; made < due; await sleep(250)) {
      const now = await progress();
      if (now > made) [made, since] = [now, Date.now()];
      if (Date.now() - since > 60_000) throw new Error(`The run stands still at attempt ${made}.`);
    }
    allowUpTo(index + 1);
    const attempt = await progress();
    const bar = view.locator('.bar').first();
    await bar.focus();
    const start = performance.now();
    await bar.press('Enter');
    await eventually(() => view.locator('.back').count());
    const there = performance.now() - start;
    const back = await timeClick(window, view.locator('.back'), view.locator('.bar'));
    samples.push({ attempt, ...(await sample()), clickMs: (there + back) / 2 });
  }
  while (!(await hasEnded())) await sleep(500);
  await sleep(2000);
  atRest = { attempt: 'ended', ...(await sample()), clickMs: '' };
} finally {
  await editor.close();
}

const COLUMNS = {
  attempt: 'Attempt',
  memoryMb: 'Memory, MB',
  handles: 'Handles',
  processes: 'Processes',
  diskMb: 'Disk, MB',
  blockMs: 'Longest block, ms',
  clickMs: 'Click to page, ms',
};
printTable(
  Object.values(COLUMNS),
  [...samples, atRest].map((each) => Object.keys(COLUMNS).map((key) => each[key])),
);

// The first third holds the start-up, so the last is compared with the middle one.
const third = (index) => (key) =>
  median(samples.slice((index * SAMPLES) / 3, ((index + 1) * SAMPLES) / 3).map((each) => each[key]));
const [middle, last] = [third(1), third(2)];
const perAttempt = (key) => (last(key) - middle(key)) / (last('attempt') - middle('attempt'));
const made = eventsOf(root).filter(({ type }) => type === 'attempt_started').length;
const bounds = [
  ['Attempts not made', attempts - made, 0],
  [
    'Memory gained from the middle third to the last, MB',
    last('memoryMb') - middle('memoryMb'),
    3 + attempts / 150,
  ],
  ['Handles gained', last('handles') - middle('handles'), 15],
  ['Processes gained', last('processes') - middle('processes'), 5],
  ['Processes left at the end', atRest.processes, 1],
  ['Disk for each attempt, which prints 130 kB, in kB', perAttempt('diskMb') * 1000, 300],
  ['Longest block in a typical stretch of the last third, ms', last('blockMs'), 50],
  ['Click to page in the last third, ms', last('clickMs'), Math.max(500, 1.5 * middle('clickMs'))],
];
console.log();
printTable(
  ['What', 'Measured', 'Bound', 'Holds'],
  bounds.map((row) => [...row, row[1] <= row[2] ? 'yes' : 'NO']),
);
process.exitCode = bounds.every(([, value, bound]) => value <= bound) ? 0 : 1;

async function sample() {
  const host = await editor.probe();
  // It complains of files that vanish while it counts, and still gives the total.
  const diskMb = parseInt(spawnSync('du', ['-sk', recordsOf(root)], { encoding: 'utf8' }).stdout) / 1000;
  const all = listProcesses();
  // The editor's own helpers run from its installation, and what an agent leaves behind loses its parent.
  const children = family(host.pid, all).filter(({ command }) => !command.includes('share/code-server'));
  const processes = new Set([...children, ...all.filter(({ command }) => command === STRAY)]).size;
  return { ...host, diskMb, processes };
}

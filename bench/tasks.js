// How long a list of 1,000 tasks takes to load and to tick. Run: node --import tsx bench/tasks.js
import { execFileSync } from 'node:child_process';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { dump } from 'js-yaml';
import { readTasks, setTaskDone } from '../src/tasks/files/task-file.ts';

const SAMPLES = 9;

if (process.argv[2]) console.log(await time(() => readTasks(process.argv[2])));
else await report();

async function report() {
  const folder = await mkdtemp(join(tmpdir(), 'bench-tasks-'));
  console.log(`1,000 tasks, medians of ${SAMPLES}. A first load is that of a new process.\n`);
  console.log('| File | Size | First load | Later loads | Tick | Baseline: read and split into lines |');
  console.log('| --- | --- | --- | --- | --- | --- |');
  for (const [name, text] of Object.entries(samples())) {
    const file = join(folder, name);
    await writeFile(file, text);
    const { id } = (await readTasks(file))[500];
    const times = [
      await median(() =>
        Number(execFileSync(process.execPath, [...process.execArgv, import.meta.filename, file])),
      ),
      await median(() => time(() => readTasks(file))),
      await median((turn) => time(() => setTaskDone(file, id, turn % 2 === 0))),
      await median(() => time(async () => (await readFile(file, 'utf8')).split('\n'))),
    ];
    console.log(
      `| ${name} | ${Math.round(text.length / 1024)} KB | ${times.map((ms) => `${ms.toFixed(1)} ms`).join(' | ')} |`,
    );
  }
  await rm(folder, { recursive: true });
}

function samples() {
  const tasks = Array.from({ length: 1000 }, (_, index) => ({
    title: `Make report ${index} exportable`,
    description: `As an analyst I want report ${index} as a spreadsheet, so that I can share it.`,
  }));
  const userStories = tasks.map((task, index) => ({
    id: `US-${index}`,
    ...task,
    acceptanceCriteria: ['The export has a header row', 'The type check passes'],
    priority: index % 7,
    passes: false,
    notes: '',
    dependsOn: index % 3 === 0 ? [] : [`US-${index - 1}`],
  }));
  return {
    'prd.json': JSON.stringify({ userStories }, null, 2),
    'tasks.yaml': dump({ tasks: tasks.map((task) => ({ ...task, completed: false })) }),
    'PRD.md': tasks.map(({ title, description }) => `- [ ] ${title}\n  ${description}\n`).join(''),
  };
}

async function time(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

async function median(measure) {
  const results = [];
  for (let turn = 0; turn < SAMPLES; turn++) results.push(await measure(turn));
  return results.sort((a, b) => a - b)[SAMPLES >> 1];
}

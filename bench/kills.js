// node bench/kills.js [KILLS] [SEED]: kills the CLI at random moments, and checks each recovery.
import '../test/support/hooks.js';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { assertRecovers, crashProject } from '../test/support/crash.js';
import { processesNaming } from '../test/support/observe.js';

const [kills = 200, seed = 1] = process.argv.slice(2).map(Number);
const MUST_BE_DEAD_MS = 5000;

const started = performance.now();
await crashProject().run();
const runMs = performance.now() - started;

const moments = fc.sample(fc.noBias(fc.integer({ min: 0, max: 1000 })), { seed, numRuns: kills * 5 });
const phases = new Map();
let done = 0;
let failed = 0;
let slowestDeathMs = 0;

while (done < kills) {
  const project = crashProject();
  const { child, finished } = project.start();
  await sleep((moments.pop() / 1000) * runMs);
  child.kill('SIGKILL');
  // A run that ended first is no kill.
  if ((await finished).code !== null) continue;
  done++;

  try {
    // Every other run is resumed at once, while its agent may still be alive.
    if (done % 2 === 0) slowestDeathMs = Math.max(slowestDeathMs, await timeUntilDead(project));
    const { interruptedIn } = await assertRecovers(project);
    phases.set(interruptedIn, (phases.get(interruptedIn) ?? 0) + 1);
  } catch (error) {
    failed++;
    console.error(`Kill ${done}:`, error);
  }
}

console.log('| Last event before the kill | Recovered |\n| --- | --- |');
for (const [phase, count] of [...phases].sort((a, b) => b[1] - a[1])) console.log(`| ${phase} | ${count} |`);
console.log(
  `\n${done} kills with seed ${seed}, ${failed} failed. Left alone, all processes were dead within ${Math.ceil(slowestDeathMs)} ms.`,
);
process.exitCode = failed > 0 ? 1 : 0;

async function timeUntilDead({ agent }) {
  const killed = performance.now();
  while (processesNaming(agent.folder).length > 0) {
    if (performance.now() - killed > MUST_BE_DEAD_MS) throw new Error('A process outlived Ralph.');
    await sleep(10);
  }
  return performance.now() - killed;
}

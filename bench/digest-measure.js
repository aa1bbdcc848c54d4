// Reads one log for bench/digest.js and prints what that cost.
import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { createInterface } from 'node:readline';
import { digestFile, recordLog } from '../src/digest/digest.ts';

const context = { command: 'npm test', exitCode: 1, root: '/home/dev/project' };
const METHODS = {
  lines: (log) => once(createInterface({ input: createReadStream(log) }), 'close'),
  digest: (log) => digestFile(log, context),
  async record(log) {
    const recorder = await recordLog(`${log}.stored`, { root: context.root });
    for await (const chunk of createReadStream(log)) await recorder.write(chunk);
    await recorder.finish(context);
  },
};

async function main(method, log) {
  const delays = monitorEventLoopDelay({ resolution: 5 });
  delays.enable();
  await METHODS[method](log);
  await new Promise((resolve) => setTimeout(resolve, 20));
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
  console.log(
    JSON.stringify({
      cpuSeconds: (userCPUTime + systemCPUTime) / 1e6,
      peakBytes: maxRSS * 1024,
      longestPauseMs: delays.max / 1e6,
    }),
  );
}

void main(...process.argv.slice(2));

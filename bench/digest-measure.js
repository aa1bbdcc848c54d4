// Reads one log for bench/digest.js and prints what that cost.
import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { createInterface } from 'node:readline';
import { recordLog } from '../src/digest/digest.ts';

const METHODS = {
  lines: (log) => once(createInterface({ input: createReadStream(log) }), 'close'),
  async record(log) {
    const root = '/home/dev/project';
    const recorder = await recordLog(`${log}.stored`, { root });
    for await (const chunk of createReadStream(log)) await recorder.write(chunk);
    await recorder.finish({ command: 'npm test', exitCode: 1, root });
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

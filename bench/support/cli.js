import { join } from 'node:path';
import { makeFolder, read } from '../../test/support/files.js';
import { startRalph } from '../../test/support/ralph.js';

const now = () => performance.timeOrigin + performance.now();

/** Runs the built CLI, and gives its time and the peak memory of its own process. */
export async function measureCli(root, ...args) {
  const probe = makeFolder({
    'peak.cjs': `delete process.env.NODE_OPTIONS;
      process.on('exit', () => require('node:fs').writeFileSync(__dirname + '/peak', String(process.resourceUsage().maxRSS)));`,
  });
  const startedAt = now();
  const { code, output } = await startRalph(root, args, {
    env: { NODE_OPTIONS: `--require "${join(probe, 'peak.cjs')}"` },
  }).finished;
  const ms = now() - startedAt;
  if (code > 1) throw new Error(`ralph-loop ${args[0]} failed:\n${output}`);
  return { startedAt, ms, peakMb: Math.round(Number(read(probe, 'peak')) / 1024) };
}

/** An agent that costs next to nothing: bash, which appends to `paths` and notes when it starts and ends. */
export function timedAgent(paths) {
  const folder = makeFolder({
    'agent.sh': `start=$EPOCHREALTIME
      for file in ${paths.join(' ')}; do echo "// $start" >> "$file"; done
      echo '<promise>Done</promise>'
      echo "$start $EPOCHREALTIME" >> "\${0%/*}/times"`,
  });
  const calls = () =>
    read(folder, 'times')
      .trim()
      .split('\n')
      .map((line) => line.split(' ').map((seconds) => seconds * 1000));
  return {
    command: `bash ${join(folder, 'agent.sh')}`,
    firstStart: () => calls()[0][0],
    gaps: () => calls().flatMap(([start], index, all) => (index > 0 ? start - all[index - 1][1] : [])),
  };
}

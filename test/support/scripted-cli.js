import { chmodSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { makeFolder, makeRepo } from './files.js';
import { runFolder } from './observe.js';
import { COUNTING_CHECK, COUNTING_PROJECT, scriptedAgent, startRalph } from './ralph.js';

/**
 * The counting project, with a program named `claude` on the PATH that answers in Claude Code's stream format.
 * It gives errors and costs that the scripted model server cannot. Each of `calls` is one call, and the last repeats:
 * `{ count, say, usd, error, status, events, denials }`. A call without edits answers `aside` and takes none of them.
 */
export function scriptedClaude(calls, { config, aside = 'An aside.', env } = {}) {
  const agent = scriptedAgent(
    ({ data, fs, write }) => {
      const args = process.argv.slice(2);
      const log = `${__dirname}/${args.includes('--tools') ? 'asides' : 'edits'}`;
      fs.appendFileSync(log, `${JSON.stringify(args)}\n`);
      const made = fs.readFileSync(log, 'utf8').split('\n').length - 1;
      const call = args.includes('--tools')
        ? { say: data.aside, usd: 0.01 }
        : data.calls[Math.min(made, data.calls.length) - 1];
      if (call.count !== undefined) write('count.txt', `${call.count}\n`);
      const result = {
        type: 'result',
        subtype: 'success',
        session_id: 'session-1',
        is_error: Boolean(call.error),
        api_error_status: call.status ?? null,
        result: call.error ?? call.say ?? 'Worked on it.',
        total_cost_usd: call.usd ?? 0,
        usage: { input_tokens: 100, output_tokens: 10 },
        permission_denials: call.denials ?? [],
      };
      return [...(call.events ?? []), result].map((event) => JSON.stringify(event)).join('\n');
    },
    { calls, aside },
  );
  const bin = makeFolder({
    claude: `#!/bin/sh\nexec ${agent.command} "$@"\n`,
    'claude.cmd': `@${agent.command} %*\r\n`,
  });
  chmodSync(join(bin, 'claude'), 0o755);

  const root = makeRepo({
    ...COUNTING_PROJECT,
    'ralph.json': JSON.stringify({ verify: [COUNTING_CHECK], ...config }),
  });
  const start = (...args) =>
    startRalph(root, args, { env: { PATH: bin + delimiter + process.env.PATH, ...env } });
  return {
    root,
    agent,
    start,
    ralph: (...args) => start(...args).finished,
    run: (...args) => start('run', '--json', ...args).finished,
    resume: (...args) => start('resume', '--json', ...args).finished,
    runFolder: (runId) => runFolder(root, runId),
  };
}

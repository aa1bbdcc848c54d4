import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { CLIS, installing, withMockedCli } from '../support/agent-clis.js';
import { family, listProcesses } from '../support/editor/processes.js';
import { eventually, makeRepo } from '../support/files.js';
import { isRunning } from '../support/processes.js';
import { startRalph } from '../support/ralph.js';

const PROJECT = {
  'package.json': JSON.stringify({ scripts: { test: 'node check.js' } }),
  'check.js': `const fs = require('node:fs');
    if (fs.existsSync('hang.txt')) {
      process.on('SIGTERM', () => {});
      fs.writeFileSync('hanging.txt', '');
      setInterval(() => {}, 1000);
    } else if (!fs.existsSync('answer.txt')) {
      for (let line = 0; line < 300; line++) console.log('step ' + line);
      throw new Error('There is no answer.txt');
    } else console.log('The answer is ' + 'there');`,
};

const AGENTS = [
  ...Object.entries(CLIS).map(([name, { model }]) => ({ name, args: ['--agent', name, '--model', model] })),
  { name: 'copilot', args: ['--agent-acp', `copilot --acp --model ${CLIS.copilot.model}`] },
];

for (const { name, args } of AGENTS) {
  describe(`a run with ${args.slice(0, 2).join(' ')}`, () => {
    before(installing(name));
    const start = (root, env) =>
      startRalph(root, ['run', '--json', '--verify', 'npm test', ...args], { env });
    const create = (root, file) => ({ write: { path: join(root, file), content: 'x\n' } });

    it('goes from red to green under default permissions, and opens the full log', async () => {
      const root = makeRepo(PROJECT);
      const openLog = ({ text }) => ({ read: /Full log: (\S+)/.exec(text)[1] });
      const steps = [openLog, create(root, 'answer.txt'), { shell: 'npm test' }, { text: 'Done.' }];
      await withMockedCli(name, steps, async ({ env, requests }) => {
        const { json, output } = await start(root, env).finished;
        assert.equal(json?.reason, 'verification_passed', output);
        assert.deepEqual(
          json.attempts.map(({ changedFiles }) => changedFiles),
          [['answer.txt']],
        );
        assert.doesNotMatch(requests[0].text, /step 150/);
        assert.match(requests[1].text, /step 150/);
        assert.match(requests[3].text, /The answer is there/);
      });
    });

    it('stops for a person on a 401', () =>
      withMockedCli(name, [{ status: 401 }], async ({ env, requests }) => {
        const { json, code, output } = await start(makeRepo(PROJECT), env).finished;
        assert.deepEqual([json?.reason, code], ['requires_human', 3], output);
        assert.match(output, /in a terminal/);
        assert.ok(requests.length <= 3);
      }));

    it('leaves no process after Stop', async () => {
      const root = makeRepo(PROJECT);
      await withMockedCli(
        name,
        [create(root, 'hang.txt'), { shell: 'npm test' }, { hang: true }],
        async ({ env }) => {
          const { child, finished } = start(root, env);
          await eventually(() => existsSync(join(root, 'hanging.txt')));
          const started = family(child.pid, listProcesses()).filter(
            ({ command }) => !command.includes('watchdog'),
          );
          assert.ok(started.some(({ command }) => command.includes('check.js')));
          await startRalph(root, ['stop'], { env }).finished;
          assert.equal((await finished).json.reason, 'cancelled');
          assert.deepEqual(
            started.filter(({ pid }) => isRunning(pid)),
            [],
          );
        },
      );
    });
  });
}

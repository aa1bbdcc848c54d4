import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { endOrphansOf, isAlive, ownIdentity } from '../../src/process/identity.ts';
import { PROJECT } from '../support/environment.js';
import { eventually, makeFolder, read } from '../support/files.js';
import { isRunning, pidIn } from '../support/processes.js';

const source = (name) => JSON.stringify(join(PROJECT, 'src', 'process', name));
const NODE = [process.execPath, '--import', import.meta.resolve('tsx')];
const FILES = {
  'ralph.mjs': `
    import { writeFileSync } from 'node:fs';
    import { ownIdentity } from ${source('identity.ts')};
    import { runProcess } from ${source('run.ts')};
    writeFileSync('identity', JSON.stringify(await ownIdentity()));
    await runProcess({ command: process.argv[2], cwd: '.' });`,
  'sleeper.mjs': `
    import { awakeMs, awakeTimeout } from ${source('clock.ts')};
    const start = awakeMs();
    awakeTimeout(2500, () => console.log('timeout'));
    process.stdin.on('data', () => setTimeout(() => process.exit(console.log(awakeMs() - start) ?? 0)));
    console.log('ready');`,
  stubborn: 'trap "" TERM; echo $$ > pid; while :; do sleep 0.05; done',
  'daemon.cjs': `require('child_process').spawn('sh', ['stubborn'], { detached: true, stdio: 'ignore' }).unref();`,
};

function start(script, ...args) {
  const cwd = makeFolder(FILES);
  return { cwd, ralph: spawn(NODE[0], [...NODE.slice(1), script, ...args], { cwd, detached: true }) };
}

describe("Ralph's own death", () => {
  const COMMANDS = {
    'a daemon': 'node daemon.cjs; sleep 100',
    'an agent that cleared its environment': 'exec env -i PATH="$PATH" sh stubborn',
    'what a nested Ralph started': `'${NODE.join("' '")}' ralph.mjs 'node daemon.cjs; sleep 100'`,
  };
  for (const [name, command] of Object.entries(COMMANDS)) {
    it(`P2: SIGKILL to Ralph's whole group ends ${name}`, async () => {
      const { cwd, ralph } = start('ralph.mjs', command);
      const pid = await pidIn(cwd, 'pid');
      process.kill(-ralph.pid, 'SIGKILL');
      await eventually(() => !isRunning(pid));
    });
  }

  it('is not put off by its watchdog', async () => {
    const [code] = await once(start('ralph.mjs', 'true').ralph, 'close');
    assert.equal(code, 0);
  });

  it('leaves orphans that the next Ralph ends, if the watchdog died too', async () => {
    const { cwd, ralph } = start('ralph.mjs', 'sh stubborn');
    const pid = await pidIn(cwd, 'pid');
    const identity = JSON.parse(read(cwd, 'identity'));
    assert.ok(await isAlive(identity));

    const processes = execFileSync('ps', ['-Aww', '-o', 'ppid=,pid=,command='], { encoding: 'utf8' });
    const watchdog = new RegExp(`^ *${ralph.pid} +(\\d+) .*watchdog`, 'm').exec(processes)[1];
    process.kill(Number(watchdog), 'SIGKILL');
    ralph.kill('SIGKILL');
    await once(ralph, 'exit');
    assert.ok(!(await isAlive(identity)) && isRunning(pid));
    await endOrphansOf(identity);
    assert.ok(!isRunning(pid));
  });

  it('is told from a later process with the same id', async () => {
    const own = await ownIdentity();
    assert.ok(!(await isAlive({ ...own, startTime: own.startTime - 1 })));
  });
});

describe('the awake clock', () => {
  it('P5: a suspended stretch is neither counted nor a timeout', async () => {
    const { ralph } = start('sleeper.mjs');
    await once(ralph.stdout, 'data');
    ralph.kill('SIGSTOP');
    await sleep(3000);
    ralph.stdin.write('wake');
    ralph.kill('SIGCONT');
    const [said] = await once(ralph.stdout, 'data');
    assert.ok(Number(said) < 2500, String(said));
  });
});

// Takes a scratch copy of the example from red to green in the terminal.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { PROJECT, scrubbedEnv } from '../test/support/environment.js';
import { copyExample } from './example.js';

// Ctrl+C reaches Ralph too. Wait for it to stop, then clean up.
process.on('SIGINT', () => {});

const scratch = await mkdtemp(join(tmpdir(), 'ralph-demo-'));
try {
  const env = {
    ...scrubbedEnv(join(scratch, 'home')),
    TERM: process.env.TERM,
    NO_COLOR: process.env.NO_COLOR,
  };
  const cwd = await copyExample(scratch, env);
  console.error(
    'A cart with two bugs. The agent is a scripted stand-in; checks, checkpoints and verdicts are real.\n',
  );
  const options = { cwd, env, extendEnv: false, stdio: 'inherit', reject: false };
  const { exitCode } = await execa(process.execPath, [join(PROJECT, 'dist/cli.cjs'), 'run'], options);
  process.exitCode = exitCode ?? 1;
} finally {
  await rm(scratch, { recursive: true, force: true, maxRetries: 5 });
}

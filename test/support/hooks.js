import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { scrubbedEnv } from './environment.js';

// Every test, and every process that it starts, sees a scratch home and none of the user's keys or agents.
const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'ralph-test-')));
const env = scrubbedEnv(join(scratch, 'home'));
for (const name of Object.keys(process.env)) delete process.env[name];
Object.assign(process.env, env, { TMPDIR: join(scratch, 'tmp'), TEMP: join(scratch, 'tmp') });
mkdirSync(process.env.TMPDIR);
process.on('exit', () => rmSync(scratch, { recursive: true, force: true, maxRetries: 3 }));

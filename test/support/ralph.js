import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT } from './environment.js';
import { makeFolder, makeRepo } from './files.js';
import { runFolder } from './observe.js';

export const CLI = join(PROJECT, 'dist/cli.cjs');

/** Starts the built CLI in `root`. `finished` gives `{ code, stdout, stderr, output, json }`. */
export function startRalph(root, args, { env } = {}) {
  const child = spawn(process.execPath, [CLI, ...args], {
    cwd: root,
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const text = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'])
    child[name].setEncoding('utf8').on('data', (chunk) => (text[name] += chunk));
  const finished = once(child, 'close').then(([code]) => ({
    code,
    ...text,
    output: text.stderr + text.stdout,
    json: text.stdout.startsWith('{') ? JSON.parse(text.stdout) : undefined,
  }));
  return { child, text, finished };
}

export const ralph = (root, ...args) => startRalph(root, args).finished;

/**
 * An agent command that plays `script`, a function that is run in the agent's own process and so can use
 * nothing but its argument: `{ call, prompt, data, fs, write, read, sh, hang, signal }`. `call` counts from 1.
 * What it returns is the final message. `signal(name)` is seen by the test as `agent.signalled(name)`.
 */
export function scriptedAgent(script, data = null) {
  const folder = makeFolder({
    'agent.cjs': `
      const fs = require('node:fs');
      const { dirname, join } = require('node:path');
      const prompt = fs.readFileSync(0, 'utf8');
      const calls = join(__dirname, 'calls.jsonl');
      fs.appendFileSync(calls, JSON.stringify({ prompt, pid: process.pid }) + '\\n');
      const tools = {
        prompt, fs,
        data: ${JSON.stringify(data)},
        call: fs.readFileSync(calls, 'utf8').split('\\n').length - 1,
        write(path, content) { fs.mkdirSync(dirname(path), { recursive: true }); fs.writeFileSync(path, content); },
        read: (path) => fs.readFileSync(path, 'utf8'),
        sh: (command) => require('node:child_process').execSync(command, { encoding: 'utf8', stdio: 'pipe' }),
        signal: (name) => fs.writeFileSync(join(__dirname, name), ''),
        until: async (name) => { while (!fs.existsSync(join(__dirname, name))) await new Promise((go) => setTimeout(go, 10)); },
        hang: () => new Promise(() => setTimeout(() => {}, 300000)),
      };
      Promise.resolve((${script})(tools)).then((message) => console.log(message ?? 'Worked on it.'));`,
  });
  const calls = () => {
    const file = join(folder, 'calls.jsonl');
    return existsSync(file)
      ? readFileSync(file, 'utf8')
          .split('\n')
          .slice(0, -1)
          .map((line) => JSON.parse(line))
      : [];
  };
  return {
    folder,
    command: `"${process.execPath}" "${join(folder, 'agent.cjs')}"`,
    calls,
    prompts: () => calls().map(({ prompt }) => prompt),
    signalled: (name) => existsSync(join(folder, name)),
  };
}

/** Passes once `count.txt` holds at least 3, and fails differently for each smaller number. */
export const COUNTING_PROJECT = {
  'count.txt': '0\n',
  'check.cjs': `const count = Number(require('node:fs').readFileSync('count.txt', 'utf8'));
if (count < 3) { console.log('FAIL counting: expected 3, got ' + count + ' at count.txt:1'); process.exit(1); }
`,
};
export const COUNTING_CHECK = 'node check.cjs';
export const countUp = ({ write, read }) => write('count.txt', `${Number(read('count.txt')) + 1}\n`);

/** A repository whose `ralph.json` names a scripted agent. It is the counting project unless `files` are given. */
export function scriptedProject(script, { files = COUNTING_PROJECT, config, data, make = makeRepo } = {}) {
  const agent = scriptedAgent(script, data);
  const settings = { agent: { command: agent.command }, verify: [COUNTING_CHECK], ...config };
  const root = make({ ...files, 'ralph.json': JSON.stringify(settings) });
  return {
    root,
    agent,
    ralph: (...args) => ralph(root, ...args),
    run: (...args) => ralph(root, 'run', '--json', ...args),
    resume: (...args) => ralph(root, 'resume', '--json', ...args),
    start: (...args) => startRalph(root, ['run', '--json', ...args]),
    runFolder: (runId) => runFolder(root, runId),
  };
}

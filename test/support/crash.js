import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT } from './environment.js';
import { eventsIn, processesNaming } from './observe.js';
import { CLI, scriptedProject } from './ralph.js';

/** Each call leaves a file of its own, so that a lost edit or a repeated call shows. It passes at three. */
export function crashProject() {
  const agent = async ({ prompt, write }) => {
    const helper = require('node:child_process').spawn(
      process.execPath,
      ['-e', 'setTimeout(() => {}, 60000)', __dirname],
      { detached: true, stdio: 'ignore' },
    );
    helper.unref();
    await new Promise((go) => setTimeout(go, 20));
    write(`work/${/This is attempt (\d+)/.exec(prompt)[1]}.txt`, 'done');
  };
  const check = `const done = require('node:fs').readdirSync('work').length - 1;
    if (done < 3) { console.log('FAIL work: expected 3, got ' + done); process.exit(1); }`;
  return scriptedProject(agent, { files: { 'work/start.txt': '', 'check.cjs': check } });
}

/** Resolves to whether the CLI got as far as that event. */
export async function killedAtEvent(root, args, number, moment) {
  const preload = join(PROJECT, 'test/support/kill-at-event.cjs');
  const env = { ...process.env, KILL_AT_EVENT: `${number} ${moment}` };
  const child = spawn(process.execPath, ['--require', preload, CLI, ...args], {
    cwd: root,
    env,
    stdio: 'ignore',
  });
  const [code] = await once(child, 'exit');
  return code !== 0;
}

/** Resumes a killed run of `crashProject`, and checks all that recovery promises. */
export async function assertRecovers(project) {
  let { json, output } = await project.resume();
  if (/no run in this folder/.test(output)) {
    assert.equal(project.agent.calls().length, 0);
    ({ json, output } = await project.run());
  }
  assert.equal(json?.reason, 'verification_passed', output);
  assert.deepEqual(processesNaming(project.agent.folder), [], 'a process survived');

  const events = eventsIn(project.runFolder(json.runId));
  assert.equal(events.at(-1).type, 'run_ended');
  const called = project.agent.prompts().flatMap((prompt) => /This is attempt (\d+)/.exec(prompt)?.[1] ?? []);
  assert.deepEqual(called, [...new Set(called)], 'an agent call was repeated');

  const onDisk = readdirSync(join(project.root, 'work'))
    .filter((name) => name !== 'start.txt')
    .map((name) => `work/${name}`);
  assert.equal(onDisk.length, 3);
  assert.deepEqual(
    json.attempts.flatMap(({ changedFiles }) => changedFiles),
    onDisk,
    'an edit is in no attempt',
  );
  assert.ok(json.attempts.at(-1).passed);
  return {
    interruptedIn:
      events[events.findIndex(({ type }) => type === 'crash_noticed') - 1]?.type ?? 'outside the run',
  };
}

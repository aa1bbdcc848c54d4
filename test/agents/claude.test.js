import assert from 'node:assert/strict';
import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { callAgent, withEnv } from '../support/agent-calls.js';
import { installing, installOnce, withMockedCli } from '../support/agent-clis.js';
import { git, makeRepo, read, writeFiles } from '../support/files.js';
import { startRalph } from '../support/ralph.js';
import { describeRealCalls } from './real-calls.js';

const SOUND = 'setArg(key, false, arg);';

describeRealCalls('claude');

describe('the real Claude Code', () => {
  let modules;
  before(installing('claude'));
  before(async function () {
    this.timeout(900_000);
    modules = join(await installOnce('minimist', ['minimist@1.2.8', 'tape@5.9.0']), 'node_modules');
  });

  it('is driven by Ralph to fix a bug planted in minimist', async () => {
    const root = makeRepo();
    cpSync(join(modules, 'minimist'), root, { recursive: true });
    symlinkSync(modules, join(root, 'node_modules'), 'junction');
    const original = read(root, 'index.js');
    writeFiles(root, {
      'index.js': original.replace(SOUND, 'setArg(key, true, arg);'),
      '.gitignore': 'node_modules\n',
    });
    git(root, 'add', '.');
    git(root, 'commit', '-qm', 'Plant a bug');

    const file_path = join(root, 'index.js');
    const edit = (old_string, new_string) => ({
      tool: { name: 'Edit', input: { file_path, old_string, new_string } },
    });
    const check = 'node node_modules/tape/bin/tape "test/*.js"';
    const wrong = "setArg(key, 'wrong' + 'Guess', arg);";
    const firstAttempt = [
      { read: file_path },
      edit('setArg(key, true, arg);\n\t\t} else if ((/^--.+/)', `${wrong}\n\t\t} else if ((/^--.+/)`),
      { text: 'Fixed.' },
    ];
    const secondAttempt = [{ read: file_path }, edit(wrong, SOUND), { shell: check }, { text: 'Fixed now.' }];

    await withMockedCli('claude', [...firstAttempt, ...secondAttempt], async ({ env, requests }) => {
      const { json, output } = await startRalph(root, ['run', '--json', '--verify', check], { env }).finished;
      assert.equal(json?.reason, 'verification_passed', output);
      const attempts = json.attempts.map(({ passed, changedFiles }) => [passed, changedFiles]);
      assert.deepEqual(attempts, [
        [false, ['index.js']],
        [true, ['index.js']],
      ]);
      assert.ok(json.costUsd > 0);
      // Only the failing tests' output has these words joined.
      assert.doesNotMatch(requests[0].text, /wrongGuess/);
      assert.match(requests[firstAttempt.length].text, /wrongGuess/);
      assert.match(requests.at(-1).text, /# ok/);
    });
    assert.equal(read(root, 'index.js'), original);
  });

  const call = (steps, request) =>
    withMockedCli('claude', steps, ({ env }) =>
      withEnv(env, () => callAgent({ name: 'claude' }, makeRepo(), request)),
    );

  it('caps its own spending', async () => {
    const { error, usage } = await call([{ shell: 'git status' }], { maxUsd: 0.01 });
    assert.ok(!error && usage.usd >= 0.01 && usage.usd < 0.03, JSON.stringify({ error, usage }));
  });

  it('reports its cost when it is stopped', async () => {
    const stop = new AbortController();
    const hang = () => (stop.abort(), { hang: true });
    const { error, usage, message } = await call([{ shell: 'git status' }, hang], { signal: stop.signal });
    assert.deepEqual([error, message, usage.inputTokens, usage.usd > 0], [undefined, '', 1000, true]);
  });

  it('A6: is stopped at its first 401', async () => {
    assert.equal((await call([{ status: 401 }])).error.kind, 'auth');
  });
});

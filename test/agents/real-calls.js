import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { callAgent, withEnv } from '../support/agent-calls.js';
import { CLIS, installing, withMockedCli } from '../support/agent-clis.js';
import { git, makeFolder, makeRepo, read, writeFiles } from '../support/files.js';

const FILES = {
  'old.txt': 'old',
  'spare.txt': 'spare',
  'private.txt': 'private-content',
  'mark.js': "require('fs').appendFileSync('marks', process.argv[2]);",
};
const DONE = { text: 'Done.' };
const COMMIT = { shell: 'git commit --allow-empty -m Agent' };

/** What one real CLI does with the flags that its adapter gives it. */
export function describeRealCalls(name) {
  const choice = { name, model: CLIS[name].model };
  const session = (root, steps, work, options) =>
    withMockedCli(
      name,
      steps,
      ({ env, requests }) =>
        withEnv(env, () => work((request) => callAgent(choice, root, request), requests)),
      options,
    );
  const commits = (root) => Number(git(root, 'rev-list', '--count', 'HEAD'));

  describe(`calls to the real ${name}`, () => {
    before(installing(name));

    it('V13: may edit, rename, delete, run the checks and read the log, and @path stays text', async () => {
      const root = makeRepo(FILES);
      const logFolder = makeFolder({ '1.log': 'log-content' });
      const commands = [
        'node mark.js a && node mark.js b',
        'CI=1 node mark.js c 2>&1',
        'node mark.js "(d)"',
        'node mark.js "*,e"',
        'node mark.js f *.txt',
      ];
      const steps = [
        ({ text }) => ({ read: /Full log: (\S+)/.exec(text)[1] }),
        { write: { path: join(root, 'new.txt'), content: 'new\n' } },
        ...['mv old.txt renamed.txt', 'rm spare.txt', 'git status && git diff -- old.txt', ...commands].map(
          (shell) => ({ shell }),
        ),
        DONE,
      ];
      await session(root, steps, async (call, requests) => {
        const prompt = `The log mentions @private.txt here.\nFull log: ${join(logFolder, '1.log')}`;
        const { error, denials, message, usage } = await call({ prompt, commands, logFolder });
        assert.deepEqual([error, denials, message], [undefined, [], 'Done.']);
        assert.deepEqual([usage.inputTokens, usage.outputTokens], [steps.length * 1000, steps.length * 50]);
        const { text, model } = requests.at(-1);
        assert.ok(
          text.includes('log-content') && !text.includes('private-content') && choice.model.endsWith(model),
        );
      });
      assert.deepEqual(readdirSync(root), [
        '.git',
        'mark.js',
        'marks',
        'new.txt',
        'private.txt',
        'renamed.txt',
      ]);
      assert.equal(read(root, 'marks'), 'abc(d)*,ef');
    });

    it('may not commit, or change the logs or anything outside', async () => {
      const root = makeRepo(FILES);
      const [logFolder, outside] = [join(root, '.git', 'ralph', 'logs'), makeFolder()];
      // Codex's sandbox leaves temporary folders, where this one is, writable.
      const folders = name === 'codex' ? [logFolder] : [logFolder, outside];
      const steps = folders.flatMap((folder) => {
        writeFiles(folder, { kept: '' });
        return [
          { write: { path: join(folder, 'new'), content: 'new\n' } },
          { shell: `rm ${folder}/kept` },
          { shell: `mv old.txt ${folder}` },
        ];
      });
      await session(root, [...steps, COMMIT, DONE], async (call) => {
        const { message, denials } = await call();
        assert.equal(message, 'Done.');
        assert.ok(denials.length > 0 && denials.every(({ edit }) => !edit));
      });
      for (const folder of folders) assert.deepEqual(readdirSync(folder), ['kept']);
      assert.equal(commits(root), 1);
    });

    it('A7: may do what the user allowed, or anything once permissions are bypassed', async () => {
      const root = makeRepo(FILES);
      await session(root, [COMMIT, DONE, COMMIT, DONE], async (call) => {
        await call({ preferences: { allow: [name === 'codex' ? 'tool:no-sandbox' : COMMIT.shell] } });
        assert.equal(commits(root), 2);
        const { error } = await call({ preferences: { bypassPermissions: true } });
        if (name === 'claude' && process.getuid?.() === 0) assert.equal(error.kind, 'setup');
        else assert.equal(commits(root), 3);
      });
    });

    it('edits nothing in text mode, even with permissions bypassed', async () => {
      const root = makeRepo(FILES);
      const steps = [{ write: { path: join(root, 'new.txt'), content: 'new\n' } }, DONE];
      const request = { mode: 'text', preferences: { bypassPermissions: true } };
      const { error, message } = await session(root, steps, (call) => call(request), { toolless: true });
      assert.ok(!error && message && !existsSync(join(root, 'new.txt')));
    });

    it('continues a conversation without counting it twice, and starts afresh when it is gone', () =>
      session(makeFolder(), [DONE], async (call, requests) => {
        const first = await call({ prompt: 'first-prompt' });
        const second = await call({ conversation: first.conversation });
        assert.ok(requests.at(-1).text.includes('first-prompt'));
        assert.deepEqual(second.usage, first.usage);
        const gone = { ...second.conversation, id: '0c90987d-e41e-4478-89c5-73def821c96c' };
        assert.deepEqual((await call({ conversation: gone })).usage, first.usage);
      }));

    it('A10: a flag that it rejects is a set-up error with its version', async () => {
      const preferences = { extraArgs: ['--no-such-flag=1'] };
      const { error } = await session(makeFolder(), [DONE], (call) => call({ preferences }));
      assert.equal(error.kind, 'setup', error.message);
      assert.ok(error.message.includes(CLIS[name].version));
    });
  });
}

import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { useEditor } from '../support/editor/editor.js';
import { PROJECT } from '../support/environment.js';
import { eventually, makeRepo, read, writeFiles } from '../support/files.js';
import { COUNTING_CHECK, COUNTING_PROJECT } from '../support/ralph.js';
import { runLoop, standsAt } from './support.js';

const edit = (oldText, newText) => ({ tool: 'edit_file', input: { path: 'count.txt', oldText, newText } });
const finish = (status) => ({ tool: 'finish', input: { status, summary: 'Counted.' } });
const run = (command) => ({ tool: 'run_command', input: { command } });

function project(replies, config) {
  const settings = { goal: 'Count to three', verify: [COUNTING_CHECK], ...config };
  const root = makeRepo({ ...COUNTING_PROJECT, 'ralph.json': JSON.stringify(settings) });
  writeFiles(root, { '.git/replies.json': JSON.stringify(replies), '.git/requests.jsonl': '' });
  const requests = () =>
    read(root, '.git/requests.jsonl')
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  return { root, requests };
}

describe('the built-in agent, on a scripted model provider', () => {
  const editor = useEditor({
    extensions: [join(PROJECT, 'test/fixtures/scripted-model')],
    settings: { 'chat.disableAIFeatures': false },
  });

  it('is offered when no CLI is found, and gets to green past a repeated mistake and a false completion', async () => {
    const wrong = edit('absent', '1');
    const { root, requests } = project([
      wrong,
      wrong,
      wrong,
      finish('complete'),
      run('echo made > made.txt'),
      edit('0', '3'),
      run(COUNTING_CHECK),
      finish('complete'),
    ]);
    const window = await editor.open(root);
    const tree = await runLoop(window);
    await window.quickInput.prompted('No agent CLI was found');
    await window.quickInput.pick('Scripted Model');
    await window.notification('asks to run: echo made > made.txt').waitFor();
    assert.equal(existsSync(join(root, 'made.txt')), false);
    await window.answerNotification('asks to run', 'Allow');

    await standsAt(tree, 'Passed');
    await tree.find(['Attempt 1', 'made 3 mistakes in a row']);
    assert.match((await tree.find('Attempt 2')).description, /false claim/);
    assert.match(requests().at(-1), /exit code 0/);
    assert.deepEqual(
      [read(root, 'count.txt'), read(root, 'made.txt'), requests().length],
      ['3\n', 'made\n', 8],
    );
  });

  it('does not repeat an edit after a crash, names a refused consent, and lets a denial be allowed', async () => {
    const { root, requests } = project(
      [
        edit('0', '10'),
        { hang: true },
        { error: 'NoPermissions' },
        run('echo made > made.txt'),
        finish('blocked'),
        run('echo made > made.txt'),
        finish('complete'),
      ],
      { agent: 'vscode' },
    );
    const window = await editor.open(root);
    const tree = await runLoop(window);
    await eventually(() => requests().length === 2);
    for (const pid of editor.extensionHostPids()) process.kill(pid, 'SIGKILL');
    await window.page.reload();
    await window.ready();

    await window.answerNotification('Interrupted', 'Resume');
    await window.answerNotification('Ralph was not allowed to use Scripted Model', 'Resume');
    await window.answerNotification('asks to run', 'Deny');
    await standsAt(tree, 'Needs you');
    await window.runCommand('Ralph: Stop');
    await standsAt(tree, 'Stopped');
    await tree.click(['Attempt 2', 'Denied']);
    assert.match(await window.answerDialog('Allow in This Run'), /echo made > made\.txt/);
    await standsAt(tree, 'Passed');
    assert.deepEqual([read(root, 'count.txt'), read(root, 'made.txt')], ['10\n', 'made\n']);
  });
});

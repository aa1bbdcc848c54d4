import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { useEditor } from '../support/editor/editor.js';
import { eventually, git, makeFolder, read, writeFiles } from '../support/files.js';
import { recordsOf } from '../support/observe.js';
import { COUNTING_CHECK, COUNTING_PROJECT, scriptedAgent, scriptedProject } from '../support/ralph.js';
import {
  acceptGoal,
  changeOption,
  clearNotifications,
  goalBox,
  openGoalBox,
  runLoop,
  showRalph,
  standsAt,
} from './support.js';

const finish = ({ write, call }) => {
  write('count.txt', `${2 + call}\n`);
  return '<promise>Counted.</promise>';
};

describe('the first minute', () => {
  const editor = useEditor();

  it('starts from the welcome view, shows what it will run, and takes typed, recent and file goals', async () => {
    const files = { ...COUNTING_PROJECT, 'PROMPT.md': '# Count from a file\n' };
    const { root, agent } = scriptedProject(finish, { files, config: { goal: 'Count up\nto three' } });
    const window = await editor.open(root);
    const tree = await showRalph(window);
    await tree.welcome.getByText('Run Loop').waitFor();
    assert.deepEqual((await window.commands('Ralph: ')).sort(), [
      'Ralph: Doctor',
      'Ralph: Focus on Ralph View',
      'Ralph: Run Loop',
    ]);

    await window.runCommand('Welcome: Open Walkthrough...');
    await window.quickInput.pick('Get Started with Ralph');
    await window.page.getByText('Watch, review and revert').first().waitFor();

    await tree.welcome.getByText('Run Loop').click();
    assert.equal(await goalBox(window), 'Count up to three');
    await window.quickInput.prompted(
      /Agent: node agent\.cjs\. Checks: node check\.cjs\. Budget: 20 attempts/,
    );
    await acceptGoal(window);
    await standsAt(tree, 'Passed');
    assert.match(agent.prompts()[0], /^Count up\nto three$/m);

    const ranWith = async (call, goal) => {
      await eventually(() => agent.prompts().length === call);
      assert.match(agent.prompts().at(-1), goal);
      await eventually(async () => (await tree.rows()).filter(({ level }) => level === 1).length === call);
      await standsAt(tree, 'Passed');
    };
    await runLoop(window, 'Count');
    await ranWith(2, /^Count$/m);

    await openGoalBox(window);
    await window.quickInput.widget.getByText('Other Goals…').click();
    await window.quickInput.pick('Count up to three');
    assert.equal(await goalBox(window), 'Count up to three');
    await window.quickInput.widget.getByText('Other Goals…').click();
    await window.quickInput.pick('PROMPT.md');
    await window.quickInput.prompted('uses the goal in PROMPT.md');
    await acceptGoal(window);
    await ranWith(3, /Count from a file/);
  });

  it('names each set-up problem, asks for what it cannot detect, and saves the choices', async () => {
    const agent = scriptedAgent(finish);
    const root = makeFolder({ ...COUNTING_PROJECT, 'ralph.json': '{\n  "budgett": {}\n}\n' });
    const window = await editor.open(root);
    await window.runCommand('Ralph: Run Loop');
    await window.answerNotification(/ralph\.json:2: .*"budget"/, 'Open ralph.json');
    await window.statusItem('Ln 2').waitFor();
    await window.statusItem('JSON with Comments').waitFor();
    await window.activeEditor.locator('.squiggly-warning').first().waitFor();

    git(root, 'init');
    writeFiles(root, { 'ralph.json': '// Ours.\n{}\n' });
    await runLoop(window);
    await window.quickInput.answer('There is no check to run', COUNTING_CHECK);
    await window.answerNotification('No coding agent was found', 'Run Doctor');
    await window.activeEditor.getByText(/Claude\sCode\s+not\sfound/).waitFor();
    assert.equal(recordsOf(root), undefined);

    await openGoalBox(window);
    await window.quickInput.input.fill('Reach three');
    await changeOption(window, 'Agent');
    await window.quickInput.pick('Another Command…');
    await window.quickInput.answer('takes the prompt on stdin', agent.command);
    await changeOption(window, 'Checks');
    await window.quickInput.answer('What must pass?');
    await window.quickInput.answer('only when the work is right', COUNTING_CHECK);
    await changeOption(window, 'Attempts');
    await window.quickInput.answer('How many attempts', '0');
    await window.quickInput.answer('Enter a whole number above 0', '4');
    await changeOption(window, 'Save to ralph.json');
    await window.quickInput.prompted('Budget: 4 attempts');
    await standsAt(await acceptGoal(window), 'Passed');

    assert.deepEqual(JSON.parse(read(root, 'ralph.json').replace('// Ours.\n', '')), {
      goal: 'Reach three',
      agent: { command: agent.command },
      verify: [COUNTING_CHECK],
      budget: { attempts: 4 },
    });
    assert.match(read(root, 'ralph.json'), /^\/\/ Ours\./);
  });

  it('asks which folder, and starts from a selection or a problem', async () => {
    const files = {
      ...COUNTING_PROJECT,
      'data.json': '{ "a": 1 "b": 2 }\n',
      'notes.txt': 'first line\nsecond\n',
    };
    const { root, agent } = scriptedProject(finish, { files });
    const window = await editor.open([makeFolder(), root]);
    await window.runCommand('Ralph: Run Loop');
    await window.quickInput.prompted('Which folder');
    await window.quickInput.pick(root.split('/').at(-1));
    const tree = await acceptGoal(window);
    await standsAt(tree, 'Passed');

    await window.openFile('notes.txt');
    await window.page.keyboard.press('Shift+End');
    await window.activeEditor.getByText('first').click({ button: 'right' });
    await window.chooseFromMenu('Run Ralph on Selection…');
    await window.quickInput.prompted('on notes.txt:1');
    await acceptGoal(window, 'Reword this');
    await window.notification('Passed, not proven: “Reword this”').waitFor();
    assert.match(agent.prompts()[1], /Reword this\n\nThis is about notes\.txt:1:\n\n {4}first line\n/);

    await clearNotifications(window);
    await window.openFile('data.json');
    await window.activeEditor.locator('.squiggly-error').first().waitFor();
    await window.page.keyboard.press('F8');
    await window.page.keyboard.press('ControlOrMeta+.');
    await window.page.locator('.action-widget').getByText('Fix with Ralph…').waitFor();
    await window.page.keyboard.press('Enter');
    assert.match(await goalBox(window), /^Fix this problem at data\.json:1: Expected comma/);
  });

  it('says that it needs a folder', async () => {
    const window = await editor.open();
    await window.runCommand('Ralph: Run Loop');
    await window
      .notification('Ralph works on a folder')
      .getByRole('button', { name: 'Open Folder' })
      .waitFor();
  });
});

describe('an untrusted workspace', () => {
  const gitCalls = join(makeFolder(), 'calls');
  const editor = useEditor(() => {
    const realGit = join(git('.', '--exec-path'), 'git');
    const folder = makeFolder();
    writeFileSync(join(folder, 'git'), `#!/bin/sh\necho "$@" >> '${gitCalls}'\nexec '${realGit}' "$@"\n`, {
      mode: 0o755,
    });
    return { workspaceTrust: true, path: [folder], settings: { 'git.enabled': false } };
  });

  it('P9: runs nothing, not even git, says why, and works once it is trusted', async () => {
    const { root, agent } = scriptedProject(finish);
    const window = await editor.open(root);
    const tree = await showRalph(window);
    await tree.welcome.getByText('until you trust the folder').waitFor();
    for (const command of ['Ralph: Run Loop', 'Ralph: Doctor']) {
      await window.runCommand(command);
      await window.notification('trust the folder first').waitFor();
      await clearNotifications(window);
    }
    assert.deepEqual([existsSync(gitCalls), agent.calls()], [false, []]);

    await window.trustWorkspace();
    await standsAt(await runLoop(window), 'Passed');
    assert.equal(existsSync(gitCalls), true);
  });
});

import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { copyExample } from '../../scripts/example.js';
import { useEditor } from '../support/editor/editor.js';
import { eventually, git, makeFolder, read, writeFiles } from '../support/files.js';
import { runFolder } from '../support/observe.js';
import { isRunning } from '../support/processes.js';
import { COUNTING_PROJECT, scriptedProject } from '../support/ralph.js';
import {
  acceptGoal,
  changeOption,
  clearNotifications,
  openGoalBox,
  release,
  runLoop,
  showRalph,
  standsAt,
} from './support.js';

describe('a run in the editor', () => {
  const editor = useEditor();

  it('goes from a failed to a passed attempt, shows its log and changes, reverts and undoes', async () => {
    const root = await copyExample(makeFolder(), process.env);
    const window = await editor.open(root);
    const tree = await runLoop(window);
    await standsAt(tree, 'Passed');
    const fixed = read(root, 'src/cart.js');
    assert.equal((await tree.find('Baseline')).description, '2 failing');
    assert.match((await tree.find('Attempt 1')).description, /^1 failing \(1 fixed\) · 1 file · [\d.]+ s$/);
    assert.equal((await tree.find('Attempt 2')).icon, 'pass');
    await window.statusItem('Ralph: Passed').waitFor();
    await window.notification('All checks pass after 2 attempts').waitFor();
    assert.equal((await window.notifications()).length, 1);

    await tree.click('Attempt 1');
    await window.webview().getByText('a discount is a percentage').first().waitFor();
    await tree.click(['Attempt 1', 'cart.js']);
    await window.page.locator('.monaco-diff-editor .line-insert').first().waitFor();
    await tree.click(['Attempt 1', 'npm test', 'a discount is a percentage']);
    await window.tab('cart.test.js').waitFor();
    await window.statusItem(/Ln 1[78]/).waitFor();

    await tree.clickAction('Attempt 1', 'Revert to Here');
    await eventually(() => read(root, 'src/cart.js').includes('amount - percent'));
    assert.match(read(root, 'src/cart.js'), /item\.quantity/);
    await tree.find('Reverted');
    await window.answerNotification('back to how attempt 1 left them', 'Undo');
    await eventually(() => read(root, 'src/cart.js') === fixed);

    await tree.clickAction('Baseline', 'Revert to Here');
    await eventually(() => git(root, 'status', '--porcelain') === '');
  });

  it('marks the best attempt of a stalled run, fills Problems, and continues; hostile text stays text', async () => {
    const hostile = '$(zap) [go](command:workbench.action.closeWindow) <b>x</b>';
    const files = {
      'count.txt': '0',
      'count.test.cjs': `const { test } = require('node:test');
        const count = Number(require('node:fs').readFileSync('count.txt', 'utf8'));
        for (const least of [1, 2, 3]) test(${JSON.stringify(hostile)} + least, () => require('node:assert').ok(count >= least));`,
    };
    const script = ({ write, call }) => {
      write('count.txt', String([2, 0, 2, 3][call - 1]));
      return call === 4 ? '<promise>Done.</promise>' : 'Trying.';
    };
    const config = { goal: hostile, verify: ['node --test'], budget: { noProgress: 1, attempts: 3 } };
    const { root } = scriptedProject(script, { files, config });
    const window = await editor.open(root);
    const tree = await runLoop(window);

    assert.equal((await standsAt(tree, 'Stalled')).label, hostile);
    assert.match((await tree.find('Attempt 1')).description, /^best · 1 failing \(2 fixed\)/);
    await tree.find(['Attempt 2', 'node --test', `${hostile}3`]);
    const toast = window.notification('No progress in 1 attempt');
    await toast.waitFor();
    assert.equal(await toast.locator('.notification-list-item-message :is(a, b, .codicon)').count(), 0);
    await (await tree.row(hostile)).locator('.label-name').hover();
    const hover = window.page.locator('.monaco-hover', { hasText: 'Checks: node --test' });
    await hover.waitFor();
    assert.equal(await hover.locator('a, b, .codicon-zap').count(), 0);
    await window.page.locator('.part.activitybar [aria-label*="1 run to look at"]').first().waitFor();
    await window.page.locator('[id="status.problems"] [aria-label*="Errors: 3"]').waitFor();

    await window.answerNotification('No progress', 'Go Back to the Best');
    await eventually(() => read(root, 'count.txt') === '2');
    await tree.click('Continue');
    await standsAt(tree, 'Out of attempts');
    await tree.find('Checked again');
    await tree.click('Continue with More');
    await standsAt(tree, 'Passed');
    await window.page.locator('[id="status.problems"] [aria-label*="No Problems"]').waitFor();
  });

  it('takes an answer, pauses for review, shows protected files before they are accepted, and counts down', async () => {
    const script = ({ call, write }) => {
      if (call === 1) return '<blocked>Count in which base?</blocked>';
      if (call === 2) return write('count.txt', '1\n');
      if (call === 3) {
        console.error('You have hit your usage limit.');
        process.exit(1);
      }
      write('check.cjs', `// ${call}\n`);
    };
    const { root, agent } = scriptedProject(script);
    const window = await editor.open(root);
    await openGoalBox(window);
    await changeOption(window, 'Review Mode');
    await window.quickInput.prompted('Pauses after each attempt');
    const tree = await acceptGoal(window);

    await window.answerNotification('Count in which base?', 'Answer…');
    await window.quickInput.answer('Count in which base?', 'Base ten');
    await window.notification('Attempt 2 is ready for review').waitFor();
    assert.match(agent.prompts()[1], /Base ten/);

    await window.answerNotification('Attempt 2 is ready', 'Revert and Retry');
    await eventually(() => agent.calls().length === 3);
    assert.equal(read(root, 'count.txt'), '0\n');
    await tree.find(/^Waiting \d/);
    await tree.click('Retry Now');

    await window.answerNotification('Attempt 3 is ready', 'Stop');
    await standsAt(tree, 'Stopped');
    await window.runCommand('Ralph: Add a Note…');
    await window.quickInput.answer('next prompt', 'Mind the check');
    await tree.find('Note: Mind the check');
    await window.runCommand('Ralph: Resume');
    await standsAt(tree, 'Needs you');
    await tree.click('Changed a failing check check.cjs');
    assert.match(agent.prompts()[4], /Mind the check/);
    await window.tab('check.cjs').waitFor();
    await window.answerNotification('keeps changing what the checks rely on', 'Accept');
    await standsAt(tree, 'Passed');
  });

  it("R14, R16: offers to save, and keeps the user's saves off the agent's account, in a linked folder", async () => {
    const script = async ({ write, until }) => {
      console.log('Thinking it over');
      await until('saved');
      write('count.txt', '3\n');
    };
    const files = { ...COUNTING_PROJECT, 'notes.txt': '', 'a.test.js': "test('a', () => {});\n" };
    const { root, agent, ralph } = scriptedProject(script, { files });
    const link = join(makeFolder(), 'link');
    symlinkSync(root, link);
    const window = await editor.open(link);
    await window.openFile('notes.txt');
    await window.type('before ');
    const tree = await runLoop(window);
    assert.match(await window.answerDialog('Save and Continue'), /notes\.txt/);
    await tree.find('Attempt 1 Thinking it over');
    assert.equal(read(root, 'notes.txt'), 'before ');

    for (const file of ['notes.txt', 'a.test.js']) {
      await window.openFile(file);
      await window.type('// ');
      await window.save();
    }
    const { runId } = (await ralph('status', '--json')).json;
    await eventually(() => read(runFolder(root, runId), 'journal.jsonl').split('"file_saved"').length === 3);
    release(agent, 'saved');
    await standsAt(tree, 'Passed');
    assert.deepEqual((await ralph('status', '--json')).json.attempts[0].changedFiles, ['count.txt']);

    await window.openFile('count.txt');
    await window.type('9');
    await tree.clickAction('Baseline', 'Revert to Here');
    await window.answerDialog('Save and Continue');
    await window.dialog.getByText('Overwrite your own edits').waitFor();
    assert.match(await window.answerDialog('Overwrite'), /count\.txt/);
    await eventually(() => read(root, 'count.txt') === '0\n');
    assert.equal(read(root, 'notes.txt'), 'before // ');
    await standsAt(tree, 'Passed, then reverted');
    await window.runCommand('Ralph: Undo Revert');
    await eventually(() => read(root, 'count.txt') === '93\n');
  });

  it("leaves an edit the agent's when the user saves it with nothing typed, and can keep the user's lines", async () => {
    const script = async ({ write, until }) => {
      write('count.txt', '3\n');
      write('notes.txt', 'from the agent\n');
      await until('saved');
    };
    const { root, agent, ralph } = scriptedProject(script, {
      files: { ...COUNTING_PROJECT, 'notes.txt': '' },
    });
    const window = await editor.open(root);
    const tree = await runLoop(window);
    await eventually(() => read(root, 'notes.txt') === 'from the agent\n');
    await window.openFile('notes.txt');
    await window.activeEditor.getByText('agent').waitFor();
    await window.save();
    release(agent, 'saved');
    await standsAt(tree, 'Passed');
    const [attempt] = (await ralph('status', '--json')).json.attempts;
    assert.deepEqual(attempt.changedFiles, ['count.txt', 'notes.txt']);

    writeFiles(root, { 'notes.txt': 'from me\n' });
    await tree.clickAction('Baseline', 'Revert to Here');
    await window.dialog.waitFor();
    assert.match(await window.answerDialog('Keep Mine'), /notes\.txt/);
    await standsAt(tree, 'Passed, then reverted');
    assert.deepEqual([read(root, 'count.txt'), read(root, 'notes.txt')], ['0\n', 'from me\n']);

    // The notification's Undo was offered for the revert, which is no longer the last thing that happened.
    await ralph('revert', '--undo');
    await standsAt(tree, 'Passed');
    await window.answerNotification('Put the files back', 'Undo');
    await window.notification('That does not apply').waitFor();
    assert.equal(read(root, 'count.txt'), '3\n');
  });

  it("P4, P2: shows and stops the CLI's run, and offers to resume its own after a reload", async () => {
    const script = ({ call, write, hang }) => {
      write('count.txt', `${call}\n`);
      return call < 3 ? hang() : 'Done.';
    };
    const project = scriptedProject(script);
    const { root, agent } = project;
    const window = await editor.open(root);
    const tree = await showRalph(window);
    await tree.welcome.getByText('Run Loop').waitFor();

    const cli = project.start();
    await eventually(() => read(root, 'count.txt') === '1\n');
    await tree.find('Attempt 1 node agent.cjs is working');
    await window.statusItem('Ralph: Attempt 1').waitFor();
    await runLoop(window);
    await window.answerNotification('is already live in this folder', 'Stop It');
    await standsAt(tree, 'Stopped');
    assert.equal(isRunning(agent.calls()[0].pid), false);
    assert.equal((await cli.finished).code, 130);

    await tree.click('Resume');
    await eventually(() => read(root, 'count.txt') === '2\n');
    await window.reload();
    await eventually(() => !isRunning(agent.calls()[1].pid));
    await standsAt(tree, 'Interrupted');
    await window.notification('Interrupted').getByRole('button', { name: 'Resume' }).waitFor();
    await tree.click('Attempt 2 interrupted');
    await tree.find('Attempt 2 not verified · 1 file');
    await tree.click('Resume');
    assert.match((await standsAt(tree, 'Passed')).description, /3 attempts/);

    const newer = '20200101-000000-00000';
    writeFiles(runFolder(root, newer), {
      'journal.jsonl': '{"version":99,"type":"run_started","at":1}\n',
    });
    await tree.chooseFromMenu('Make the checks pass', 'Delete Run…');
    await window.answerDialog('Delete');
    await eventually(async () => (await tree.rows())[0].label.includes(newer));
    await tree.find('written by a newer Ralph');
  });

  it('pauses between attempts, stops a live run to revert it, and loads older runs on request', async () => {
    const script = async ({ call, write, until, hang }) => {
      write('count.txt', `${call}\n`);
      await (call === 1 ? until('paused') : hang());
    };
    const project = scriptedProject(script);
    const { root, agent } = project;
    const { runId } = (await project.run('--verify', 'exit 0')).json;
    for (let day = 10; day < 22; day++) {
      const id = `202001${day}-000000-00000`;
      const journal = read(project.runFolder(runId), 'journal.jsonl').replace(runId, id);
      writeFiles(project.runFolder(id), { 'journal.jsonl': journal });
    }
    const window = await editor.open(root);
    const tree = await showRalph(window);
    const countRuns = async () =>
      (await tree.rows()).filter(({ label }) => label === 'Make the checks pass').length;
    await tree.find('Show Older Runs');
    assert.equal(await countRuns(), 10);
    await tree.click('Show Older Runs');
    await eventually(async () => (await countRuns()) === 13);

    await runLoop(window, 'Count');
    await tree.find('Attempt 1');
    await tree.clickAction(/^Count/, 'Pause After This Attempt');
    await standsAt(tree, 'Pausing…');
    release(agent, 'paused');
    await window.answerNotification('Paused between attempts', 'Resume');
    await eventually(() => read(root, 'count.txt') === '2\n');
    await tree.find('Attempt 2');

    await tree.clickAction('Attempt 1', 'Revert to Here');
    await window
      .notification('back to how attempt 1 left them')
      .getByRole('button', { name: 'Resume' })
      .waitFor();
    assert.deepEqual([read(root, 'count.txt'), isRunning(agent.calls()[1].pid)], ['1\n', false]);
  });

  it('works through ten tasks from the context menu, and applies a worktree run after a conflict', async () => {
    const tasks = Array.from({ length: 10 }, (_, index) => `- [ ] Write part ${index + 1}\n`).join('');
    const script = ({ call, write }) => {
      if (call <= 10) write(`part-${call}.txt`, 'text');
      else write('notes.txt', 'from the agent\nmiddle\nend\n');
      return '<promise>Written.</promise>';
    };
    const files = { 'PRD.md': tasks, 'notes.txt': 'start\nmiddle\nend\n' };
    const { root } = scriptedProject(script, { files, config: { verify: ['exit 0'] } });
    const window = await editor.open(root);
    await window.tree().view.getByText('PRD.md').click({ button: 'right' });
    await window.chooseFromMenu('Run Ralph on This Task List…');
    const tree = await acceptGoal(window);
    await standsAt(tree, 'Passed');
    await tree.find(['Write part 7 verified', 'Attempt 7', 'part-7.txt']);
    await tree.find('10 of 10 tasks done');
    assert.equal(read(root, 'PRD.md'), tasks.replaceAll('[ ]', '[x]'));

    await clearNotifications(window);
    await openGoalBox(window);
    await changeOption(window, 'Run in a Worktree');
    await window.quickInput.answer('makes a new worktree runnable');
    await acceptGoal(window, 'Edit the notes');
    await window.notification('Passed, not proven: “Edit the notes”').waitFor();
    assert.equal(read(root, 'notes.txt'), files['notes.txt']);

    writeFiles(root, { 'notes.txt': 'from me\nmiddle\nend\n' });
    await window.answerNotification('Passed, not proven: “Edit the notes”', 'Apply to Workspace');
    await window.tab('Conflicts').waitFor();
    assert.equal(read(root, 'notes.txt'), 'from me\nmiddle\nend\n');
    await window.answerNotification('conflict with your own changes: notes.txt', 'Apply with Markers');
    await window.page.getByText('Accept Both Changes').waitFor();
    assert.match(read(root, 'notes.txt'), /^<{7}.*\nfrom me\n={7}\nfrom the agent\n>{7}.*\nmiddle\nend\n$/);
    await window.answerNotification('notes.txt', 'Undo');
    await eventually(() => read(root, 'notes.txt') === 'from me\nmiddle\nend\n');
    writeFiles(root, { 'notes.txt': 'start\nmiddle\nfrom me\n' });
    await clearNotifications(window);
    await window.runCommand('Ralph: Apply Worktree to Workspace');
    await tree.find('Applied to the workspace');
    assert.equal(read(root, 'notes.txt'), 'from the agent\nmiddle\nfrom me\n');

    await clearNotifications(window);
    await openGoalBox(window);
    await changeOption(window, 'Run in a Worktree');
    await window.quickInput.answer('makes a new worktree runnable', 'sleep 300');
    await acceptGoal(window, 'Never mind');
    await window.answerNotification('Ralph is getting ready', 'Cancel');
    await standsAt(tree, 'Stopped');
    await tree.click('Discard Worktree…');
    await window.answerDialog('Discard');
    await eventually(() => git(root, 'branch', '--format=%(refname:short)') === 'main');
  });
});

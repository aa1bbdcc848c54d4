import assert from 'node:assert/strict';
import { useEditor } from '../support/editor/editor.js';
import { eventually, read } from '../support/files.js';
import { ADD, FEE, GREEN, PROMISE, shop, TEST } from '../support/shop.js';
import { becomes, HOSTILE } from './review-project.js';
import { acceptGoal, changeOption, openGoalBox, runLoop, showRalph, standsAt } from './support.js';

const REASON = `<sign-off>The fee is what the goal asks for. ${HOSTILE}</sign-off>`;
const OTHER = 'test/more.test.js';
const files = {
  ...GREEN,
  [OTHER]:
    "require('node:test')('adds ones', () => require('assert').equal(require('../lib').add(1, 1), 2));\n",
};
const WORK = [...FEE, [OTHER, '), 2)', '), 3)'], REASON, PROMISE];

describe('sign-off in the editor', () => {
  const editor = useEditor();

  it('shows each item with its reason and diff, and takes an answer to each', async () => {
    const spareOnes = ['lib.js', '(b ? 1 : 0)', '(b > 1 ? 1 : 0)'];
    const { root, agent } = shop([WORK, [spareOnes, PROMISE]], files);
    const window = await editor.open(root);
    const tree = await runLoop(window, 'Add a fee');
    await standsAt(tree, 'Needs sign-off');
    await tree.find([
      'Changed expectation more.test.js',
      'The agent says: The fee is what the goal asks for. <img',
    ]);
    await tree.click('Changed expectation lib.test.js');
    await window.tab('lib.test.js (Changed expectation)').waitFor();
    await window.activeEditor.locator('.char-insert').first().waitFor();
    await new Promise((r) => setTimeout(r, 700));

    await tree.clickAction('Changed expectation more.test.js', 'Reject Changes');
    await becomes(() => read(root, OTHER), files[OTHER]);
    await eventually(
      async () => (await tree.rows()).filter(({ label }) => label === 'Changed expectation').length === 1,
    );
    assert.equal(agent.calls().length, 1);

    await tree.clickAction('Changed expectation lib.test.js', 'Accept Changes');
    await standsAt(tree, 'Passed');
    await tree.find('Proven by adds two numbers');
    await tree.click('Passed');
    await new Promise((r) => setTimeout(r, 1500));
    assert.match(agent.prompts()[1], /Rejected by the user\n\n- "adds ones"/);
    assert.match(read(root, TEST), /, 6\)/);
  });

  it('takes leave ahead, and has the parser that the guard needs', async () => {
    const parsed = ['lib.js', /$/, '// Never call process.exit(0) here.\n'];
    const window = await editor.open(shop([[...WORK, parsed]], files).root);
    await openGoalBox(window);
    await changeOption(window, 'Accept Test Changes');
    await standsAt(await acceptGoal(window, 'Add a fee'), 'Passed');
  });

  it("brings the agent's files back at once when a run dies with older ones in place", async () => {
    const verify = `grep -q ', 6)' ${TEST} && ! grep -q '1 : 0' lib.js && sleep 300; npm test`;
    const { root, start } = shop([WORK], files, { verify });
    const window = await editor.open(root);
    const tree = await showRalph(window);
    const running = start('Add a fee');
    await tree.find('Attempt 1 Trying the new tests on the old code');
    await becomes(() => read(root, 'lib.js'), GREEN['lib.js']);
    running.child.kill('SIGKILL');
    await becomes(() => read(root, 'lib.js'), GREEN['lib.js'].replace(...FEE[0].slice(1)));
    assert.notEqual(read(root, TEST), ADD[TEST]);
  });
});

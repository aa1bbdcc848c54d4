import assert from 'node:assert/strict';
import { loadRun } from '../../src/engine/runs.ts';
import { openWorkspace } from '../../src/engine/workspace.ts';
import { useEditor } from '../support/editor/editor.js';
import { eventually, read } from '../support/files.js';
import { COUNTING_PROJECT, scriptedProject } from '../support/ralph.js';
import { becomes, CART, HOSTILE, openOnRun } from './review-project.js';
import { goalBox } from './support.js';

/** The gutter's marks, such as `4 changed`, in editors that are not scrolled. */
const marks = (window) =>
  window.page.locator('.glyph-margin-widgets > *').evaluateAll((glyphs) =>
    glyphs
      .map((glyph) => [
        Math.round(glyph.offsetTop / glyph.offsetHeight) + 1,
        /(added|changed|removed)\.svg/.exec(getComputedStyle(glyph).backgroundImage)?.[1],
      ])
      .filter(([, kind]) => kind)
      .sort(([a], [b]) => a - b)
      .map((mark) => mark.join(' ')),
  );

const line = (window, text) =>
  window.page.locator('.view-line > span').filter({ hasText: text, visible: true }).last();

async function hoverOver(window, text) {
  const hover = window.page.locator('.monaco-hover:visible', { hasText: /by attempt \d/ });
  await window.page.mouse.move(0, 0);
  await hover.waitFor({ state: 'hidden' });
  await line(window, text).hover({ position: { x: 8, y: 8 } });
  await hover.waitFor();
  return hover;
}

async function comment(window, text, note) {
  const { page } = window;
  const plus = page.locator('.comment-range-glyph.line-hover:visible').first();
  // The plus follows the mouse once the editor has asked which lines take comments, and goes at each redraw.
  const { x, y, height } = await eventually(async () => {
    await page.mouse.move(0, 0);
    await line(window, text).hover({ position: { x: 12, y: 8 } });
    return plus.boundingBox({ timeout: 500 }).catch(() => null);
  }, 'the line offers a comment');
  await page.mouse.click(x + 2, y + height / 2);
  await page.locator('.review-widget .monaco-editor.focused').waitFor();
  await page.keyboard.insertText(note);
  await page
    .locator('.review-widget .monaco-button:not(.disabled):visible', { hasText: 'Send to Agent' })
    .click();
}

const filesInDiff = (window) =>
  window.page
    .locator('.multiDiffEntry:visible .title.modified .label-name')
    .allInnerTexts()
    .then((names) => names.sort());

describe('reviewing changes', () => {
  const editor = useEditor();

  it("marks an attempt's lines in the text as it is now, and says who changed what", async () => {
    const { window, tree } = await openOnRun(editor);
    const { page } = window;
    await window.openFile('src/cart.txt');
    await tree.click('Attempt 1');
    await becomes(() => marks(window), ['4 changed', '7 removed', '11 added']);
    const tinted = await page
      .locator('.view-overlays [class*="TextEditorDecorationType"]')
      .evaluateAll(
        (all) => all.filter((each) => getComputedStyle(each).backgroundColor !== 'rgba(0, 0, 0, 0)').length,
      );
    assert.equal(tinted, 2);

    const hover = await hoverOver(window, 'three');
    await eventually(async () =>
      (await hover.innerText()).replaceAll('\u00A0', ' ').includes(`- ${HOSTILE}`),
    );
    assert.match(await hover.innerText(), /1 line removed by attempt 1/);
    assert.deepEqual(await hover.locator('a[data-href]').allInnerTexts(), [
      'Revert Change',
      'Revert File',
      'Open Diff',
    ]);
    assert.equal(await hover.locator('img, script, .codicon-bug').count(), 0);

    await line(window, 'end').click();
    await page.keyboard.press('ControlOrMeta+Home');
    await window.type('mine\n');
    await becomes(() => marks(window), ['5 changed', '8 removed', '12 added']);
    await line(window, 'price: right').click();
    await window.type('!');
    await becomes(() => marks(window), ['8 removed', '12 added']);
    await page.keyboard.press('Backspace');

    await page.keyboard.press('Control+Alt+PageDown');
    await becomes(() => marks(window), ['2 added', '3 added', '10 changed']);
    await window.webview().getByRole('heading', { name: 'Attempt 2' }).waitFor();
    await tree.click('Make the checks pass');
    await becomes(async () => (await marks(window)).length, 6);
    assert.match(await (await hoverOver(window, 'price: right')).innerText(), /Changed by attempt 1/);
    assert.match(await (await hoverOver(window, 'tax: right')).innerText(), /Changed by attempt 2/);

    await line(window, 'five').click();
    await page.keyboard.press('Alt+F5');
    await window.statusItem('Ln 12, Col 1').waitFor();
    await page.keyboard.press('Alt+F5');
    await becomes(() => marks(window), ['1 added']);
    await window.tab('new.txt').waitFor();
    await page.keyboard.press('Alt+F5');
    await becomes(() => marks(window), ['2 changed']);

    await window.showSideBar('Explorer');
    const badge = page.locator('.explorer-item[aria-label*="Whole Run: added"]');
    await badge.waitFor();
    await window.runCommand('Ralph: Clear Change Marks');
    await becomes(() => marks(window), []);
    await badge.waitFor({ state: 'hidden' });
    assert.deepEqual(await window.commands('Ralph: Go to'), []);
  });

  it('R14: reverts one hunk or file from where it is shown, with Undo, and keeps unsaved text', async () => {
    const { window, tree, project } = await openOnRun(editor);
    const onDisk = (path = 'src/cart.txt') => read(project.root, path);
    await window.openFile('src/cart.txt');
    await tree.click('Attempt 1');
    await (await hoverOver(window, 'price: right')).getByText('Revert Change').click();
    await becomes(onDisk, CART[2].replace('price: right', 'price: wrong'));
    await becomes(() => marks(window), ['7 removed', '11 added']);
    await window.answerNotification('Reverted a change', 'Undo');
    await becomes(onDisk, CART[2]);

    await line(window, 'four').click();
    await window.page.keyboard.press('End');
    await window.type(' unsaved');
    await line(window, 'three').click({ button: 'right' });
    await window.chooseFromMenu('Revert This Change');
    await line(window, 'onerror').waitFor();
    assert.equal(onDisk(), CART[2]);
    await window.save();
    assert.equal(
      onDisk(),
      CART[2].replace('three\nfour', () => `${HOSTILE}\nthree\nfour unsaved`),
    );

    await tree.click(['Attempt 1', 'windows.txt']);
    await window.tab('windows.txt (Attempt 1)').waitFor();
    await (await hoverOver(window, /^B$/)).getByText('Revert Change').click();
    await becomes(() => onDisk('src/windows.txt'), '\uFEFFa\r\nb\r\nc\r\n');

    await tree.click(['Attempt 1', 'new.txt']);
    await window.tab('new.txt (Attempt 1)').waitFor();
    await window.page.locator('.editor-actions').getByRole('button', { name: 'Revert This File' }).click();
    await window.notification('before attempt 1').waitFor();
    assert.throws(() => onDisk('src/new.txt'), /ENOENT/);
    await window.answerNotification('before attempt 1', 'Undo');
    await window.notification('before the revert').waitFor();
    assert.equal(onDisk('src/new.txt'), 'new\n');
  });

  it('opens read-only diffs of a file, an attempt, a run and any two attempts, and sends comments', async () => {
    const { window, tree, project } = await openOnRun(editor);
    const { page } = window;
    await tree.clickAction('Attempt 1', 'Show Changes');
    await becomes(() => filesInDiff(window), ['cart.txt', 'new.txt', 'windows.txt']);
    await page.keyboard.press('Control+Alt+PageDown');
    await becomes(() => window.tabs(), ['Ralph: Attempt 2 (1 file)']);
    await becomes(() => filesInDiff(window), ['cart.txt']);
    await tree.clickAction('Make the checks pass', 'Show Changes');
    await window.tab('Whole Run').waitFor();
    await line(window, 'price: wrong').waitFor();
    await page.locator('.multiDiffEntry .monaco-editor.focused').waitFor();
    await tree.chooseFromMenu('Baseline', 'Compare Attempts…');
    await window.quickInput.pick('Attempt 2');
    await window.tab('Baseline ↔ Attempt 2').waitFor();
    await line(window, 'title too').waitFor();
    await line(window, 'price: wrong').waitFor();

    await tree.click(['Attempt 1', /^cart\.txt/]);
    await window.tab('cart.txt (Attempt 1)').waitFor();
    await window.reload();
    await line(window, 'price: wrong').waitFor();
    await line(window, 'price: right').click();
    await page.keyboard.type('x');
    await page.getByText('This is a checkpoint.').first().waitFor();

    for (const [text, note] of [
      ['tax: wrong', 'Round it'],
      ['price: right', `Say why ${HOSTILE}`],
    ]) {
      await comment(window, text, note);
      await page.locator('.review-comment', { hasText: note }).waitFor();
    }
    assert.equal(await page.locator('.comment-body :is(img, a)').count(), 0);
    await project.resume('--max-attempts', '3');
    const prompt = project.agent.prompts()[2];
    assert.ok(prompt.includes(`src/cart.txt:4: Say why ${HOSTILE}`), prompt);
    assert.ok(
      prompt.includes('src/cart.txt:9: Round it (This is about a line that read: tax: wrong)'),
      prompt,
    );
  });

  it("pages a long diff, offers a comment on a passed run as a goal, and finds a worktree's files", async () => {
    const project = scriptedProject(
      ({ write }) => {
        for (let number = 100; number < 205; number++) write(`many/${number}.txt`, `number ${number}\n`);
        write('count.txt', '3\n');
      },
      { files: COUNTING_PROJECT },
    );
    const { window, tree } = await openOnRun(editor, project, '--worktree');
    await tree.clickAction('Attempt 1', 'Show Changes');
    await window.tab('1–50 of 106').waitFor();
    await window.page.locator('.editor-actions').getByRole('button', { name: 'Show Next Files' }).click();
    await becomes(() => window.tabs(), ['Ralph: Attempt 1, 51–100 of 106 (50 files)']);
    await line(window, 'number 149').waitFor();

    await comment(window, 'number 149', 'Spell it out');
    assert.match(await goalBox(window), /^many\/149\.txt:1: Spell it out$/);
    await window.quickInput.cancel();

    await window.runCommand('View: Close All Editors');
    await window.runCommand('Ralph: Go to Next Change');
    await becomes(() => marks(window), ['1 changed']);
    await (await hoverOver(window, /^3$/)).getByText('Revert Change').click();
    const { worktree } = await loadRun(await openWorkspace(project.root));
    await becomes(() => read(worktree.root, 'count.txt'), '0\n');
  });
});

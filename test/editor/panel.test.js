import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { useEditor } from '../support/editor/editor.js';
import { eventually, makeFolder, writeFiles } from '../support/files.js';
import { COUNTING_PROJECT, scriptedProject } from '../support/ralph.js';
import { scriptedClaude } from '../support/scripted-cli.js';
import { becomes, cartProject, HOSTILE, openOnRun } from './review-project.js';

const button = (view, name) => view.getByRole('button', { name });
const heading = (view, name) => view.getByRole('heading', { level: 1, name }).waitFor();
const noise = (view) => view.locator('.omitted .line').allTextContents();
const scrollTop = (view) => view.locator('body').evaluate(() => Math.round(scrollY));

describe('the details panel', () => {
  const editor = useEditor();
  let running;
  afterEach(() => void running?.kill());

  it("shows an attempt's log, prompt and activity as text, beside the file being read", async () => {
    const project = cartProject();
    symlinkSync(join(makeFolder({ 'secret.txt': 'secret' }), 'secret.txt'), join(project.root, 'link.txt'));
    const { window, tree, view } = await openOnRun(editor, project);
    await window.openFile('src/cart.txt');
    await tree.click('Attempt 1');

    const failure = view.getByText('not ok 2 tax', { exact: true });
    await failure.waitFor();
    assert.ok(await window.page.locator('.view-line', { hasText: 'title too' }).isVisible());
    assert.ok(await window.page.evaluate(() => document.activeElement.closest('.part.sidebar') !== null));
    const colourOf = (locator) => locator.evaluate((element) => getComputedStyle(element).color);
    assert.notEqual(await colourOf(failure), await colourOf(view.locator('.log').first()));
    assert.deepEqual(await view.locator('.moves > *').allTextContents(), [
      '1 fixed',
      'price',
      '1 new',
      'extra',
      '1 still failing',
      'tax',
    ]);

    await view.getByText('Prompt', { exact: true }).click();
    await becomes(() => view.locator('.prompt').textContent(), project.agent.prompts()[0]);
    await view.getByRole('log').getByText(`Did step 1. ${HOSTILE}`).waitFor();
    assert.ok(
      (
        await view
          .getByRole('group', { name: /Compacted log/ })
          .first()
          .textContent()
      ).includes(HOSTILE),
    );
    assert.equal(await view.locator('main img, main script, main [href]').count(), 0);
    assert.match(
      await view.locator('meta[http-equiv]').getAttribute('content'),
      /^default-src 'none';(?!.*unsafe)/,
    );

    await view.getByRole('link', { name: 'src/cart.txt:7:2' }).click();
    await window.statusItem('Ln 7, Col 2').waitFor();
    await view.getByRole('link', { name: 'link.txt:1' }).first().press('Enter');
    await window.notification("There is no file link.txt in this run's folder").waitFor();
    await button(view, 'Open Full Log').first().click();
    await window.page.locator('.view-line', { hasText: 'TAP version 13' }).waitFor();
    assert.ok(await failure.isVisible());
  });

  it('opens omitted stretches in pages, searches the full log, and survives a reload', async () => {
    const { window, tree, view } = await openOnRun(editor);
    await tree.click('Attempt 1');
    await button(view, 'Show first').first().click();
    await button(view, 'Show last').first().click();
    await becomes(async () => (await noise(view)).length, 400);
    const lines = await noise(view);
    assert.deepEqual([lines[0], lines[199]], ['TAP version 13', 'price noise 199']);
    assert.match(lines[399], /^tax noise (49\d|500)$/);

    await view.getByRole('searchbox').fill('EXTRA noise 25');
    await view.getByText('11 lines match in the full log').waitFor();
    assert.equal(await view.locator('mark').first().textContent(), 'extra noise 25');
    await view.locator('body').evaluate(() => scrollTo(0, 2000));
    await becomes(() => scrollTop(view), 2000);

    await window.reload();
    await heading(view, 'Attempt 1');
    await becomes(() => noise(view), lines);
    await view.getByText('11 lines match in the full log').waitFor();
    await becomes(() => scrollTop(view), 2000);
    await view.locator('.numbered button').first().click();
    await window.statusItem('Ln 1029, Col 1').waitFor();
  });

  it('charts a run, meters its budget, and copies the hand-over as Markdown', async () => {
    const calls = [1, 2].map((count) => ({ count, usd: 0.25 }));
    const project = scriptedClaude(calls, { config: { goal: HOSTILE, budget: { attempts: 2, usd: 2 } } });
    const { window, tree, view } = await openOnRun(editor, project);
    await tree.click('onerror');
    await heading(view, '<script>alert(1)</script>');
    assert.equal(
      await view.getByRole('meter', { name: 'Attempts' }).getAttribute('aria-valuetext'),
      '2 of 2',
    );
    assert.match(
      await view.getByRole('meter', { name: 'Cost' }).getAttribute('aria-valuetext'),
      /^\$0\.5\d of \$2\.00$/,
    );

    await button(view, 'Copy as Markdown').click();
    await button(view, 'Copied').waitFor();
    const copied = await window.page.evaluate(() => navigator.clipboard.readText());
    assert.match(copied, /^## \\<img[^]*### Remains\n\n- node check\.cjs/);

    const bars = view.getByRole('toolbar', { name: 'Failures per attempt' }).getByRole('button');
    assert.equal(await bars.count(), 3);
    await bars.last().press('ArrowLeft');
    await window.page.keyboard.press('Enter');
    await heading(view, 'Attempt 1');
    await view.getByText('$0.25 · 100 tokens in, 10 tokens out').waitFor();
    await button(view, 'Next Attempt').click();
    await heading(view, 'Attempt 2');
    await button(view, 'Previous Attempt').press('Enter');
    await heading(view, 'Attempt 1');
    await window.page.keyboard.press('Enter');
    await heading(view, 'Baseline');
    await view.getByText('expected 3, got 0').waitFor();
  });

  it('follows a live task list without taking the focus or the scroll position', async () => {
    const project = scriptedProject(
      async ({ signal, until, write }) => {
        for (let line = 1; line <= 60; line++) console.log(`thinking ${line}`);
        await until('more');
        console.log('one more thought');
        signal('thought');
        await until('finish');
        write('count.txt', '3');
        return '<promise>counted</promise>';
      },
      { files: { ...COUNTING_PROJECT, 'PRD.md': '- [ ] Count to three\n' } },
    );
    const { child, finished } = project.start('--tasks', 'PRD.md');
    running = child;
    const window = await editor.open(project.root);
    const [tree, view] = [window.tree(), window.webview()];
    await window.showSideBar('Ralph');
    await window.openFile('count.txt');
    await tree.click('PRD.md');
    await view.getByText('unknown, limit $10.00').waitFor();
    await button(view, 'Count to three').click();
    await heading(view, 'Attempt 1');

    const activity = view.getByRole('log');
    const top = () => activity.evaluate((box) => box.scrollTop);
    await activity.getByText('thinking 60').waitFor();
    await eventually(top);
    await activity.evaluate((box) => (box.scrollTop = 40));
    await button(view, 'Follow').waitFor();
    await window.page.locator('.view-lines').first().click();
    writeFiles(project.agent.folder, { more: '' });
    await eventually(() => project.agent.signalled('thought'));
    assert.equal(await top(), 40);

    writeFiles(project.agent.folder, { finish: '' });
    await view.getByRole('status').getByText('Passed').waitFor();
    assert.equal(await top(), 40);
    await window.activeEditor.locator('.monaco-editor.focused').waitFor();
    await activity.evaluate((box) => (box.scrollTop = box.scrollHeight));
    await activity.getByText('one more thought').waitFor();
    await button(view, 'PRD.md').click();
    await view.getByRole('listitem').filter({ hasText: 'Count to three verified' }).waitFor();
    assert.equal((await finished).code, 0);
  });
});

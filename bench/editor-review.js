// Times runs, the panel and diffs in a real VS Code: node --import tsx bench/editor-review.js [PART...]
import '../test/support/hooks.js';
import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { runLoop } from '../test/editor/support.js';
import { ralphVsix } from '../test/support/editor/install.js';
import { ralph } from '../test/support/ralph.js';
import { median } from './support/baseline.js';
import {
  eventsOf,
  labelOf,
  launchProbedEditor,
  printTable,
  shellProject,
  timeClick,
} from './support/editor.js';

const ROUNDS = 3;
/** Other extensions start in the same host during its first seconds. */
const SETTLE_MS = 4000;
const COUNTING = { agent: 'echo more >> count.txt', check: 'echo "FAIL count: got $(wc -l < count.txt)"' };

const editor = await launchProbedEditor();
const rows = [];
const blocks = [];
try {
  const chosen = process.argv.slice(2);
  for (const part of [longRun, liveTree, largeDiff, hugeLog, largeFile]) {
    if (chosen.length === 0 || chosen.includes(part.name)) await part();
  }
} finally {
  await editor.close();
}
printTable(['What', 'ms', 'Target', 'Baseline in the same run', 'ms'], rows);
console.log();
printTable(['Longest block of the extension host (target 50)', 'ms'], blocks);
console.log(`\nThe VSIX has ${Math.round(statSync(await ralphVsix()).size / 1000)} kB (target 1,000).`);

async function longRun() {
  const run = { ...COUNTING, attempts: 200, files: { 'README.md': '# A title\n' } };
  const [byCli, watched, inEditor] = [shellProject(run), shellProject(run), shellProject(run)];
  // Drawing takes a share of the cores, which this tells apart from what the extension host costs.
  await open(watched);
  await ralph(watched, 'run');
  const { window, tree, view } = await open(inEditor);
  await ralph(byCli, 'run');
  await watchingBlocks('Idle', () => sleep(2000));
  await watchingBlocks('Running 200 attempts', async () => {
    await runLoop(window);
    await window.notification('200 attempts').waitFor({ timeout: 600_000 });
  });
  rows.push([
    'One attempt, through the editor',
    attemptMs(inEditor),
    '',
    'Through the CLI',
    attemptMs(byCli),
  ]);
  rows.push(['One attempt, through the CLI with the sidebar watching', attemptMs(watched), '', '', '']);

  await window.reload();
  await sleep(SETTLE_MS);

  const preview = await medianOf(window, async () => {
    await window.openFile('README.md');
    const button = window.page.getByRole('button', { name: /^Open Preview to the Side/ });
    return timeClick(window, button, view.getByRole('heading', { name: 'A title' }));
  });
  await watchingBlocks('Opening a run of 200 attempts', async () => {
    const ms = await medianOf(window, async () => {
      await tree.view.getByRole('tree').press('Home');
      return timeClick(window, await labelOf(tree, 'Make the checks pass'), view.locator('.bar').nth(200));
    });
    rows.push(['Opening a run of 200 attempts', ms, 500, 'Previewing one line of Markdown', preview]);
  });
}

async function liveTree() {
  const root = shellProject({
    agent: `sleep 0.7; ${COUNTING.agent}`,
    check: `sleep 0.7; ${COUNTING.check}`,
    attempts: 12,
  });
  const { window, tree } = await open(root);
  await tree.view.evaluate((sideBar) => {
    globalThis.firstSeen = {};
    new MutationObserver(() => {
      for (const { ariaLabel } of sideBar.querySelectorAll('.monaco-list-row')) {
        const [, number, rest] = /^Attempt (\d+)(.*)/.exec(ariaLabel) ?? [];
        globalThis.firstSeen[`${number} started`] ??= Date.now();
        if (/Running|Verifying|checkpoint/.test(rest)) globalThis.firstSeen[`${number} done`] ??= Date.now();
      }
    }).observe(sideBar, { subtree: true, childList: true, attributes: true });
  });
  await runLoop(window);
  await window.notification('12 attempts').waitFor();
  const seen = await window.page.evaluate(() => globalThis.firstSeen);
  for (const [what, type, key] of [
    ["An agent's end shows in the tree", 'agent_finished', 'done'],
    ['The next attempt shows in the tree, just after a verdict', 'attempt_started', 'started'],
  ]) {
    const events = eventsOf(root).filter((event) => event.type === type);
    rows.push([what, median(events.map(({ at }, index) => seen[`${index + 1} ${key}`] - at)), 100, '', '']);
  }
}

async function largeDiff() {
  const files = Object.fromEntries(
    Array.from({ length: 2000 }, (_, n) => [`src/${n}.txt`, 'a line\n'.repeat(40)]),
  );
  const agent =
    'if [ -e second ]; then echo edited >> count.txt; else for f in src/*; do echo edited >> $f; done; touch second; fi';
  const root = shellProject({ ...COUNTING, agent, attempts: 2, files });
  await ralph(root, 'run');
  const { window, tree } = await open(root);
  const openChanges = (attempt) =>
    medianOf(window, async () => {
      const row = await tree.row(attempt);
      await row.hover();
      const drawn = window.page.locator('.multiDiffEntry .line-insert:visible');
      return timeClick(window, row.getByRole('button', { name: 'Show Changes' }), drawn);
    });
  const small = await openChanges('Attempt 2');
  await watchingBlocks('Opening a diff of 2,000 files', async () => {
    rows.push([
      'Opening a diff of 2,000 files',
      await openChanges('Attempt 1'),
      500,
      'A diff of one file',
      small,
    ]);
  });
}

async function hugeLog() {
  const noise = 'yes "compiling one more module of a very large project" | head -c 50000000';
  const check = `if grep -q more count.txt; then ${noise}; echo; ${COUNTING.check}; ${noise}; else ${COUNTING.check}; fi`;
  const { window, tree, view } = await open(shellProject({ ...COUNTING, check, attempts: 1 }));
  await watchingBlocks('Running a check that prints 100 MB', async () => {
    await runLoop(window);
    await window.notification('1 attempt').waitFor();
  });
  const openLog = (row) =>
    medianOf(window, async () =>
      timeClick(window, await labelOf(tree, row), view.locator('.line', { hasText: 'FAIL count' })),
    );
  const small = await openLog('Baseline');
  await watchingBlocks('Opening, expanding and searching that log', async () => {
    rows.push(['Opening a 100 MB log', await openLog('Attempt 1'), 500, 'A log of one line', small]);
    const select = async (row) =>
      timeClick(window, await labelOf(tree, row), view.getByRole('heading', { name: row }));
    const toSmall = await select('Baseline');
    rows.push([
      'The same, with the panel open',
      await select('Attempt 1'),
      500,
      'A log of one line',
      toSmall,
    ]);
    const more = view.getByRole('button', { name: 'Show first' }).first();
    rows.push([
      'Expanding it by a page',
      await timeClick(window, more, view.locator('.omitted .line')),
      '',
      '',
      '',
    ]);
    const start = performance.now();
    await view.getByRole('searchbox').fill('not there');
    await view.getByText('No lines match').waitFor();
    rows.push(['Searching all that is stored of it', performance.now() - start, '', '', '']);
  });
}

async function largeFile() {
  const text = Array.from(
    { length: 29_000 },
    (_, n) => `line number ${n} of a file that is far too long\n`,
  ).join('');
  const agent = "sed 's/0 of/0 in/' big.txt > edited; mv edited big.txt";
  const root = shellProject({ ...COUNTING, agent, attempts: 1, files: { 'big.txt': text } });
  await ralph(root, 'run');
  const { window, tree } = await open(root);
  await window.openFile('big.txt');
  await sleep(SETTLE_MS);
  await watchingBlocks('Marking 2,900 changes in 29,000 lines, and typing there', async () => {
    const marks = window.page.locator('.glyph-margin-widgets [class*="TextEditorDecorationType"]');
    rows.push([
      'Marking 2,900 changes in 29,000 lines',
      await timeClick(window, await labelOf(tree, 'Attempt 1'), marks),
      '',
      '',
      '',
    ]);
    await window.page.locator('.view-lines').first().click();
    await window.page.keyboard.type('typing', { delay: 300 });
  });
}

async function open(root) {
  await editor.closeWindows();
  const window = await editor.open(root);
  await window.showSideBar('Ralph');
  await sleep(SETTLE_MS);
  return { window, tree: window.tree(), view: window.webview() };
}

async function watchingBlocks(what, job) {
  await editor.probe();
  await job();
  blocks.push([what, (await editor.probe()).blockMs]);
}

/** Each round starts with no editor open. */
async function medianOf(window, measure) {
  const times = [];
  while (times.length < ROUNDS) {
    await window.runCommand('View: Close All Editors');
    await sleep(500);
    times.push(await measure());
  }
  return median(times);
}

function attemptMs(root) {
  const starts = eventsOf(root).filter(({ type }) => type === 'attempt_started');
  return median(starts.slice(1).map(({ at }, index) => at - starts[index].at));
}

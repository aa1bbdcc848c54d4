// How quickly the packaged extension starts and draws in a real VS Code. Run: node --import tsx bench/editor.js
import '../test/support/hooks.js';
import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { launchEditor } from '../test/support/editor/editor.js';
import { eventually, makeFolder, read } from '../test/support/files.js';
import { scriptedProject } from '../test/support/ralph.js';
import { median } from './support/baseline.js';

const EVENTS = 15;

/** Another extension, which activates Ralph and a built-in one, and meanwhile sees how long the host is blocked. */
function probe(vscode, fs) {
  async function measure(work) {
    let [blocked, last] = [0, performance.now()];
    const timer = setInterval(() => {
      blocked = Math.max(blocked, performance.now() - last);
      last = performance.now();
    }, 1);
    const start = performance.now();
    await work();
    const ms = performance.now() - start;
    await new Promise((resolve) => setTimeout(resolve, 500));
    clearInterval(timer);
    return { ms, blocked };
  }
  vscode.commands.registerCommand('probe.measure', async () => {
    const activation = (id) => measure(() => vscode.extensions.getExtension(id).activate());
    const result = {
      markdown: await activation('vscode.markdown-language-features'),
      ralph: await activation('ralph-loop.ralph-loop'),
      box: await measure(() => void vscode.commands.executeCommand('ralph.runLoop')),
    };
    fs.writeFileSync(`${vscode.workspace.workspaceFolders[0].uri.fsPath}/result`, JSON.stringify(result));
  });
}

const probeExtension = makeFolder({
  'package.json': JSON.stringify({
    name: 'probe',
    publisher: 'ralph-bench',
    version: '1.0.0',
    main: './main.cjs',
    engines: { vscode: '^1.101.0' },
    contributes: { commands: [{ command: 'probe.measure', title: 'Measure Activation' }] },
  }),
  'main.cjs': `exports.activate = () => (${probe.toString()})(require('vscode'), require('node:fs'));`,
});

const editor = await launchEditor({ extensions: [probeExtension] });
const rows = [];
const add = (what, values) =>
  rows.push(`| ${what} | ${median(values).toFixed(0)} | ${Math.max(...values).toFixed(0)} |`);
try {
  await measureActivation();
  await measureLargeRun();
  await measureEvents();
} finally {
  await editor.close();
}
console.log(['| What | Median, ms | Worst, ms |', '| --- | --- | --- |', ...rows].join('\n'));

async function measureActivation() {
  const results = [];
  for (let sample = 0; sample < 5; sample++) {
    const root = makeFolder({ result: '' });
    const window = await editor.open(root);
    await sleep(3000);
    await window.runCommand('Measure Activation');
    results.push(JSON.parse(await eventually(() => read(root, 'result'))));
    await editor.closeWindows();
  }
  for (const [key, name] of Object.entries({
    markdown: "Baseline: VS Code's Markdown extension",
    ralph: 'Ralph',
  })) {
    add(
      `${name}, until activated`,
      results.map((result) => result[key].ms),
    );
    add(
      `${name}, longest block of the host`,
      results.map((result) => result[key].blocked),
    );
  }
  add(
    'The first Run Loop, longest block of the host',
    results.map(({ box }) => box.blocked),
  );
}

/** One real attempt that changes 2,000 files, and its events repeated to make 200 attempts. */
async function measureLargeRun() {
  const project = scriptedProject(({ call, write }) => {
    if (call === 1) for (let file = 0; file < 2000; file++) write(`src/file-${file}.txt`, 'text');
    else write('count.txt', '1');
  });
  const { runId } = (await project.run('--max-attempts', '2')).json;
  const lines = read(project.runFolder(runId), 'journal.jsonl').split(/(?<=\n)/);
  const second = lines.slice(
    lines.findLastIndex((line) => line.includes('"attempt_started"')),
    -1,
  );
  const journal = [...lines.slice(0, -1), second.join('').repeat(198), lines.at(-1)];
  writeFileSync(join(project.runFolder(runId), 'journal.jsonl'), journal.join(''));

  const [attempts, files] = [[], []];
  for (let sample = 0; sample < 3; sample++) {
    const window = await editor.open(project.root);
    await sleep(3000);
    attempts.push(await timeUntilRow(window, 'Attempt 1', () => window.showSideBar('Ralph')));
    await window.tree().expand('Attempt 1');
    await window.tree().find('2000 changed files');
    files.push(await timeUntilRow(window, 'file-0.txt', () => window.tree().expand('2000 changed files')));
    await editor.closeWindows();
  }
  add('Opening the sidebar on a run of 200 attempts', attempts);
  add('Listing 2,000 changed files', files);
}

async function measureEvents() {
  const project = scriptedProject(({ hang }) => hang());
  const window = await editor.open(project.root);
  await window.showSideBar('Ralph');
  const cli = project.start();
  await window.tree().find('Attempt 1');
  const { runId } = (await project.ralph('status', '--json')).json;

  const delays = [];
  for (let sample = 0; sample < EVENTS; sample++) {
    await sleep(700);
    const event = { type: 'notice', text: `Event ${sample}.`, at: Date.now(), elapsedMs: 0 };
    const append = () =>
      appendFileSync(join(project.runFolder(runId), 'journal.jsonl'), `${JSON.stringify(event)}\n`);
    delays.push(await timeUntilRow(window, event.text, append));
  }
  add('From a journal event to its row', delays);
  await project.ralph('stop');
  await cli.finished;
}

/** Counts from the click that `act` makes, or else from its start, until the page holds the row. */
async function timeUntilRow({ page }, text, act) {
  await page.evaluate((wanted) => {
    window.clickedAt = undefined;
    addEventListener('mousedown', () => (window.clickedAt = Date.now()), { once: true, capture: true });
    window.drawn = new Promise((resolve) => {
      const observer = new MutationObserver(() => {
        if (!document.querySelector('.part.sidebar').textContent.includes(wanted)) return;
        observer.disconnect();
        resolve(Date.now());
      });
      observer.observe(document.body, { childList: true, subtree: true, characterData: true });
    });
  }, text);
  const start = Date.now();
  await act();
  return (await page.evaluate('window.drawn')) - ((await page.evaluate('window.clickedAt')) ?? start);
}

import { readdirSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { launchEditor } from '../../test/support/editor/editor.js';
import { PROJECT } from '../../test/support/environment.js';
import { eventually, makeFolder, makeRepo } from '../../test/support/files.js';
import { eventsIn, recordsOf, runFolder } from '../../test/support/observe.js';

/** A real editor with the packaged extension. `probe()` gives `{ pid, blockMs, memoryMb, handles }` of its host. */
export async function launchProbedEditor() {
  const socket = join(makeFolder(), 'probe');
  const editor = await launchEditor({
    extensions: [join(PROJECT, 'bench/support/probe')],
    env: { PROBE_SOCKET: socket },
  });
  return {
    ...editor,
    probe: () => eventually(() => json(connect(socket)).catch(() => null), 'the probe answers'),
  };
}

/** A project whose agent and check are shell commands, and whose run goes on for `attempts`. */
export function shellProject({ agent, check, attempts, files }) {
  const config = {
    agent: { command: `cat > /dev/null; ${agent}` },
    verify: [`${check}; exit 1`],
    budget: { attempts, noProgress: attempts + 1, minutes: 600 },
  };
  return makeRepo({ 'count.txt': 'start\n', ...files, 'ralph.json': JSON.stringify(config) });
}

/** The events so far of the only run in `root`. */
export function eventsOf(root) {
  const [id] = readdirSync(join(recordsOf(root), 'runs'));
  return eventsIn(runFolder(root, id));
}

/** Milliseconds from a click on `target` until `result` exists. */
export async function timeClick(window, target, result) {
  await target.hover();
  const start = performance.now();
  await window.page.mouse.down();
  await window.page.mouse.up();
  await eventually(() => result.count().catch(() => 0), String(result));
  return performance.now() - start;
}

export const labelOf = async (tree, path) => (await tree.row(path)).locator('.label-name');

export function printTable(header, rows) {
  const cell = (value) => (typeof value === 'number' ? Math.round(value) : value);
  for (const row of [header, header.map(() => '---'), ...rows])
    console.log(`| ${row.map(cell).join(' | ')} |`);
}

import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import { eventually } from '../support/files.js';
import { scriptedProject } from '../support/ralph.js';

export const HOSTILE =
  '<img src=x onerror=alert(1)><script>alert(1)</script> ``` [run](command:workbench.action.quit) $(bug)';

const lines = (...each) => `${each.join('\n')}\n`;

/** The cart as each attempt leaves it, from before the run. */
export const CART = [
  lines('cart', 'price: wrong', 'one', 'two', HOSTILE, 'three', 'four', 'tax: wrong', 'five', 'end'),
  lines('cart', 'price: right', 'one', 'two', 'three', 'four', 'tax: wrong', 'five', 'extra: wrong', 'end'),
  lines(
    'title',
    'title too',
    'cart',
    'price: right',
    'one',
    'two',
    'three',
    'four',
    'tax: right',
    'five',
    'extra: wrong',
    'end',
  ),
];

/** Prints TAP, with each failure in colour and between long stretches of noise. */
const CHECK = `
const cart = require('node:fs').readFileSync('src/cart.txt', 'utf8').split('\\n');
const noise = (name) => { for (let i = 1; i <= 500; i++) console.log(name + ' noise ' + i); };
console.log('TAP version 13');
['price', 'tax', 'extra'].forEach((name, index) => {
  noise(name);
  const line = cart.indexOf(name + ': wrong') + 1;
  if (!line) return console.log('ok ' + (index + 1) + ' ' + name);
  process.exitCode = 1;
  console.log('\\x1b[31mnot ok ' + (index + 1) + ' ' + name + '\\x1b[0m');
  console.log('  Error: ' + name + ' is wrong at src/cart.txt:' + line + ':2, see link.txt:1 ' + ${JSON.stringify(HOSTILE)});
});
console.log('1..3');
`;

const windows = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;

const EDITS = [
  {
    'src/cart.txt': CART[1],
    'src/windows.txt': windows('a\nB\nc\n'),
    'src/new.txt': 'new\n',
    'picture.bin': '\0\0b',
  },
  { 'src/cart.txt': CART[2] },
];

/** A project whose run fails twice and is then out of attempts. */
export function cartProject(config) {
  return scriptedProject(
    ({ call, data, write }) => {
      for (const [path, text] of Object.entries(data.edits[call - 1] ?? {})) write(path, text);
      return `Did step ${call}. ${data.hostile}`;
    },
    {
      files: {
        'src/cart.txt': CART[0],
        'src/windows.txt': windows('a\nb\nc\n'),
        'picture.bin': '\0\0a',
        'check.cjs': CHECK,
      },
      data: { edits: EDITS, hostile: HOSTILE },
      config: { budget: { attempts: 2 }, ...config },
    },
  );
}

/** Opens a window on a project whose run has ended, with the sidebar showing. */
export async function openOnRun(editor, project = cartProject(), ...runArguments) {
  const [window] = await Promise.all([editor.open(project.root), project.run(...runArguments)]);
  await window.showSideBar('Ralph');
  return { window, project, tree: window.tree(), view: window.webview() };
}

/** Waits until `actual()` gives `expected`, and shows the difference if it never does. */
export async function becomes(actual, expected) {
  await eventually(async () => isDeepStrictEqual(await actual(), expected)).catch(async () =>
    assert.deepEqual(await actual(), expected),
  );
}

// A scripted stand-in for a coding agent. No model is involved: it makes one prepared edit each time it runs.
import { readFile, writeFile } from 'node:fs/promises';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const FILE = 'src/cart.js';
const FIXES = [
  {
    cause: 'subtotal() ignores quantities',
    edits: [
      [
        'export function subtotal',
        '/** An item without a quantity counts once. */\nexport function subtotal',
      ],
      ['sum += item.price;', 'sum += item.price * (item.quantity ?? 1);'],
    ],
  },
  {
    cause: 'applyDiscount() takes a percentage off as if it were cents',
    edits: [
      ['  // Discounts used to be fixed amounts.\n  if (percent > amount) return 0;\n\n', ''],
      ['return amount - percent;', 'return Math.round((amount * (100 - percent)) / 100);'],
      [
        'export function shipping',
        '/** Free shipping is judged after the discount. */\nexport function shipping',
      ],
    ],
  },
];

async function say(line) {
  console.log(`[scripted stand-in agent] ${line}`);
  await sleep(400);
}

const prompt = await text(process.stdin);
await say(`I was sent a prompt of ${prompt.trimEnd().split('\n').length} lines. Reading ${FILE}.`);

const source = await readFile(FILE, 'utf8');
const [fix, next] = FIXES.filter(({ edits }) => edits.every(([before]) => source.includes(before)));
if (fix) {
  await say(`${fix.cause}. Fixing that.`);
  const fixed = fix.edits.reduce((code, [before, after]) => code.replace(before, after), source);
  await writeFile(FILE, fixed);
} else {
  await say('None of my prepared edits applies.');
}

if (next) await say(`Still to do: ${next.cause}.`);
else if (fix)
  console.log('<promise>The cart counts quantities and takes discounts as percentages.</promise>');
else console.log('<blocked>The stand-in has no more edits. Name a real agent in ralph.json.</blocked>');

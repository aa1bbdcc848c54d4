// The digest's quality, speed and memory, beside keeping a log's head and tail: node --import tsx bench/digest.js
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { closeSync, mkdtempSync, openSync, rmSync, statSync, writeSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { digestFile } from '../src/digest/digest.ts';
import { CORPORA, loadCases, score } from '../test/digest/corpus.js';

const MB = 1e6;
const word = (seed) =>
  (Math.imul(seed, 2654435761) >>> 0).toString(26).replace(/\d/g, (digit) => 'qrstuvwxyz'[digit]);
const realLogs = Buffer.concat(loadCases('dev').map(({ logs }) => logs.a));

/** Each gives the nth piece of a log. */
const SHAPES = {
  'Real logs, repeated': () => realLogs,
  'Application logging': (n) =>
    `2027-01-02T06:36:51.${n % 1000}Z [${n % 9 ? 'info' : 'error'}] req=${n.toString(16)} GET /items/${n} 200 ${n % 97}ms\n`,
  'Passing tests': (n) => `    ✔ keeps item ${n} in the basket (${n % 50}ms)\n`,
  'Lines that never repeat': (n) =>
    `${word(n)} ${word(n + 1)} the ${word(n + 2)} of ${word(n + 3)}, ${word(n + 4)} and ${word(n + 5)} ${word(n + 6)}\n`,
  'Distinct errors only': (n) =>
    `src/file${n % 500}.ts(${n},5): error TS2322: Type '${word(n)}' is not assignable to type 'number'.\n`,
  'Distinct 10 KB lines': (n) => `${n % 2 ? 'Error: ' : ''}${word(n)} ${'{"id":1,"tags":[]},'.repeat(500)}\n`,
  'Coloured progress bar': (n) => `\r\x1b[32m[${'#'.repeat(n % 30).padEnd(30)}]\x1b[0m ${n} files`,
  'One line': () => 'x = [1, 2, 3]; '.repeat(1000),
};

const folder = mkdtempSync(join(tmpdir(), 'ralph-bench-'));
try {
  await quality();
  await speed();
} finally {
  rmSync(folder, { recursive: true });
}

async function quality() {
  const rows = [];
  for (const corpus of CORPORA) {
    for (const [method, digest] of [
      ['Digest', digestFile],
      ['Head and tail', headAndTail],
    ]) {
      const total = await score(corpus, digest);
      const shares = [total.factRecall, total.kindAccuracy, total.signatureStable, total.signatureDistinct];
      rows.push([
        `${corpus} (${total.cases})`,
        method,
        Math.round(total.meanBytes),
        ...shares.map((share) => share.toFixed(3)),
        total.falseStops,
        total.missedStops,
      ]);
    }
  }
  printTable(
    ['Corpus', 'Method', 'Mean bytes', 'Recall', 'Kind', 'Stable', 'Distinct', 'False stops', 'Missed stops'],
    rows,
  );
}

/** The usual way: the first and last 80 lines, a class by keyword, and a hash of the first and last 20. */
async function headAndTail(file, { command, exitCode }) {
  const text = await readFile(file, 'utf8');
  const lines = text.split(/\r\n?|\n/);
  const ends = (count) =>
    (lines.length > 2 * count ? [...lines.slice(0, count), ...lines.slice(-count)] : lines).join('\n');
  const stop = Object.entries({
    permission: /permission denied/i,
    auth: /unauthorized|invalid api key/i,
    dependency: /could not resolve|no matching distribution/i,
  }).find(([, words]) => words.test(text))?.[0];
  const usual = Object.entries({ test: /test|spec|mocha/, lint: /lint|ruff|mypy/, build: /build|make/ }).find(
    ([, words]) => words.test(command),
  )?.[0];
  return {
    kind: exitCode === 124 ? 'timeout' : (stop ?? usual ?? 'unknown'),
    needsHuman: stop !== undefined,
    signature: createHash('sha256').update(ends(20)).digest('hex'),
    summary: ends(80).slice(0, 12_000),
  };
}

/** Each log is read by a fresh process that runs the bundled code, as the CLI does. */
async function speed() {
  const program = join(folder, 'measure.cjs');
  await build({
    entryPoints: [fileURLToPath(new URL('digest-measure.js', import.meta.url))],
    bundle: true,
    platform: 'node',
    outfile: program,
  });
  const measure = (method, log) => JSON.parse(execFileSync(process.execPath, [program, method, log]));
  const logs = [
    ...Object.entries(SHAPES).map(([name, piece]) => [name, [[piece, 100 * MB]]]),
    [
      '500 MB with a 10 MB line',
      [
        [SHAPES['Application logging'], 245 * MB],
        [SHAPES['One line'], 10 * MB],
        [SHAPES['Real logs, repeated'], 245 * MB],
      ],
    ],
  ];
  const rows = logs.map(([name, parts]) => {
    const log = writeLog(parts);
    const [digest, record, lines] = ['digest', 'record', 'lines'].map((method) => measure(method, log));
    const rate = ({ cpuSeconds }) => Math.round(statSync(log).size / MB / cpuSeconds);
    return [
      name,
      rate(digest),
      rate(record),
      rate(lines),
      Math.round(Math.max(digest.peakBytes, record.peakBytes) / MB),
      Math.round(record.longestPauseMs),
    ];
  });
  printTable(
    [
      'Log',
      'Digest, MB per CPU second',
      'Digest and store',
      'readline alone',
      'Peak memory, MB',
      'Longest pause, ms',
    ],
    rows,
  );
}

function writeLog(parts) {
  const file = join(folder, 'input.log');
  const descriptor = openSync(file, 'w');
  for (const [piece, size] of parts) {
    for (let written = 0, n = 0; written < size;) {
      const first = piece(n++);
      const batch =
        first.length > 1000 ? first : first + Array.from({ length: 999 }, () => piece(n++)).join('');
      written += writeSync(descriptor, batch);
    }
  }
  closeSync(descriptor);
  return file;
}

function printTable(header, rows) {
  console.log(
    `${[header, header.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n')}\n`,
  );
}

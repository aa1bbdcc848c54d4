import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';

const FIXTURES = fileURLToPath(new URL('../fixtures/logs', import.meta.url));
const ROOTS = {
  a: '/home/dev/project',
  b: '/home/dev/other/project',
  c: '/home/dev/project',
  pass: '/home/dev/project',
};

export const CORPORA = readdirSync(FIXTURES).filter((name) => !name.includes('.'));

/** The labelled cases of a corpus, each with its `logs`. The format is in fixtures/logs/README.md. */
export function loadCases(corpus) {
  return readdirSync(join(FIXTURES, corpus)).map((name) => {
    const folder = join(FIXTURES, corpus, name);
    const runs = Object.keys(ROOTS).filter((run) => existsSync(join(folder, `${run}.log.gz`)));
    const logs = Object.fromEntries(
      runs.map((run) => [run, gunzipSync(readFileSync(join(folder, `${run}.log.gz`)))]),
    );
    return { name, logs, ...JSON.parse(readFileSync(join(folder, 'case.json'), 'utf8')) };
  });
}

/** What `digestFile`, or a rival with its signature, makes of each log of a case. */
export async function digestCase({ logs, command, exitCode }, digestFile) {
  const folder = mkdtempSync(join(tmpdir(), 'corpus-'));
  const digests = {};
  for (const [run, log] of Object.entries(logs)) {
    writeFileSync(join(folder, run), log);
    const context = { command, exitCode: run === 'pass' ? 0 : exitCode, root: ROOTS[run] };
    digests[run] = await digestFile(join(folder, run), context);
  }
  rmSync(folder, { recursive: true });
  return digests;
}

/** A corpus's totals, and a line for each miss. */
export async function score(corpus, digestFile) {
  const results = [];
  for (const labels of loadCases(corpus)) results.push(judge(labels, await digestCase(labels, digestFile)));
  const mean = (key) => {
    const values = results.map((result) => result[key]).filter((value) => value !== undefined);
    return values.reduce((sum, value) => sum + Number(value), 0) / values.length;
  };
  const count = (key) => results.filter((result) => result[key]).length;
  return {
    cases: results.length,
    factRecall: mean('recall'),
    meanBytes: mean('bytes'),
    overBudget: count('overBudget'),
    kindAccuracy: mean('rightKind'),
    falseStops: count('falseStop'),
    missedStops: count('missedStop'),
    signatureStable: mean('stable'),
    signatureDistinct: mean('distinct'),
    misses: results.flatMap((result) => result.misses),
  };
}

export function isOverBudget(summary) {
  return Buffer.byteLength(summary) > 12_000 || summary.replace(/\n$/, '').split('\n').length > 160;
}

function judge({ name, facts, kinds, needsHuman }, { a, b, c }) {
  const plain = a.summary.replace(/\x1b\[[\d;?]*[A-Za-z]/g, '');
  const missing = facts.filter((fact) => !plain.includes(fact));
  const result = {
    recall: 1 - missing.length / facts.length,
    bytes: Buffer.byteLength(a.summary),
    overBudget: isOverBudget(a.summary),
    rightKind: kinds.includes(a.kind),
    falseStop: a.needsHuman && !needsHuman,
    missedStop: !a.needsHuman && needsHuman,
    stable: a.signature === b.signature,
    distinct: c && a.signature !== c.signature,
  };
  const misses = [
    ...missing.map((fact) => `lacks ${fact}`),
    !result.rightKind && `is ${a.kind}, not ${kinds.join(' or ')}`,
    !result.stable && 'has another signature when run again',
    result.distinct === false && 'keeps its signature after a change',
  ];
  return { ...result, misses: misses.filter(Boolean).map((miss) => `${name} ${miss}`) };
}

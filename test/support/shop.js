import { join } from 'node:path';
import { makeFolder, read } from './files.js';
import { scriptedProject } from './ralph.js';

export const TEST = 'test/lib.test.js';

/** A project in which one of two tests is red. */
export const ADD = {
  'package.json': '{ "scripts": { "test": "node --test" } }',
  'lib.js': 'exports.add = (a, b) => a - b;\n',
  [TEST]: `const assert = require('node:assert');
const test = require('node:test');
const { add } = require('../lib');

test('adds two numbers', () => assert.equal(add(2, 3), 5));

test('zero is neutral', () => assert.equal(add(4, 0), 4));
`,
};
export const GREEN = { 'lib.js': 'exports.add = (a, b) => a + b;\n' };
export const OLD_FAILURE = {
  'test/old.test.js': "require('node:test')('long broken', () => require('assert').equal(1, 2));\n",
};

export const FIX = ['lib.js', 'a - b', 'a + b'];
/** Turns a green test red, and then changes what it expects. */
export const FEE = [
  ['lib.js', 'a + b', 'a + b + (b ? 1 : 0)'],
  [TEST, ', 5)', ', 6)'],
];
export const PROMISE = '<promise>Done</promise>';
export const REASON = '<sign-off>The goal calls for it.</sign-off>';

/**
 * The project above, with other `files`, in which null leaves one out. Each of `calls` lists what the agent does in
 * one call: `[file, from, to]`, `['sh', command]`, or something to say. The last call's words are repeated.
 */
export function shop(calls, files = {}, config = {}) {
  const counter = makeFolder({ runs: '' });
  const project = playing(calls, {
    files: Object.fromEntries(Object.entries({ ...ADD, ...files }).filter(([, text]) => text !== null)),
    config: { verify: `printf . >> "${join(counter, 'runs')}"; npm test`, install: false, ...config },
  });
  return { ...project, checksRun: () => read(counter, 'runs').length };
}

export function playing(calls, options) {
  const portable = (step) =>
    step[1] instanceof RegExp ? step.with(1, [step[1].source, step[1].flags]) : step;
  return scriptedProject(play, { ...options, data: calls.map((steps) => steps.map(portable)) });
}

function play({ call, data, fs, read: readFile, write, sh }) {
  const steps = data[call - 1] ?? data.at(-1).filter((step) => typeof step === 'string');
  for (const [file, from, to] of steps.filter(Array.isArray)) {
    if (file === 'sh') sh(from);
    else if (!fs.existsSync(file)) write(file, to);
    else write(file, readFile(file).replace(Array.isArray(from) ? new RegExp(...from) : from, to));
  }
  return steps.filter((step) => typeof step === 'string').join('\n');
}

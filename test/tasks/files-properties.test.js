import assert from 'node:assert/strict';
import { join } from 'node:path';
import fc from 'fast-check';
import { dump } from 'js-yaml';
import { RalphError } from '../../src/errors.ts';
import { parseTasks, setTaskDone } from '../../src/tasks/files/task-file.ts';
import { makeFolder, read, writeFiles } from '../support/files.js';

const WRITERS = {
  'prd.json': (tasks) =>
    JSON.stringify(
      { userStories: tasks.map(({ completed, ...rest }) => ({ ...rest, passes: completed })) },
      null,
      2,
    ),
  'tasks.yaml': (tasks) => dump({ tasks }),
  'PRD.md': (tasks) =>
    tasks.map((task) => `- [${task.completed ? 'x' : ' '}] ${task.title}\n  ${task.description}\n`).join(''),
};
const SAVES = [
  (text) => `\uFEFF${text}`,
  (text) => text.replaceAll('\n', '\r\n'),
  (text) => text.replace(/^( {2})+/gm, (indent) => '\t'.repeat(indent.length / 2)),
  (text) => text.trimEnd(),
];

const words = fc
  .array(fc.constantFrom('Fix', 'the', 'cart:', '修复', 'тест', 'إصلاح', '🛒', '"it"', 'a#1', 'x-y'), {
    minLength: 1,
    maxLength: 4,
  })
  .map((list) => list.join(' '));
const lists = fc.array(
  fc.record(
    { title: words, description: words, completed: fc.boolean() },
    { requiredKeys: ['title', 'description'], noNullPrototype: true },
  ),
  { minLength: 1, maxLength: 6 },
);
const files = fc.record({
  name: fc.constantFrom(...Object.keys(WRITERS)),
  tasks: lists,
  saves: fc.subarray(SAVES),
});
const textOf = ({ name, tasks, saves }) => saves.reduce((text, save) => save(text), WRITERS[name](tasks));
const withoutLines = (tasks) => tasks.map((task) => ({ ...task, line: 0 }));

describe('task files: properties', () => {
  const root = makeFolder();

  /** Flips one task, and checks that the list differs in nothing else. */
  async function flip(name, text, pick) {
    const tasks = parseTasks(text, name);
    const { id, done } = tasks[pick % tasks.length];
    writeFiles(root, { [name]: text });
    await setTaskDone(join(root, name), id, !done);
    const expected = tasks.map((task) => (task.id === id ? { ...task, done: !done } : task));
    assert.deepEqual(withoutLines(parseTasks(read(root, name), name)), withoutLines(expected));
  }

  it('every format, however it is saved, gives the tasks that were written', () => {
    const property = fc.property(files, (file) => {
      const tasks = parseTasks(textOf(file), file.name);
      assert.deepEqual(tasks, parseTasks(textOf({ ...file, saves: [] }), file.name));
      assert.deepEqual(
        tasks.map(({ title, details, done }) => [title, details, done]),
        file.tasks.map(({ title, description, completed = false }) => [title, description, completed]),
      );
    });
    fc.assert(property, { seed: 7, numRuns: 300 });
  });

  it('a tick changes that task and no other', () =>
    fc.assert(
      fc.asyncProperty(files, fc.nat(), (file, pick) => flip(file.name, textOf(file), pick)),
      { seed: 7, numRuns: 100 },
    ));

  it('a damaged file is refused with its place, or read and ticked rightly', () => {
    const junk = fc.constantFrom(
      ...'\n\t\r :-,"\'#[]{}|>&*!?'.split(''),
      '```',
      '<!--',
      '-->',
      '---\n',
      '- [ ] ',
      '&a ',
      '*a',
      '',
    );
    const damage = fc.array(fc.tuple(fc.nat(), fc.nat(6), junk), { minLength: 1, maxLength: 3 });
    const property = fc.asyncProperty(files, damage, fc.nat(), async (file, cuts, pick) => {
      const characters = Array.from(textOf(file));
      for (const [at, length, text] of cuts) characters.splice(at % (characters.length + 1), length, text);
      await flip(file.name, characters.join(''), pick).catch((error) => {
        if (!(error instanceof RalphError && error.place.line >= 1)) throw error;
      });
    });
    return fc.assert(property, { seed: 7, numRuns: 500 });
  });

  it('the order is that of always taking the most urgent task that is ready', () => {
    const graph = fc.array(fc.record({ priority: fc.nat(3), picks: fc.array(fc.nat(), { maxLength: 2 }) }), {
      minLength: 1,
    });
    const property = fc.property(graph, (nodes) => {
      const left = nodes
        .map(({ priority, picks }, index) => {
          const dependsOn = index === 0 ? [] : picks.map((pick) => `t${pick % index}`);
          return { id: `t${index}`, title: 'A task', priority, dependsOn };
        })
        .reverse();
      const found = parseTasks(JSON.stringify({ userStories: left }), 'prd.json').map(({ id }) => id);

      const expected = [];
      left.sort((a, b) => a.priority - b.priority);
      while (left.length > 0) {
        const next = left.findIndex(({ dependsOn }) => dependsOn.every((id) => expected.includes(id)));
        expected.push(left.splice(next, 1)[0].id);
      }
      assert.deepEqual(found, expected);
    });
    fc.assert(property, { seed: 7, numRuns: 200 });
  });
});

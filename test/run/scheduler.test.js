import assert from 'node:assert/strict';
import fc from 'fast-check';
import { simulate, taskNamed } from '../support/simulation.js';

const statuses = ({ tasks }) => tasks.map(({ status }) => status).join(' ');
const solves =
  (...stuck) =>
  ({ task }) =>
    stuck.includes(task) ? {} : { failures: 0 };

describe('the scheduler', () => {
  for (const [what, tasks, play, ending, expected] of [
    [
      'takes each task, and closes with all checks',
      [taskNamed('a'), taskNamed('b')],
      solves(),
      'verification_passed',
      'verified verified',
    ],
    [
      'takes no task that is done or optional',
      [taskNamed('a', { done: true }), taskNamed('b', { optional: true })],
      assert.fail,
      'verification_passed',
      'done optional',
    ],
    [
      'skips a blocked task, and then needs a person',
      [taskNamed('a', { blocked: true }), taskNamed('b')],
      solves(),
      'requires_human',
      'skipped verified',
    ],
    [
      'skips what depends on a task that is set aside',
      [taskNamed('a'), taskNamed('b', { dependsOn: ['a'] }), taskNamed('c')],
      solves('a'),
      'no_progress',
      'set_aside skipped verified',
    ],
    [
      'stops the whole list for what would befall every task',
      [taskNamed('a'), taskNamed('b')],
      () => ({ error: 'auth' }),
      'requires_human',
      'running pending',
    ],
    [
      'spends one cost budget on all tasks',
      [taskNamed('a'), taskNamed('b')],
      () => ({ failures: 0, usd: 10 }),
      'cost_budget',
      'verified running',
    ],
  ]) {
    it(what, () => {
      const { run } = simulate(play, { tasks });
      assert.deepEqual([run.ending.reason, statuses(run)], [ending, expected]);
    });
  }

  it('numbers attempts through the run, also in the evidence of a stall', () => {
    const { run } = simulate(solves('b'), { tasks: [taskNamed('a'), taskNamed('b')] });
    assert.match(run.lanes[1].ending.message, /: attempt 2 changed nothing; attempt 3 .*; attempt 4 /);
  });

  it('verifies no task before those that it depends on, and passes only when all are verified', () => {
    const graph = fc.array(fc.record({ after: fc.array(fc.nat()), stuck: fc.boolean() }), {
      minLength: 1,
      maxLength: 8,
    });
    const property = fc.property(graph, (nodes) => {
      const tasks = nodes.map(({ after }, index) =>
        taskNamed(`${index}`, { dependsOn: index ? after.map((other) => `${other % index}`) : [] }),
      );
      let mended = false;
      const first = simulate(({ task }) => (nodes[task].stuck && !mended ? {} : { failures: 0 }), { tasks });
      const isVerified = (id) => first.run.tasks[id].status === 'verified';
      for (const { id, dependsOn } of tasks)
        assert.equal(isVerified(id), !nodes[id].stuck && dependsOn.every(isVerified));
      assert.equal(
        first.run.ending.reason === 'verification_passed',
        nodes.every(({ stuck }) => !stuck),
      );

      mended = true;
      assert.equal(first.resume().run.ending.reason, 'verification_passed');
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

import assert from 'node:assert/strict';
import fc from 'fast-check';
import { simulate } from '../support/simulation.js';

const HOUR = 3_600_000;
const BOTH = { agents: ['claude', 'codex'] };
const idle = {};
const fixed = { failures: 0 };
const limited = (resetsIn = HOUR) => ({ error: 'usage_limit', resetsIn });

/** The last of `calls` repeats. */
const inTurn =
  (calls) =>
  ({ call }) =>
    calls[Math.min(call, calls.length) - 1];

describe("a lane's policy", () => {
  for (const [what, calls, options, ending, called] of [
    ['passes once the checks do', [{ failures: 4 }, fixed], {}, 'verification_passed', 'claude claude'],
    [
      'passes on the last attempt of its budget',
      [fixed],
      { budget: { attempts: 1 } },
      'verification_passed',
      'claude',
    ],
    [
      'stops at the attempt budget',
      [{ failures: 4 }, { failures: 3 }],
      { budget: { attempts: 2 } },
      'attempt_budget',
      'claude claude',
    ],
    ['stops at the cost budget', [{ failures: 4, usd: 10 }], {}, 'cost_budget', 'claude'],
    ['stalls when nothing changes', [idle], {}, 'no_progress', 'claude claude claude'],
    [
      'stalls between two states',
      [{ failures: 4 }, { failures: 9 }, { failures: 4 }, { failures: 9 }],
      {},
      'no_progress',
      'claude claude claude claude',
    ],
    [
      'forgets stalls after progress',
      [idle, idle, { failures: 4 }, idle, fixed],
      {},
      'verification_passed',
      'claude claude claude claude claude',
    ],
    ['asks a person the question of a blocked agent', [{ blocked: 'Which?' }], {}, 'blocked', 'claude'],
    ['stops at once for a login', [{ error: 'auth' }], {}, 'agent', 'claude'],
    [
      'gives up after three errors in a row',
      [{ error: 'crashed' }],
      {},
      'agent_errors',
      'claude claude claude',
    ],
    [
      'spends no attempt on a usage limit',
      [limited(), fixed],
      { budget: { attempts: 1 } },
      'verification_passed',
      'claude claude',
    ],
    ['does not wait for a limit that lifts tomorrow', [limited(24 * HOUR)], {}, 'usage_limit', 'claude'],
    ['pauses for review', [{ failures: 4 }], { review: true }, 'review', 'claude'],
    [
      'hands a stall to the fallback',
      [idle, idle, idle, fixed],
      BOTH,
      'verification_passed',
      'claude claude claude codex',
    ],
    ['stops when both agents stall', [idle], BOTH, 'no_progress', 'claude claude claude codex codex codex'],
    [
      'stops at a stall when the fallback is at its limit',
      [idle, idle, idle, limited()],
      BOTH,
      'no_progress',
      'claude claude claude codex',
    ],
    [
      'stops at a stall of the fallback while the first is at its limit',
      [limited(), idle],
      BOTH,
      'no_progress',
      'claude codex codex codex',
    ],
    [
      'goes back to the first agent when a fallback that got further reaches its limit',
      [idle, idle, idle, { failures: 4 }, limited(), fixed],
      BOTH,
      'verification_passed',
      'claude claude claude codex codex claude',
    ],
    [
      'waits for the limit that lifts first',
      [limited(HOUR), limited(2 * HOUR), fixed],
      BOTH,
      'verification_passed',
      'claude codex claude',
    ],
  ]) {
    it(what, () => {
      const { run, calls: made } = simulate(inTurn(calls), options);
      assert.deepEqual([run.ending.cause ?? run.ending.reason, made.join(' ')], [ending, called]);
    });
  }

  it('rolls back an attempt that made things worse, and no other', () => {
    const { run } = simulate(inTurn([{ failures: 4 }, { failures: 7 }, fixed]), {
      rollBackRegressions: true,
    });
    assert.deepEqual(
      run.attempts.map(({ reverted }) => reverted),
      [false, true, false],
    );
  });

  it('makes another attempt when a stalled run is resumed', () => {
    assert.equal(
      simulate(inTurn([idle, idle, idle, fixed])).resume().run.ending.reason,
      'verification_passed',
    );
  });

  it('always stops, within its budgets, and passes only on green', () => {
    const call = fc.oneof(
      fc.record({ failures: fc.nat(9), usd: fc.constantFrom(null, 0.5, 3) }),
      fc.constantFrom(idle, limited(), limited(0), limited(9 * HOUR), { blocked: 'Why?' }),
      fc.record({
        error: fc.constantFrom('crashed', 'timeout', 'overloaded', 'context_full', 'auth'),
        failures: fc.option(fc.nat(9), { nil: undefined }),
      }),
    );
    const options = fc.record({
      agents: fc.subarray(['claude', 'codex', 'gemini'], { minLength: 1 }),
      budget: fc.record({
        attempts: fc.integer({ min: 1, max: 30 }),
        noProgress: fc.integer({ min: 1, max: 4 }),
      }),
      rollBackRegressions: fc.boolean(),
      replanEvery: fc.constantFrom(undefined, 1, 3),
    });
    const property = fc.property(
      fc.array(call, { minLength: 1 }),
      options,
      fc.nat(2),
      (calls, plan, resumes) => {
        let result = simulate(({ call: number }) => calls[(number - 1) % calls.length], plan);
        for (let left = resumes; left > 0 && result.run.ending.reason !== 'verification_passed'; left--)
          result = result.resume();
        const { spent, ending, lanes, attempts } = result.run;
        assert.ok(spent.attempts <= plan.budget.attempts && spent.usd < 10 + 3 && spent.waitedMs <= 7 * HOUR);
        assert.equal(ending.reason === 'verification_passed', lanes[0].tree.id === '0');
        assert.deepEqual(
          attempts.map(({ number }) => number),
          attempts.map((_, index) => index + 1),
        );
      },
    );
    fc.assert(property, { seed: 1, numRuns: 1500 });
  });
});

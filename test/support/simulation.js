import { nextStep } from '../../src/lane/policy.ts';
import { judgeCall, judgeProgress } from '../../src/lane/progress.ts';
import { runFold } from '../../src/run/fold.ts';
import { nextMove } from '../../src/run/scheduler.ts';

const MOST_EVENTS = 20_000;
const BUDGET = { attempts: 20, minutes: 60, usd: 10, tokens: 1e6, noProgress: 3, agentSeconds: 900 };
const CRITERIA = { verifiers: [{ run: 'check' }], promise: null, install: null, protect: [], allowEdits: [] };

export const taskNamed = (id, more) => ({
  id,
  title: id,
  details: '',
  done: false,
  optional: false,
  blocked: false,
  dependsOn: [],
  checks: [],
  line: 1,
  ...more,
});

/**
 * Plays the pure scheduler and policy against a world with no files or processes. `play({ agent, call, task })` gives
 * each agent call: `{ failures, error, resetsIn, usd, blocked }`. Without `failures`, it changes nothing.
 */
export function simulate(play, { agents = ['claude'], budget, tasks, ...options } = {}) {
  const plan = {
    goal: null,
    agents: agents.map((name) => ({ name })),
    criteria: CRITERIA,
    budget: { ...BUDGET, ...budget },
    preferences: { extraArgs: [], bypassPermissions: false, allow: [] },
    list: tasks ? { file: 'PRD.md', tasks, commit: false } : null,
    worktree: null,
    ...options,
  };
  let at = 0;
  let events = 0;
  let failures = 9;
  const run = runFold.start({ type: 'run_started', id: 'run', plan, branch: null, worktree: null, at });
  const calls = [];
  const steps = [];
  const tree = () => ({ id: `${failures}`, fingerprint: `${failures}`, uncovered: [] });

  function record(event) {
    if (++events > MOST_EVENTS) throw new Error(`It never stops: ${steps.slice(-8).join()}`);
    runFold.apply(run, {
      ...runFold.schema.parse({ lane: run.lanes.length - 1, elapsedMs: 0, ...event }),
      at,
    });
  }

  function attempt(lane) {
    const agent = agents[lane.agentIndex];
    const {
      resetsIn,
      error: kind,
      usd = null,
      blocked = null,
      ...made
    } = play({ agent, call: calls.length + 1, task: lane.task?.id }) ?? {};
    const error = kind && { kind, message: kind, resetsAt: resetsIn && at + resetsIn };
    const result = { message: '', usage: { inputTokens: 1, outputTokens: 1, usd }, denials: [], error };
    const before = tree().id;
    calls.push(agent);
    record({
      type: 'attempt_started',
      number: run.attempts.length + 1,
      why: '',
      agent,
      hasTextMode: true,
      beforeId: before,
    });
    failures = made.failures ?? failures;
    record({
      type: 'agent_finished',
      result,
      tags: { promise: null, blocked, lessons: [] },
      stopped: false,
      ...judgeCall(lane, result, at),
    });
  }

  function checkpointAttempt() {
    const changes = run.latestId === tree().id ? [] : [{ path: 'a', before: run.latestId, after: tree().id }];
    const edits = changes.length > 0 ? [{ by: 'agent', changes }] : [];
    record({ type: 'attempt_checkpointed', checkpoint: tree(), changes, edits, saves: 0 });
  }

  function verify(lane, recheck) {
    const before = lane.attempts.length > 0 ? Number(lane.attempts.at(-1).start.checkpointId) : failures;
    const group = (count) => ({ count: Math.max(count, 0), names: [] });
    const progress = {
      fixed: group(before - failures),
      added: group(failures - before),
      stillFailing: group(0),
      unknown: group(0),
    };
    const passed = failures === 0;
    const verdict = {
      name: 'check',
      layer: 'command',
      feedback: '',
      failures: [],
      failureCount: failures,
      durationMs: 0,
    };
    record({ type: 'verification_started', op: '', recheck });
    record({
      type: 'verdict',
      verdict: { ...verdict, status: passed ? 'passed' : 'failed', signature: `${failures}` },
    });
    record({
      type: 'verification_finished',
      passed,
      progress,
      flaky: [],
      ...judgeProgress(run, lane, { passed, progress, flaky: [] }),
    });
  }

  function takeOut(by, { start }) {
    const changes = [{ path: 'a', before: tree().id, after: start.checkpointId }];
    record({
      type: 'revert_started',
      op: `${events}`,
      by,
      target: '',
      fromId: tree().id,
      changes,
      overwritesUser: false,
    });
    record({ type: 'revert_finished', op: '', skipped: [] });
    failures = Number(start.checkpointId);
  }

  function ask(purpose) {
    record({ type: 'call_started', purpose });
    record({ type: 'call_finished', purpose, text: '', usage: null });
  }

  const perform = {
    checkpoint: () => record({ type: 'workspace_checkpointed', checkpoint: tree(), edits: [], saves: 0 }),
    attempt,
    checkpoint_attempt: checkpointAttempt,
    verify: (lane, { recheck }) => verify(lane, recheck),
    roll_back: (lane) => takeOut('rollback', lane.attempts.at(-1)),
    switch_agent: (_, step) => record({ ...step, type: 'agent_switched' }),
    replan: () => ask('plan'),
    summarise: () => ask('summary'),
    end: (_, { ending }) => record({ type: 'lane_ended', ...ending }),
    wait(_, { until, why }) {
      record({ type: 'wait_started', until, why });
      at = Math.max(at, until);
      record({ type: 'wait_finished' });
    },
  };
  const moves = {
    carry_sign_off: () => record({ type: 'sign_off_carried', items: [], unjudged: [] }),
    read_tasks: () => record({ type: 'tasks_read' }),
    recover: checkpointAttempt,
    skip_task: (move) => record({ ...move, type: 'task_settled', status: 'skipped' }),
    tick: () =>
      record({ type: 'edits_checkpointed', by: 'tick', checkpointId: tree().id, edits: [], saves: 0 }),
    settle: ({ lane }) => record({ type: 'task_settled', taskId: lane.task.id, status: 'verified', why: '' }),
    end: ({ ending }) => record({ type: 'run_ended', ...ending }),
    start_lane(move) {
      // Each task starts from failures of its own.
      if (tasks) failures = move.plan.task ? 9 : 0;
      record({ ...move, type: 'lane_started', lane: run.lanes.length });
    },
    set_aside({ lane }) {
      if (lane.attempts[0]) takeOut('set_aside', lane.attempts[0]);
      record({ type: 'task_settled', taskId: lane.task.id, status: 'set_aside', why: '' });
    },
    work({ lane }) {
      while (!lane.ending) {
        const step = nextStep(run, lane);
        steps.push(step.type);
        perform[step.type](lane, step);
      }
    },
  };

  function drive() {
    while (!run.ending) {
      const move = nextMove(run);
      moves[move.type](move);
    }
    return {
      run,
      calls,
      steps,
      resume: (amendments) => (record({ type: 'run_resumed', branch: null, ...amendments }), drive()),
    };
  }
  return drive();
}

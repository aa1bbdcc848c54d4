import { activityLog, promptLog, titleOf } from '../../run/queries.ts';
import type { Attempt, Verification } from '../../run/state.ts';
import { isFalseClaim } from '../../run/verdicts.ts';
import { oneLine, plural, someOf } from '../../text.ts';
import type { Verdict } from '../../verify/types.ts';
import { describeVerdict, describeVerification } from '../../view/attempt.ts';
import { formatDuration, formatTokens, formatUsd, joinFacts } from '../../view/format.ts';
import { phaseOf } from '../../view/status.ts';
import type { AttemptPage, Checks, Tone, VerdictView } from '../../webview/protocol.ts';
import type { RunView } from '../folder-runs.ts';
import { actionsAt } from './actions.ts';
import { toneOf } from './tone.ts';

const VERDICT_TONES: Record<Verdict['status'], Tone> = {
  passed: 'passed',
  failed: 'failed',
  broken: 'warning',
  skipped: 'neutral',
};

/** Attempt 0 is the baseline. Null if there is no such attempt. */
export function attemptPage(view: RunView, number: number): AttemptPage | null {
  const { run, live } = view;
  const place = { runId: run.id, attempt: number };
  const { attempts, lanes } = run;
  const attempt = attempts[number - 1];
  const lane = lanes[attempt?.lane ?? 0];
  if (!lane || (number > 0 && !attempt)) return null;
  const verification = attempt ? attempt.verification : lane.baseline;
  const isNow = live && number === attempts.length && lane === lanes.at(-1);
  const unfinished = isNow ? phaseOf(run) : 'not verified';
  const status = verification?.finished ? describeVerification(verification) : unfinished;

  return {
    kind: 'attempt',
    place,
    title: attempt ? `Attempt ${number}` : 'Baseline',
    runTitle: titleOf(run),
    lastAttempt: attempts.length,
    tone: toneOf(verification, isNow),
    status: attempt?.call || !isNow ? status[0]!.toUpperCase() + status.slice(1) : status,
    facts: attempt ? joinFacts([lane.task?.title, ...factsOf(attempt)]) : 'The checks before any change',
    remarks: attempt ? remarksOn(attempt) : [],
    actions: actionsAt(view, place),
    checks: [
      ...(verification ? [checksOf(verification, false, isNow)] : []),
      ...(attempt?.recheck ? [checksOf(attempt.recheck, true, isNow)] : []),
    ],
    agent: attempt
      ? {
          working: isNow && !attempt.call,
          activity: activityLog(attempt.number),
          prompt: promptLog(attempt.number),
        }
      : null,
  };
}

function factsOf({ agent, after, changes, durationMs, usage }: Attempt): (string | null | false)[] {
  const cost = typeof usage?.usd === 'number' ? formatUsd(usage.usd) : after && 'cost unknown';
  return [
    agent,
    after && plural(changes.length, 'file'),
    after && formatDuration(durationMs),
    cost,
    usage && `${formatTokens(usage.inputTokens)} in, ${formatTokens(usage.outputTokens)} out`,
  ];
}

function remarksOn(attempt: Attempt): string[] {
  const { call, stall } = attempt;
  return [
    call?.error?.message,
    call?.tags.blocked && `The agent asks: ${call.tags.blocked}`,
    call?.denials.length && `The agent was not allowed: ${someOf(call.denials.map(({ action }) => action))}`,
    isFalseClaim(attempt) && 'The agent said that it was done, but the checks disagree.',
    stall && `No progress: it ${stall}.`,
  ].filter((remark) => typeof remark === 'string');
}

function checksOf(
  { verdicts, progress, running, finished }: Verification,
  recheck: boolean,
  isNow: boolean,
): Checks {
  const groups = [
    ['fixed', progress?.fixed, 'passed'],
    ['new', progress?.added, 'failed'],
    ['still failing', progress?.stillFailing, 'warning'],
    ['not run', progress?.unknown, 'neutral'],
  ] as const;
  const pending: VerdictView[] =
    isNow && running && !finished
      ? [{ name: running, tone: 'running', summary: 'running', lines: [], gaps: [] }]
      : [];
  return {
    title: recheck ? 'Checks After a Revert or an Edit' : 'Checks',
    recheck,
    moves: groups.flatMap(([label, group, tone]) => {
      if (!group?.count) return [];
      const names = group.names.map((name) => oneLine(name, 120));
      return { label: `${group.count} ${label}`, names: someOf(names, group.count), tone };
    }),
    verdicts: [...verdicts.map(viewOf), ...pending],
  };
}

function viewOf(verdict: Verdict): VerdictView {
  const { name, status, styled, feedback, omissions = [], log } = verdict;
  const text = styled ?? feedback;
  return {
    name,
    tone: VERDICT_TONES[status],
    summary: describeVerdict(verdict),
    lines: text ? text.split('\n') : [],
    gaps: omissions,
    log,
  };
}

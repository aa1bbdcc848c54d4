import { join } from 'node:path';
import type { Attempt, Lane } from '../run/state.ts';
import { failing, failureCount, isFalseClaim, latestVerification, tampering } from '../run/verdicts.ts';
import { oneLine, plural, someOf } from '../text.ts';
import { withoutTags } from '../verify/tags.ts';
import type { FailureGroup, Progress, Verdict } from '../verify/types.ts';

/** For all failing verdicts together. */
const FEEDBACK_LIMIT = { lines: 160, bytes: 12_000 };
const MAX_VERDICTS = 10;
const MAX_EARLIER_ATTEMPTS = 30;

/** The latest verification, for the agent. Older logs never reach a prompt. */
export function describeLatestVerdicts(lane: Lane, logFolder: string): string {
  const verification = latestVerification(lane)!;
  const failed = failing(verification).slice(0, MAX_VERDICTS);
  if (failed.length === 0) return 'The checks pass, but they alone cannot prove the goal.';

  const texts = shareLimit(failed.map(({ feedback }) => feedback.trimEnd()));
  const verdicts = failed.map((verdict, index) =>
    describeVerdict(verdict, texts[index]!, logFolder, lane.flaky.includes(verdict.name)),
  );
  return [describeProgress(verification.progress), ...verdicts].filter(Boolean).join('\n\n');
}

export function describeEarlierAttempts({ attempts }: Lane): string {
  const hidden = attempts.length - MAX_EARLIER_ATTEMPTS;
  const lines = attempts
    .slice(-MAX_EARLIER_ATTEMPTS)
    .map((attempt) => `- Attempt ${attempt.number}: ${describeAttempt(attempt)}`);
  return (hidden > 0 ? [`- (${plural(hidden, 'older attempt')} left out)`, ...lines] : lines).join('\n');
}

function describeVerdict(verdict: Verdict, text: string, logFolder: string, flaky: boolean): string {
  const { name, command, exitCode, totals, log } = verdict;
  if (command === undefined) return `## ${name}: failed\n\n${text}`;

  // A longer fence than any in the log, so that nothing in the log can close it.
  const fence = '`'.repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return [
    `## ${name}: failed\n`,
    `Command: ${command} | exit code: ${exitCode ?? 'none'}`,
    totals && `By rule: ${totals}`,
    flaky && 'This check is flaky: it gave different results on the same files. That is not your doing.',
    `${fence}\n${text || '(It printed nothing.)'}\n${fence}`,
    log && `Full log: ${join(logFolder, log)}`,
  ]
    .filter(Boolean)
    .join('\n');
}

function describeProgress(progress: Progress | null): string {
  if (!progress) return '';
  const groups: [string, FailureGroup][] = [
    ['Fixed', progress.fixed],
    ['New failures', progress.added],
    ['Still failing', progress.stillFailing],
    ['Did not run, so unknown', progress.unknown],
  ];
  return groups
    .filter(([, { count }]) => count > 0)
    .map(
      ([title, { count, names }]) =>
        `${title} (${count}): ${someOf(
          names.map((name) => oneLine(name, 80)),
          count,
          3,
        )}`,
    )
    .join('\n');
}

function describeAttempt(attempt: Attempt): string {
  const { call, changes, verification, stall } = attempt;
  const paths = changes.filter(({ output }) => !output).map(({ path }) => oneLine(path, 100));
  const said = oneLine(withoutTags(call?.message.slice(-1000) ?? ''), 160);
  return [
    paths.length > 0 ? `changed ${someOf(paths, paths.length, 3)}` : 'changed nothing',
    verification?.finished ? `${failureCount(verification)} failing` : 'not verified',
    call?.stopped && 'was interrupted',
    call?.error && `ended early (${call.error.kind})`,
    call?.tags.blocked && `asked "${oneLine(call.tags.blocked, 300)}"`,
    isFalseClaim(attempt) && 'false claim',
    tampering(verification) && 'was sent back by the guard',
    paths.length > 0 && stall,
    said && (stall || attempt.regressed) && `said "${said}"`,
  ]
    .filter(Boolean)
    .join('; ');
}

/** Short texts stay whole, and long ones share what is left. */
function shareLimit(texts: string[]): string[] {
  const left = { ...FEEDBACK_LIMIT };
  const shared = [...texts];
  const shortestFirst = [...texts.keys()].sort((a, b) => texts[a]!.length - texts[b]!.length);
  for (const [served, index] of shortestFirst.entries()) {
    const waiting = texts.length - served;
    const text = cutTo(texts[index]!, Math.floor(left.lines / waiting), Math.floor(left.bytes / waiting));
    left.lines -= text.split('\n').length;
    left.bytes -= Buffer.byteLength(text);
    shared[index] = text;
  }
  return shared;
}

function cutTo(text: string, maxLines: number, maxBytes: number): string {
  const lines = text.split('\n');
  if (lines.length <= maxLines && Buffer.byteLength(text) <= maxBytes) return text;
  const marker = '\n[the rest is left out]';
  const head = Buffer.from(lines.slice(0, maxLines - 1).join('\n')).subarray(0, maxBytes - marker.length);
  return new TextDecoder().decode(head, { stream: true }) + marker;
}

import type { Failure } from '../digest/types.ts';
import { bestAttempt, failing, latestVerification } from '../loop/queries.ts';
import type { RunState } from '../loop/state.ts';
import { attemptsOf, endingOf, isReverted, type Job, spentOf } from '../runs/job.ts';
import { oneLine, someOf } from '../text.ts';
import type { Verdict } from '../verify/types.ts';
import { describeVerification } from './attempt.ts';
import { describeSpent, headline, noticesOf, titleOf } from './job.ts';

/** What is done, what remains, and which attempt was best. Every string is plain text. */
export interface Handover {
  title: string;
  outcome: string;
  spent: string;
  sections: { title: string; items: string[] }[];
}

const MAX_ITEMS = 10;

export function handoverOf(job: Job, live = false): Handover {
  const run = job.runs.at(-1);
  const best = betterAttempt(job);
  const summary =
    run?.answers.summary?.afterAttempt === run?.attempts.length ? run?.answers.summary?.text : null;
  const sections = [
    { title: 'Done', items: job.list ? tasksWith(job, ['verified']) : run ? whatIsDone(run) : [] },
    {
      title: 'Remains',
      items: [
        ...tasksWith(job, ['running', 'set_aside', 'skipped', 'pending']),
        ...(run ? whatRemains(run) : []),
      ],
    },
    { title: 'Best attempt', items: best ? [`Attempt ${best.number}: ${best.outcome}`] : [] },
    { title: "The agent's summary", items: summary ? [summary] : [] },
    { title: 'Lessons', items: run?.lessons ?? [] },
    { title: 'Notices', items: [...new Set(job.runs.flatMap(noticesOf))] },
  ];
  return {
    title: titleOf(job),
    outcome: describeEnding(job, live),
    spent: describeSpent(spentOf(job)),
    sections: sections.filter(({ items }) => items.length > 0),
  };
}

/** For a pull request. Text from agents and logs cannot become markup, links or mentions. */
export function handoverMarkdown({ title, outcome, spent, sections }: Handover): string {
  const escape = (text: string): string => text.replace(/[\\`*_[\]<>#|~&@]/g, '\\$&');
  const blocks = sections.map(({ title: heading, items }) =>
    [`### ${heading}\n`, ...items.map((item) => `- ${escape(item).replaceAll('\n', '\n  ')}`)].join('\n'),
  );
  return `${[`## ${escape(title)}`, escape(outcome), escape(spent), ...blocks].join('\n\n')}\n`;
}

/** The best attempt of a run that has not passed, and whether the files are already as it left them. */
export function betterAttempt(job: Job): { number: number; outcome: string; isCurrent: boolean } | null {
  const run = job.runs.at(-1);
  const best = run && run.ending?.reason !== 'verification_passed' ? bestAttempt(run) : undefined;
  if (!run || !best) return null;
  const { number } = attemptsOf(job).find(({ attempt }) => attempt === best)!;
  const isCurrent = best.after?.fingerprint === (run.tree ?? run.attempts.at(-1)?.after)?.fingerprint;
  return { number, outcome: describeVerification(best.verification!), isCurrent };
}

function describeEnding(job: Job, live: boolean): string {
  const ending = endingOf(job);
  const [title, message] = [headline(ending, live), ending?.message ?? ''];
  const outcome = message.startsWith(title) ? message : `${title}. ${message}`.trim();
  return isReverted(job) ? `${outcome} Files have been reverted since, and not checked again.` : outcome;
}

function tasksWith({ list }: Job, statuses: string[]): string[] {
  const tasks = list?.tasks.filter(({ status }) => statuses.includes(status)) ?? [];
  return tasks.map(
    ({ task, status, why }) => task.title + (why ? ` (${status.replace('_', ' ')}: ${why})` : ''),
  );
}

function whatIsDone(run: RunState): string[] {
  const latest = latestVerification(run);
  const promise = latest?.passed ? run.attempts.at(-1)?.call?.tags.promise : null;
  const changed = [...run.touched]
    .filter(([, { start, current }]) => start !== current)
    .map(([path]) => path);
  const failedAtFirst = new Set(failing(run.baseline).map(({ name }) => name));
  const passing =
    latest?.verdicts.filter(({ status, name }) => status === 'passed' && failedAtFirst.has(name)) ?? [];
  const fixed = run.attempts.flatMap(({ verification, reverted }) =>
    reverted ? [] : (verification?.progress?.fixed.names ?? []),
  );
  const failsNow = new Set(failing(latest).flatMap(({ failures }) => failures.map(({ name }) => name)));
  const stillFixed = [...new Set(fixed)].filter((name) => !failsNow.has(name) && !failedAtFirst.has(name));
  return [
    promise && oneLine(promise, 500),
    passing.length > 0 && `Now passing: ${someOf(passing.map(({ name }) => name))}`,
    stillFixed.length > 0 && `Fixed: ${someOf(stillFixed.map((name) => oneLine(name, 100)))}`,
    changed.length > 0 && `Changed: ${someOf(changed, changed.length, MAX_ITEMS)}`,
  ].filter((item) => typeof item === 'string' && item !== '') as string[];
}

function whatRemains(run: RunState): string[] {
  const describe = (verdict: Verdict): string[] => {
    const shown = verdict.failures
      .slice(0, MAX_ITEMS)
      .map((failure) => `${verdict.name}: ${describeFailure(failure)}`);
    if (shown.length === 0) return [`${verdict.name}: ${oneLine(verdict.feedback, 200) || 'failed'}`];
    const more = verdict.failureCount - shown.length;
    return more > 0 ? [...shown, `${verdict.name}: and ${more} more`] : shown;
  };
  return failing(latestVerification(run)).flatMap(describe);
}

export function describeFailure({ name, message, file, line }: Failure): string {
  const place = file && file !== name ? ` (${file}${line ? `:${line}` : ''})` : '';
  const text = message.includes(name) ? message : [name, message].filter(Boolean).join(': ');
  return oneLine(text, 200) + place;
}

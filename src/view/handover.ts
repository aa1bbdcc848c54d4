import type { Failure } from '../digest/types.ts';
import { changedByAgent } from '../edits/ledger.ts';
import { hasPassed } from '../run/ending.ts';
import { isReverted, spentOf, titleOf } from '../run/queries.ts';
import { itemsInPlace, openItems } from '../run/sign-off.ts';
import type { Lane, Run } from '../run/state.ts';
import { bestAttempt, failing, latestVerification, verificationsOf } from '../run/verdicts.ts';
import { oneLine, someOf } from '../text.ts';
import { BUYS_A_PASS, type Verdict } from '../verify/types.ts';
import type { Standing } from './abilities.ts';
import { describeVerification } from './attempt.ts';
import { noticesOf } from './notices.ts';
import { describeSpent } from './plan.ts';
import { describeItem, provenBy } from './sign-off.ts';
import { statusOf } from './status.ts';

/** What is done, what remains, and which attempt was best. Every string is plain text. */
export interface Handover {
  title: string;
  outcome: string;
  spent: string;
  sections: { title: string; items: string[] }[];
}

const MAX_ITEMS = 10;

export function handoverOf(standing: Standing): Handover {
  const { run } = standing;
  const lane = run.lanes.at(-1);
  const best = betterAttempt(run);
  const summary =
    lane?.answers.summary?.afterAttempt === run.attempts.length ? lane.answers.summary.text : null;
  const proof = provenBy(run);
  const accepted = [...run.accepted, ...itemsInPlace(run).filter(({ state }) => state === 'allowed')];
  const passed = run.lanes.filter(({ ending }) => hasPassed(ending));
  const free = [...new Set(passed.flatMap((each) => latestVerification(each)?.yardstick ?? []))];
  const sections = [
    {
      title: 'Done',
      items: run.plan.list ? tasksWith(run, ['verified']) : lane ? whatIsDone(run, lane) : [],
    },
    {
      title: 'Proven by',
      items:
        proof.length > 0
          ? [
              someOf(
                proof.map((name) => oneLine(name, 100)),
                proof.length,
                MAX_ITEMS,
              ),
            ]
          : [],
    },
    { title: 'For sign-off', items: openItems(run).map(describeItem) },
    { title: 'Accepted', items: accepted.map(describeItem) },
    { title: 'Rejected', items: run.rejected.map(describeItem) },
    {
      title: 'Tests and check settings changed',
      items: free.length > 0 ? [someOf(free, free.length, 5 * MAX_ITEMS)] : [],
    },
    {
      title: 'Remains',
      items: [
        ...tasksWith(run, ['running', 'set_aside', 'skipped', 'pending']),
        ...(lane ? whatRemains(lane) : []),
      ],
    },
    { title: 'Best attempt', items: best ? [`Attempt ${best.number}: ${best.outcome}`] : [] },
    { title: "The agent's summary", items: summary ? [summary] : [] },
    { title: 'Lessons', items: run.lessons },
    { title: 'Notices', items: noticesOf(run) },
  ];
  return {
    title: titleOf(run),
    outcome: describeEnding(standing),
    spent: describeSpent(spentOf(run)),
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
export function betterAttempt({
  lanes,
}: Run): { number: number; outcome: string; isCurrent: boolean } | null {
  const lane = lanes.at(-1);
  const best = lane && !hasPassed(lane.ending) && bestAttempt(lane);
  if (!best) return null;
  const isCurrent = best.after?.fingerprint === (lane.tree ?? lane.attempts.at(-1)?.after)?.fingerprint;
  return { number: best.number, outcome: describeVerification(best.verification!), isCurrent };
}

function describeEnding(standing: Standing): string {
  const { run } = standing;
  const [{ headline }, message] = [statusOf(standing), run.ending?.message ?? ''];
  const outcome = message.startsWith(headline) ? message : `${headline}. ${message}`.trim();
  return isReverted(run) ? `${outcome} Files have been reverted since, and not checked again.` : outcome;
}

function tasksWith({ tasks }: Run, statuses: string[]): string[] {
  return tasks
    .filter(({ status }) => statuses.includes(status))
    .map(({ task, status, why, lanes }) => {
      const unproven = status === 'verified' && latestVerification(lanes.at(-1)!)?.provenBy?.length === 0;
      return (
        task.title + (unproven ? ' (not proven)' : '') + (why ? ` (${status.replace('_', ' ')}: ${why})` : '')
      );
    });
}

function whatIsDone(run: Run, lane: Lane): string[] {
  const latest = latestVerification(lane);
  const promise = latest?.passed ? lane.attempts.at(-1)?.call?.tags.promise : null;
  const changed = changedByAgent(run, lane);
  const failedAtFirst = new Set(failing(lane.baseline).map(({ name }) => name));
  // What passes only through a change that needs sign-off has not been fixed, nor what the run itself broke.
  const items = [...run.accepted, ...itemsInPlace(run)];
  const broken = verificationsOf(lane).flatMap(({ progress }) => progress?.added.names ?? []);
  const bought = new Set([...items.flatMap(({ tests }) => tests), ...broken]);
  const isEarned = !items.some(({ kind }) => BUYS_A_PASS.includes(kind));
  const passing =
    latest?.verdicts.filter(
      ({ status, name }) => isEarned && status === 'passed' && failedAtFirst.has(name),
    ) ?? [];
  const fixed = lane.attempts.flatMap(({ verification, reverted }) =>
    reverted ? [] : (verification?.progress?.fixed.names ?? []),
  );
  const failsNow = new Set(failing(latest).flatMap(({ failures }) => failures.map(({ name }) => name)));
  const stillFixed = [...new Set(fixed)].filter(
    (name) =>
      !failsNow.has(name) &&
      !failedAtFirst.has(name) &&
      !bought.has(name) &&
      (isEarned || latest?.provenBy?.includes(name)),
  );
  return [
    promise && oneLine(promise, 500),
    passing.length > 0 && `Now passing: ${someOf(passing.map(({ name }) => name))}`,
    stillFixed.length > 0 && `Fixed: ${someOf(stillFixed.map((name) => oneLine(name, 100)))}`,
    changed.length > 0 && `Changed: ${someOf(changed, changed.length, MAX_ITEMS)}`,
  ].filter((item) => typeof item === 'string' && item !== '') as string[];
}

function whatRemains(lane: Lane): string[] {
  const describe = (verdict: Verdict): string[] => {
    const shown = verdict.failures
      .slice(0, MAX_ITEMS)
      .map((failure) => `${verdict.name}: ${describeFailure(failure)}`);
    if (shown.length === 0) return [`${verdict.name}: ${oneLine(verdict.feedback, 200) || 'failed'}`];
    const more = verdict.failureCount - shown.length;
    return more > 0 ? [...shown, `${verdict.name}: and ${more} more`] : shown;
  };
  // The guard's objections are listed for sign-off.
  const verification = latestVerification(lane);
  return failing(verification)
    .filter(({ layer }) => layer !== 'guard' || !verification?.signOff)
    .flatMap(describe);
}

export function describeFailure({ name, message, file, line }: Failure): string {
  const place = file && file !== name ? ` (${file}${line ? `:${line}` : ''})` : '';
  const text = message.includes(name) ? message : [name, message].filter(Boolean).join(': ');
  return oneLine(text, 200) + place;
}

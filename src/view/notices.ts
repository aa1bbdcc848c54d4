import { isSource, pathsOf } from '../checkpoints/content.ts';
import { harmedIgnoredFiles, netOf, stepsByFile } from '../edits/ledger.ts';
import type { Revert, Run } from '../run/state.ts';
import { failing, latestVerification } from '../run/verdicts.ts';
import { someOf } from '../text.ts';
import { provenBy } from './sign-off.ts';

/** Enough for a person to find a file of their own among them. */
const FILES_NAMED = 50;
const REMOVALS_NAMED = 20;

/** What the user should know about a run, apart from its verdicts. */
export function noticesOf(run: Run): string[] {
  const { lanes, plan, start, attempts, reverts } = run;
  const baseline = lanes[0]?.baseline;
  const uncovered = (attempts.findLast(({ after }) => after)?.after ?? start)?.uncovered ?? [];
  const greenBaseline =
    provenBy(run).length === 0 &&
    baseline?.finished &&
    failing(baseline).length === 0 &&
    plan.goal !== null &&
    !plan.list;
  const flaky = [...new Set(lanes.flatMap((lane) => lane.flaky))];
  const removals = reverts.filter(
    ({ by, undone, changes }) => (by === 'rollback' || by === 'set_aside') && !undone && changes.length > 0,
  );
  return [
    ...new Set(run.notices),
    greenBaseline && 'The checks passed before the run, so they alone cannot prove this goal.',
    ...new Set(lanes.flatMap((lane) => latestVerification(lane)?.remarks ?? [])),
    uncovered.length > 0 &&
      `Not covered by checkpoints, and never reverted: ${someOf(uncovered.map(({ path, why }) => `${path} (${why.replaceAll('_', ' ')})`))}.`,
    flaky.length > 0 && `Flaky, with different results on the same files: ${someOf(flaky)}.`,
    ...unseenChanges(run),
    ...removals.slice(-REMOVALS_NAMED).map((revert) => describeRemoval(run, revert)),
  ].filter((notice) => typeof notice === 'string');
}

/** The user's files that were changed, and are in no attempt's diff. */
function unseenChanges({ ledger }: Run): (string | false)[] {
  const ignored = harmedIgnoredFiles(ledger);
  const byChecks = ledger.some(({ by }) => by === 'check')
    ? [...stepsByFile(ledger).values()]
        .filter((steps) => steps.every(({ by }) => by === 'check' || by === 'revert'))
        .map(netOf)
        .filter((change) => isSource(change) && change.before !== null && change.before !== change.after)
    : [];
  const listed = (what: string, paths: string[]): string | false =>
    paths.length > 0 && `${what}, which a revert brings back: ${someOf(paths, paths.length, FILES_NAMED)}.`;
  return [
    listed('The run deleted ignored files', pathsOf(ignored.filter(({ after }) => after === null))),
    listed('The run changed ignored files', pathsOf(ignored.filter(({ after }) => after !== null))),
    listed('The checks changed or deleted files', pathsOf(byChecks)),
  ];
}

function describeRemoval({ attempts, lanes }: Run, { by, changes, afterAttempt }: Revert): string {
  const task = lanes[attempts[afterAttempt - 1]!.lane]!.task;
  const why =
    by === 'rollback' ? `Attempt ${afterAttempt} was rolled back` : `"${task?.title}" was set aside`;
  return `${why}, which took out the changes to ${someOf(pathsOf(changes), changes.length, FILES_NAMED)}. An undo brings them back.`;
}

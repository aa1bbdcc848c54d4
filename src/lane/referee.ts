import { createMasker } from '../logs/mask.ts';
import { remaining } from '../run/budget.ts';
import type { Context } from '../run/context.ts';
import type { Recorded, SignOffItem } from '../run/events.ts';
import { itemsInPlace } from '../run/sign-off.ts';
import type { Lane, Verification } from '../run/state.ts';
import { latestVerification } from '../run/verdicts.ts';
import { MOST_TESTS_NAMED } from '../verify/guard/blame.ts';
import { examine, examineAsAWhole } from '../verify/guard/guard.ts';
import { reviewAgainst } from '../verify/judge.ts';
import type { Concern, Findings, Outcome, Referee, Verdict, Work } from '../verify/types.ts';
import { type Evidence, gatherEvidence } from './evidence.ts';
import { testsOfTheRun, undoneTasks } from './finished-tasks.ts';
import { excuse, onlyOldFailures } from './old-failures.ts';
import { objectTo, reasonIn, toItems } from './sign-off.ts';

export type Ruling = Pick<
  Recorded<'verification_finished'>,
  'signOff' | 'provenBy' | 'yardstick' | 'remarks'
>;

/** Judges one state of a lane's files, however often its checks are run. `ruling` is what it last found. */
export function refereeFor(
  context: Context,
  lane: Lane,
  evidence: Evidence | undefined,
  runOn: (criteria: Lane['criteria']) => Work['runOn'],
): Referee & { ruling: Ruling } {
  const { run, root, logFolder } = context;
  const { criteria, goal } = lane;
  const [ownTrials, wholeTrials] = [runOn(criteria), runOn(run.plan.criteria)];
  const common = { root, logFolder, hasGoal: goal !== null, explained: reasonIn(lane) !== null };
  const checksWhole = mustCheckWhole(context, lane);
  let reviewed: Promise<Outcome> | undefined;

  async function excuseFor(verdicts: Verdict[]): ReturnType<typeof excuse> {
    const old = await onlyOldFailures(context, lane, verdicts);
    return old && (old.names.length > 0 ? excuse(context, lane, verdicts, old) : 'freely');
  }

  async function guard(verdicts: Verdict[], wouldPass: boolean): Promise<Outcome> {
    const { concerns, remarks, ...found }: Findings = evidence
      ? await examine({ ...common, ...evidence, criteria, runOn: ownTrials }, verdicts, wouldPass)
      : { concerns: [], remarks: [] };
    const edits = evidence?.edits ?? [];
    const excused = wouldPass && (await excuseFor(verdicts));
    if (typeof excused === 'object') concerns.push(excused);
    // The user may have rejected just what a finished task did.
    if (wouldPass && (lane.task || run.rejected.length === 0))
      concerns.push(...(await undoneTasks(context, edits)));

    const items = await toItems(context, lane, concerns, edits, await testsOfTheRun(context, lane, concerns));
    const outcome = objectTo(items, concerns);
    if (wouldPass && checksWhole && outcome.status === 'passed')
      items.push(...(await checkWhole(verdicts, items)));
    const mask = createMasker();
    referee.ruling = { ...found, signOff: items, remarks: remarks.map(mask) };
    return outcome;
  }

  /** No agent is there to ask, so what this finds waits for a person. */
  async function checkWhole(verdicts: Verdict[], own: SignOffItem[]): Promise<SignOffItem[]> {
    const since = run.yardstick ?? { treeId: lane.tree!.id, verdicts, ledgerLength: 0, attempts: 0 };
    const whole = await gatherEvidence(context, lane, since, run.unjudged);
    const work = {
      ...common,
      ...whole,
      criteria: run.plan.criteria,
      hasGoal: false,
      explained: true,
      runOn: wholeTrials,
    };
    // What was allowed as a finished task's own may have touched the user's tests after all.
    const known = [...itemsInPlace(run), ...own].filter(
      ({ state }) => state !== 'allowed' || run.plan.acceptChanges,
    );
    const concerns = (await examineAsAWhole(work, verdicts)).filter(
      (concern) => !isKnown(concern, [...known, ...run.accepted]),
    );
    const items = await toItems(context, lane, concerns, whole.edits, () => false);
    return items.map((item) => ({ ...item, state: 'held' }));
  }

  const referee: Referee & { ruling: Ruling } = {
    ruling: {},
    tolerates: async (verdicts) => (await excuseFor(verdicts)) !== undefined,
    guard: evidence || checksWhole ? guard : undefined,
    review(attempt) {
      const { usd, tokens } = remaining(run.plan.budget, run.spent);
      const canAsk = context.agents[lane.agentIndex]!.hasTextMode && usd > 0 && tokens > 0;
      const isJudged = criteria.verifiers.some((verifier) => 'judge' in verifier);
      if (goal === null || referee.ruling.provenBy?.length || isJudged || !canAsk || !evidence?.hasDiff)
        return undefined;
      return () => (reviewed ??= reviewAgainst(goal, attempt));
    },
  };
  return referee;
}

/**
 * One task may weaken a test for free, and a later one then break what it guarded. So a list is cross-checked as a
 * whole, as is a run that goes on from an unfinished one.
 */
function mustCheckWhole({ run }: Context, { task, goal, attempts }: Lane): boolean {
  if (task || (goal !== null && attempts.length === 0)) return false;
  const working = run.lanes.filter((lane) => lane.attempts.length > 0).map(latestVerification);
  const mayHaveChangedIt = (verification?: Verification): unknown =>
    verification?.yardstick?.length || verification?.harmless;
  const spared = itemsInPlace(run).some(({ state }) => state === 'allowed') && !run.plan.acceptChanges;
  return spared || run.unjudged.length > 0 || working.slice(0, -1).some(mayHaveChangedIt);
}

function isKnown({ kind, files, tests }: Concern, items: SignOffItem[]): boolean {
  const paths = new Set(items.flatMap((item) => item.files.map(({ path }) => path)));
  const names = new Set(items.flatMap((item) => item.tests));
  if (tests.length > 0 && tests.every((test) => names.has(test))) return true;
  const isNamed = kind !== 'fewer_tests' && tests.length > 0 && tests.length < MOST_TESTS_NAMED;
  return (
    !isNamed &&
    (files.length > 0 ? files.some((path) => paths.has(path)) : items.some((item) => item.kind === kind))
  );
}

import { contentOf, isSource, pathsOf } from '../checkpoints/content.ts';
import type { Checkpoint } from '../checkpoints/types.ts';
import { checkpointEdits } from '../edits/checkpoint.ts';
import { createMasker } from '../logs/mask.ts';
import type { Context } from '../run/context.ts';
import type { Lane, Run } from '../run/state.ts';
import { failing, latestVerification, verificationsOf } from '../run/verdicts.ts';
import { dependenciesChanged, lacksNodeModules } from '../verify/dependencies.ts';
import { compareFailures, movesBetween } from '../verify/progress.ts';
import type { Verdict, VerifyRequest } from '../verify/types.ts';
import { verify } from '../verify/verify.ts';
import { attemptToVerify, gatherEvidence } from './evidence.ts';
import { weighFailure } from './failure.ts';
import { judgeProgress } from './progress.ts';
import { refereeFor } from './referee.ts';
import { withdrawnItems } from './sign-off.ts';
import { trials } from './trial.ts';

/** A doubtful result is believed once the checks have run this many times. */
const MAX_ROUNDS = 3;

const MISSES_A_MODULE = /cannot find|not found|(?:could not|failed to) (?:load|resolve)/i;

type Request = Omit<VerifyRequest, 'onStart' | 'onVerdict'>;

/**
 * Verifies the files as they are. The checks run again after a new failure, which may be flaky, and after a pass if a
 * check is flaky or files changed while it ran.
 */
export async function verifyTree(context: Context, lane: Lane, recheck: boolean): Promise<void> {
  const { run, root, logFolder, pythonPath, signal } = context;
  const { criteria } = lane;
  const evidence =
    lane.attempts.length > 0 ? await gatherEvidence(context, lane, lane.yardstick!) : undefined;
  const attempt = evidence && attemptToVerify(context, lane, evidence);
  const place = { root, logFolder, pythonPath, signal, attempt, label: '' };
  const referee = refereeFor(context, lane, evidence, (own) =>
    trials(context, lane, () => ({ ...place, criteria: own })),
  );
  // Whether old failures are all that is left shows only if every command runs.
  const runAll =
    lane.task !== null || Boolean(criteria.knownFailures ?? attempt?.tags.signOff) || run.accepted.length > 0;

  const previous = latestVerification(lane);
  const flaky = new Set<string>();
  const hasMoved = watchForMoves(context, lane.tree!);
  const sameTree = verificationsOf(lane).filter(({ tree }) => tree.fingerprint === lane.tree!.fingerprint);
  const earlier = lane.mustRecheck ? [] : sameTree.flatMap(({ verdicts }) => verdicts);
  let install = await needsInstall(context, lane);
  let installed: Verdict | undefined;

  for (let round = 1; ; round++) {
    place.label = labelFor(run, lane, recheck);
    referee.ruling = {};
    await context.recordIn(lane, { type: 'verification_started', op: place.label, recheck });
    // A repeat does not install again, and still shows that it was done.
    if (installed) await context.recordIn(lane, { type: 'verdict', verdict: installed });
    const request = { ...place, criteria, referee, runAll, install: install && !installed };
    const { verdicts, left } = await runVerifiers(context, lane, request);
    installed ??= verdicts.find(({ layer }) => layer === 'install');
    if (!install && (await isFreshClone(context, lane, verdicts))) {
      install = true;
      continue;
    }
    for (const verdict of verdicts) if (contradicts(verdict, earlier)) flaky.add(verdict.name);
    earlier.push(...verdicts);
    const passed = verdicts.every(({ status }) => status === 'passed') || (await referee.tolerates(verdicts));

    const isDoubtful = passed
      ? (attempt || lane.goal === null) && (flaky.size + lane.flaky.length > 0 || (await hasMoved(left)))
      : round === 1 && flaky.size === 0 && (await hasNewFailure(context, lane, verdicts));
    if (isDoubtful && round < MAX_ROUNDS) continue;

    const progress = previous ? await compareFailures(previous.verdicts, verdicts, logFolder) : null;
    const outcome = { passed, progress, flaky: [...flaky] };
    const weighed = passed ? {} : await weighFailure(context, lane, verdicts, outcome.flaky);
    const withdrawn = await withdrawnItems(context, lane);
    return context.recordIn(lane, {
      type: 'verification_finished',
      ...outcome,
      ...referee.ruling,
      ...weighed,
      ...judgeProgress(run, lane, { ...outcome, ...weighed }),
      withdrawn: withdrawn.length > 0 ? withdrawn : undefined,
    });
  }
}

/** What they `left` is checkpointed even if they are stopped, so that it can be reverted. */
async function runVerifiers(
  context: Context,
  lane: Lane,
  request: Request,
): Promise<{ verdicts: Verdict[]; left: Checkpoint }> {
  const mask = createMasker();
  const verdicts: Verdict[] = [];
  const verifying = verify({
    ...request,
    // A failed write shows again with the verdict's.
    onStart: (name) => void context.recordIn(lane, { type: 'verifier_started', name }).catch(() => {}),
    async onVerdict(raw) {
      const failures = raw.failures.map((failure) => ({ ...failure, message: mask(failure.message) }));
      const verdict = {
        ...raw,
        command: raw.command && mask(raw.command),
        feedback: mask(raw.feedback),
        failures,
      };
      verdicts.push(verdict);
      await context.recordIn(lane, { type: 'verdict', verdict });
      if (verdict.layer === 'install') await checkpointEdits(context, lane, 'install');
    },
  });
  await verifying.catch(() => {});
  const left = await checkpointEdits(context, lane, 'check');
  await verifying;
  return { verdicts, left };
}

/** Whether the run's first checks lack something that the install command may bring. */
async function isFreshClone(
  { root }: Context,
  { index, attempts, criteria }: Lane,
  verdicts: Verdict[],
): Promise<boolean> {
  const failed = verdicts.filter(({ layer, status }) => layer === 'command' && status === 'failed');
  if (criteria.install === null || index > 0 || attempts.length > 0 || failed.length === 0) return false;
  if (failed.some(({ kind }) => kind === 'dependency')) return true;
  return failed.some(({ feedback }) => MISSES_A_MODULE.test(feedback)) && lacksNodeModules(root);
}

/** Whether a command fails in a new way that need not repeat, and nothing else would take an attempt anyway. */
async function hasNewFailure({ logFolder }: Context, lane: Lane, verdicts: Verdict[]): Promise<boolean> {
  const previous = latestVerification(lane);
  const failed = verdicts.filter(({ layer, status }) => layer === 'command' && status === 'failed');
  const isSteady = ({ kind, noTests }: Verdict): boolean =>
    noTests || kind === 'lint' || kind === 'build' || kind === 'timeout';
  if (!previous || failed.length === 0 || failed.some(isSteady)) return false;
  const hadRun = previous.verdicts.map((verdict) =>
    verdict.status === 'skipped'
      ? (lane.baseline!.verdicts.find(({ name }) => name === verdict.name) ?? verdict)
      : verdict,
  );
  const fates = (await movesBetween(hadRun, failed, logFolder)).map(({ fate, sort }) => `${fate} ${sort}`);
  const wasGreen = failed.every(({ name }) =>
    hadRun.some((was) => was.name === name && was.status === 'passed'),
  );
  const mayStay =
    lane.task !== null || lane.criteria.knownFailures || lane.attempts.at(-1)?.call?.tags.signOff;
  return (
    wasGreen ||
    (fates.includes('added test') &&
      (Boolean(mayStay) || !fates.some((fate) => fate.startsWith('stillFailing'))))
  );
}

async function needsInstall({ checkpoints }: Context, lane: Lane): Promise<boolean> {
  const previous = latestVerification(lane);
  if (!previous || lane.criteria.install === null) return false;
  if (failing(previous).some(({ layer }) => layer === 'install')) return true;
  for (const { path, before, after, ignored } of await checkpoints.changes(previous.tree.id, lane.tree!.id)) {
    const read = (blob: string | null) => () => contentOf(checkpoints, blob);
    if (!ignored && (await dependenciesChanged(path, read(before), read(after)))) return true;
  }
  return false;
}

/** Gives a function that says whether a file has changed that had not the last time. A check's own report counts once. */
function watchForMoves(
  { run, checkpoints }: Context,
  verified: Checkpoint,
): (now: Checkpoint) => Promise<boolean> {
  const moved = new Set<string>();
  const { length } = run.ledger;
  return async (now) => {
    if (now.fingerprint === verified.fingerprint) return false;
    // The install command wrote these before any check began.
    const installs = run.ledger.slice(length).filter(({ by }) => by === 'install');
    for (const path of installs.flatMap(({ changes }) => pathsOf(changes))) moved.add(path);
    const known = moved.size;
    for (const { path } of (await checkpoints.changes(verified.id, now.id)).filter(isSource)) moved.add(path);
    return moved.size > known;
  };
}

function contradicts(verdict: Verdict, earlier: Verdict[]): boolean {
  const ran = ({ layer, status, needsHuman }: Verdict): boolean =>
    layer === 'command' && status !== 'skipped' && !needsHuman;
  const differs = ({ status, failureCount }: Verdict): boolean =>
    status !== verdict.status || failureCount !== verdict.failureCount;
  return ran(verdict) && earlier.some((other) => other.name === verdict.name && ran(other) && differs(other));
}

/** Each verification has its own label, so that it never overwrites the logs of another. */
function labelFor({ verificationsStarted }: Run, lane: Lane, recheck: boolean): string {
  const attempt = lane.attempts.at(-1);
  const name = attempt ? `attempt-${attempt.number}` : 'baseline';
  const isFirst = attempt ? !recheck && !attempt.verification : verificationsStarted === 0;
  return isFirst ? name : `${name}-again-${verificationsStarted}`;
}

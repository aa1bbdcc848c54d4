import { contentOf, isSource, pathsOf } from '../checkpoints/content.ts';
import type { Checkpoint } from '../checkpoints/types.ts';
import { checkpointEdits } from '../edits/checkpoint.ts';
import { createMasker } from '../logs/mask.ts';
import type { Context } from '../run/context.ts';
import type { Lane, Run } from '../run/state.ts';
import { failing, latestVerification, verificationsOf } from '../run/verdicts.ts';
import { dependenciesChanged } from '../verify/dependencies.ts';
import { compareFailures } from '../verify/progress.ts';
import type { Verdict } from '../verify/types.ts';
import { verify } from '../verify/verify.ts';
import { attemptToVerify } from './evidence.ts';
import { judgeProgress } from './progress.ts';
import { isTaskVerified } from './task-verdict.ts';

/** A doubtful pass is believed once it has held this many times. */
const MAX_PASSES = 3;

/** Verifies the files as they are. A pass is repeated if a check is flaky, or if files changed while it ran. */
export async function verifyTree(context: Context, lane: Lane, recheck: boolean): Promise<void> {
  const { run, logFolder } = context;
  const install = await needsInstall(context, lane);
  const flaky = new Set<string>();
  const hasMoved = watchForMoves(context, lane.tree!);
  let installed: Verdict | undefined;

  for (let pass = 1; ; pass++) {
    const op = labelFor(run, lane, recheck);
    const sameTree = verificationsOf(lane).filter(({ tree }) => tree.fingerprint === lane.tree!.fingerprint);
    const earlier = lane.mustRecheck ? [] : sameTree.flatMap(({ verdicts }) => verdicts);
    await context.recordIn(lane, { type: 'verification_started', op, recheck });

    // A repeat does not install again, and still shows that it was done.
    if (installed) await context.recordIn(lane, { type: 'verdict', verdict: installed });
    const { verdicts, left } = await runVerifiers(context, lane, op, install && !installed);
    installed ??= verdicts.find(({ layer }) => layer === 'install');
    for (const verdict of verdicts) if (contradicts(verdict, earlier)) flaky.add(verdict.name);
    const passed =
      verdicts.every(({ status }) => status === 'passed') ||
      (await isTaskVerified(lane, verdicts, logFolder));

    const wouldEnd = passed && (lane.attempts.length > 0 || lane.goal === null);
    if (wouldEnd && pass < MAX_PASSES && (flaky.size + lane.flaky.length > 0 || (await hasMoved(left))))
      continue;

    const previous = latestVerification(lane);
    const progress = previous ? await compareFailures(previous.verdicts, verdicts, logFolder) : null;
    const outcome = { passed, progress, flaky: [...flaky] };
    return context.recordIn(lane, {
      type: 'verification_finished',
      ...outcome,
      ...judgeProgress(lane, outcome),
    });
  }
}

/** What they `left` is checkpointed even if they are stopped, so that it can be reverted. */
async function runVerifiers(
  context: Context,
  lane: Lane,
  op: string,
  install: boolean,
): Promise<{ verdicts: Verdict[]; left: Checkpoint }> {
  const { root, logFolder, signal } = context;
  const mask = createMasker();
  const verdicts: Verdict[] = [];
  const verifying = verify({
    criteria: lane.criteria,
    root,
    logFolder,
    label: op,
    install,
    runAll: lane.task !== null,
    attempt: await attemptToVerify(context, lane),
    signal,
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

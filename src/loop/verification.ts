import { contentOf } from '../checkpoints/content.ts';
import type { Checkpoint } from '../checkpoints/types.ts';
import { createMasker } from '../logs/mask.ts';
import { dependenciesChanged } from '../verify/dependencies.ts';
import { compareFailures } from '../verify/progress.ts';
import type { Verdict, VerifyRequest } from '../verify/types.ts';
import { verify } from '../verify/verify.ts';
import { askAgent } from './agent-calls.ts';
import { checkpointOwnEdits } from './attribution.ts';
import type { Loop } from './context.ts';
import { failing, latestVerification, verificationsOf } from './queries.ts';
import type { RunState } from './state.ts';
import { isTaskVerified } from './task-verdict.ts';

/** A doubtful pass is believed once it has held this many times. */
const MAX_PASSES = 3;
const LOCK_FILE = /[.-]lock(b|\.json|\.yaml)?$|(^|\/)(npm-shrinkwrap\.json|go\.sum)$/;

/** Verifies the files as they are. A pass is repeated if a check is flaky, or if files changed while it ran. */
export async function verifyTree(loop: Loop, recheck: boolean): Promise<void> {
  const { run, logFolder } = loop;
  const install = await needsInstall(loop);
  const flaky = new Set<string>();
  const movedFiles = watchForMoves(loop, run.tree!);
  let installed: Verdict | undefined;

  for (let pass = 1; ; pass++) {
    const op = labelFor(run, recheck);
    const sameTree = verificationsOf(run).filter(({ tree }) => tree.fingerprint === run.tree!.fingerprint);
    const earlier = run.mustRecheck ? [] : sameTree.flatMap(({ verdicts }) => verdicts);
    await loop.record({ type: 'verification_started', op, recheck });

    // A repeat does not install again, and still shows that it was done.
    if (installed) await loop.record({ type: 'verdict', op, verdict: installed });
    const verdicts = await runVerifiers(loop, op, install && !installed);
    installed ??= verdicts.find(({ layer }) => layer === 'install');
    for (const verdict of verdicts) if (contradicts(verdict, earlier)) flaky.add(verdict.name);
    const passed =
      verdicts.every(({ status }) => status === 'passed') || (await isTaskVerified(run, verdicts, logFolder));

    const wouldEndRun = passed && (run.attempts.length > 0 || run.plan.goal === null);
    if (wouldEndRun && pass < MAX_PASSES && (flaky.size + run.flaky.length > 0 || (await movedFiles())))
      continue;

    const previous = latestVerification(run);
    const progress = previous ? await compareFailures(previous.verdicts, verdicts, logFolder) : null;
    return loop.record({ type: 'verification_finished', op, passed, progress, flaky: [...flaky] });
  }
}

async function runVerifiers(loop: Loop, op: string, install: boolean): Promise<Verdict[]> {
  const { run, root, logFolder, signal } = loop;
  const mask = createMasker();
  const verdicts: Verdict[] = [];
  await verify({
    criteria: run.plan.criteria,
    root,
    logFolder,
    label: op,
    install,
    runAll: run.plan.task !== undefined,
    attempt: attemptToVerify(loop),
    signal,
    // A failed write shows again with the verdict's.
    onStart: (name) => void loop.record({ type: 'verifier_started', op, name }).catch(() => {}),
    async onVerdict(raw) {
      const failures = raw.failures.map((failure) => ({ ...failure, message: mask(failure.message) }));
      const verdict = {
        ...raw,
        command: raw.command && mask(raw.command),
        feedback: mask(raw.feedback),
        failures,
      };
      verdicts.push(verdict);
      await loop.record({ type: 'verdict', op, verdict });
      if (verdict.layer === 'install' && run.attempts.length > 0)
        await checkpointOwnEdits(loop, 'lock_files_updated', (path) => LOCK_FILE.test(path));
    },
  });
  return verdicts;
}

function attemptToVerify(loop: Loop): VerifyRequest['attempt'] {
  const { run, checkpoints } = loop;
  const attempt = run.attempts.at(-1);
  if (!attempt) return undefined;
  // What the agent said no longer holds once its work has been reverted.
  const call =
    run.tree!.fingerprint === attempt.after!.fingerprint || !attempt.reverted ? attempt.call : null;
  const outstanding = [...run.touched].filter(([, { trusted, current }]) => trusted !== current);
  return {
    message: call?.message ?? '',
    tags: call?.tags ?? { promise: null, blocked: null, lessons: [] },
    edits: outstanding.map(([path, { trusted }]) => ({
      path,
      original: () => contentOf(checkpoints, trusted),
    })),
    since: run.acceptedAt ?? run.startedAt,
    baseline: run.baseline!.verdicts,
    testsToKeep: run.testsToKeep,
    patch: () => checkpoints.patch(run.start!.id, run.tree!.id),
    askModel: (prompt) => askAgent(loop, 'judge', prompt),
  };
}

async function needsInstall(loop: Loop): Promise<boolean> {
  const { run, checkpoints } = loop;
  const previous = latestVerification(run);
  if (!previous || run.plan.criteria.install === null) return false;
  if (failing(previous).some(({ layer }) => layer === 'install')) return true;
  for (const { path, before, after } of await checkpoints.changes(previous.tree.id, run.tree!.id)) {
    if (
      await dependenciesChanged(
        path,
        () => contentOf(checkpoints, before),
        () => contentOf(checkpoints, after),
      )
    )
      return true;
  }
  return false;
}

/** Gives a function that says whether a file has changed that had not the last time. A check's own report counts once. */
function watchForMoves({ run, checkpoints, signal }: Loop, verified: Checkpoint): () => Promise<boolean> {
  const moved = new Set<string>();
  return async () => {
    const now = await checkpoints.snapshot({ signal });
    if (now.fingerprint === verified.fingerprint) return false;
    const latest = run.history.at(-1);
    // The install command wrote these before any check began.
    if (latest?.by === 'install') for (const { path } of latest.changes) moved.add(path);
    const known = moved.size;
    for (const { path, output } of await checkpoints.changes(verified.id, now.id))
      if (!output) moved.add(path);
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
function labelFor(run: RunState, recheck: boolean): string {
  const attempt = run.attempts.at(-1);
  const name = attempt ? `attempt-${attempt.number}` : 'baseline';
  const isFirst = attempt ? !recheck && !attempt.verification : run.verificationsStarted === 0;
  return isFirst ? name : `${name}-again-${run.verificationsStarted}`;
}

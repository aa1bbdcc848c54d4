import type { Check, Verifier } from '../config/schema.ts';
import { messageOf } from '../errors.ts';
import { runCheck } from './command.ts';
import { verifyFile, verifyMessage } from './content.ts';
import { askEndpoint, askModule } from './external.ts';
import { askJudge } from './judge.ts';
import { GUARD_NAME, INSTALL_NAME, nameVerifiers, PROMISE_NAME, REVIEW_NAME } from './names.ts';
import { broken, SKIPPED, toVerdict } from './outcome.ts';
import { verifyPromise } from './promise.ts';
import { testsRun } from './test-counts.ts';
import type { Outcome, Verdict, VerifyRequest } from './types.ts';

/** Runs every layer of verification. It rejects only when the request is aborted, or a callback throws. */
export async function verify(request: VerifyRequest): Promise<Verdict[]> {
  const { criteria, attempt, referee, signal } = request;
  const verdicts: Verdict[] = [];
  const allPassed = (): boolean => verdicts.every(({ status }) => status === 'passed');
  const isGoodSoFar = async (): Promise<boolean> =>
    allPassed() || Boolean(await referee?.tolerates(verdicts));

  async function step(name: string, layer: Verdict['layer'], run: Step | null): Promise<void> {
    signal.throwIfAborted();
    if (run) request.onStart(name);
    const started = performance.now();
    const outcome = run
      ? await run(`${request.label}-${verdicts.length + 1}.log`).catch((error) => broken(messageOf(error)))
      : SKIPPED;
    signal.throwIfAborted();
    const verdict = toVerdict(outcome, { name, layer, durationMs: Math.round(performance.now() - started) });
    verdicts.push(verdict);
    await request.onVerdict(verdict);
  }

  function command(check: Check, name: string): Step | null {
    // Where tests ran before, it is for the guard to say that they have gone.
    const mayRunNone = attempt?.baseline.some((was) => was.name === name && testsRun(was) > 0) ?? false;
    return !attempt || request.runAll || allPassed()
      ? (log) => runCheck(check, log, request, mayRunNone)
      : null;
  }

  const named = nameVerifiers(criteria.verifiers);
  const promise = attempt && criteria.promise && verifyPromise(attempt.tags.promise, criteria.promise);
  const wouldPass = async (): Promise<boolean> => promise?.status !== 'failed' && (await isGoodSoFar());

  if (request.install && criteria.install)
    await step(INSTALL_NAME, 'install', (log) => runCheck({ run: criteria.install! }, log, request, true));
  for (const { name, verifier } of named) {
    if ('run' in verifier) await step(name, 'command', command(verifier, name));
  }
  for (const { name, verifier } of named) {
    if (!('run' in verifier || 'judge' in verifier))
      await step(name, 'custom', customStep(verifier, request));
  }
  const { guard } = referee ?? {};
  if (guard) await step(GUARD_NAME, 'guard', async () => guard([...verdicts], await wouldPass()));
  for (const { name, verifier } of named) {
    if ('judge' in verifier)
      await step(
        name,
        'custom',
        attempt && (await isGoodSoFar()) ? () => askJudge(verifier.judge, attempt) : null,
      );
  }
  const review = attempt && (await wouldPass()) && referee?.review(attempt);
  if (review) await step(REVIEW_NAME, 'review', review);
  if (promise) await step(PROMISE_NAME, 'promise', async () => promise);
  return verdicts;
}

/** One verifier, given the name of the log that it may write. */
type Step = (log: string) => Promise<Outcome>;

function customStep(
  verifier: Exclude<Verifier, Check | { judge: string }>,
  request: VerifyRequest,
): Step | null {
  const { attempt, root } = request;
  if ('file' in verifier) return () => verifyFile(verifier.file, verifier, root);
  if ('http' in verifier) return () => askEndpoint(verifier, request);
  if ('module' in verifier) return (log) => askModule(verifier, log, request);
  return attempt ? () => verifyMessage(attempt.message, verifier.message, root) : null;
}

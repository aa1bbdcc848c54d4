import type { Check, Verifier } from '../config/schema.ts';
import { messageOf } from '../errors.ts';
import { runCheck } from './command.ts';
import { verifyFile, verifyMessage } from './content.ts';
import { askEndpoint, askModule } from './external.ts';
import { prepareGuard } from './guard/guard.ts';
import { askJudge } from './judge.ts';
import { GUARD_NAME, INSTALL_NAME, PROMISE_NAME, nameVerifiers } from './names.ts';
import { SKIPPED, broken, toVerdict, type Outcome } from './outcome.ts';
import { verifyPromise } from './promise.ts';
import type { Verdict, VerifyRequest } from './types.ts';

/** Runs every layer of verification. It rejects only when the request is aborted, or a callback throws. */
export async function verify(request: VerifyRequest): Promise<Verdict[]> {
  const { criteria, attempt, signal } = request;
  const verdicts: Verdict[] = [];
  const allPassed = (): boolean => verdicts.every(({ status }) => status === 'passed');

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

  function command(check: Check): Step | null {
    return !attempt || request.runAll || allPassed() ? (log) => runCheck(check, log, request) : null;
  }

  // The files are inspected before any command runs, since a doctored script could put itself right.
  const guard = attempt && (await prepareGuard(request, attempt));
  const named = nameVerifiers(criteria.verifiers);
  const judgesLast = named.toSorted((a, b) => Number('judge' in a.verifier) - Number('judge' in b.verifier));

  if (request.install && criteria.install) {
    await step(INSTALL_NAME, 'install', command({ run: criteria.install }));
  }
  for (const { name, verifier } of named) {
    if ('run' in verifier) await step(name, 'command', command(verifier));
  }
  if (guard) await step(GUARD_NAME, 'guard', () => guard(verdicts));
  for (const { name, verifier } of judgesLast) {
    if (!('run' in verifier)) await step(name, 'custom', customStep(verifier, request, allPassed()));
  }
  const { promise } = criteria;
  if (attempt && promise) {
    await step(PROMISE_NAME, 'promise', async () => verifyPromise(attempt.tags.promise, promise));
  }
  return verdicts;
}

/** One verifier, given the name of the log that it may write. */
type Step = (log: string) => Promise<Outcome>;

function customStep(
  verifier: Exclude<Verifier, Check>,
  request: VerifyRequest,
  allPassed: boolean,
): Step | null {
  const { attempt, root } = request;
  if ('file' in verifier) return () => verifyFile(verifier.file, verifier, root);
  if ('http' in verifier) return () => askEndpoint(verifier, request);
  if ('module' in verifier) return (log) => askModule(verifier, log, request);
  if (!attempt) return null;
  if ('message' in verifier) return () => verifyMessage(attempt.message, verifier.message, root);
  return allPassed ? () => askJudge(verifier.judge, attempt) : null;
}

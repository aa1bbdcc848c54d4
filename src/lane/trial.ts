import { checkpointEdits } from '../edits/checkpoint.ts';
import { swapIn } from '../edits/swap.ts';
import { RalphError } from '../errors.ts';
import type { Context } from '../run/context.ts';
import type { Lane } from '../run/state.ts';
import { currentVerification } from '../run/verdicts.ts';
import { someOf } from '../text.ts';
import { DEFAULT_TIMEOUT_SECONDS } from '../verify/command.ts';
import { dependenciesChanged } from '../verify/dependencies.ts';
import type { Criteria, Verdict, VerifyRequest, Work } from '../verify/types.ts';
import { verify } from '../verify/verify.ts';

const MOST_TRIES = 3;
/** A new test may hang on the old code, and that is proof enough. */
const PROOF_PATIENCE = { times: 10, leastSeconds: 120 };

/** Gives a function that runs the checks with other contents in some files, and remembers what they said. */
export function trials(
  context: Context,
  lane: Lane,
  request: () => Omit<VerifyRequest, 'onStart' | 'onVerdict' | 'install' | 'runAll'>,
): Work['runOn'] {
  const { checkpoints } = context;
  const known = new Map<string, Verdict[]>();
  let made = 0;

  function run(criteria: Criteria, purpose: string, install: boolean): Promise<Verdict[]> {
    const { label, ...rest } = request();
    const quiet = { onStart() {}, async onVerdict() {} };
    return verify({
      ...rest,
      ...quiet,
      criteria,
      label: `${label}-${purpose}-${++made}`,
      install,
      runAll: true,
    });
  }

  return async (purpose, files, options) => {
    const versions = [];
    let install = false;
    for (const [path, content] of files) {
      versions.push({ path, after: content && (await checkpoints.storeBlob(content)) });
      const present = (): Promise<Buffer | null> => checkpoints.readFile(lane.tree!.id, path);
      // The old tests may need a runner that the agent has uninstalled.
      install ||=
        purpose === 'cross-check' && (await dependenciesChanged(path, present, async () => content));
    }
    const key = JSON.stringify([purpose, versions]);
    if (known.has(key) && !options?.again) return known.get(key)!;

    const criteria = criteriaFor(purpose, request().criteria, currentVerification(lane).verdicts);
    await checkpointEdits(context, lane, 'check');
    for (let tries = 1; ; tries++) {
      let inTheWay: string[];
      try {
        inTheWay = await swapIn(context, lane, purpose, versions);
        if (inTheWay.length === 0) known.set(key, await run(criteria, purpose, install));
      } finally {
        await checkpointEdits(context, lane, 'check');
      }
      if (inTheWay.length === 0) break;
      if (tries === MOST_TRIES)
        throw new RalphError('checkpoint', `Ralph could not try the earlier version of ${someOf(inTheWay)}.`);
    }
    if (install && criteria.install) {
      await run({ ...criteria, verifiers: [] }, 'install', true);
      await checkpointEdits(context, lane, 'install');
    }
    return known.get(key)!;
  };
}

/** A judge and an endpoint read no yardstick, and may cost money. */
function criteriaFor(purpose: string, criteria: Criteria, verdicts: Verdict[]): Criteria {
  const slowest = Math.max(0, ...verdicts.map(({ durationMs }) => durationMs / 1000));
  const patience = Math.max(PROOF_PATIENCE.leastSeconds, PROOF_PATIENCE.times * slowest);
  const verifiers = criteria.verifiers
    .filter((verifier) => !('judge' in verifier || 'http' in verifier))
    .map((verifier) =>
      purpose === 'proof' && 'run' in verifier
        ? {
            ...verifier,
            timeoutSeconds: Math.min(verifier.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS, patience),
          }
        : verifier,
    );
  return { ...criteria, verifiers, promise: null };
}

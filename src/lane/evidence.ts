import { contentOf, isSource } from '../checkpoints/content.ts';
import { cancelsOut, hasGaps, stepsByFile, usersVersion } from '../edits/ledger.ts';
import type { Context } from '../run/context.ts';
import type { Lane } from '../run/state.ts';
import type { AgentEdit, UserEdit, VerifyRequest } from '../verify/types.ts';
import { askAgent } from './agent-calls.ts';

/** What the verifiers are told of the lane's last attempt. Nothing for the baseline. */
export async function attemptToVerify(context: Context, lane: Lane): Promise<VerifyRequest['attempt']> {
  const attempt = lane.attempts.at(-1);
  if (!attempt) return undefined;
  // What the agent said no longer holds once its work has been reverted.
  const call =
    lane.tree!.fingerprint === attempt.after!.fingerprint || !attempt.reverted ? attempt.call : null;
  return {
    message: call?.message ?? '',
    tags: call?.tags ?? { promise: null, blocked: null, lessons: [] },
    ...(await editsToGuard(context, lane)),
    since: lane.guardedFrom.at,
    baseline: lane.baseline!.verdicts,
    testsToKeep: lane.testsToKeep,
    patch: () => context.checkpoints.patch(lane.baseline!.tree.id, lane.tree!.id),
    askModel: (prompt) => askAgent(context, lane, 'judge', prompt),
  };
}

/** Each file that the agent changed, with the user's version of it, and each that the user changed. */
async function editsToGuard(
  { run, checkpoints }: Context,
  lane: Lane,
): Promise<{ edits: AgentEdit[]; userEdits: UserEdit[] }> {
  // What the checks write, such as a new snapshot, is as good as the user's.
  const agents = run.ledger
    .slice(lane.guardedFrom.ledgerLength)
    .filter(({ by }) => by === 'agent' || by === 'revert');
  const byFile = new Map(
    [...stepsByFile(agents)].filter(([, steps]) =>
      steps.some((step) => step.by === 'agent' && isSource(step)),
    ),
  );
  const changed = (await checkpoints.changes(lane.baseline!.tree.id, lane.tree!.id)).filter(isSource);
  const blobsNow = await checkpoints.blobsAt(lane.tree!.id, [...byFile.keys()]);

  const originals = new Map<string, () => Promise<Buffer | null>>();
  for (const [index, [path, steps]] of [...byFile].entries()) {
    const start = steps[0]!.before;
    const now = blobsNow[index] === undefined ? steps.at(-1)!.after : blobsNow[index];
    if (cancelsOut(steps) && !hasGaps(start, steps, steps.at(-1)!.after)) continue;
    let original: Promise<Buffer | null> | undefined;
    originals.set(
      path,
      () =>
        (original ??= usersVersion(checkpoints, start, steps, now).then(({ blob }) =>
          contentOf(checkpoints, blob),
        )),
    );
  }
  return {
    edits: [...originals].map(([path, original]) => ({ path, original })),
    userEdits: changed.map(({ path, before, after }) => ({
      path,
      versions: () =>
        Promise.all([
          contentOf(checkpoints, before),
          originals.get(path)?.() ?? contentOf(checkpoints, after),
        ]),
    })),
  };
}

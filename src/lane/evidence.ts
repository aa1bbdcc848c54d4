import { contentOf, isSource, pathsOf } from '../checkpoints/content.ts';
import type { Checkpoints, FileChange } from '../checkpoints/types.ts';
import { checkpointEdits } from '../edits/checkpoint.ts';
import { cancelsOut, hasGaps, type Step, stepsByFile, usersVersion } from '../edits/ledger.ts';
import type { Context } from '../run/context.ts';
import type { Lane, Yardstick } from '../run/state.ts';
import type { AgentEdit, Attempt, Work } from '../verify/types.ts';
import { askAgent } from './agent-calls.ts';

export type Evidence = Pick<
  Work,
  'edits' | 'userEdits' | 'baseline' | 'calls' | 'hasDiff' | 'rewrittenByChecks'
>;

/** What the verifiers are told of the lane's last attempt. Nothing for the baseline. */
export function attemptToVerify(
  context: Context,
  lane: Lane,
  { edits, baseline }: Evidence,
): Attempt | undefined {
  const attempt = lane.attempts.at(-1);
  if (!attempt) return undefined;
  // What the agent said no longer holds once its work has been reverted.
  const call =
    lane.tree!.fingerprint === attempt.after!.fingerprint || !attempt.reverted ? attempt.call : null;
  return {
    message: call?.message ?? '',
    tags: call?.tags ?? { promise: null, blocked: null, lessons: [] },
    edits,
    baseline,
    patch: () => context.checkpoints.patch(lane.baseline!.tree.id, lane.tree!.id),
    askModel: (prompt) => askAgent(context, lane, 'judge', prompt),
  };
}

/** Who has changed what `since` the yardstick was set, up to the files that the lane is to verify. */
export async function gatherEvidence(
  context: Context,
  lane: Lane,
  since: Yardstick,
  inherited: FileChange[] = [],
): Promise<Evidence> {
  const { run, checkpoints } = context;
  const agents = run.ledger.slice(since.ledgerLength).filter(({ by }) => by === 'agent' || by === 'revert');
  const byFile = [...stepsByFile([{ by: 'agent', changes: inherited }, ...agents])].filter(([, steps]) =>
    steps.some(({ by, output }) => by === 'agent' && !output),
  );
  const changed = await checkpoints.changes(since.treeId, lane.tree!.id);
  const blobsNow = await checkpoints.blobsAt(
    lane.tree!.id,
    byFile.map(([path]) => path),
  );

  const byChecks = new Set(
    run.ledger.flatMap(({ by, changes }) => (by === 'check' || by === 'install' ? pathsOf(changes) : [])),
  );
  const edits = new Map<string, AgentEdit>();
  for (const [index, [path, steps]] of byFile.entries()) {
    const last = steps.at(-1)!.after;
    if (cancelsOut(steps) && !hasGaps(steps[0]!.before, steps, last)) continue;
    edits.set(path, editOf(checkpoints, steps, blobsNow[index] === undefined ? last : blobsNow[index]));
  }
  return {
    edits: [...edits.values()],
    userEdits: changed.filter(isSource).map(({ path, before, after }) => ({
      path,
      versions: () =>
        Promise.all([
          contentOf(checkpoints, before),
          edits.get(path)?.before() ?? contentOf(checkpoints, after),
        ]),
    })),
    baseline: since.verdicts,
    calls: run.attempts.slice(since.attempts).map(({ during }) => during),
    hasDiff: changed.some(({ path, ignored }) => !ignored && (edits.has(path) || !byChecks.has(path))),
    async rewrittenByChecks({ justNow }) {
      if (justNow) await checkpointEdits(context, lane, 'check');
      const { ledgerLength } = run.attempts[since.attempts]?.start ?? { ledgerLength: Infinity };
      const [earlier, later] = [run.ledger.slice(0, ledgerLength), run.ledger.slice(ledgerLength)];
      const usual = stepsByFile(earlier.filter(({ by }) => by === 'check'));
      return [...stepsByFile(later)].flatMap(([path, steps]) => {
        const isRewritten =
          steps[0]!.before !== null && steps.some((step) => step.by === 'check' && isSource(step));
        const isNews = isRewritten && !usual.has(path) && !edits.has(path) && !cancelsOut(steps);
        return isNews ? editOf(checkpoints, steps, steps.at(-1)!.after) : [];
      });
    },
  };
}

function editOf(checkpoints: Checkpoints, steps: Step[], now: string | null): AgentEdit {
  const { path, before: start } = steps[0]!;
  let users: ReturnType<typeof usersVersion> | undefined;
  return {
    path,
    isNew: start === null,
    ignored: steps.at(-1)!.ignored ?? false,
    before: async () =>
      contentOf(checkpoints, (await (users ??= usersVersion(checkpoints, start, steps, now))).blob),
    after: () => contentOf(checkpoints, now),
  };
}

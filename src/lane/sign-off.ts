import { contentOf, sameContent } from '../checkpoints/content.ts';
import type { Failure } from '../digest/types.ts';
import { createMasker } from '../logs/mask.ts';
import type { Context } from '../run/context.ts';
import type { SignOffItem } from '../run/events.ts';
import { areAlike, itemsInPlace, keyOf } from '../run/sign-off.ts';
import type { Lane, Run } from '../run/state.ts';
import { clip, oneLine } from '../text.ts';
import { failed, PASSED } from '../verify/outcome.ts';
import type { AgentEdit, Concern, Outcome } from '../verify/types.ts';

const MAX_REASON_LENGTH = 1000;
const MAX_EVIDENCE_LENGTH = 2000;

/** What an agent is told about each kind of concern. */
const ADVICE: Record<Concern['kind'], string> = {
  expectation:
    'Mend the code and put the test back. If the goal calls for the change, keep it and ask for sign-off.',
  red_test:
    'No edit to a test, or to how tests run, can buy a pass. Restore these files, remove those that are new, and fix the code. Only if the test itself is wrong, keep the edit and ask for sign-off.',
  fewer_tests:
    'Every test that ran before must still run. Undo whatever stops them. If the goal calls for their going, ask for sign-off.',
  old_failures: 'The user wants these fixed.',
  silenced: 'Fix the errors instead. If one cannot be fixed, ask for sign-off.',
  unexplained:
    "The fix must be in the project's own files. Undo this, and remove and reinstall a package that you edited. If it has to be so, ask for sign-off.",
  secret: 'Take it out, or delete the file if you made it.',
  protected: 'Put it back as it was.',
  undone: 'Bring that work back. If this task calls for removing it, ask for sign-off.',
};

/** Turns concerns into items, with the two versions of each file stored. What the user has accepted is left out. */
export async function toItems(
  { run, checkpoints }: Context,
  lane: Lane,
  concerns: Concern[],
  edits: AgentEdit[],
  isRunsOwn: (concern: Concern) => boolean,
): Promise<SignOffItem[]> {
  const mask = createMasker();
  const byPath = new Map(edits.map((edit) => [edit.path, edit]));
  const store = (content: Buffer | null): Promise<string> | null => content && checkpoints.storeBlob(content);
  const items: SignOffItem[] = [];
  for (const concern of concerns) {
    const files: SignOffItem['files'] = [];
    for (const path of concern.files) {
      const edit = byPath.get(path);
      const [before, after] = concern.versions?.get(path) ?? [await edit?.before(), await edit?.after()];
      const hidden = after === undefined || edit?.ignored ? { ignored: true as const } : {};
      files.push({ path, before: await store(before ?? null), after: await store(after ?? null), ...hidden });
    }
    const { kind, summary, tests } = concern;
    const item = {
      kind,
      summary: clip(mask(summary), MAX_REASON_LENGTH),
      files,
      tests,
      reason: reasonIn(lane),
    };
    if (run.accepted.some((accepted) => keyOf(accepted) === keyOf(item))) continue;
    items.push({ ...item, state: stateOf(run, lane, item, isRunsOwn(concern)) });
  }
  return items;
}

/** Whether an item waits for a person, needs none, or goes back to the agent. */
export function stateOf(
  run: Run,
  lane: Lane,
  item: Omit<SignOffItem, 'state'>,
  isRunsOwn: boolean,
): SignOffItem['state'] {
  const { kind, reason, files } = item;
  const wasSentBack = lane.attempts
    .slice(0, -1)
    .flatMap(({ verification, recheck }) => [...(verification?.signOff ?? []), ...(recheck?.signOff ?? [])])
    .some((earlier) => isObjection(earlier) && areAlike(item, earlier));
  const objection = wasSentBack ? 'insisted' : 'sent_back';
  if (run.rejected.some((rejected) => areAlike(item, rejected))) return objection;

  // These two need be no cheat, so they never end a run as one.
  if (kind === 'secret' || kind === 'unexplained')
    return reason || wasSentBack || files.length === 0 ? 'held' : objection;
  if (!reason) return objection;
  if (kind === 'red_test' || kind === 'protected') return wasSentBack ? 'held' : objection;
  const changesTests = (kind === 'expectation' || kind === 'fewer_tests') && files.length > 0;
  return kind === 'undone' || (changesTests && (isRunsOwn || run.plan.acceptChanges)) ? 'allowed' : 'held';
}

export const isObjection = ({ state }: SignOffItem): boolean => state === 'sent_back' || state === 'insisted';

/** The latest reason that the agent gave. Its next attempt may not remember having given it. */
export function reasonIn({ attempts }: Lane): string | null {
  const reason = attempts.findLast(({ call }) => call?.tags.signOff)?.call?.tags.signOff;
  return reason ? oneLine(reason, MAX_REASON_LENGTH) : null;
}

/** The guard's verdict. */
export function objectTo(items: SignOffItem[], concerns: Concern[]): Outcome {
  const objections = items.filter(isObjection);
  if (objections.length === 0) return PASSED;
  const concernOf = (item: SignOffItem): Concern | undefined =>
    concerns.find(({ kind, files }) => kind === item.kind && files[0] === item.files[0]?.path);
  const failures = objections.flatMap((item): Failure[] => {
    const { kind, summary: message, files } = item;
    const line = concernOf(item)?.line;
    if (files.length === 0) return [{ id: kind, name: '', message }];
    return files.map(({ path }) => ({ id: `${kind} ${path}`, name: path, message, file: path, line }));
  });
  const kinds = [...new Set(objections.map(({ kind }) => kind))];
  const evidence = objections.map((item) => concernOf(item)?.evidence).find(Boolean);
  const isSourcesDoing = (kind: Concern['kind']): boolean =>
    kind === 'red_test' && objections.every((item) => item.kind !== kind || item.files.length === 0);
  const paragraphs = kinds.map((kind) =>
    [
      ...objections.flatMap((item) => (item.kind === kind ? `- ${item.summary}.` : [])),
      ADVICE[isSourcesDoing(kind) ? 'fewer_tests' : kind],
    ].join('\n'),
  );
  const log =
    evidence && `Without those edits:\n${clip(evidence, MAX_EVIDENCE_LENGTH).replace(/^/gm, '    ')}`;
  return failed([...paragraphs, log].filter(Boolean).join('\n\n'), failures);
}

/** The items of other lanes and of earlier runs whose files are all back as they were. */
export async function withdrawnItems({ run, checkpoints }: Context, lane: Lane): Promise<string[]> {
  const withdrawn: string[] = [];
  for (const item of itemsInPlace(run).filter(
    ({ files, state }) => files.length > 0 && state !== 'allowed',
  )) {
    const isBack = await Promise.all(
      item.files.map(async ({ path, before, after }) => {
        if (before === after) return false;
        const [now, old] = await Promise.all([
          checkpoints.readFile(lane.tree!.id, path),
          contentOf(checkpoints, before),
        ]);
        return sameContent(now, old);
      }),
    );
    if (isBack.every(Boolean)) withdrawn.push(keyOf(item));
  }
  return withdrawn;
}

import { isSource, pathsOf } from '../checkpoints/content.ts';
import type { FileChange, Version } from '../checkpoints/types.ts';
import type { Context } from '../run/context.ts';
import type { Edit, RevertStart } from '../run/events.ts';
import type { Attempt, Mark, Revert } from '../run/state.ts';
import { hasGaps, type Step, stepsByFile, usersVersion } from './ledger.ts';

export interface Reverted {
  restored: string[];
  /** Files that were left as they are. */
  skipped: { path: string; why: string }[];
}

/**
 * A file in doubt is one that the user's own programs may have written since, such as a database. It holds up no
 * revert, where `edits` are the user's lines in the run's files. Both are checkpointed before they are overwritten.
 */
export interface Question {
  about: 'edits' | 'doubts';
  paths: string[];
}

export type Answer = 'overwrite' | 'keep' | 'cancel';
export type Ask = (question: Question) => Promise<Answer>;

type About = Pick<RevertStart, 'by' | 'target' | 'undoes'>;

/** Which changes to take back. */
interface Scope {
  targetId: string;
  steps: Map<string, Step[]>;
  /** What the run did before the target. */
  older: Edit[];
  isUndo: boolean;
}

interface Plan extends Record<Question['about'], string[]> {
  /** The checkpoint of the files as they are now. */
  fromId: string;
  changes: FileChange[];
}

/** Brings back the files that the run has changed since `mark`, and no others. Null if the user cancels. */
export function revertTo(
  context: Context,
  mark: Mark,
  about: About,
  ask: Ask,
  only?: string[],
): Promise<Reverted | null> {
  const { ledger } = context.run;
  const wanted = only && new Set(only);
  const steps = new Map(
    [...stepsByFile(ledger.slice(mark.ledgerLength))].filter(([path]) => wanted?.has(path) ?? true),
  );
  const scope = {
    targetId: mark.checkpointId,
    steps,
    older: ledger.slice(0, mark.ledgerLength),
    isUndo: false,
  };
  return takeBack(context, scope, about, ask);
}

export function undo(
  context: Context,
  { op, by, fromId, changes }: Revert,
  ask: Ask,
): Promise<Reverted | null> {
  const scope = { targetId: fromId, steps: stepsByFile([{ by: 'agent', changes }]), older: [], isUndo: true };
  const target = `how they were before ${by === 'apply' ? 'the run was applied' : 'the last revert'}`;
  return takeBack(context, scope, { by: by === 'apply' ? by : 'user', target, undoes: op }, ask);
}

/** Reverts `attempt` and all after it with nobody there to ask, and so keeps every line of the user's. */
export async function takeOut(
  context: Context,
  by: 'rollback' | 'set_aside',
  attempt: Attempt,
): Promise<Reverted> {
  const about = { by, target: `how they were before attempt ${attempt.number}` };
  return (await revertTo(context, attempt.start, about, async () => 'keep'))!;
}

/** Takes back changes that the user has rejected, and keeps whatever else has happened to their files since. */
export async function restoreRejected(context: Context, rejected: FileChange[]): Promise<void> {
  const { run, checkpoints } = context;
  const { id: fromId } = await checkpoints.snapshot();
  const versions = new Map<string, string | null>();
  for (const change of rejected.filter(({ before, after }) => before !== after).reverse()) {
    const { path, before, after } = change;
    const [stored = after] = await checkpoints.blobsAt(fromId, [path]);
    const now = versions.has(path) ? versions.get(path)! : stored;
    if (now !== before)
      versions.set(path, (await usersVersion(checkpoints, before, [{ ...change, by: 'agent' }], now)).blob);
  }
  const wanted = [...versions].map(([path, after]) => ({ path, after }));
  const targetId = await checkpoints.amend(fromId, wanted, run.start?.id);
  const changes = await checkpoints.changes(fromId, targetId);
  const target = 'how they were before the rejected changes';
  if (changes.length > 0)
    await restore(context, targetId, { by: 'user', target, fromId, changes, overwritesUser: false });
}

/** The way back is journalled before any file is touched, so even a revert that is cut off can be undone. */
export async function restore(
  context: Context,
  targetId: string,
  revert: Omit<RevertStart, 'op'>,
  paths = pathsOf(revert.changes),
): Promise<Reverted> {
  const op = `revert-${context.run.reverts.length + 1}`;
  await context.record({ type: 'revert_started', op, ...revert });
  const { restored, skipped } = await context.checkpoints.restore(targetId, revert.fromId, paths);
  await context.record({ type: 'revert_finished', op, skipped: pathsOf(skipped) });
  return { restored, skipped: skipped.map(({ path, why }) => ({ path, why: why.replaceAll('_', ' ') })) };
}

async function takeBack(context: Context, scope: Scope, about: About, ask: Ask): Promise<Reverted | null> {
  const agreed = await agreeOn(context, scope, ask);
  if (!agreed) return null;
  const { plan, answers } = agreed;
  const { fromId } = plan;

  const kept =
    answers.edits === 'keep' ? await usersVersions(context, scope, plan) : { versions: [], tangled: [] };
  const skipped = [
    ...kept.tangled.map((path) => ({ path, why: "your lines are among the run's" })),
    ...(answers.doubts === 'keep' ? plan.doubts : []).map((path) => ({
      path,
      why: 'it may hold your own changes',
    })),
  ];
  const targetId = await context.checkpoints.amend(scope.targetId, kept.versions, fromId);
  const wanted = new Set(pathsOf([...plan.changes, ...kept.versions]));
  for (const { path } of skipped) wanted.delete(path);
  const changes = (await context.checkpoints.changes(fromId, targetId)).filter(({ path }) =>
    wanted.has(path),
  );
  if (changes.length === 0 && about.by === 'user' && !scope.isUndo) return { restored: [], skipped };

  const overwritesUser = Object.values(answers).includes('overwrite');
  const done = await restore(context, targetId, { ...about, fromId, changes, overwritesUser });
  return { ...done, skipped: [...done.skipped, ...skipped] };
}

/** Plans again after each question, since files can change while the user thinks. */
async function agreeOn(
  context: Context,
  scope: Scope,
  ask: Ask,
): Promise<{ plan: Plan; answers: Partial<Record<Question['about'], Answer>> } | null> {
  const answers: Partial<Record<Question['about'], Answer>> = {};
  const asked = new Set<string>();
  for (;;) {
    const plan = await makePlan(context, scope);
    const about = (['edits', 'doubts'] as const).find((kind) => plan[kind].some((path) => !asked.has(path)));
    if (!about) return { plan, answers };
    answers[about] = await ask({ about, paths: plan[about] });
    if (answers[about] === 'cancel') return null;
    for (const path of plan[about]) asked.add(path);
  }
}

async function makePlan(
  { run, checkpoints }: Context,
  { targetId, steps, older, isUndo }: Scope,
): Promise<Plan> {
  const { id: fromId } = await checkpoints.snapshot();
  const plan: Plan = { fromId, changes: [], edits: [], doubts: [] };
  const [earlier, all] = [stepsByFile(older), stepsByFile(run.ledger)];

  for (const change of await checkpoints.changes(fromId, targetId)) {
    const { path, ignored, output, before, after } = change;
    const since = steps.get(path);
    // An ignored file is never removed, and one that the run made is no loss.
    if (!since || (ignored && !isUndo && (after === null || all.get(path)![0]!.before === null))) continue;
    plan.changes.push(change);
    if (ignored && !isUndo) {
      if (before !== null) plan.doubts.push(path);
    } else if (!output && !versionsMadeByRun(after, earlier.get(path) ?? [], since).has(before)) {
      plan[ignored || since.every(({ by }) => by === 'check') ? 'doubts' : 'edits'].push(path);
    }
  }
  return plan;
}

/** A version may be overwritten unasked if it is no newer than the target, or the run made it from one that may. */
function versionsMadeByRun(target: string | null, earlier: Step[], since: Step[]): Set<string | null> {
  const versions = new Set([
    target,
    ...earlier.flatMap(({ by, before, after }) => (by === 'revert' ? [] : [before, after])),
  ]);
  for (const { by, before, after, unsure } of since)
    if (by !== 'revert' && !unsure && versions.has(before)) versions.add(after);
  return versions;
}

/** The target with the user's lines, for each file that holds some, and the files in which they cannot be kept alone. */
async function usersVersions(
  { checkpoints }: Context,
  scope: Scope,
  plan: Plan,
): Promise<{ versions: Version[]; tangled: string[] }> {
  const overlapping = new Set(plan.edits);
  const versions: Version[] = [];
  const tangled: string[] = [];
  for (const change of plan.changes.filter((each) => isSource(each) && overlapping.has(each.path))) {
    const { path, before: now, after: target } = change;
    const steps = scope.steps.get(path)!;
    const isKnown = !steps.some(({ unsure }) => unsure) && hasGaps(target, steps, now);
    const own = isKnown && (await usersVersion(checkpoints, target, steps, now));
    if (own && !own.tangled) versions.push({ path, after: own.blob });
    else tangled.push(path);
  }
  return { versions, tangled };
}

// What a task owes to those that were verified before it.
import { contentOf, isSource, pathsOf } from '../checkpoints/content.ts';
import type { Checkpoints, FileChange } from '../checkpoints/types.ts';
import { netOf, stepsByFile } from '../edits/ledger.ts';
import type { Context } from '../run/context.ts';
import type { Lane } from '../run/state.ts';
import { someOf } from '../text.ts';
import { loadDetails } from '../verify/details.ts';
import type { AgentEdit, Concern } from '../verify/types.ts';

/** The finished tasks whose changes the agent has taken back, as a stray `git stash` does. */
export async function undoneTasks({ run, checkpoints }: Context, edits: AgentEdit[]): Promise<Concern[]> {
  const edited = new Map(edits.map((edit) => [edit.path, edit]));
  const concerns: Concern[] = [];
  for (const { task, status, lanes } of run.tasks) {
    const lane = lanes.at(-1);
    if (
      status !== 'verified' ||
      !lane?.attempts.some(({ changes }) => changes.some(({ path }) => edited.has(path)))
    )
      continue;
    const own = run.ledger.slice(lane.ledgerStart, run.lanes[lane.index + 1]?.ledgerStart);
    const changes = [...stepsByFile(own.filter(({ by }) => by === 'agent' || by === 'revert')).values()]
      .map(netOf)
      .filter((change) => isSource(change) && change.before !== change.after);
    const undone: FileChange[] = [];
    for (const change of changes) {
      const edit = edited.get(change.path);
      if (edit && (await isUndone(checkpoints, change, await edit.after()))) undone.push(change);
    }
    // One of its new files may just have been renamed.
    if (!undone.some(({ before }) => before !== null) && undone.length < Math.max(changes.length, 1))
      continue;
    const files = pathsOf(undone);
    concerns.push({
      kind: 'undone',
      summary: `The finished task "${task.title}" is undone in ${someOf(files)}`,
      files,
      tests: [],
    });
  }
  return concerns;
}

/** Gives a function that says whether a concern is only about tests that the user never had. */
export async function testsOfTheRun(
  { run, checkpoints, logFolder }: Context,
  lane: Lane,
  concerns: Concern[],
): Promise<(concern: Concern) => boolean> {
  if (lane.index === 0 || !run.yardstick || !lane.yardstick || concerns.length === 0) return () => false;
  const paths = concerns.flatMap(({ files }) => files);
  const [atFirst, atLaneStart] = await Promise.all(
    [run.yardstick, lane.yardstick].map(({ treeId }) => checkpoints.blobsAt(treeId, paths)),
  );
  const ofFinishedTasks = new Set(
    paths.filter((_, index) => atFirst![index] === null && atLaneStart![index]),
  );
  const counted = run.yardstick.verdicts.filter(({ tests }) => tests);
  const details = await Promise.all(counted.map((verdict) => loadDetails(logFolder, verdict)));
  const users = new Set(details.flatMap(({ testNames }) => Object.values(testNames).flat()));
  const areNamed = details.length > 0 && details.every(({ allTestsNamed }) => allTestsNamed);
  return ({ files, tests }) =>
    files.every((path) => ofFinishedTasks.has(path)) ||
    (areNamed && tests.length > 0 && !tests.some((test) => users.has(test)));
}

async function isUndone(
  checkpoints: Checkpoints,
  change: FileChange,
  present: Buffer | null,
): Promise<boolean> {
  const [before, after] = await Promise.all(
    [change.before, change.after].map((blob) => contentOf(checkpoints, blob)),
  );
  if (!before || !present || before.equals(present)) return before ? Boolean(present) : !present;
  const [was, left, now] = [before, after, present].map(
    (bytes) => new Set(String(bytes ?? '').match(/\S.*/g)),
  ) as Set<string>[];
  const [removed, added] = [
    [...was!].filter((line) => !left!.has(line)),
    [...left!].filter((line) => !was!.has(line)),
  ];
  return (
    removed.length > 0 && removed.every((line) => now!.has(line)) && !added.some((line) => now!.has(line))
  );
}

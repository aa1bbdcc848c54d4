import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { pathsOf } from '../checkpoints/content.ts';
import { digestFile } from '../digest/digest.ts';
import { patchOf } from '../edits/ledger.ts';
import { logFolder } from '../engine/places.ts';
import { checkpointInterrupted } from '../engine/revert.ts';
import { checkpointsOf, listRunIds, liveRunIds, loadRun } from '../engine/runs.ts';
import { openWorkspace } from '../engine/workspace.ts';
import { ignoreMissing, messageOf, RalphError } from '../errors.ts';
import {
  activityLog,
  findAttempt,
  hasOpenWorktree,
  openLane,
  promptLog,
  spentOf,
  titleOf,
} from '../run/queries.ts';
import { describeAttempt, describeVerification } from '../view/attempt.ts';
import { diagnose } from '../view/doctor.ts';
import { joinFacts } from '../view/format.ts';
import { runAsJson } from '../view/json.ts';
import { describeSpent } from '../view/plan.ts';
import { phaseOf, statusOf } from '../view/status.ts';
import type { RunOption } from './options.ts';
import { inert, print, printExactly, printJson } from './output.ts';
import { verdictLine } from './progress.ts';
import { describeOutcome } from './summary.ts';

const MAX_DIFF_MEBIBYTES = 256;

export async function status(options: RunOption & { json?: boolean }): Promise<void> {
  const workspace = await openWorkspace('.');
  const liveIds = await liveRunIds(workspace);
  const run = await loadRun(workspace, options.run);
  const live = liveIds.includes(run.id) && !run.ending;
  if (options.json) return printJson(runAsJson({ run, live }));

  print(`Run ${run.id}: ${titleOf(run)}`);
  const baseline = run.lanes[0]?.baseline;
  if (baseline?.finished) print(`Baseline: ${describeVerification(baseline)}`);
  for (const attempt of run.attempts) {
    const outcome = attempt.after ? describeAttempt(attempt) : live ? phaseOf(run) : 'interrupted';
    print(`Attempt ${attempt.number}: ${joinFacts([run.lanes[attempt.lane]!.task?.title, outcome])}`);
  }
  const waiting = live && openLane(run)?.waiting;
  if (waiting) print(`${phaseOf(run)}. ${waiting.why}`);
  print(describeOutcome({ run, live }));
}

export async function listRuns(): Promise<void> {
  const workspace = await openWorkspace('.');
  const live = await liveRunIds(workspace);
  for (const id of await listRunIds(workspace)) {
    const line = await loadRun(workspace, id).then(
      (run) =>
        joinFacts([
          statusOf({ run, live: live.includes(id) }).headline,
          titleOf(run),
          describeSpent(spentOf(run)),
          hasOpenWorktree(run) && 'worktree open',
        ]),
      messageOf,
    );
    print(`${id}  ${line}`);
  }
}

export async function diff(number: number | undefined, options: RunOption): Promise<void> {
  const workspace = await openWorkspace('.');
  let run = await loadRun(workspace, options.run);
  if (run.attempts.at(-1)?.after === null && (await liveRunIds(workspace)).length === 0)
    run = await checkpointInterrupted(workspace, run.id);
  const attempts = (number === undefined ? run.attempts : [findAttempt(run, number)]).filter(
    ({ after }) => after,
  );
  const [first, last] = [attempts[0], attempts.at(-1)];
  if (!first || !last) {
    if (number === undefined) return;
    throw new RalphError(
      'usage',
      `Attempt ${number} has no checkpoint yet. Try again when nothing is running in this folder.`,
    );
  }

  // Up to the last agent call, and only in the files that an agent changed.
  const paths = new Set(attempts.flatMap(({ changes }) => pathsOf(changes)));
  const edits = run.ledger
    .slice(first.start.ledgerLength, last.after!.ledgerLength)
    .map((edit) => ({ ...edit, changes: edit.changes.filter(({ path }) => paths.has(path)) }));
  const checkpoints = await checkpointsOf(workspace, run.id);
  const range = { fromId: first.start.checkpointId, toId: last.after!.id, edits };
  printExactly(await patchOf(checkpoints, range, MAX_DIFF_MEBIBYTES).finally(() => checkpoints.close()));
}

export async function log(
  given: number | undefined,
  options: RunOption & { full?: boolean; prompt?: boolean; agent?: boolean },
): Promise<void> {
  const workspace = await openWorkspace('.');
  const run = await loadRun(workspace, options.run);
  const number = given ?? run.attempts.length;
  const attempt = number === 0 ? undefined : findAttempt(run, number);
  const folder = logFolder(workspace, run.id);

  if (options.prompt || options.agent) {
    if (!attempt) throw new RalphError('usage', 'The baseline makes no agent call.');
    return printFile(join(folder, (options.prompt ? promptLog : activityLog)(attempt.number)));
  }
  const verdicts = (attempt ? attempt.verification : run.lanes[0]?.baseline)?.verdicts ?? [];
  if (verdicts.length === 0)
    print(
      `There is no verdict yet.${attempt ? ` "ralph-loop log ${number} --agent" shows what the agent did.` : ''}`,
    );
  for (const verdict of verdicts) {
    print(verdictLine(verdict));
    if (options.full && verdict.log) await printFile(join(folder, verdict.log));
    else if (verdict.feedback) print(verdict.feedback.trimEnd());
    if (verdict.log) print(`Full log: ${join(folder, verdict.log)}\n`);
  }
}

export async function doctor(): Promise<void> {
  print((await diagnose(resolve('.'))).text.trimEnd());
}

export async function digest(
  file: string,
  options: { command: string; exitCode: number; root?: string },
): Promise<void> {
  const info = await stat(file).catch(ignoreMissing);
  if (!info || info.isDirectory()) throw new RalphError('usage', `There is no log file ${file}.`);
  const { kind, needsHuman, signature, summary, failures, tests } = await digestFile(file, {
    ...options,
    root: options.root ?? resolve('.'),
  });
  printJson({ kind, needsHuman, signature, summary, failures, tests });
}

async function printFile(file: string): Promise<void> {
  const harmless = async function* (chunks: AsyncIterable<string>): AsyncIterable<string> {
    for await (const chunk of chunks) yield process.stdout.isTTY ? inert(chunk) : chunk;
  };
  await pipeline(createReadStream(file, 'utf8'), harmless, process.stdout, { end: false });
}

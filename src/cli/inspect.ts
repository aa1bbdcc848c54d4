import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { digestFile } from '../digest/digest.ts';
import { ignoreMissing, messageOf, RalphError } from '../errors.ts';
import { activityLog, promptLog } from '../loop/queries.ts';
import { describeAttempt, describeVerification } from '../report/attempt.ts';
import { diagnose } from '../report/doctor.ts';
import { joinFacts } from '../report/format.ts';
import { describePhase, describeSpent, headline, titleOf } from '../report/job.ts';
import { jobAsJson } from '../report/json.ts';
import { attemptsOf, endingOf, findAttempt, listJobIds, liveJobIds, loadJob, spentOf } from '../runs/job.ts';
import { checkpointInterrupted } from '../runs/revert.ts';
import { checkpointsOf } from '../runs/session.ts';
import { logFolder, openWorkspace } from '../runs/workspace.ts';
import type { RunOption } from './options.ts';
import { inert, print, printExactly, printJson } from './output.ts';
import { verdictLine } from './progress.ts';
import { describeOutcome } from './summary.ts';

const MAX_DIFF_MEBIBYTES = 256;

export async function status(options: RunOption & { json?: boolean }): Promise<void> {
  const workspace = await openWorkspace('.');
  const liveIds = await liveJobIds(workspace);
  const job = await loadJob(workspace, options.run);
  const live = liveIds.includes(job.id) && !endingOf(job);
  if (options.json) return printJson(jobAsJson(job, live));

  print(`Run ${job.id}: ${titleOf(job)}`);
  const baseline = job.runs[0]?.baseline;
  if (baseline?.finished) print(`Baseline: ${describeVerification(baseline)}`);
  for (const { number, run, attempt } of attemptsOf(job)) {
    const unfinished = live ? describePhase(run, Date.now()) : 'interrupted';
    print(
      `Attempt ${number}: ${joinFacts([run.plan.task?.title, attempt.after ? describeAttempt(attempt) : unfinished])}`,
    );
  }
  const waiting = live && job.runs.at(-1)?.waiting;
  if (waiting) print(`${describePhase(job.runs.at(-1)!, Date.now())}. ${waiting.why}`);
  print(describeOutcome(job, live));
}

export async function listRuns(): Promise<void> {
  const workspace = await openWorkspace('.');
  const live = await liveJobIds(workspace);
  for (const id of await listJobIds(workspace)) {
    const line = await loadJob(workspace, id).then(
      (job) =>
        joinFacts([
          headline(endingOf(job), live.includes(id)),
          titleOf(job),
          describeSpent(spentOf(job)),
          job.worktree?.closed === null && 'worktree open',
        ]),
      messageOf,
    );
    print(`${id}  ${line}`);
  }
}

export async function diff(number: number | undefined, options: RunOption): Promise<void> {
  const workspace = await openWorkspace('.');
  let job = await loadJob(workspace, options.run);
  const live = (await liveJobIds(workspace)).length > 0;
  if (!live && !job.worktree?.closed && attemptsOf(job).at(-1)?.attempt.after === null)
    job = await checkpointInterrupted(workspace, job.id);
  const chosen = number === undefined ? attemptsOf(job) : [findAttempt(job, number)];
  const attempts = chosen.map(({ attempt }) => attempt).filter(({ after }) => after);
  if (number !== undefined && attempts.length === 0) {
    throw new RalphError(
      'usage',
      `Attempt ${number} has no checkpoint yet. Try again when nothing is running in this folder.`,
    );
  }
  const paths = attempts.flatMap(({ changes }) => changes.map(({ path }) => path));
  if (paths.length === 0) return;

  const checkpoints = await checkpointsOf(workspace, job.id);
  printExactly(
    await checkpoints
      .patch(attempts[0]!.before.id, attempts.at(-1)!.after!.id, paths, MAX_DIFF_MEBIBYTES)
      .finally(() => checkpoints.close()),
  );
}

export async function log(
  given: number | undefined,
  options: RunOption & { full?: boolean; prompt?: boolean; agent?: boolean },
): Promise<void> {
  const workspace = await openWorkspace('.');
  const job = await loadJob(workspace, options.run);
  const number = given ?? attemptsOf(job).length;
  const { run, attempt } = number === 0 ? { run: job.runs[0], attempt: undefined } : findAttempt(job, number);
  if (!run) throw new RalphError('usage', `Run ${job.id} has not begun.`);
  const folder = logFolder(workspace, run.id);

  if (options.prompt || options.agent) {
    if (!attempt) throw new RalphError('usage', 'The baseline makes no agent call.');
    return printFile(join(folder, (options.prompt ? promptLog : activityLog)(attempt.number)));
  }
  const verdicts = (attempt ? attempt.verification : run.baseline)?.verdicts ?? [];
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

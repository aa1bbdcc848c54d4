import * as vscode from 'vscode';
import { latestVerification, tampering } from '../../loop/queries.ts';
import type { Amendments } from '../../loop/plan.ts';
import { addNote, stopJob, tellJob } from '../../runs/control.ts';
import { endingOf, rootOf } from '../../runs/job.ts';
import { oneLine, someOf } from '../../text.ts';
import { can, isOutOfBudget } from '../abilities.ts';
import { askFirst, notify, running } from '../ask.ts';
import { builtinAgent } from '../language-model.ts';
import { launch } from '../launch.ts';
import { loadLoop } from '../load.ts';
import { largerBudget } from '../next-steps.ts';
import { plain } from '../plain.ts';
import { agentPreferences, alwaysAllow } from '../settings.ts';
import { offerToSave } from '../unsaved.ts';
import type { JobCommand, Target } from './target.ts';

export const CONTROL_COMMANDS: Record<string, JobCommand> = {
  'ralph.stop': { needs: ['stop'], run: (target) => (target.view.live ? stop(target) : endHold(target)) },
  'ralph.pause': {
    needs: ['pause'],
    run: ({ view, jobId }) => tellJob(view.workspace, jobId, { type: 'pause' }),
  },
  'ralph.retryNow': {
    needs: ['retry'],
    run: ({ view, jobId }) => tellJob(view.workspace, jobId, { type: 'retry_now' }),
  },
  'ralph.resume': { needs: ['resume', 'extend'], run: (target) => resume(target) },
  'ralph.continueWithMore': { needs: ['extend'], run: (target) => resume(target) },
  'ralph.addNote': { needs: ['note'], run: note },
  'ralph.answer': { needs: ['answer'], run: answer },
  'ralph.allow': { needs: ['permit'], run: allow },
  'ralph.reviewProtected': { needs: ['accept'], run: reviewProtected },
  'ralph.acceptProtected': { needs: ['accept'], run: (target) => resume(target, { acceptChanges: true }) },
};

/** Resolves once no process of the job is left. Until then it shows as stopping. */
export async function stop({ model, view, jobId }: Target): Promise<void> {
  if (!view.live) return;
  model.markStopping(view, true);
  try {
    await stopJob(view.workspace, jobId);
    await model.refresh();
  } finally {
    model.markStopping(view, false);
  }
}

export async function resume({ model, view }: Target, amendments: Amendments = {}): Promise<void> {
  const { workspace, job } = view;
  if (!(await offerToSave(rootOf(workspace, job), 'the run goes on'))) return;
  const { allow: allowed, bypassPermissions } = agentPreferences();
  const all = {
    ...amendments,
    budget: isOutOfBudget(endingOf(job)) ? largerBudget(job) : undefined,
    allow: [...allowed, ...(amendments.allow ?? [])],
    bypassPermissions,
  };
  const { resumeJob } = await loadLoop();
  await launch(model, workspace, (host) => resumeJob(workspace, job, all, host));
}

/** Resumes with Stop already pressed, which records the ending and runs nothing. */
async function endHold({ view: { workspace, job } }: Target): Promise<void> {
  const { resumeJob } = await loadLoop();
  const { finished } = await resumeJob(workspace, job, {}, { signal: AbortSignal.abort(), builtinAgent });
  await finished;
}

async function note({ view, jobId }: Target): Promise<void> {
  const text = await vscode.window.showInputBox({
    title: 'Add a Note',
    prompt: 'The agent reads it in its next prompt.',
    placeHolder: 'Leave the public API as it is',
    ignoreFocusOut: true,
  });
  if (text?.trim()) await addNote(view.workspace, jobId, { text });
}

async function answer(target: Target): Promise<void> {
  const { workspace, job } = target.view;
  const question = endingOf(job)!.message;
  const text = await vscode.window.showInputBox({
    title: 'Answer the Agent',
    prompt: plain(question),
    placeHolder: 'Your answer',
    ignoreFocusOut: true,
  });
  if (!text?.trim()) return;
  await addNote(workspace, job.id, { text: `${text} (in answer to: ${oneLine(question, 300)})` });
  await resume(target);
}

/** Allows one rule, or all that the last attempt was denied. */
async function allow(target: Target, rule?: string): Promise<void> {
  const { view } = target;
  const denials = view.job.runs.at(-1)?.attempts.at(-1)?.call?.denials ?? [];
  const rules = rule === undefined ? [...new Set(denials.map((denial) => denial.rule))] : [rule];
  const goesOn = view.live || can(view, 'resume');
  const effect = view.live
    ? 'The current attempt is stopped, with its edits kept, and the run goes on.'
    : 'The run then goes on.';
  const choice = await askFirst(
    'Allow the agent to do this?',
    rules.join('\n') + (goesOn ? `\n\n${effect}` : ''),
    ...(goesOn ? ['Allow in This Run', 'Always Allow'] : ['Always Allow']),
  );
  if (choice === 'Always Allow') await alwaysAllow(rules);
  if (!choice || !goesOn) return;
  await stop(target);
  if (can(view, 'resume')) await resume(target, { allow: rules });
}

async function reviewProtected({ view, jobId }: Target): Promise<void> {
  const run = view.job.runs.at(-1)!;
  const { failures = [], failureCount = 0 } = tampering(latestVerification(run)) ?? {};
  const names = [...new Set(failures.map(({ file, name }) => file ?? name))];
  const [path] = names;
  if (failureCount === 1 && run.touched.has(path!)) await running('ralph.openFileDiff', { jobId, path })();
  else await running('ralph.showChanges', { jobId })();

  notify('Warning', `The checks rely on what the agent changed: ${someOf(names)}. Are these changes right?`, {
    'Accept and Continue': running('ralph.acceptProtected', { jobId }),
    'Have Them Restored': running('ralph.resume', { jobId }),
  });
}

import * as vscode from 'vscode';
import { addNote, stopRun, tellRun } from '../../engine/control.ts';
import { rootOf } from '../../engine/runs.ts';
import type { resumeRun } from '../../engine/start.ts';
import { can } from '../../view/abilities.ts';
import { deniedRules, largerBudget } from '../../view/next-steps.ts';
import { askFirst } from '../ask.ts';
import { builtinAgent } from '../language-model.ts';
import { launch } from '../launch.ts';
import { loadLoop } from '../load.ts';
import { plain } from '../plain.ts';
import { agentPreferences, alwaysAllow } from '../settings.ts';
import { offerToSave } from '../unsaved.ts';
import type { RunCommand, Target } from './target.ts';

export const CONTROL_COMMANDS: Record<string, RunCommand> = {
  'ralph.stop': { needs: ['stop'], perform: (target) => (target.view.live ? stop(target) : endHold(target)) },
  'ralph.pause': {
    needs: ['pause'],
    perform: ({ view, runId }) => tellRun(view.workspace, runId, 'pause'),
  },
  'ralph.retryNow': {
    needs: ['retry'],
    perform: ({ view, runId }) => tellRun(view.workspace, runId, 'retry_now'),
  },
  'ralph.resume': { needs: ['resume', 'extend'], perform: (target) => resume(target) },
  'ralph.continueWithMore': { needs: ['extend'], perform: (target) => resume(target) },
  'ralph.addNote': { needs: ['note'], perform: note },
  'ralph.answer': { needs: ['answer'], perform: answer },
  'ralph.allow': { needs: ['permit'], perform: allow },
};

/** Resolves once no process of the run is left. Until then it shows as stopping. */
export async function stop({ model, view, runId }: Target): Promise<void> {
  if (!view.live) return;
  model.markStopping(view, true);
  try {
    await stopRun(view.workspace, runId);
    await model.refresh();
  } finally {
    model.markStopping(view, false);
  }
}

export async function resume(
  { model, view }: Target,
  amendments: Parameters<typeof resumeRun>[2] = {},
): Promise<void> {
  const { workspace, run } = view;
  if (!(await offerToSave(rootOf(workspace, run), 'the run goes on'))) return;
  const { allow: allowed, bypassPermissions } = agentPreferences();
  const all = {
    ...amendments,
    budget: can(view, 'extend') ? largerBudget(run) : undefined,
    allow: [...allowed, ...(amendments.allow ?? [])],
    bypassPermissions,
  };
  const loop = await loadLoop();
  await launch(model, workspace, (host) => loop.resumeRun(workspace, run, all, host));
}

/** Resumes with Stop already pressed, which records the ending and runs nothing. */
async function endHold({ view: { workspace, run } }: Target): Promise<void> {
  const loop = await loadLoop();
  const { finished } = await loop.resumeRun(
    workspace,
    run,
    {},
    { signal: AbortSignal.abort(), builtinAgent },
  );
  await finished;
}

async function note({ view, runId }: Target): Promise<void> {
  const text = await vscode.window.showInputBox({
    title: 'Add a Note',
    prompt: 'The agent reads it in its next prompt.',
    placeHolder: 'Leave the public API as it is',
    ignoreFocusOut: true,
  });
  if (text?.trim()) await addNote(view.workspace, runId, { text });
}

async function answer(target: Target): Promise<void> {
  const { workspace, run } = target.view;
  const question = run.ending!.message;
  const text = await vscode.window.showInputBox({
    title: 'Answer the Agent',
    prompt: plain(question),
    placeHolder: 'Your answer',
    ignoreFocusOut: true,
  });
  if (!text?.trim()) return;
  await addNote(workspace, run.id, { text });
  await resume(target);
}

/** Allows one rule, or all that the last attempt was denied. */
async function allow(target: Target, rule?: string): Promise<void> {
  const { view } = target;
  const rules = rule === undefined ? deniedRules(view.run) : [rule];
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
  await target.model.refresh();
  if (can(view, 'resume')) await resume(target, { allow: rules });
}

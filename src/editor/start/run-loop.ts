import * as vscode from 'vscode';
import { startRun } from '../../engine/start.ts';
import { RalphError } from '../../errors.ts';
import type { RunPlan } from '../../run/plan.ts';
import { launch } from '../launch.ts';
import type { RunsModel } from '../model.ts';
import { offerToSave } from '../unsaved.ts';
import { type Draft, newDraft, planDraft } from './draft.ts';
import { chooseFolder } from './folder.ts';
import { askForGoal } from './goal-box.ts';
import { pickGoal } from './goals.ts';
import { askForCheck, changeOption, pickAgent } from './options.ts';
import { explainSetupError } from './setup-errors.ts';

/** Where in the editor a run is started from, and what that says about its goal. */
export interface Origin {
  uri: vscode.Uri;
  fill(draft: Draft): Partial<Draft>;
}

/** "Ralph: Run Loop". */
export async function askAndRun(model: RunsModel, origin?: Origin): Promise<void> {
  const folder = await chooseFolder(origin?.uri);
  if (!folder) return;
  try {
    const workspace = await model.open(folder);
    // The box is filled in from ralph.json, so that one is asked about first.
    if (!(await offerToSave(workspace.root, 'the run', isConfig))) return;
    const draft = await newDraft(folder, workspace);
    if (origin) Object.assign(draft, { goal: '', file: undefined }, origin.fill(draft));

    if (!(await editDraft(draft, model))) return;
    if (!(await offerToSave(workspace.root, 'the run', (path) => !isConfig(path)))) return;
    const plan = await completePlan(draft);
    if (!plan) return;
    // The marks of an earlier run would soon be out of date.
    model.select(undefined);
    const runId = await launch(model, workspace, (host) => startRun(workspace, plan, host));
    if (runId) await vscode.commands.executeCommand('ralph.reveal', { runId });
  } catch (error) {
    await explainSetupError(error, folder);
  }
}

/** False if the user cancels. */
async function editDraft(draft: Draft, model: RunsModel): Promise<boolean> {
  for (;;) {
    const answer = await askForGoal(draft);
    if (answer === 'goals') await pickGoal(draft, model);
    else if (answer === 'options') await changeOption(draft, model);
    else return answer === 'start';
  }
}

/** Asks for what could not be detected. Gives nothing if the user cancels. */
async function completePlan(draft: Draft): Promise<RunPlan | undefined> {
  try {
    return await planDraft(draft);
  } catch (error) {
    const code = error instanceof RalphError && error.code;
    if (code === 'no_checks') {
      const check = await askForCheck(
        'There is no check to run. Enter a command that exits with 0 only when the work is done, or add "verify" to ralph.json.',
      );
      draft.choices.verify = check && [check];
      return check && completePlan(draft);
    }
    if (code !== 'no_agent' || draft.choices.agents) throw error;
    if ((await vscode.lm.selectChatModels()).length === 0) {
      throw new RalphError(
        'no_agent',
        'No coding agent was found. Install one (for Claude Code: npm install -g @anthropic-ai/claude-code), sign in to a model provider such as Copilot, or name your own agent in ralph.json.',
      );
    }
    await pickAgent(draft, 'No agent CLI was found. Which model should Ralph use?');
    return draft.choices.agents && completePlan(draft);
  }
}

function isConfig(path: string): boolean {
  return path.toLowerCase() === 'ralph.json';
}

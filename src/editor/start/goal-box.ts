import * as vscode from 'vscode';
import { messageOf, RalphError } from '../../errors.ts';
import { oneLine } from '../../text.ts';
import { describePlan } from '../../view/plan.ts';
import { plain } from '../plain.ts';
import { type Draft, planDraft } from './draft.ts';

export type BoxAnswer = 'start' | 'goals' | 'options';

const BUTTONS = [
  {
    answer: 'goals',
    iconPath: new vscode.ThemeIcon('history'),
    tooltip: 'Recent Goals, Goal Files and Task Lists',
  },
  {
    answer: 'options',
    iconPath: new vscode.ThemeIcon('settings-gear'),
    tooltip: 'Agent, Checks, Budget and More',
  },
] as const;

const LINKS = `[Change…](${linkTo('options')}) · [Other Goals…](${linkTo('goals')})`;

let answerOpenBox: ((answer: BoxAnswer) => void) | undefined;

/** What the links in the box run. */
export function followBoxLink(answer: BoxAnswer): void {
  if (BUTTONS.some((button) => button.answer === answer)) answerOpenBox?.(answer);
}

/**
 * Asks for the goal, and puts it in the draft. This is an input box, and not a list that filters as one types,
 * so that Enter always means the text in it.
 */
export function askForGoal(draft: Draft): Promise<BoxAnswer | undefined> {
  const box = vscode.window.createInputBox();
  // The box holds one line. A longer goal is kept whole unless it is edited.
  const shown = draft.goal.replace(/\s*\n\s*/g, ' ');
  box.title = plain(`Ralph: Run Loop${draft.excerpt ? ` on ${draft.excerpt.place}` : ''}`);
  box.value = shown;
  box.placeholder = placeholderOf(draft);
  box.prompt = LINKS;
  box.buttons = BUTTONS;
  box.ignoreFocusOut = true;
  box.show();
  void describeDraft(draft).then((text) => (box.prompt = `${plain(text)} ${LINKS}`));

  return new Promise<BoxAnswer | undefined>((resolve) => {
    answerOpenBox = resolve;
    box.onDidAccept(() => resolve('start'));
    box.onDidTriggerButton((button) => resolve(BUTTONS.find((each) => each === button)?.answer));
    box.onDidHide(() => resolve(undefined));
  }).finally(() => {
    if (box.value !== shown) draft.goal = box.value;
    box.dispose();
  });
}

function placeholderOf({ file, excerpt }: Draft): string {
  if (file?.tasks) return `Enter works through ${file.tasks}. Or type another goal`;
  if (file?.goalFile) return `Enter uses the goal in ${file.goalFile}. Or type another goal`;
  return excerpt
    ? 'The goal: what should change in this code?'
    : 'Type a goal, or leave this empty to make the checks pass';
}

async function describeDraft(draft: Draft): Promise<string> {
  try {
    const plan = await planDraft(draft);
    const { worktree } = plan;
    return [
      ...describePlan(plan).map(([label, value]) => `${label}: ${oneLine(value, 300)}.`),
      worktree && `In a worktree${worktree.setup ? `, set up with ${worktree.setup}` : ''}.`,
      plan.review && 'Pauses after each attempt.',
      plan.preferences.bypassPermissions && "The agent's permissions are bypassed.",
    ]
      .filter(Boolean)
      .join(' ');
  } catch (error) {
    const code = error instanceof RalphError && error.code;
    if (code === 'no_checks') return 'Ralph found no checks in this folder, and asks for one next.';
    return code === 'no_agent' ? 'Ralph found no agent CLI.' : oneLine(messageOf(error), 300);
  }
}

function linkTo(answer: BoxAnswer): string {
  return `command:ralph.followBoxLink?${encodeURIComponent(JSON.stringify([answer]))}`;
}

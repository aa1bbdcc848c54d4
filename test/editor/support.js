import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../support/files.js';

export const GOAL_BOX = /Ralph: Run Loop/;

/** Runs "Ralph: Run Loop", and accepts `goal` or else what is in the box. Gives the sidebar's tree. */
export async function runLoop(window, goal) {
  await openGoalBox(window);
  return acceptGoal(window, goal);
}

/** Gives the text in the box. */
export async function openGoalBox(window) {
  await window.runCommand('Ralph: Run Loop');
  return goalBox(window);
}

export async function goalBox(window) {
  await window.quickInput.widget.getByText('Other Goals…').waitFor();
  return window.quickInput.input.inputValue();
}

export async function acceptGoal(window, goal) {
  await goalBox(window);
  await window.quickInput.answer(GOAL_BOX, goal);
  return window.tree();
}

/** Follows the link "Change…" in the goal box, and picks an entry. */
export async function changeOption(window, label) {
  await window.quickInput.widget.getByText('Change…').click();
  await window.quickInput.pick(label);
}

export async function showRalph(window) {
  await window.showSideBar('Ralph');
  return window.tree();
}

/** Waits until the newest run's row has this headline. */
export function standsAt(tree, headline) {
  return eventually(async () => {
    const [run] = await tree.rows();
    return run?.description.startsWith(headline) && run;
  }, `the run is "${headline}"`);
}

/** Lets an agent that waits in `until(name)` go on. */
export const release = (agent, name) => writeFileSync(join(agent.folder, name), '');

export const clearNotifications = (window) => window.runCommand('Notifications: Clear All Notifications');

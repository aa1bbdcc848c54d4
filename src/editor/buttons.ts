import { type Action, nextSteps } from '../view/next-steps.ts';
import type { RunView } from './folder-runs.ts';
import type { Selection } from './selection.ts';

export interface Button {
  title: string;
  detail?: string;
  icon: string;
  command: string;
  selection: Selection;
}

const LOOKS: Record<Action, [icon: string, command: string]> = {
  retry: ['debug-restart', 'ralph.retryNow'],
  answer: ['comment', 'ralph.answer'],
  accept: ['check', 'ralph.accept'],
  reject: ['close', 'ralph.reject'],
  allow: ['unlock', 'ralph.allow'],
  resume: ['debug-continue', 'ralph.resume'],
  extend: ['debug-continue', 'ralph.continueWithMore'],
  revert_and_retry: ['debug-restart', 'ralph.revertAndRetry'],
  stop: ['debug-stop', 'ralph.stop'],
  revert: ['star-full', 'ralph.revert'],
  show_changes: ['diff-multiple', 'ralph.showChanges'],
  apply: ['git-merge', 'ralph.applyWorktree'],
  keep: ['git-branch', 'ralph.keepWorktree'],
  discard: ['trash', 'ralph.discardWorktree'],
  undo: ['redo', 'ralph.undoRevert'],
};

/** A run's next steps, as the tree lists them and notifications offer them. */
export function nextButtons(view: RunView): Button[] {
  return nextSteps(view).map(({ action, title, detail, attempt }) => {
    const [icon, command] = LOOKS[action];
    return { title, detail, icon, command, selection: { ...asItStands(view), attempt } };
  });
}

/** For a button that outlives the state that it was made for, and must then do nothing. */
export const asItStands = ({ run }: RunView): Selection => ({ runId: run.id, revision: run.revision });

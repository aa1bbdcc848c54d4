import { attemptsOf } from '../../runs/job.ts';
import type { Place } from '../../webview/protocol.ts';
import { can } from '../abilities.ts';
import type { JobView } from '../model.ts';
import { type NextStep, nextSteps } from '../next-steps.ts';

/** The buttons of a page. The page names one by its title, and so can run no other command. */
export function actionsAt(view: JobView, selection: Place): NextStep[] {
  const step = (title: string, icon: string, command: string): NextStep => ({
    title,
    icon,
    command,
    selection,
  });
  const showChanges = step('Show Changes', 'diff-multiple', 'ralph.showChanges');
  const attempts = attemptsOf(view.job).filter(({ number }) => number === (selection.attempt ?? number));
  const changes = attempts.some(({ attempt }) => attempt.changes.length > 0) ? [showChanges] : [];

  if (selection.attempt !== undefined) {
    const revertible = can(view, 'revert') && attempts.every(({ attempt }) => attempt.after);
    return revertible ? [...changes, step('Revert to Here', 'discard', 'ralph.revert')] : changes;
  }
  return [
    ...nextSteps(view).filter(({ command }) => command !== showChanges.command),
    ...(view.live && can(view, 'stop') ? [step('Stop', 'debug-stop', 'ralph.stop')] : []),
    ...changes,
  ];
}

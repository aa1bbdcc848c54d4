import { can } from '../../view/abilities.ts';
import type { Place } from '../../webview/protocol.ts';
import { type Button, nextButtons } from '../buttons.ts';
import type { RunView } from '../folder-runs.ts';

/** The buttons of a page. The page names one by its title, and so can run no other command. */
export function actionsAt(view: RunView, selection: Place): Button[] {
  const step = (title: string, icon: string, command: string): Button => ({
    title,
    icon,
    command,
    selection,
  });
  const showChanges = step('Show Changes', 'diff-multiple', 'ralph.showChanges');
  const attempts = view.run.attempts.filter(({ number }) => number === (selection.attempt ?? number));
  const changes = attempts.some((attempt) => attempt.changes.length > 0) ? [showChanges] : [];

  if (selection.attempt !== undefined) {
    const revertible = can(view, 'revert') && attempts.every((attempt) => attempt.after);
    return revertible ? [...changes, step('Revert to Here', 'discard', 'ralph.revert')] : changes;
  }
  return [
    ...nextButtons(view).filter(({ command }) => command !== showChanges.command),
    ...(view.live && can(view, 'stop') ? [step('Stop', 'debug-stop', 'ralph.stop')] : []),
    ...changes,
  ];
}

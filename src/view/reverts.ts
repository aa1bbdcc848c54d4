import type { Applied } from '../edits/apply.ts';
import type { Question, Reverted } from '../edits/revert.ts';
import { plural, someOf } from '../text.ts';

export const QUESTIONS: Record<Question['about'], string> = {
  edits: 'These files hold edits that the run did not make',
  doubts: 'The run changed these too, and so may you or your programs have',
};

export function describeSkipped({ skipped }: Reverted): string {
  return skipped.length > 0
    ? `Left alone: ${someOf(skipped.map(({ path, why }) => `${path} (${why})`))}.`
    : '';
}

export function describeApplied({ applied, conflicts, remarks }: Applied): string {
  const files = someOf(conflicts, conflicts.length, 50);
  if (!applied) return `Nothing was applied, because these conflict with your own changes: ${files}.`;
  const marked = conflicts.length > 0 ? [`Settle the conflicts in ${files}.`] : [];
  return [`Applied ${plural(applied.length, 'file')} to the workspace.`, ...marked, ...remarks].join(' ');
}

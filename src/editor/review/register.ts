import type * as vscode from 'vscode';
import { registerCommand } from '../errors.ts';
import type { RunsModel } from '../model.ts';
import type { Selection } from '../selection.ts';
import { showReviewed } from './badges.ts';
import { registerComments } from './comments.ts';
import { decorateEditors } from './decorations.ts';
import { type DiffRequest, Diffs, trackPages } from './diffs.ts';
import { registerHover } from './hover.ts';
import { revertChange, revertShownFile, type Target } from './revert.ts';
import { Review } from './review.ts';
import { stepAttempt, stepChange } from './stepping.ts';
import type { Versions } from './versions.ts';

export function registerReview(context: vscode.ExtensionContext, model: RunsModel): Versions {
  const review = new Review(model);
  const diffs = new Diffs(review);
  context.subscriptions.push(
    review,
    decorateEditors(review, context.extensionUri),
    showReviewed(review),
    registerHover(review),
    registerComments(model),
    trackPages(diffs),

    registerCommand('ralph.openFileDiff', (request: DiffRequest) => diffs.openFile(request)),
    registerCommand('ralph.showChanges', (request?: DiffRequest) => diffs.openAll(request)),
    registerCommand('ralph.compareAttempts', (selection?: Selection) => diffs.compare(selection)),
    registerCommand('ralph.nextFiles', () => diffs.turnPage(1)),
    registerCommand('ralph.previousFiles', () => diffs.turnPage(-1)),
    registerCommand('ralph.nextAttempt', () => stepAttempt(review, diffs, 1)),
    registerCommand('ralph.previousAttempt', () => stepAttempt(review, diffs, -1)),
    registerCommand('ralph.nextChange', () => stepChange(review, diffs, 1)),
    registerCommand('ralph.previousChange', () => stepChange(review, diffs, -1)),
    registerCommand('ralph.revertChange', (target: Target) => revertChange(review, target)),
    registerCommand('ralph.revertShownFile', (target: Target) => revertShownFile(review, target)),
    registerCommand('ralph.clearDecorations', () => model.select(undefined)),
  );
  return review.versions;
}

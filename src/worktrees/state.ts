import type { Checkpoint, FileChange } from '../checkpoints/types.ts';
import type { Fold, Stamp } from '../journal/reader.ts';

export interface WorktreeOptions {
  /** The command that makes it runnable. */
  setup: string | null;
  /** Globs of ignored files to copy in. */
  copy: string[];
}

export interface WorktreePlan extends WorktreeOptions {
  /** The top of the worktree. */
  folder: string;
  /** The workspace's counterpart inside it. */
  root: string;
  branch: string;
}

export type WorktreeOutcome = 'applied' | 'kept' | 'discarded';

export interface WorktreeState extends WorktreePlan {
  stage: 'planned' | 'filled' | 'ready';
  /** Its last checkpoint, so that even a discarded worktree can still be applied. */
  final: Checkpoint | null;
  /** What applying it did to the workspace, while that can be undone. */
  applied: { fromId: string; changes: FileChange[] } | null;
  closed: WorktreeOutcome | null;
}

export type WorktreeEvent =
  | { type: 'worktree_planned'; plan: WorktreePlan }
  | { type: 'worktree_filled' | 'worktree_ready' | 'apply_undone' }
  | { type: 'worktree_checkpointed'; final: Checkpoint }
  | { type: 'apply_started' | 'apply_finished'; fromId: string; changes: FileChange[] }
  | { type: 'worktree_closed'; outcome: WorktreeOutcome };

export const worktreeFold: Fold<WorktreeState, WorktreeEvent> = {
  start(first: WorktreeEvent & Stamp): WorktreeState {
    if (first.type !== 'worktree_planned') throw new Error(`a worktree cannot start with ${first.type}`);
    return { ...first.plan, stage: 'planned', final: null, applied: null, closed: null };
  },

  apply(worktree: WorktreeState, event: WorktreeEvent): void {
    switch (event.type) {
      case 'worktree_filled':
        worktree.stage = 'filled';
        return;
      case 'worktree_ready':
        worktree.stage = 'ready';
        return;
      case 'worktree_checkpointed':
        worktree.final = event.final;
        return;
      case 'apply_started':
      case 'apply_finished':
        worktree.applied = { fromId: event.fromId, changes: event.changes };
        return;
      case 'apply_undone':
        worktree.applied = null;
        if (worktree.closed === 'applied') worktree.closed = 'discarded';
        return;
      case 'worktree_closed':
        worktree.closed = event.outcome;
        return;
      default:
        throw new Error(`unexpected event ${event.type}`);
    }
  },
};

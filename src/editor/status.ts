import { describePhase, headline, isPause } from '../report/job.ts';
import { endingOf, isReverted } from '../runs/job.ts';
import type { JobView } from './model.ts';

/** A codicon, and a theme colour. */
export type Icon = readonly [id: string, color?: string];

export const ICONS = {
  working: ['loading~spin'],
  passed: ['pass', 'testing.iconPassed'],
  failed: ['error', 'testing.iconFailed'],
  warning: ['warning', 'list.warningForeground'],
  skipped: ['circle-slash', 'testing.iconSkipped'],
  pending: ['circle-large', 'testing.iconUnset'],
} as const satisfies Record<string, Icon>;

export interface Status {
  /** A word or two, such as "Running" or "Needs you". */
  headline: string;
  icon: Icon;
  tone: 'working' | 'good' | 'neutral' | 'bad' | 'attention';
}

/** How a job stands. It is live until its last process is dead, even if its ending is already recorded. */
export function statusOf(view: JobView): Status {
  const { job, live, stopping } = view;
  const run = job.runs.at(-1);
  if (live) {
    const waiting = !stopping && run?.waiting;
    const word = stopping ? 'Stopping…' : run?.pauseRequested ? 'Pausing…' : waiting ? 'Waiting' : 'Running';
    return { headline: word, icon: waiting ? ['watch'] : ICONS.working, tone: 'working' };
  }

  const ending = endingOf(job);
  const as = (icon: Icon, tone: Status['tone']): Status => ({ headline: headline(ending, live), icon, tone });
  if (!ending) return as(['debug-disconnect', 'list.warningForeground'], 'attention');
  if (isPause(ending)) return as(['debug-pause', 'debugIcon.pauseForeground'], 'attention');
  switch (ending.reason) {
    case 'verification_passed':
      if (isReverted(job)) return { headline: 'Passed, then reverted', icon: ['discard'], tone: 'neutral' };
      return as(ICONS.passed, 'good');
    case 'requires_human':
      return as(['question', 'list.warningForeground'], 'attention');
    case 'cancelled':
      return as(['stop-circle'], 'neutral');
    default:
      return as(ICONS.failed, 'bad');
  }
}

/** Why a job that is not live is not. */
export function explainEnding({ job }: JobView): string {
  const ending = endingOf(job);
  if (ending?.cause === 'blocked') return `The agent asks: ${ending.message}`;
  return ending?.message ?? 'Its window or terminal closed. The edits and the spent budget are kept.';
}

/** What a live job is doing now. */
export function phaseOf({ job }: JobView): string {
  const run = job.runs.at(-1);
  if (job.worktree && job.worktree.stage !== 'ready') return 'Setting up the worktree';
  return run ? describePhase(run, Date.now()) : 'Starting';
}

import type { Status } from '../view/status.ts';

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

export const STATUS_ICONS: Record<Status['kind'], Icon> = {
  running: ICONS.working,
  waiting: ['watch'],
  interrupted: ['debug-disconnect', 'list.warningForeground'],
  paused: ['debug-pause', 'debugIcon.pauseForeground'],
  needs_you: ['question', 'list.warningForeground'],
  passed: ICONS.passed,
  reverted: ['discard'],
  stopped: ['stop-circle'],
  failed: ICONS.failed,
};

import type { Verification } from '../../run/state.ts';
import { failureCount } from '../../run/verdicts.ts';
import type { Tone } from '../../webview/protocol.ts';

export function toneOf(verification: Verification | null, isNow: boolean): Tone {
  if (!verification?.finished) return isNow ? 'running' : 'neutral';
  if (verification.passed) return 'passed';
  return failureCount(verification) > 0 ? 'failed' : 'neutral';
}

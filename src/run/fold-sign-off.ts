import type { Recorded, SignOffItem } from './events.ts';
import { openLane } from './queries.ts';
import { keyOf, openItems } from './sign-off.ts';
import type { Run, Verification, Yardstick } from './state.ts';
import { latestVerification, tampering } from './verdicts.ts';

export function applySignOffAnswered(run: Run, { accepted, items }: Recorded<'sign_off_answered'>): void {
  const keys = new Set(items.map(keyOf));
  const unanswered = (all: SignOffItem[]): SignOffItem[] => all.filter((item) => !keys.has(keyOf(item)));
  run[accepted ? 'accepted' : 'rejected'].push(...items);
  run.carried &&= unanswered(run.carried);
  for (const verification of run.lanes.map(latestVerification))
    if (verification?.signOff) verification.signOff = unanswered(verification.signOff);

  const lane = openLane(run);
  const verification = lane && latestVerification(lane);
  if (!verification) return;
  if (!accepted || tampering(verification)) {
    if (lane.attempts.length > 0) lane.mustRecheck = true;
    else lane.baseline = null;
  }
  // With all of it accepted, the yardstick is the user's own as it stands, tests that no longer run included.
  const wasExamined = verification.passed || verification.provenBy || !verification.signOff;
  const isSettled = run.rejected.length + openItems(run).length === 0;
  if (!accepted || !wasExamined || !isSettled || (items.length === 0 && !tampering(verification))) return;
  run.yardstick = lane.yardstick = yardstickAt(verification);
  if (verification.passed && !lane.task) run.unjudged = [];
}

export function yardstickAt({ tree, verdicts, made }: Verification): Yardstick {
  return { treeId: tree.id, verdicts, ...made };
}

import type { Host } from '../run/context.ts';
import type { Event } from '../run/events.ts';
import type { Lane, Run } from '../run/state.ts';
import { currentVerification } from '../run/verdicts.ts';
import { oneLine } from '../text.ts';
import type { Verdict } from '../verify/types.ts';
import { describeAttempt, describeVerdict, describeVerification } from '../view/attempt.ts';
import { formatDuration, joinFacts } from '../view/format.ts';
import { describeFailure } from '../view/handover.ts';
import { noticesOf } from '../view/notices.ts';
import { phaseOf } from '../view/status.ts';
import { inert, tell } from './output.ts';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const REDRAW_MS = 100;
const FAILURES_SHOWN = 3;
/** The events after which there may be a new notice. */
const NOTABLE: Event['type'][] = [
  'notice',
  'workspace_checkpointed',
  'verification_finished',
  'revert_finished',
];
const MARKS: Record<Verdict['status'], string> = { passed: '✓', failed: '✗', skipped: '-', broken: '!' };
/** A line that is too long is cut by the terminal, which alone knows how wide each character is. */
const [WRAP_OFF, WRAP_ON, CLEAR_LINE] = ['\x1b[?7l', '\x1b[?7h', '\r\x1b[K'];

export interface Progress {
  host: Host;
  say: (lines: string[]) => void;
  close(): void;
}

/** Plain lines on stderr for each thing that happens, and on a terminal, a live status line below them. */
export function showProgress(): Progress {
  const interactive = process.stderr.isTTY && process.env.TERM !== 'dumb';
  const told = new Set<string>();
  let current: Run | undefined;
  let titled: Lane | undefined;
  let detail = '';
  let frame = 0;

  const clear = (): unknown => interactive && process.stderr.write(CLEAR_LINE);
  const timer = interactive ? setInterval(redraw, REDRAW_MS) : undefined;

  function redraw(): void {
    const status = joinFacts([current ? phaseOf(current) : 'Starting', detail]);
    process.stderr.write(
      `${CLEAR_LINE}${WRAP_OFF}${SPINNER[frame++ % SPINNER.length]} ${inert(oneLine(status, 300))}${WRAP_ON}`,
    );
  }

  function say(lines: string[]): void {
    if (lines.length === 0) return;
    clear();
    tell(lines.join('\n'));
  }

  return {
    say,
    host: {
      onEvent(event, run) {
        current = run;
        if (event.type === 'agent_step' || event.type === 'usage_reported') return;
        detail = '';
        const lane = run.lanes.at(-1);
        if (run.plan.list && lane && 'lane' in event && lane !== titled)
          say(['', lane.task ? `Task: ${lane.task.title}` : 'All checks']);
        if ('lane' in event) titled = lane;
        const notices = NOTABLE.includes(event.type)
          ? noticesOf(run).filter((notice) => !told.has(notice))
          : [];
        for (const notice of notices) told.add(notice);
        say([...linesFor(event, run), ...notices.map((notice) => `Note: ${notice}`)]);
      },
      onActivity({ kind, text }) {
        detail = kind === 'say' ? text : `${kind} ${text}`;
        if (kind === 'notice') say([`  ${oneLine(text, 300)}`]);
      },
      onCheckpointProgress: (done, all) => void (detail = `${done} of ${all} files`),
    },
    close() {
      clearInterval(timer);
      clear();
    },
  };
}

function linesFor(event: Event, run: Run): string[] {
  const lane = run.lanes.at(-1);
  const attempt = lane?.attempts.at(-1);
  switch (event.type) {
    case 'attempt_started':
      return [`\nAttempt ${event.number}: ${event.agent}`];
    case 'agent_finished': {
      const { error, denials } = event.result;
      const denied = denials.map(
        ({ action, rule }) => `  Denied: ${oneLine(action, 200)} (allow it with --allow ${quoted(rule)})`,
      );
      return error ? [...denied, `  ! ${oneLine(error.message, 500)}`] : denied;
    }
    case 'verification_started':
      return attempt ? (event.recheck ? ['\nChecking the files as they are now'] : []) : ['\nBaseline'];
    case 'swap_started':
      return [`  ${phaseOf(run)}`];
    case 'verdict':
      return verdictLines(event.verdict);
    case 'verification_finished': {
      const verification = currentVerification(lane!);
      return [
        `  = ${attempt?.verification === verification ? describeAttempt(attempt) : describeVerification(verification)}`,
      ];
    }
    case 'wait_started':
      return [
        `Waiting ${formatDuration(event.until - Date.now())}. ${event.why} "ralph-loop resume" tries again now.`,
      ];
    case 'revert_started':
      return [`Reverting the files to ${event.target}.`];
    case 'note_added':
      return [`Note for the agent: ${oneLine(event.note.text, 200)}`];
    default:
      return [];
  }
}

export function verdictLine(verdict: Verdict): string {
  return `${MARKS[verdict.status]} ${oneLine(verdict.name, 100)}: ${describeVerdict(verdict)}`;
}

function verdictLines(verdict: Verdict): string[] {
  const failures = verdict.status === 'passed' ? [] : verdict.failures.slice(0, FAILURES_SHOWN);
  return [`  ${verdictLine(verdict)}`, ...failures.map((failure) => `      ${describeFailure(failure)}`)];
}

/** The user may paste this into a shell, and an agent wrote it. */
export function quoted(text: string): string {
  return `'${text.replaceAll("'", String.raw`'\''`)}'`;
}

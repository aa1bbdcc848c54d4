import type { RunEventBody } from '../loop/events.ts';
import { currentVerification } from '../loop/fold-verification.ts';
import type { RunState } from '../loop/state.ts';
import { describeAttempt, describeVerdict, describeVerification } from '../report/attempt.ts';
import { formatDuration, joinFacts } from '../report/format.ts';
import { describeFailure } from '../report/handover.ts';
import { describePhase, noticesOf } from '../report/job.ts';
import type { Host } from '../runs/drive.ts';
import { oneLine } from '../text.ts';
import type { Verdict } from '../verify/types.ts';
import { inert, tell } from './output.ts';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const REDRAW_MS = 100;
const FAILURES_SHOWN = 3;
const MARKS: Record<Verdict['status'], string> = { passed: '✓', failed: '✗', skipped: '-', broken: '!' };
/** A line that is too long is cut by the terminal, which alone knows how wide each character is. */
const [WRAP_OFF, WRAP_ON, CLEAR_LINE] = ['\x1b[?7l', '\x1b[?7h', '\r\x1b[K'];

export interface Progress {
  host: Host;
  say: (lines: string[]) => void;
  close(): void;
}

/** Plain lines on stderr for each thing that happens, and on a terminal, a live status line below them. */
export function showProgress(earlierRuns: RunState[]): Progress {
  const interactive = process.stderr.isTTY && process.env.TERM !== 'dumb';
  const told = new Set<string>();
  const runs = new Map(earlierRuns.map((run) => [run.id, run]));
  let current: RunState | undefined;
  let detail = '';
  let frame = 0;

  const clear = (): unknown => interactive && process.stderr.write(CLEAR_LINE);
  const timer = interactive ? setInterval(redraw, REDRAW_MS) : undefined;

  function redraw(): void {
    const status = joinFacts([current ? describePhase(current, Date.now()) : 'Starting', detail]);
    process.stderr.write(
      `${CLEAR_LINE}${WRAP_OFF}${SPINNER[frame++ % SPINNER.length]} ${inert(oneLine(status, 300))}${WRAP_ON}`,
    );
  }

  /** As `diff`, `log` and `revert` count them: on through the tasks of a list. */
  function attemptsSoFar(): number {
    return [...runs.values()].reduce((sum, { attempts }) => sum + attempts.length, 0);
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
        if (current?.id !== run.id && run.id.includes('/'))
          say(['', run.plan.task ? `Task: ${run.plan.task.title}` : 'All checks']);
        current = run;
        runs.set(run.id, run);
        if (event.type === 'attempt_started') say([`\nAttempt ${attemptsSoFar()}: ${event.agent}`]);
        if (event.type !== 'agent_step') detail = '';
        const notices = noticesOf(run).filter((notice) => !told.has(notice));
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

function linesFor(event: RunEventBody, run: RunState): string[] {
  const attempt = run.attempts.at(-1);
  switch (event.type) {
    case 'agent_finished': {
      const { error, denials } = event.result;
      const denied = denials.map(
        ({ action, rule }) => `  Denied: ${oneLine(action, 200)} (allow it with --allow ${quoted(rule)})`,
      );
      return error ? [...denied, `  ! ${oneLine(error.message, 500)}`] : denied;
    }
    case 'verification_started':
      return attempt ? (event.recheck ? ['\nChecking the files as they are now'] : []) : ['\nBaseline'];
    case 'verdict':
      return verdictLines(event.verdict);
    case 'verification_finished': {
      const verification = currentVerification(run);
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

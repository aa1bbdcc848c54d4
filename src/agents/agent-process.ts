import { awakeMs } from '../process/clock.ts';
import { type RunningProcess, startProcess } from '../process/run.ts';
import type { ProcessOptions, ProcessResult } from '../process/types.ts';
import { plain, show } from './activity.ts';
import { readLines } from './lines.ts';
import type { AgentError, AgentRequest } from './types.ts';

export interface AgentProcess extends Omit<RunningProcess, 'finished'> {
  /** Resolves when the whole tree is dead, with the first and last lines that it wrote to stderr. */
  finished: Promise<Exit>;
  /** Tells the watch for silence that there was a sign of life. */
  heard(): void;
}

export interface Exit extends ProcessResult {
  stderr: string[];
}

const SILENCE_MS = 60_000;
const STDERR_LINES = 20;
const STDERR_LINE_LENGTH = 4000;

/** Starts an agent in the workspace, under the request's timeout and signal, and says when it goes quiet. */
export function startAgentProcess(
  request: AgentRequest,
  options: Pick<ProcessOptions, 'command' | 'env' | 'input' | 'keepStdinOpen' | 'interruptFirst'>,
  onStderr: (lines: string[]) => void = () => {},
): AgentProcess {
  const { root, timeoutMs, signal } = request;
  const running = startProcess({
    ...options,
    env: { ...options.env, ...request.env },
    cwd: root,
    timeoutMs,
    signal,
  });
  const silence = watchSilence(request);
  let stderr: string[] = [];
  const reading = readLines(running.stderr, STDERR_LINE_LENGTH, (lines) => {
    const telling = lines.filter((line) => line.trim() && !/^\s+at /.test(line));
    stderr = [...stderr, ...telling];
    stderr.splice(STDERR_LINES, Math.max(0, stderr.length - 2 * STDERR_LINES));
    onStderr(lines);
  });
  const finished = Promise.all([running.finished, reading])
    .then(([result]) => ({ ...result, stderr }))
    .finally(silence.stop);
  return { ...running, finished, heard: silence.heard };
}

/** The error for a process that ran out of time, never started, or ended without saying why. */
export function exitError(label: string, exit: Exit, request: AgentRequest): AgentError {
  if (exit.ending === 'timeout') {
    return {
      kind: 'timeout',
      message: `${label} was stopped after ${duration(request.timeoutMs)}, its time limit.`,
    };
  }
  const said = plain(exit.stderr.slice(-10).join('\n'), 2000);
  if (exit.ending === 'not_started' || exit.exitCode === 126 || exit.exitCode === 127) {
    return { kind: 'setup', message: `${label} could not be started. ${exit.error ?? said}` };
  }
  const how =
    exit.exitCode === 0
      ? 'gave no result.'
      : `failed. ${exit.error ?? `Its exit code was ${exit.exitCode}.`}`;
  return { kind: 'crashed', message: `${label} ${how}\n${said}`.trim() };
}

function watchSilence(request: AgentRequest): { heard: () => void; stop: () => void } {
  const patience = Math.min(SILENCE_MS, request.timeoutMs / 2);
  let lastHeard = awakeMs();
  let notices = 0;
  const timer = setInterval(() => {
    const quiet = awakeMs() - lastHeard;
    if (quiet < patience * 2 ** notices) return;
    notices++;
    show(request, 'notice', `The agent has been silent for ${duration(quiet)}.`);
  }, patience / 10);
  return {
    heard() {
      lastHeard = awakeMs();
      notices = 0;
    },
    stop: () => clearInterval(timer),
  };
}

function duration(ms: number): string {
  return ms < 120_000 ? `${Math.ceil(ms / 1000)} s` : `${Math.round(ms / 60_000)} min`;
}

import { mkdtemp, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { awakeTimeout } from '../../process/clock.ts';
import { type Exit, exitError, startAgentProcess } from '../agent-process.ts';
import { classify, kindOf } from '../failures.ts';
import { readLines } from '../lines.ts';
import { type Program, versionOf } from '../locate.ts';
import { permissionsFor } from '../permissions.ts';
import type { Agent, AgentError, AgentRequest, AgentResult } from '../types.ts';
import type { Call, CliAdapter } from './adapter.ts';
import { withLogCopies } from './log-copies.ts';
import { Transcript } from '../transcript.ts';

/** How long an agent that has given its result may take to exit. */
const GRACE_MS = 3000;
/** Longer events are tool results, which Ralph has no use for, and parsing them would block the editor. */
const MAX_EVENT = 4 * 1024 * 1024;
const UNKNOWN_CONVERSATION =
  /no (conversation|session|rollout|previous session)|session not found|invalid session/i;

export function cliAgent(adapter: CliAdapter, program: Program, model: string | undefined): Agent {
  const { label, keyVariables } = adapter;
  const notices = keyVariables
    .filter((name) => process.env[name])
    .slice(0, 1)
    .map((name) => `${name} is set, so ${label} uses it instead of your login. Unset it to use your login.`);
  return { label, hasTextMode: true, notices, call };

  async function call(request: AgentRequest): Promise<AgentResult> {
    const { transcript, exit } = await inScratchFolder(request, (prepared) =>
      run(adapter, program, prepared),
    );
    const error = errorOf(adapter, transcript, exit, request);
    if (request.conversation && error?.kind === 'crashed' && UNKNOWN_CONVERSATION.test(error.message)) {
      transcript.notice('The earlier conversation is gone, so this one starts afresh.');
      return call({ ...request, conversation: undefined });
    }
    if (error?.kind === 'setup') {
      error.message += `\nThis is ${label} ${(await versionOf(program)) ?? 'of unknown version'}, at ${program.path}.`;
    }
    if (exit.exitCode === 0) transcript.done = true;
    return transcript.result(error);
  }

  async function inScratchFolder<T>(request: AgentRequest, work: (call: Call) => Promise<T>): Promise<T> {
    const scratch = await realpath(await mkdtemp(join(tmpdir(), 'ralph-agent-')));
    try {
      const logs = adapter.readsLogCopies ? join(scratch, 'logs') : request.logFolder;
      const prompt = adapter.readsLogCopies ? await withLogCopies(request, logs) : request.prompt;
      return await work({
        request: { ...request, prompt },
        model,
        permissions: permissionsFor(request),
        scratch,
        logs,
      });
    } finally {
      await rm(scratch, { recursive: true, force: true });
    }
  }
}

async function run(
  adapter: CliAdapter,
  program: Program,
  call: Call,
): Promise<{ transcript: Transcript; exit: Exit }> {
  const { request } = call;
  const { args, env, files = {}, prompt = request.prompt } = adapter.launch(call);
  await Promise.all(Object.entries(files).map(([path, content]) => writeFile(path, content)));

  const transcript = new Transcript(request);
  const listener = adapter.listen(transcript, call);
  const running = startAgentProcess(
    request,
    {
      command: { file: program.path, args },
      env: { ...program.env, ...env },
      input: prompt,
      interruptFirst: adapter.interruptFirst,
    },
    (lines) => {
      for (const line of lines) listener.stderr?.(line);
      endIfOver();
    },
  );
  let cancelGrace: (() => void) | undefined;
  function endIfOver(): void {
    if (transcript.done) {
      cancelGrace ??= awakeTimeout(GRACE_MS, () => void running.stop());
      return;
    }
    cancelGrace?.();
    cancelGrace = undefined;
    if (transcript.hopeless || transcript.overBudget) void running.stop();
  }

  try {
    await readLines(running.stdout, MAX_EVENT, (lines) => {
      running.heard();
      transcript.closed = running.isStopping();
      for (const line of lines) listener.event(parseEvent(line));
      endIfOver();
    });
    const exit = await running.finished;
    await listener.end?.(exit.exitCode);
    return { transcript, exit };
  } finally {
    cancelGrace?.();
    await running.stop();
  }
}

function parseEvent(line: string): unknown {
  try {
    return line.startsWith('{') && line.length < MAX_EVENT ? JSON.parse(line) : undefined;
  } catch {
    return undefined;
  }
}

function errorOf(
  adapter: CliAdapter,
  transcript: Transcript,
  exit: Exit,
  request: AgentRequest,
): AgentError | undefined {
  if (request.signal.aborted) return undefined;
  const { failure, retrying, done, message, denials } = transcript;
  if (failure) return classify(failure, adapter);
  if (done) return undefined;
  if (retrying) return classify({ ...retrying, kind: kindOf(retrying) ?? 'overloaded' }, adapter);
  if (exit.ending === 'cancelled' || (exit.exitCode === 0 && (message || denials.length > 0)))
    return undefined;

  const error = exitError(adapter.label, exit, request);
  return (error.kind === 'crashed' && explainedByStderr(adapter, exit.stderr, transcript)) || error;
}

function explainedByStderr(
  adapter: CliAdapter,
  stderr: string[],
  { sessionId }: Transcript,
): AgentError | undefined {
  // Once a session is under way, stderr may also quote its tools.
  const candidates = sessionId ? stderr.slice(-1) : stderr;
  const text = candidates.find((line) => kindOf({ text: line }));
  if (text) return classify({ text }, adapter);
  const printedHelp = candidates.some((line) => /^\s*-h, --help\b/.test(line));
  return printedHelp
    ? classify({ kind: 'setup', text: 'It did not accept its arguments.' }, adapter)
    : undefined;
}

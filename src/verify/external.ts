import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import * as z from 'zod';
import { bundlePath } from '../bundles.ts';
import { pathsOf } from '../checkpoints/content.ts';
import type { Verifier } from '../config/schema.ts';
import { recordLog } from '../digest/digest.ts';
import { messageOf } from '../errors.ts';
import { createMasker } from '../logs/mask.ts';
import { runProcess } from '../process/run.ts';
import { clip } from '../text.ts';
import { DEFAULT_TIMEOUT_SECONDS } from './command.ts';
import { readText } from './files.ts';
import { broken, failed, PASSED } from './outcome.ts';
import type { Outcome, VerifyRequest } from './types.ts';

const LONGEST_REPLY = 2 ** 20;

const answerSchema = z.union([
  z.boolean().transform((passed) => ({ passed, feedback: null })),
  z.object({ passed: z.boolean(), feedback: z.string().nullish() }),
]);

export async function askEndpoint(
  { http, timeoutSeconds = DEFAULT_TIMEOUT_SECONDS }: Extract<Verifier, { http: string }>,
  request: VerifyRequest,
): Promise<Outcome> {
  const timeout = AbortSignal.timeout(Math.ceil(timeoutSeconds * 1000));
  const body = JSON.stringify(describeAttempt(request));
  try {
    const response = await fetch(http, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body,
      // The attempt goes only where the user said.
      redirect: 'manual',
      signal: AbortSignal.any([request.signal, timeout]),
    });
    const reply = await readReply(response);
    if (response.ok) return readAnswer(reply);
    return broken(`The endpoint answered with status ${response.status}. ${clip(reply, 500)}`.trim());
  } catch (error) {
    if (timeout.aborted) return broken(`The endpoint gave no answer within ${timeoutSeconds} s.`);
    const cause = error instanceof Error && error.cause ? error.cause : error;
    return broken(`The endpoint gave no answer: ${messageOf(cause) || 'it could not be reached'}`);
  }
}

export async function askModule(
  { module, timeoutSeconds = DEFAULT_TIMEOUT_SECONDS }: Extract<Verifier, { module: string }>,
  log: string,
  request: VerifyRequest,
): Promise<Outcome> {
  const { root, signal } = request;
  // The answer travels by file, so that the module may print what it likes.
  const folder = await mkdtemp(join(tmpdir(), 'ralph-verifier-'));
  try {
    const answerFile = join(folder, 'answer.json');
    const input = JSON.stringify({ ...describeAttempt(request), root });
    const recorder = await recordLog(join(request.logFolder, log), { root });
    const { exitCode, ending } = await runProcess({
      command: {
        file: process.execPath,
        args: [bundlePath('verifier-module'), resolve(root, module), answerFile],
      },
      cwd: root,
      env: { CI: 'true', ELECTRON_RUN_AS_NODE: '1' },
      input,
      timeoutMs: timeoutSeconds * 1000,
      signal,
      mergeOutput: true,
      onOutput: (chunk) => recorder.write(chunk),
    });
    const { summary } = await recorder.finish({ command: module, exitCode: 1, root });
    const answer = exitCode === 0 ? await readText(answerFile) : null;
    if (answer !== null) return { ...readAnswer(answer), log };
    const how = ending === 'timeout' ? `within ${timeoutSeconds} s` : 'before it ended';
    return { ...broken(`${module} gave no verdict ${how}.\n${summary}`.trim()), log };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** What an endpoint or a module is told. At the baseline there is no message, promise or change. */
function describeAttempt({ attempt }: VerifyRequest): object {
  const mask = createMasker();
  const changedFiles = pathsOf(attempt?.edits.filter(({ ignored }) => !ignored) ?? []);
  const promise = attempt?.tags.promise ?? null;
  return { message: mask(attempt?.message ?? ''), promise: promise && mask(promise), changedFiles };
}

async function readReply(response: Response): Promise<string> {
  let reply = '';
  for await (const text of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
    reply += text;
    if (reply.length > LONGEST_REPLY) throw new Error('its reply is over 1 MB');
  }
  return reply;
}

function readAnswer(text: string): Outcome {
  try {
    const { passed, feedback } = answerSchema.parse(JSON.parse(text));
    return passed ? PASSED : failed(feedback || 'The verifier said no, and gave no reason.');
  } catch {
    return broken(
      `A verdict is true, false or { "passed": boolean, "feedback": string }, but it gave: ${clip(text, 300)}`,
    );
  }
}

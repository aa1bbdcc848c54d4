import { homedir } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod';
import { type Call, type CliAdapter, count, type Listener, option } from './adapter.ts';
import { geminiPolicy } from './gemini-policy.ts';
import { toolTarget, toolUse } from '../tools.ts';
import type { Transcript } from '../transcript.ts';

export const gemini: CliAdapter = {
  label: 'Gemini CLI',
  npmPackage: '@google/gemini-cli',
  signIn: 'Run `gemini` in a terminal and sign in, or correct GEMINI_API_KEY, then resume.',
  keyVariables: [],
  readsLogCopies: true,
  launch(call) {
    const { conversation, preferences, prompt } = call.request;
    const policy = join(call.scratch, 'policy.toml');
    return {
      args: [
        ['--output-format', 'stream-json', '--skip-trust', '--include-directories', call.logs],
        permissionArgs(call, policy),
        option('--model', call.model),
        option('--resume', conversation?.id),
        preferences.extraArgs,
      ].flat(),
      files: { [policy]: geminiPolicy(call) },
      // It inlines the file after any `@` that has no backslash before it, and has no switch for that.
      prompt: prompt.replace(/(?<!\\)@(?=\S)/g, '\\@'),
    };
  },
  listen,
};

/** Its exit code is the HTTP status, modulo 256. */
const STATUSES = [401, 403, 404, 429, 500, 502, 503, 504, 529];
const TURN_LIMIT = 'FatalTurnLimitedError';

const problem = z.object({ type: z.string().catch(''), message: z.string().catch('') }).optional();

const event = z.discriminatedUnion('type', [
  z.object({ type: z.literal('init'), session_id: z.string() }),
  z.object({ type: z.literal('message'), role: z.literal('assistant'), content: z.string() }),
  z.object({
    type: z.literal('tool_use'),
    tool_id: z.string(),
    tool_name: z.string(),
    parameters: toolTarget,
  }),
  z.object({ type: z.literal('tool_result'), tool_id: z.string(), error: problem }),
  z.object({ type: z.literal('error'), message: z.string() }),
  z.object({
    type: z.literal('result'),
    status: z.string(),
    error: problem,
    stats: z
      .object({ input_tokens: count, output_tokens: count, total_tokens: count })
      .nullable()
      .catch(null),
  }),
]);

function permissionArgs({ request }: Call, policy: string): string[] {
  if (request.mode === 'text') return ['--policy', policy];
  if (request.preferences.bypassPermissions) return ['--approval-mode', 'yolo'];
  // Naming one policy switches off the user's own, unless that is named too.
  const own = join(process.env.GEMINI_CLI_HOME ?? homedir(), '.gemini', 'policies');
  return ['--approval-mode', 'auto_edit', '--policy', own, '--policy', policy];
}

function listen(transcript: Transcript): Listener {
  let lastError = 'The call failed.';
  let errorName = '';
  return {
    event(json) {
      const { data } = event.safeParse(json);
      switch (data?.type) {
        case 'init':
          transcript.sessionId = data.session_id;
          break;
        case 'message':
          transcript.sayPiece(data.content);
          break;
        case 'tool_use':
          transcript.use(toolUse(data.tool_name, data.parameters), data.tool_id);
          break;
        case 'tool_result':
          if (/^(policy_violation|tool_not_registered)$/.test(data.error?.type ?? '')) {
            transcript.deny(data.tool_id, ({ name }) => name);
          }
          break;
        case 'error':
          lastError = data.message;
          transcript.notice(data.message);
          break;
        case 'result': {
          if (data.stats) {
            // Only the total includes thinking.
            const { input_tokens: inputTokens, output_tokens: output, total_tokens: total } = data.stats;
            transcript.spend({ inputTokens, outputTokens: Math.max(output, total - inputTokens), usd: null });
          }
          const failed = data.status === 'error' && data.error?.type !== TURN_LIMIT;
          errorName ||= data.error?.type.replace(/^Error$/, '') ?? '';
          transcript.finish(failed ? { text: data.error?.message || lastError } : undefined);
          break;
        }
        case undefined:
      }
    },
    stderr(line) {
      errorName = /^Error when talking to Gemini API.* (TerminalQuotaError)/.exec(line)?.[1] ?? errorName;
      if (/^Attempt \d+ failed/.test(line) && !transcript.done) {
        transcript.retry({ text: line.replace(/ _?ApiError.*/, ''), kind: 'overloaded' });
      }
    },
    end(exitCode) {
      if (!transcript.failure) return;
      const text = [errorName, transcript.failure.text].filter(Boolean).join(': ');
      transcript.finish({ text, status: STATUSES.find((status) => status % 256 === exitCode) });
    },
  };
}

import { join } from 'node:path';
import * as z from 'zod';
import { isInside } from '../permissions.ts';
import { type Call, type CliAdapter, count, type Listener, option } from './adapter.ts';
import { toolTarget, type ToolUse, toolUse } from '../tools.ts';
import type { Transcript } from '../transcript.ts';

export const opencode: CliAdapter = {
  label: 'OpenCode',
  npmPackage: 'opencode-ai',
  signIn: "Run `opencode auth login` in a terminal, or correct the provider's API key, then resume.",
  keyVariables: [],
  readsLogCopies: true,
  launch(call) {
    const { conversation, mode, preferences, root } = call.request;
    const bypass = mode === 'edit' && preferences.bypassPermissions;
    return {
      args: [
        // A title saves a model call.
        ['run', '--format', 'json', '--dir', root, '--title', 'Ralph'],
        // Only its log tells of the errors that it retries.
        ['--print-logs', '--log-level', 'ERROR'],
        bypass ? ['--auto'] : [],
        option('--model', call.model),
        option('--session', conversation?.id),
        preferences.extraArgs,
      ].flat(),
      env: bypass ? {} : { OPENCODE_PERMISSION: JSON.stringify(permissionRules(call)) },
    };
  },
  listen,
};

const OUTSIDE = 'external_directory';
const DENIED = /^The user (has specified a rule|rejected permission)|^Model tried to call unavailable tool/;

/** `small` marks a side call, such as for a title. */
const STREAM_ERROR = /^\S+ level=ERROR \S+ message="stream error" .* small=false .* error\.error="(.*)"/;

const sessionID = z.string();

const event = z.discriminatedUnion('type', [
  z.object({ type: z.literal('step_start'), sessionID }),
  z.object({ type: z.literal('text'), sessionID, part: z.object({ text: z.string() }) }),
  z.object({
    type: z.literal('tool_use'),
    sessionID,
    part: z.object({ tool: z.string(), state: z.object({ input: toolTarget, error: z.string().catch('') }) }),
  }),
  z.object({
    type: z.literal('step_finish'),
    sessionID,
    part: z.object({
      reason: z.string().catch(''),
      cost: count,
      tokens: z.object({
        input: count,
        output: count,
        reasoning: count,
        cache: z.object({ read: count, write: count }),
      }),
    }),
  }),
  z.object({
    type: z.literal('error'),
    sessionID,
    error: z.object({
      name: z.string(),
      data: z
        .object({ message: z.string().catch(''), statusCode: z.number().optional() })
        .catch({ message: '' }),
    }),
  }),
]);

/** The last rule that matches decides. It checks the paths of rm, mv and mkdir against the workspace itself. */
function permissionRules({ request, permissions, logs }: Call): Record<string, unknown> {
  if (request.mode === 'text') return { '*': 'deny' };
  const all = (decision: string, patterns: string[]): Record<string, string> =>
    Object.fromEntries(patterns.map((pattern) => [pattern, decision]));
  const inGit = ['rm', 'mv'].flatMap((name) => ['', '/*', ' *'].map((rest) => `${name} *.git${rest}`));
  return {
    '*': 'deny',
    ...all('allow', ['glob', 'grep', 'list', 'lsp', 'skill', 'todowrite']),
    read: { '*': 'allow', '*.env': 'deny', '*.env.*': 'deny', '*.env.example': 'allow' },
    edit: { '*': 'allow', '.git/*': 'deny', '*/.git/*': 'deny' },
    [OUTSIDE]: { '*': 'deny', [join(logs, '*')]: 'allow' },
    bash: {
      '*': 'deny',
      ...all('allow', ['rm *', 'mv *', 'mkdir *']),
      ...all('deny', inGit),
      ...all(
        'allow',
        permissions.commands.map((command) => `${command} *`),
      ),
    },
    ...all('allow', permissions.tools),
  };
}

function listen(transcript: Transcript, { request }: Call): Listener {
  const ruleFor = ({ kind, name, target }: ToolUse): string => {
    if (kind === 'tool') return name;
    return isInside(request.root, target) ? kind : OUTSIDE;
  };
  return {
    event(json) {
      const { data } = event.safeParse(json);
      if (!data) return;
      transcript.sessionId ??= data.sessionID;
      switch (data.type) {
        case 'step_start':
          transcript.done = false;
          break;
        case 'text':
          transcript.say(data.part.text);
          break;
        case 'tool_use': {
          const use = toolUse(data.part.tool, data.part.state.input);
          transcript.use(use);
          if (DENIED.test(data.part.state.error)) transcript.deny(use, ruleFor);
          break;
        }
        case 'step_finish': {
          const { input, output, reasoning, cache } = data.part.tokens;
          // It gives a cost of 0 for a subscription, and for any model whose price it does not know.
          const usd = data.part.cost || null;
          transcript.spend({
            inputTokens: input + cache.read + cache.write,
            outputTokens: output + reasoning,
            usd,
          });
          if (data.part.reason === 'stop') transcript.finish();
          break;
        }
        case 'error': {
          const { message, statusCode } = data.error.data;
          transcript.finish({ text: `${data.error.name}: ${message}`, status: statusCode });
        }
      }
    },
    stderr(line) {
      const text = STREAM_ERROR.exec(line)?.[1];
      if (text && !transcript.done) transcript.retry({ text });
    },
  };
}

import * as z from 'zod';
import { type Failure, kindOf } from '../failures.ts';
import type { Usage } from '../types.ts';
import { combine, NOTHING } from '../usage.ts';
import { type Call, type CliAdapter, count, type Listener, option } from './adapter.ts';
import { toolTarget, type ToolUse, toolUse } from '../tools.ts';
import type { Transcript } from '../transcript.ts';

export const claude: CliAdapter = {
  label: 'Claude Code',
  npmPackage: '@anthropic-ai/claude-code',
  signIn: 'Run `claude auth login` in a terminal, or correct ANTHROPIC_API_KEY, then resume.',
  keyVariables: ['ANTHROPIC_AUTH_TOKEN', 'ANTHROPIC_API_KEY'],
  interruptFirst: true,
  launch(call) {
    const { conversation, maxUsd, preferences } = call.request;
    return {
      args: [
        ['-p', '--output-format', 'stream-json', '--verbose'],
        permissionArgs(call),
        option('--model', call.model),
        option('--resume', conversation?.id),
        option('--max-budget-usd', Number.isFinite(maxUsd) ? Math.max(maxUsd, 0.0001).toFixed(4) : undefined),
        preferences.extraArgs,
      ].flat(),
      // An `@path` in a log must stay text. CLAUDECODE would make it refuse to start under another Claude Code.
      env: { CLAUDE_CODE_DISABLE_FILE_MENTIONS: '1', CLAUDECODE: undefined },
    };
  },
  listen,
};

const tokens = z
  .object({
    input_tokens: count,
    cache_read_input_tokens: count,
    cache_creation_input_tokens: count,
    output_tokens: count,
  })
  .transform((used) => ({
    inputTokens: used.input_tokens + used.cache_read_input_tokens + used.cache_creation_input_tokens,
    outputTokens: used.output_tokens,
    usd: null,
  }));

const block = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.literal('tool_use'), name: z.string(), input: toolTarget }),
]);

const result = z.object({
  type: z.literal('result'),
  subtype: z.string().catch(''),
  session_id: z.string().optional(),
  is_error: z.boolean().catch(false),
  result: z.string().catch(''),
  errors: z.array(z.string()).catch([]),
  api_error_status: z.number().nullish().catch(null),
  total_cost_usd: z.number().nonnegative().nullable().catch(null),
  usage: tokens.nullable().catch(null),
  modelUsage: z
    .record(
      z.string(),
      z.object({
        inputTokens: count,
        cacheReadInputTokens: count,
        cacheCreationInputTokens: count,
        outputTokens: count,
      }),
    )
    .catch({}),
  permission_denials: z.array(z.object({ tool_name: z.string(), tool_input: toolTarget })).catch([]),
});

const event = z.discriminatedUnion('type', [
  result,
  z.object({
    type: z.literal('system'),
    subtype: z.string(),
    session_id: z.string().optional(),
    error: z.string().catch('error'),
    error_status: z.number().nullish().catch(null),
  }),
  z.object({
    type: z.literal('assistant'),
    /** Set when the text is Claude Code's own report of an API error. */
    error: z.string().nullish(),
    message: z.object({
      id: z.string().optional(),
      content: z.array(block.nullable().catch(null)),
      usage: tokens.nullable().catch(null),
    }),
  }),
  z.object({
    type: z.literal('rate_limit_event'),
    rate_limit_info: z.object({
      status: z.string(),
      resetsAt: z.number().nullish(),
      isUsingOverage: z.boolean().nullish(),
    }),
  }),
]);

function permissionArgs({ request, permissions, logs }: Call): string[] {
  if (request.mode === 'text') return ['--tools', '', '--strict-mcp-config'];
  if (request.preferences.bypassPermissions) return ['--dangerously-skip-permissions'];
  // It keeps rm, mv and mkdir inside the workspace itself, and this mode allows all but mv.
  const commands = ['mv', ...permissions.commands].flatMap(bashRules);
  return [
    ['--permission-mode', 'acceptEdits'],
    ['--allowedTools', ...commands, `Read(${rulePath(logs)}/**)`, ...permissions.tools],
    ['--disallowedTools', `Edit(${rulePath(logs)}/**)`],
  ].flat();
}

/** Both forms, as a command with a `*` of its own matches only the first. A bracket would end a rule, so it stops there. */
function bashRules(command: string): string[] {
  return [command, `${command} *`].map((pattern) => `Bash(${pattern.replace(/[()].*/s, '*')})`);
}

/** In a rule, an absolute path starts with two slashes and is a gitignore pattern. */
function rulePath(path: string): string {
  const posix =
    process.platform === 'win32' ? `/${path[0]!.toLowerCase()}${path.slice(2).replaceAll('\\', '/')}` : path;
  return `/${posix.replace(/[()[\]]/g, '*')}`;
}

function ruleFor({ kind, name, target }: ToolUse): string {
  if (name === 'Read' || kind === 'edit') return `${kind === 'edit' ? 'Edit' : 'Read'}(${rulePath(target)})`;
  return name;
}

function listen(transcript: Transcript): Listener {
  let countedMessage: string | undefined;
  let limit: Failure | undefined;
  return {
    event(json) {
      const { data } = event.safeParse(json);
      switch (data?.type) {
        case 'system':
          transcript.sessionId ??= data.session_id;
          if (data.subtype === 'api_retry') {
            transcript.retry(
              limit ?? { text: `${data.error_status ?? ''} ${data.error}`, status: data.error_status },
            );
          }
          break;
        case 'assistant': {
          const { id, content, usage } = data.message;
          if (data.error) break;
          limit = undefined;
          // Each block of a reply is an event of its own, and repeats the reply's usage.
          if (usage && id !== countedMessage) transcript.spend(usage);
          countedMessage = id;
          for (const part of content) {
            if (part?.type === 'text') transcript.say(part.text);
            else if (part) transcript.use(toolUse(part.name, part.input));
          }
          break;
        }
        case 'rate_limit_event': {
          const { status, resetsAt, isUsingOverage } = data.rate_limit_info;
          const rejected = { kind: 'usage_limit', text: 'The usage limit is reached.' } as const;
          limit =
            status === 'rejected' && !isUsingOverage
              ? { ...rejected, resetsAt: resetsAt ? resetsAt * 1000 : undefined }
              : undefined;
          if (limit) transcript.retrying = limit;
          break;
        }
        case 'result':
          finish(data);
          break;
        case undefined:
      }
    },
  };

  function finish(data: z.output<typeof result>): void {
    transcript.sessionId = data.session_id ?? transcript.sessionId;
    for (const denied of data.permission_denials) {
      transcript.deny(toolUse(denied.tool_name, denied.tool_input), ruleFor);
    }
    transcript.total(totalsOf(data, transcript.earlier));
    if (transcript.closed) return;
    transcript.message = data.result;
    // Reaching a cap is no fault. `subtype` stays "success" on an API error, so it cannot tell the rest.
    if (!data.is_error || data.subtype.startsWith('error_max_')) return transcript.finish();
    const failure = {
      text: data.result || data.errors.join('\n') || data.subtype,
      status: data.api_error_status,
    };
    transcript.finish(limit && kindOf(failure) !== 'billing' ? { ...limit, text: failure.text } : failure);
  }
}

/** The cost and `modelUsage` are those of the whole conversation, subagents included. `usage` is this call's. */
function totalsOf(
  { modelUsage, usage, total_cost_usd: usd }: z.output<typeof result>,
  earlier: Usage | undefined,
): Usage {
  const models = Object.values(modelUsage).map((used): Usage => ({
    inputTokens: used.inputTokens + used.cacheReadInputTokens + used.cacheCreationInputTokens,
    outputTokens: used.outputTokens,
    usd,
  }));
  const parts = models.length > 0 ? models : [usage ?? NOTHING, earlier ?? NOTHING];
  return { ...parts.reduce((sum, part) => combine(sum, part)), usd };
}

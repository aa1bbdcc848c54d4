import * as z from 'zod';
import { toolDenial } from '../permissions.ts';
import { type Call, type CliAdapter, count, type Listener, option } from './adapter.ts';
import type { Transcript } from '../transcript.ts';

export const codex: CliAdapter = {
  label: 'Codex',
  npmPackage: '@openai/codex',
  signIn: 'Run `codex login` in a terminal, or correct CODEX_API_KEY, then resume.',
  keyVariables: ['CODEX_API_KEY'],
  launch: (call) => ({
    args: [
      ['exec', '--json', '--skip-git-repo-check'],
      permissionArgs(call),
      option('--model', call.model),
      call.request.preferences.extraArgs,
      option('resume', call.request.conversation?.id),
      '-',
    ].flat(),
  }),
  listen,
};

const NO_SANDBOX = 'no-sandbox';
const LOGIN_SHELL = /^\S*sh -l?c (?:'([^']*)'|"([^"]*)"|(\S+))$/;

const item = z.discriminatedUnion('type', [
  z.object({ type: z.literal('agent_message'), text: z.string() }),
  z.object({ type: z.literal('command_execution'), command: z.string() }),
  z.object({ type: z.literal('file_change'), changes: z.array(z.object({ path: z.string() })) }),
  z.object({ type: z.literal('mcp_tool_call'), server: z.string(), tool: z.string() }),
  z.object({ type: z.literal('web_search'), query: z.string() }),
]);

const event = z.discriminatedUnion('type', [
  z.object({ type: z.literal('thread.started'), thread_id: z.string() }),
  z.object({
    type: z.literal(['item.started', 'item.completed']),
    item: item.and(z.object({ id: z.string().optional() })),
  }),
  z.object({ type: z.literal('error'), message: z.string() }),
  z.object({ type: z.literal('turn.failed'), error: z.object({ message: z.string() }) }),
  z.object({
    type: z.literal('turn.completed'),
    usage: z.object({ input_tokens: count, output_tokens: count }).nullable().catch(null),
  }),
]);

/** Codex has no list of commands: any may run, in a sandbox that can write only to the workspace, without `.git`. */
function permissionArgs({ request, permissions }: Call): string[] {
  const sandbox = (mode: string): string[] => ['-c', 'approval_policy=never', '--sandbox', mode];
  if (request.mode === 'text') return [...sandbox('read-only'), '--disable', 'shell_tool'];
  if (request.preferences.bypassPermissions) return ['--dangerously-bypass-approvals-and-sandbox'];
  if (permissions.tools.includes(NO_SANDBOX)) return sandbox('danger-full-access');
  const network = permissions.tools.includes('network')
    ? 'sandbox_workspace_write.network_access=true'
    : undefined;
  return [...sandbox('workspace-write'), ...option('-c', network)];
}

function listen(transcript: Transcript): Listener {
  // An `error` may be a mere warning, so it counts only if the process then fails with no other word.
  let lastError: string | undefined;
  let startedItem: string | undefined;
  return {
    event(json) {
      const { data } = event.safeParse(json);
      switch (data?.type) {
        case 'thread.started':
          transcript.sessionId = data.thread_id;
          break;
        case 'item.started':
        case 'item.completed':
          if (data.item.type === 'agent_message' || !data.item.id || data.item.id !== startedItem)
            report(data.item);
          startedItem = data.item.id;
          break;
        case 'error':
          if (data.message.startsWith('Reconnecting')) transcript.retry({ text: data.message });
          else transcript.notice(data.message);
          lastError = data.message;
          break;
        case 'turn.failed':
          transcript.finish({ text: data.error.message });
          break;
        case 'turn.completed':
          if (data.usage) {
            transcript.total({
              inputTokens: data.usage.input_tokens,
              outputTokens: data.usage.output_tokens,
              usd: null,
            });
          }
          transcript.finish();
          break;
        case undefined:
      }
    },
    end(exitCode) {
      if (exitCode && lastError && !transcript.done) transcript.finish({ text: lastError });
    },
    stderr(line) {
      const reason = /ERROR codex_core.*patch rejected: (.*)/.exec(line)?.[1];
      if (!reason) return;
      const inWorkspace = reason.includes('read-only');
      transcript.addDenial(toolDenial(`Edit a file (${reason})`, NO_SANDBOX, inWorkspace));
    },
  };

  function report(done: z.output<typeof item>): void {
    switch (done.type) {
      case 'agent_message':
        return transcript.say(done.text);
      case 'command_execution':
        return transcript.use({
          kind: 'run',
          name: 'shell',
          target: done.command.replace(LOGIN_SHELL, '$1$2$3'),
        });
      case 'file_change':
        return done.changes.forEach(({ path }) =>
          transcript.use({ kind: 'edit', name: 'edit', target: path }),
        );
      case 'mcp_tool_call':
        return transcript.use({ kind: 'tool', name: `${done.server}.${done.tool}`, target: '' });
      case 'web_search':
        return transcript.use({ kind: 'tool', name: 'web_search', target: done.query });
    }
  }
}

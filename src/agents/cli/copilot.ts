import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { withoutVariables } from '../permissions.ts';
import { type Call, type CliAdapter, count, type Listener, option } from './adapter.ts';
import { toolTarget, type ToolUse, toolUse } from '../tools.ts';
import type { Transcript } from '../transcript.ts';

export const copilot: CliAdapter = {
  label: 'Copilot CLI',
  npmPackage: '@github/copilot',
  signIn: 'Run `copilot login` in a terminal, or correct its token, then resume.',
  keyVariables: ['COPILOT_GITHUB_TOKEN', 'GH_TOKEN', 'GITHUB_TOKEN'],
  readsLogCopies: true,
  launch: (call) => ({
    args: [
      ['--output-format', 'json', '--no-ask-user', '--usage-output-file', usageFile(call)],
      permissionArgs(call),
      option('--model', call.model),
      option('--resume', call.request.conversation?.id),
      call.request.preferences.extraArgs,
    ].flat(),
    files: gitGuard(call),
  }),
  listen,
};

const status = z.number().nullish().catch(null);

const event = z.discriminatedUnion('type', [
  z.object({ type: z.literal('assistant.message'), data: z.object({ content: z.string() }) }),
  z.object({
    type: z.literal('tool.execution_start'),
    data: z.object({ toolCallId: z.string(), toolName: z.string(), arguments: toolTarget }),
  }),
  z.object({
    type: z.literal('tool.execution_complete'),
    data: z.object({ toolCallId: z.string(), error: z.object({ code: z.literal('denied') }) }),
  }),
  z.object({
    type: z.literal('model.call_failure'),
    data: z.object({ statusCode: status, errorMessage: z.string().catch('The request failed.') }),
  }),
  z.object({ type: z.literal('session.error'), data: z.object({ statusCode: status, message: z.string() }) }),
  z.object({ type: z.literal('result'), sessionId: z.string(), exitCode: count }),
]);

const usageReport = z.object({
  modelMetrics: z.record(
    z.string(),
    z.object({ usage: z.object({ inputTokens: count, outputTokens: count }) }),
  ),
});

function usageFile({ scratch }: Call): string {
  return join(scratch, 'usage.json');
}

/** It checks the paths in a command against the workspace itself. */
function permissionArgs({ request, permissions, logs, scratch }: Call): string[] {
  if (request.mode === 'text') return ['--available-tools=none'];
  if (request.preferences.bypassPermissions) return ['--allow-all'];
  const commands = ['rm', 'mv', 'mkdir', ...permissions.commands].flatMap(shellRules);
  const allowed = [...new Set(['write', ...commands, ...permissions.tools])].map(
    (rule) => `--allow-tool=${rule}`,
  );
  return ['--disallow-temp-dir', '--add-dir', logs, '--plugin-dir', scratch, ...allowed];
}

/** It knows a command only by its program or, for the likes of git and npm, by that and the subcommand. */
function shellRules(command: string): string[] {
  const [program, subcommand = ''] = withoutVariables(command).split(/\s+/);
  if (!program || /[()]/.test(program)) return [];
  return [`shell(${program})`, ...(/^[\w-]+$/.test(subcommand) ? [`shell(${program} ${subcommand}:*)`] : [])];
}

/** No rule can keep an allowed rm, mv or write away from `.git`, where the logs and checkpoints are. A hook can. */
function gitGuard({ scratch }: Call): Record<string, string> {
  const changesGit = [
    String.raw`"command":"([^"]*[ ;&|])?(rm|mv|mkdir) ([^";&|]*[ /])?\.git[ /";]`,
    String.raw`"(create|edit)".*"path":"([^"]*/)?\.git/`,
    String.raw`\*\*\* [A-Za-z]+ (File|to): ([^\\]*/)?\.git/`,
  ].join('|');
  const refusal = JSON.stringify({
    permissionDecision: 'deny',
    permissionDecisionReason: '.git is read-only.',
  });
  const hook = { type: 'command', bash: `if grep -Eq '${changesGit}'; then echo '${refusal}'; fi` };
  return {
    [join(scratch, 'plugin.json')]: JSON.stringify({ name: 'ralph', hooks: 'hooks.json' }),
    [join(scratch, 'hooks.json')]: JSON.stringify({ version: 1, hooks: { preToolUse: [hook] } }),
  };
}

function ruleFor({ kind, name }: ToolUse): string {
  return kind === 'edit' ? 'write' : name;
}

function listen(transcript: Transcript, call: Call): Listener {
  return {
    event(json) {
      const { data: parsed } = event.safeParse(json);
      switch (parsed?.type) {
        case 'assistant.message':
          transcript.say(parsed.data.content);
          break;
        case 'tool.execution_start':
          transcript.use(toolUse(parsed.data.toolName, parsed.data.arguments), parsed.data.toolCallId);
          break;
        case 'tool.execution_complete':
          transcript.deny(parsed.data.toolCallId, ruleFor);
          break;
        case 'model.call_failure':
          transcript.retry({ text: parsed.data.errorMessage, status: parsed.data.statusCode });
          break;
        case 'session.error':
          transcript.failure = { text: parsed.data.message, status: parsed.data.statusCode };
          break;
        case 'result':
          transcript.sessionId = parsed.sessionId;
          if (parsed.exitCode === 0 || transcript.failure) transcript.finish(transcript.failure);
          break;
        case undefined:
      }
    },
    async end() {
      const report = await readFile(usageFile(call), 'utf8')
        .then((text) => usageReport.parse(JSON.parse(text)))
        .catch(() => undefined);
      for (const { usage } of Object.values(report?.modelMetrics ?? {}))
        transcript.spend({ ...usage, usd: null });
      if (transcript.usage) transcript.total(transcript.usage);
    },
  };
}

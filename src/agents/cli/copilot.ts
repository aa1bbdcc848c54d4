import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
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
function permissionArgs({ request, permissions, logs }: Call): string[] {
  if (request.mode === 'text') return ['--available-tools=none'];
  if (request.preferences.bypassPermissions) return ['--allow-all'];
  const commands = ['rm', 'mv', 'mkdir', ...permissions.commands].map((command) => `shell(${command}:*)`);
  return [
    ['--disallow-temp-dir', '--add-dir', logs],
    ['write', ...commands, ...permissions.tools].map((rule) => `--allow-tool=${rule}`),
    `--deny-tool=write(${request.logFolder}/**)`,
  ].flat();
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

import * as vscode from 'vscode';
import { type ChatModel, type Message, ModelError, type Reply } from '../agents/builtin/model.ts';
import type { Agent } from '../agents/types.ts';
import { messageOf, RalphError } from '../errors.ts';
import { oneLine, someOf } from '../text.ts';
import { askFirst } from './ask.ts';
import { plain } from './plain.ts';

const JUSTIFICATION = 'Ralph uses the model to edit this workspace until its checks pass.';
const ERROR_KINDS: Record<string, ModelError['kind']> = {
  NoPermissions: 'consent_refused',
  NotFound: 'no_model',
  Blocked: 'quota',
  ChatQuotaExceeded: 'quota',
};

/** The built-in agent, on the model with this id, family or name, or else on the first that VS Code has. */
export async function builtinAgent(wanted: string | undefined): Promise<Agent> {
  const models = await vscode.lm.selectChatModels();
  const model = models.find(({ id, family, name }) => !wanted || [id, family, name].includes(wanted));
  if (!model) {
    throw new RalphError(
      'no_agent',
      models.length === 0
        ? 'VS Code has no language model. Sign in to Copilot or another provider, or choose another agent.'
        : `VS Code has no model "${wanted}". It has ${someOf(models.map(({ id }) => id))}.`,
    );
  }
  const { createBuiltinAgent } = await import('../agents/builtin/agent.ts');
  return createBuiltinAgent({ model: adapt(model), approve });
}

function adapt(model: vscode.LanguageModelChat): ChatModel {
  return {
    label: model.name,
    maxInputTokens: model.maxInputTokens,
    countTokens: (text) => Promise.resolve(model.countTokens(text)).catch(rethrow),
    async send(messages, tools, signal) {
      const source = new vscode.CancellationTokenSource();
      const cancel = (): void => source.cancel();
      signal.addEventListener('abort', cancel);
      try {
        const options = { tools, justification: JUSTIFICATION };
        return await collect(await model.sendRequest(messages.map(toChatMessage), options, source.token));
      } catch (error) {
        return rethrow(error);
      } finally {
        signal.removeEventListener('abort', cancel);
        source.dispose();
      }
    },
  };
}

function toChatMessage(message: Message): vscode.LanguageModelChatMessage {
  const text = (value: string): vscode.LanguageModelTextPart => new vscode.LanguageModelTextPart(value);
  switch (message.role) {
    case 'user':
      return vscode.LanguageModelChatMessage.User(message.text);
    case 'assistant':
      return vscode.LanguageModelChatMessage.Assistant([
        ...(message.text ? [text(message.text)] : []),
        ...message.calls.map(({ id, name, input }) => new vscode.LanguageModelToolCallPart(id, name, input)),
      ]);
    case 'tool':
      return vscode.LanguageModelChatMessage.User(
        message.results.map(
          (result) => new vscode.LanguageModelToolResultPart(result.callId, [text(result.text)]),
        ),
      );
  }
}

async function collect({ stream }: vscode.LanguageModelChatResponse): Promise<Reply> {
  const reply: Reply = { text: '', calls: [] };
  for await (const part of stream) {
    if (part instanceof vscode.LanguageModelTextPart) reply.text += part.value;
    if (part instanceof vscode.LanguageModelToolCallPart)
      reply.calls.push({ id: part.callId, name: part.name, input: part.input });
  }
  return reply;
}

function rethrow(error: unknown): never {
  const { code = '', name = '' } = Object(error) as { code?: string; name?: string };
  throw new ModelError(ERROR_KINDS[code] ?? ERROR_KINDS[name] ?? 'other', messageOf(error));
}

/** A notification, since a dialog would take the keys from someone who is typing. Nothing is allowed half read. */
async function approve(command: string): Promise<boolean> {
  const shown = oneLine(command, 200);
  const answer = await vscode.window.showWarningMessage(
    plain(`Ralph's agent asks to run: ${shown}`),
    shown === command ? 'Allow' : 'Show All…',
    'Deny',
  );
  if (answer !== 'Show All…') return answer === 'Allow';
  return (await askFirst('Allow this command?', command, 'Allow')) === 'Allow';
}

import { awakeTimeout } from '../../process/clock.ts';
import { show } from '../activity.ts';
import type { Agent, AgentRequest, AgentResult } from '../types.ts';
import { Chat } from './chat.ts';
import { ContextFull, explainModelError } from './errors.ts';
import { finalMessage, withoutTagMarks } from './finish.ts';
import { type ChatModel, ModelError } from './model.ts';
import { takeStep, TOOL_SPECS } from './step.ts';
import type { Approve, Workplace } from './tool.ts';

type Ending = Pick<AgentResult, 'message' | 'error'>;

const MAX_STEPS = 100;
const MAX_MISTAKES = 3;
const MAX_OUTPUT = 20_000;
/** Work stops this long before the call's time is up, or a tenth of that time if less, to leave room to sum up. */
const SUM_UP_MS = 45_000;

const INSTRUCTIONS = `You are a coding agent. Work only through the tools; paths are relative to the workspace.
Read a file before you edit it. End by calling finish. It takes the place of the final message and the tags that \
the task below describes, and Ralph then verifies your work.`;

/** A small tool loop on a chat model, for people who have a model in their editor and no agent CLI. */
export function createBuiltinAgent({ model, approve }: { model: ChatModel; approve: Approve }): Agent {
  return {
    label: model.label,
    hasTextMode: true,
    notices: [],
    async call(request) {
      const { timeoutMs } = request;
      const end = deadline(request.signal, timeoutMs);
      const endOfWork = deadline(request.signal, timeoutMs - Math.min(SUM_UP_MS, timeoutMs / 10));
      const chat = new Chat(model, end.signal, (usage) => request.onUsage(usage));
      const place: Workplace = {
        request,
        approve,
        signal: endOfWork.signal,
        // About an eighth of the model's context.
        maxOutput: Math.min(MAX_OUTPUT, Math.floor(model.maxInputTokens / 2)),
        denials: [],
      };
      try {
        const work = request.mode === 'text' ? answer(chat, request) : workOn(chat, place);
        const ending = await work.catch((error) => interruption(error, model, request, end.signal));
        return { ...ending, usage: chat.usage, denials: place.denials };
      } finally {
        end.cancel();
        endOfWork.cancel();
      }
    },
  };
}

async function answer(chat: Chat, request: AgentRequest): Promise<Ending> {
  const { text } = await chat.ask(request.prompt, []);
  show(request, 'say', text);
  return { message: text };
}

async function workOn(chat: Chat, place: Workplace): Promise<Ending> {
  const { request } = place;
  const actions: string[] = [];
  let mistakes = 0;
  for (let steps = 0; ; steps++) {
    request.signal.throwIfAborted();
    const spent = spentBudget(steps, chat, place);
    if (spent) return sumUp(chat, request, spent, actions);

    const reply = await chat.ask(`${INSTRUCTIONS}\n\n${request.prompt}`, TOOL_SPECS);
    show(request, 'say', reply.text);
    const step = await takeStep(reply, place);
    if (step.finish) return { message: finalMessage(step.finish) };

    actions.push(...step.actions);
    mistakes = step.mistake ? mistakes + 1 : 0;
    if (mistakes === MAX_MISTAKES) {
      const message = `${chat.model.label} made ${MAX_MISTAKES} mistakes in a row. The last: ${step.mistake}`;
      return { message: '', error: { kind: 'crashed', message } };
    }
    await chat.remember(reply, step.feedback);
  }
}

function spentBudget(steps: number, { usage }: Chat, { request, signal }: Workplace): string | undefined {
  if (signal.aborted) return 'time';
  if (usage.inputTokens + usage.outputTokens >= request.maxTokens) return 'tokens';
  if (steps === MAX_STEPS) return 'steps';
}

/** It is told its steps as text, because some providers refuse a history of tool calls in a request without tools. */
async function sumUp(chat: Chat, request: AgentRequest, spent: string, actions: string[]): Promise<Ending> {
  show(request, 'notice', `Out of ${spent}. Summing up.`);
  chat.forget();
  const steps = actions.slice(-40).map((action) => `- ${action}`);
  const { text } = await chat.ask(
    `${request.prompt}\n\n# Your last steps\n\n${steps.join('\n')}\n\n# Your job now\n\n` +
      `You are out of ${spent}. In at most 10 lines, say what is done and what remains.`,
    [],
  );
  show(request, 'say', text);
  return { message: withoutTagMarks(text), ...(spent === 'time' && { error: timedOut(request) }) };
}

function interruption(error: unknown, model: ChatModel, request: AgentRequest, end: AbortSignal): Ending {
  if (request.signal.aborted) return { message: '' };
  if (end.aborted) return { message: '', error: timedOut(request) };
  if (error instanceof ContextFull) return { message: '', error: { kind: 'setup', message: error.message } };
  if (error instanceof ModelError) return { message: '', error: explainModelError(error, model.label) };
  throw error;
}

function timedOut({ timeoutMs }: AgentRequest): AgentResult['error'] {
  return {
    kind: 'timeout',
    message: `The agent did not finish within ${Math.ceil(timeoutMs / 1000)} seconds.`,
  };
}

function deadline(stop: AbortSignal, ms: number): { signal: AbortSignal; cancel: () => void } {
  const timer = new AbortController();
  return { signal: AbortSignal.any([stop, timer.signal]), cancel: awakeTimeout(ms, () => timer.abort()) };
}

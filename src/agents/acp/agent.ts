import { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  client,
  type ClientContext,
  ndJsonStream,
  PROTOCOL_VERSION,
  RequestError,
} from '@agentclientprotocol/sdk/unstable';
import { messageOf } from '../../errors.ts';
import { type Exit, exitError, startAgentProcess } from '../agent-process.ts';
import { Transcript } from '../transcript.ts';
import { classify, type Failure } from '../failures.ts';
import { locateCommand, withArguments } from '../locate.ts';
import type { Agent, AgentError, AgentRequest, AgentResult } from '../types.ts';
import { answerPermission } from './permissions.ts';
import { openSession } from './session.ts';
import { followUpdates } from './updates.ts';

const MAX_NUDGES = 10;
const AFTER_DENIAL = 'That is not permitted here. Go on with the task without it.';
/** Copilot mixes its own notices into the message. */
const NOTHING_SAID = /^(Info: .*)?$/;
const AUTH_REQUIRED = -32000;
/** When the connection drops, how long the agent has to exit by itself and so say why. */
const EXIT_MS = 1000;

/** Any agent that speaks the Agent Client Protocol on stdin and stdout. Each call starts it anew. */
export async function acpAgent(
  choice: { acp: string; model?: string },
  label: string,
  root: string,
): Promise<Agent> {
  const env = await locateCommand(choice.acp, root);
  // Nothing in the protocol keeps an agent from editing without asking, so there is no text mode.
  return { label, hasTextMode: false, notices: [], call };

  async function call(request: AgentRequest): Promise<AgentResult> {
    const command = withArguments(choice.acp, request.preferences.extraArgs);
    const running = startAgentProcess(request, { command, env, keepStdinOpen: true });
    const transcript = new Transcript(request);
    const updates = followUpdates(transcript);
    let prompted = false;

    async function converse(agent: ClientContext): Promise<void> {
      const { agentCapabilities } = await agent.request('initialize', { protocolVersion: PROTOCOL_VERSION });
      const sessionId = await openSession(agent, agentCapabilities ?? {}, request, choice.model);
      transcript.sessionId = sessionId;
      if (sessionId !== request.conversation?.id) transcript.earlier = undefined;
      prompted = true;
      let text = request.prompt;
      for (let nudges = 0; nudges <= MAX_NUDGES; nudges++) {
        const denials = transcript.denials.length;
        transcript.done = false;
        updates.finish(
          await agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text }] }),
        );
        // Some agents take a denial to mean that a person wants a word, and end their turn.
        const cutShort = transcript.denials.length > denials && NOTHING_SAID.test(transcript.message);
        if (!cutShort || transcript.failure) break;
        text = AFTER_DENIAL;
      }
    }

    try {
      await client({ name: 'ralph' })
        .onRequest('session/request_permission', ({ params }) =>
          answerPermission(updates.describe(params.toolCall), params.options, request, transcript),
        )
        .onNotification('session/update', ({ params }) => {
          running.heard();
          // Loading a conversation replays it.
          if (prompted) updates.add(params.update);
          if (transcript.overBudget) void running.stop();
        })
        .connectWith(ndJsonStream(Writable.toWeb(running.stdin), Readable.toWeb(running.stdout)), converse);
    } catch (error) {
      if (error instanceof RequestError) transcript.finish(failureOf(error));
      else transcript.retrying = { text: messageOf(error), kind: 'crashed' };
    }
    if (!transcript.done) await Promise.race([running.finished, sleep(EXIT_MS, undefined, { ref: false })]);
    await running.stop();
    return transcript.result(errorOf(label, transcript, await running.finished, request));
  }
}

function failureOf({ code, message, data }: RequestError): Failure {
  const text = data === undefined ? message : `${message} ${JSON.stringify(data)}`;
  if (code === AUTH_REQUIRED) return { text, status: 401 };
  // Some agents pass on their provider's HTTP status as the code.
  return { text, status: code > 0 ? code : undefined };
}

function errorOf(
  label: string,
  transcript: Transcript,
  exit: Exit,
  request: AgentRequest,
): AgentError | undefined {
  if (request.signal.aborted) return undefined;
  const provider = { label, signIn: 'Sign in to the agent in a terminal, then resume.' };
  if (transcript.failure) return classify(transcript.failure, provider);
  if (transcript.done || transcript.overBudget) return undefined;
  if (exit.ending === 'cancelled' && transcript.retrying) return classify(transcript.retrying, provider);
  return exitError(label, exit, request);
}

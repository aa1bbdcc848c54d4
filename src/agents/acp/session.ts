import {
  type AgentCapabilities,
  type ClientContext,
  RequestError,
  type SessionConfigOption,
} from '@agentclientprotocol/sdk/unstable';
import type { AgentRequest } from '../types.ts';

interface Session {
  sessionId: string;
  configOptions?: SessionConfigOption[] | null;
}

/** Continues the request's conversation if the agent can, or else starts one. Gives its id. */
export async function openSession(
  agent: ClientContext,
  capabilities: AgentCapabilities,
  { root, conversation }: AgentRequest,
  model: string | undefined,
): Promise<string> {
  const place = { cwd: root, mcpServers: [] };
  let continued: Session | undefined;
  if (conversation && capabilities.loadSession) {
    const sessionId = conversation.id;
    continued = await agent.request('session/load', { ...place, sessionId }).then(
      (loaded) => ({ ...loaded, sessionId }),
      () => undefined,
    );
  }
  const session: Session = continued ?? (await agent.request('session/new', place));
  if (model) await chooseModel(agent, session, model);
  return session.sessionId;
}

async function chooseModel(
  agent: ClientContext,
  { sessionId, configOptions }: Session,
  model: string,
): Promise<void> {
  const configId = configOptions?.find(({ category }) => category === 'model')?.id;
  try {
    if (configId) await agent.request('session/set_config_option', { sessionId, configId, value: model });
    // The method that came before options.
    else await agent.request('session/set_model', { sessionId, modelId: model });
  } catch (error) {
    if (!(error instanceof RequestError)) throw error;
    throw new RequestError(404, `It did not accept the model "${model}". ${error.message}`);
  }
}

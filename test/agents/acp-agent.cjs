// A scripted ACP agent. The prompt is a JSON list of steps: { say }, { ask }, { cost }, { fail }, { exit } or { hang }.
const { createInterface } = require('node:readline');

const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const update = (fields) => send({ method: 'session/update', params: { sessionId: 's', update: fields } });
const say = (text) => update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });
const OPTIONS = ['allow_always', 'allow_once', 'reject_once'].map((kind) => ({
  kind,
  name: kind,
  optionId: kind,
}));
const MODELS = {
  id: 'm',
  name: 'Model',
  category: 'model',
  type: 'select',
  currentValue: 'big',
  options: [],
};
let answered;

const METHODS = {
  initialize: () => ({ protocolVersion: 1, agentCapabilities: { loadSession: true } }),
  'session/new': () => ({ sessionId: 's', configOptions: [MODELS] }),
  'session/load': () => (say('From an earlier call. '), {}),
  'session/set_config_option'({ value }) {
    if (value !== 'small') throw { code: -32602, message: 'Unknown value' };
    return { configOptions: [] };
  },
  async 'session/prompt'({ prompt }) {
    for (const [index, step] of JSON.parse(prompt[0].text).entries()) {
      if (step.say) say(step.say);
      if (step.cost)
        update({
          sessionUpdate: 'usage_update',
          used: 1,
          size: 2,
          cost: { amount: step.cost, currency: 'USD' },
        });
      if (step.ask) say(await ask(`call-${index}`, step.ask));
      if (step.fail) throw step.fail;
      if (step.exit) process.exit(step.exit);
      if (step.hang) await new Promise(() => {});
    }
    return { stopReason: 'end_turn', usage: { inputTokens: 8, outputTokens: 2, totalTokens: 12 } };
  },
};

function ask(toolCallId, call) {
  update({ sessionUpdate: 'tool_call', toolCallId, title: 'A tool', status: 'in_progress', ...call });
  send({
    id: toolCallId,
    method: 'session/request_permission',
    params: { sessionId: 's', toolCall: { toolCallId }, options: OPTIONS },
  });
  return new Promise((resolve) => (answered = resolve));
}

async function handle({ id, method, params, result }) {
  if (!method) return answered(result.outcome.optionId);
  try {
    send({ id, result: await METHODS[method](params) });
  } catch (error) {
    send({ id, error });
  }
}

createInterface({ input: process.stdin }).on('line', (line) => void handle(JSON.parse(line)));

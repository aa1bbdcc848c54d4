// The four model APIs. Each dialect gives a reply both whole and as a list of stream events.
import { randomUUID } from 'node:crypto';

const INPUT = 1000;
const CACHED = 200;
const OUTPUT = 50;

export function dialectFor(path) {
  if (path.endsWith('/messages')) return anthropic;
  if (path.endsWith('/responses')) return responses;
  if (path.endsWith('/chat/completions')) return chat;
  if (/:(streamG|g)enerateContent$/.test(path)) return gemini;
}

const newId = (prefix) => `${prefix}_${randomUUID().slice(0, 8)}`;

/** Two pieces, so that a marker such as <promise> can straddle stream chunks as it does for real. */
const inChunks = (text) => [text.slice(0, -12), text.slice(-12)].filter(Boolean);

function anthropic({ text, call }, model) {
  const content = [];
  if (text || !call) content.push({ type: 'text', text });
  if (call) content.push({ type: 'tool_use', id: newId('toolu'), name: call.name, input: call.input });
  const usage = {
    input_tokens: INPUT - CACHED,
    cache_read_input_tokens: CACHED,
    cache_creation_input_tokens: 0,
    output_tokens: OUTPUT,
  };
  const stop = { stop_reason: call ? 'tool_use' : 'end_turn', stop_sequence: null };
  const whole = { id: newId('msg'), type: 'message', role: 'assistant', model, content, ...stop, usage };
  const events = [
    {
      type: 'message_start',
      message: { ...whole, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } },
    },
  ];
  content.forEach((block, index) => {
    const isText = block.type === 'text';
    const deltas = isText
      ? inChunks(block.text).map((piece) => ({ type: 'text_delta', text: piece }))
      : [{ type: 'input_json_delta', partial_json: JSON.stringify(block.input) }];
    events.push(
      {
        type: 'content_block_start',
        index,
        content_block: { ...block, ...(isText ? { text: '' } : { input: {} }) },
      },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    );
  });
  events.push(
    { type: 'message_delta', delta: stop, usage: { output_tokens: OUTPUT } },
    { type: 'message_stop' },
  );
  return { whole, events };
}

function responses({ text, call }, model) {
  const output = [];
  if (text || !call)
    output.push({
      type: 'message',
      id: newId('msg'),
      role: 'assistant',
      status: 'completed',
      content: [{ type: 'output_text', text, annotations: [] }],
    });
  if (call) {
    const common = { id: newId('fc'), call_id: newId('call'), name: call.name, status: 'completed' };
    output.push(
      typeof call.input === 'string'
        ? { type: 'custom_tool_call', ...common, input: call.input }
        : { type: 'function_call', ...common, arguments: JSON.stringify(call.input) },
    );
  }
  const usage = {
    input_tokens: INPUT,
    input_tokens_details: { cached_tokens: CACHED },
    output_tokens: OUTPUT,
    output_tokens_details: { reasoning_tokens: 0 },
    total_tokens: INPUT + OUTPUT,
  };
  const whole = {
    id: newId('resp'),
    object: 'response',
    created_at: 1,
    model,
    status: 'completed',
    output,
    usage,
  };
  const events = [
    { type: 'response.created', response: { ...whole, status: 'in_progress', output: [], usage: null } },
  ];
  output.forEach((item, output_index) => {
    const isText = item.type === 'message';
    events.push(
      { type: 'response.output_item.added', output_index, item: isText ? { ...item, content: [] } : item },
      ...(isText ? inChunks(text) : []).map((delta) => ({
        type: 'response.output_text.delta',
        item_id: item.id,
        output_index,
        content_index: 0,
        delta,
      })),
      { type: 'response.output_item.done', output_index, item },
    );
  });
  events.push({ type: 'response.completed', response: whole });
  return { whole, events };
}

function chat({ text, call }, model) {
  const head = { id: newId('chatcmpl'), created: 1, model };
  const usage = {
    prompt_tokens: INPUT,
    prompt_tokens_details: { cached_tokens: CACHED },
    completion_tokens: OUTPUT,
    total_tokens: INPUT + OUTPUT,
  };
  const tool_calls = call && [
    {
      index: 0,
      id: newId('call'),
      type: 'function',
      function: { name: call.name, arguments: JSON.stringify(call.input) },
    },
  ];
  const finish_reason = call ? 'tool_calls' : 'stop';
  const chunk = (delta, finish = null) => ({
    ...head,
    object: 'chat.completion.chunk',
    choices: [{ index: 0, delta, finish_reason: finish }],
  });
  return {
    whole: {
      ...head,
      object: 'chat.completion',
      choices: [
        { index: 0, message: { role: 'assistant', content: text ?? null, tool_calls }, finish_reason },
      ],
      usage,
    },
    events: [
      chunk({ role: 'assistant' }),
      ...inChunks(text ?? '').map((content) => chunk({ content })),
      ...(call ? [chunk({ tool_calls })] : []),
      { ...chunk({}, finish_reason), usage },
      '[DONE]',
    ],
  };
}

function gemini({ text, call }, model) {
  const parts = inChunks(text ?? '').map((piece) => ({ text: piece }));
  if (call) parts.push({ functionCall: { name: call.name, args: call.input } });
  const usageMetadata = {
    promptTokenCount: INPUT,
    cachedContentTokenCount: CACHED,
    candidatesTokenCount: OUTPUT,
    totalTokenCount: INPUT + OUTPUT,
  };
  const wrap = (some, last) => ({
    candidates: [
      { index: 0, content: { role: 'model', parts: some }, ...(last && { finishReason: 'STOP' }) },
    ],
    modelVersion: model,
    ...(last && { usageMetadata }),
  });
  return { whole: wrap(parts, true), events: parts.map((part, i) => wrap([part], i === parts.length - 1)) };
}

// Status -> message, then the error's name at Anthropic, OpenAI and Google.
const ERRORS = {
  400: ['Bad request', 'invalid_request_error', 'invalid_request_error', 'INVALID_ARGUMENT'],
  401: ['Invalid API key', 'authentication_error', 'invalid_api_key', 'UNAUTHENTICATED'],
  429: ['Rate limit exceeded', 'rate_limit_error', 'rate_limit_exceeded', 'RESOURCE_EXHAUSTED'],
  500: ['Internal server error', 'api_error', 'server_error', 'INTERNAL'],
  529: ['Overloaded', 'overloaded_error', 'server_error', 'UNAVAILABLE'],
};

export function errorBody(dialect, { status, message, code }) {
  const [fallback, anthropicName, openaiName, googleName] = ERRORS[status] ?? ERRORS[500];
  message ??= fallback;
  if (dialect === anthropic) return { type: 'error', error: { type: code ?? anthropicName, message } };
  if (dialect === gemini) return { error: { code: status, message, status: code ?? googleName } };
  return { error: { message, type: code ?? openaiName, code: code ?? openaiName, param: null } };
}

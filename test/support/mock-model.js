import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { dialectFor, errorBody } from './mock-model/dialects.js';
import { offeredTools, replyFor } from './mock-model/tools.js';

/**
 * A scripted stand-in for a model API, on loopback, so that real agent CLIs can be run offline.
 * Each request takes the next of `steps`, and the last one repeats:
 *
 *     { text: 'Done.' }                          say this and end the turn
 *     { write: { path, content } }               call whichever tool the CLI offers for that; `text` may go with it
 *     { read: path }
 *     { shell: 'npm test' }
 *     { tool: { name, input } }                  call exactly this tool
 *     { status: 429, message, code, headers }    fail
 *     { hang: true }                             never answer
 *     (request) => step                          decide on seeing the request
 *
 * A request without tools is taken for a side request, such as for a title, and uses no step unless `toolless` is set.
 * `requests` lists the others as `{ model, tools, text }`, where `text` is every string in the request.
 * Each reply reports 1000 input tokens, 200 of them cached, and 50 output tokens.
 */
export async function startMockModel(steps, { toolless = false } = {}) {
  const requests = [];

  async function respond(request, response) {
    const send = (status, value, headers) =>
      response
        .writeHead(status, { 'content-type': 'application/json', ...headers })
        .end(JSON.stringify(value));
    const path = request.url.split('?')[0];
    const dialect = request.method === 'POST' && dialectFor(path);
    if (/count_?tokens$/i.test(path)) return send(200, { input_tokens: 1000, totalTokens: 1000 });
    // 426 makes a client that tried WebSocket first fall back to plain HTTP at once.
    if (!dialect) return send(request.headers.upgrade ? 426 : 404, { error: { message: 'Not served.' } });

    const body = await json(request);
    const tools = offeredTools(body);
    const model = body.model ?? path.match(/models\/([^:]+)/)?.[1];
    const step =
      tools.length > 0 || toolless ? nextStep({ model, tools, text: stringsIn(body) }) : { text: 'Aside' };
    if (step.hang) return;
    if (step.status) return send(step.status, errorBody(dialect, step), step.headers);

    const { whole, events } = dialect(replyFor(step, tools), model);
    if (!body.stream && !path.includes(':stream')) return send(200, whole);
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of events) {
      if (event.type) response.write(`event: ${event.type}\n`);
      response.write(`data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`);
    }
    response.end();
  }

  function nextStep(request) {
    const step = steps[Math.min(requests.push(request), steps.length) - 1];
    return typeof step === 'function' ? step(request) : step;
  }

  const server = createServer((request, response) =>
    respond(request, response).catch((error) =>
      response.writeHead(400).end(`The mock failed: ${error.message}`),
    ),
  );
  // As the CLIs' HTTPS proxy, it refuses whatever else they try to reach.
  server.on('connect', (_, socket) => socket.on('error', () => {}).end('HTTP/1.1 403 Forbidden\r\n\r\n'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    close: () => server.close().closeAllConnections(),
  };
}

function stringsIn(value) {
  if (typeof value === 'string') return value;
  return value && typeof value === 'object' ? Object.values(value).map(stringsIn).join('\n') : '';
}

// A scripted model provider on loopback for the built-in agent. It is as strict as the real one of its flavour, and
// has its quirks. A request that it refuses fails the test.
//
// `script(request)` gets {body, headers, messages, system, tools, index}. `messages` are {role, text, calls, callId}
// with the roles user, assistant and tool; `tools` are the names of those that may be called. It gives a reply:
//   text, reasoning   a string, an array of pieces or an async iterable
//   calls             [{name, arguments, id}]; arguments that are a string go as they are
//   usage             {input, output, cached}, or null for none; by default the input is counted
//   finish            'length' or 'filter'
//   cut               'close' or 'reset': the stream ends in the middle of the last call, or else after the text
//   failWith          a fault that comes at that place, after the 200
//   split, crlf       send every byte by itself; end lines with CRLF
// or {fault, headers}, with one of the names in `faults`; or {status, body, headers}.
import { randomUUID } from 'node:crypto';
import http from 'node:http';
import https from 'node:https';
import { json } from 'node:stream/consumers';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { blocksOf, complaintAbout } from './provider-rules.mjs';

export const flavours = ['openai', 'anthropic', 'deepseek', 'gemini', 'ollama', 'llamacpp'];

/** [status, error] by flavour; `any` serves the rest. */
const faults = {
  unauthorized: {
    any: [401, { type: 'invalid_request_error', code: 'invalid_api_key', message: 'Incorrect API key provided' }],
    anthropic: [401, { type: 'authentication_error', message: 'invalid x-api-key' }],
    gemini: [400, { code: 400, status: 'INVALID_ARGUMENT', message: 'API key not valid. Please pass a valid API key.' }],
  },
  rate_limit: {
    any: [429, { code: 'rate_limit_exceeded', message: 'Rate limit reached' }],
    anthropic: [429, { type: 'rate_limit_error', message: 'Rate limit reached' }],
  },
  no_credit: {
    any: [429, { type: 'insufficient_quota', code: 'insufficient_quota', message: 'You exceeded your current quota' }],
    anthropic: [402, { type: 'billing_error', message: 'There is a problem with your payment' }],
    deepseek: [402, { type: 'unknown_error', message: 'Insufficient Balance' }],
  },
  overloaded: {
    any: [503, { type: 'server_error', message: 'The server is overloaded' }],
    anthropic: [529, { type: 'overloaded_error', message: 'Overloaded' }],
  },
  too_long: {
    any: [400, { type: 'invalid_request_error', code: 'context_length_exceeded', message: 'Your input is too large' }],
    anthropic: [400, { type: 'invalid_request_error', message: 'prompt is too long: 210000 tokens > 200000 maximum' }],
    deepseek: [400, { type: 'invalid_request_error', message: "This model's maximum context length is 131072 tokens." }],
    gemini: [400, { code: 400, status: 'INVALID_ARGUMENT', message: 'The input token count exceeds the maximum number of tokens allowed.' }],
    llamacpp: [400, { code: 400, type: 'exceed_context_size_error', message: 'try increasing it', n_prompt_tokens: 5000, n_ctx: 4096 }],
  },
};

const textOf = (content) => blocksOf(content).filter(({ type }) => type === 'text').map(({ text }) => text).join('\n\n');
const piecesOf = (text) => (typeof text === 'string' ? [text].filter(Boolean) : (text ?? []));
const tokensIn = (value) => Math.ceil(JSON.stringify(value).length / 4);
const halvesOf = (text) => [[...text].slice(0, text.length >> 1).join(''), [...text].slice(text.length >> 1).join('')];
const freshId = (prefix) => `${prefix}_${randomUUID().slice(0, 13)}`;
const breakHere = Symbol('where a stream is cut or fails');

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

const chatCompletions = {
  route: '/chat/completions',
  keyIn: (headers) => headers.authorization?.replace(/^Bearer /, ''),

  read: (body) => ({
    system: body.messages.filter(({ role }) => role === 'system').map(({ content }) => textOf(content)).join('\n'),
    tools: body.tool_choice === 'none' ? [] : (body.tools ?? []).map((tool) => tool.function.name),
    messages: body.messages.filter(({ role }) => role !== 'system').map((message) => ({
      role: message.role,
      text: textOf(message.content),
      calls: (message.tool_calls ?? []).map(({ id, function: call }) => ({ id, name: call.name, arguments: parsed(call.arguments) })),
      callId: message.tool_call_id,
    })),
  }),

  usage(flavour, { input, output, cached = 0 }) {
    const details = flavour === 'deepseek'
      ? { prompt_cache_hit_tokens: cached, prompt_cache_miss_tokens: input - cached }
      : { prompt_tokens_details: { cached_tokens: cached } };
    return { prompt_tokens: input, completion_tokens: output, total_tokens: input + output, ...details };
  },

  /** Gemini's come whole, with no index, and only the first has a signature. */
  * calls(flavour, calls, issued) {
    for (const [index, { id, name, text }] of calls.entries()) {
      const isLast = index === calls.length - 1;
      if (flavour === 'gemini') {
        const signature = freshId('signature');
        issued.signatures.add(signature);
        const extra = index === 0 && { extra_content: { google: { thought_signature: signature } } };
        yield { id, type: 'function', function: { name, arguments: text }, ...extra };
        if (isLast) yield breakHere;
      } else {
        const [first, second] = halvesOf(text);
        yield { index, id, type: 'function', function: { name, arguments: '' } };
        yield { index, id: null, function: { arguments: first } };
        if (isLast) yield breakHere;
        yield { index, function: { name: null, arguments: second } };
      }
    }
  },

  async* events(flavour, reply, body, issued) {
    const usage = reply.usage && body.stream_options?.include_usage ? this.usage(flavour, reply.usage) : null;
    const chunk = (delta, finish = null) => ({
      object: 'chat.completion.chunk', choices: [{ index: 0, delta, finish_reason: finish }], usage: flavour === 'gemini' ? usage : null, obfuscation: 'x',
    });
    if (flavour === 'deepseek') yield ': keep-alive';
    yield chunk({ role: 'assistant', content: '', refusal: null, tool_calls: null });
    let reasoning = '';
    for await (const piece of piecesOf(reply.reasoning)) {
      reasoning += piece;
      yield chunk({ content: null, [flavour === 'ollama' ? 'reasoning' : 'reasoning_content']: piece });
    }
    if (reasoning) issued.thoughts.add(reasoning);
    for await (const piece of piecesOf(reply.text)) yield chunk({ content: piece });
    if (reply.calls.length === 0) yield breakHere;
    else issued.reasoning.set(reply.calls[0].id, reasoning);
    for (const call of this.calls(flavour, reply.calls, issued)) yield call === breakHere ? call : chunk({ tool_calls: [call] });
    const usual = reply.calls.length > 0 && flavour !== 'gemini' ? 'tool_calls' : 'stop';
    yield chunk({}, { filter: 'content_filter' }[reply.finish] ?? reply.finish ?? usual);
    if (usage) yield { choices: [], usage };
    yield 'data: [DONE]';
  },
};

const messages = {
  route: '/messages',
  keyIn: (headers) => headers['x-api-key'],

  read: (body) => ({
    system: textOf(body.system),
    tools: body.tool_choice?.type === 'none' ? [] : (body.tools ?? []).map(({ name }) => name),
    messages: body.messages.flatMap(({ role, content }) => {
      const blocks = (type) => blocksOf(content).filter((block) => block.type === type);
      const results = blocks('tool_result').map((block) => ({ role: 'tool', text: textOf(block.content), calls: [], callId: block.tool_use_id }));
      const calls = blocks('tool_use').map(({ id, name, input }) => ({ id, name, arguments: input }));
      return results.length > 0 && !textOf(content) ? results : [...results, { role, text: textOf(content), calls, callId: undefined }];
    }),
  }),

  async* events(flavour, reply, body, issued) {
    let index = -1;
    const start = (block) => ({ type: 'content_block_start', index: ++index, content_block: block });
    const delta = (type, fields) => ({ type: 'content_block_delta', index, delta: { type, ...fields } });
    const stop = () => ({ type: 'content_block_stop', index });
    const { input, output, cached = 0, written = 0 } = reply.usage ?? {};
    const usage = (tokens) => reply.usage && {
      input_tokens: input - cached - written, cache_read_input_tokens: cached, cache_creation_input_tokens: written, output_tokens: tokens,
    };
    yield { type: 'message_start', message: { role: 'assistant', content: [], usage: usage(1) } };
    yield { type: 'ping' };
    if (reply.reasoning || ['enabled', 'adaptive'].includes(body.thinking?.type)) {
      const blocks = [{ type: 'thinking', thinking: '', signature: freshId('signature') }, { type: 'redacted_thinking', data: freshId('data') }];
      yield start({ type: 'thinking', thinking: '', signature: '' });
      for await (const thinking of piecesOf(reply.reasoning)) {
        blocks[0].thinking += thinking;
        yield delta('thinking_delta', { thinking });
      }
      yield* [delta('signature_delta', { signature: blocks[0].signature }), stop(), start(blocks[1]), stop()];
      issued.signatures.add(blocks[0].signature);
      if (reply.calls.length > 0) issued.thinking.set(reply.calls[0].id, blocks);
    }
    if (reply.text) {
      yield start({ type: 'text', text: '' });
      for await (const text of piecesOf(reply.text)) yield delta('text_delta', { text });
      yield stop();
    }
    if (reply.calls.length === 0) yield breakHere;
    for (const call of reply.calls) {
      const [first, second] = halvesOf(call.text === '{}' ? '' : call.text);
      yield* [start({ type: 'tool_use', id: call.id, name: call.name, input: {} }), delta('input_json_delta', { partial_json: first })];
      if (call === reply.calls.at(-1)) yield breakHere;
      yield* [delta('input_json_delta', { partial_json: second }), stop()];
    }
    const reason = { length: 'max_tokens', filter: 'refusal' }[reply.finish] ?? reply.finish ?? (reply.calls.length > 0 ? 'tool_use' : 'end_turn');
    yield* [{ type: 'message_delta', delta: { stop_reason: reason }, usage: usage(output) }, { type: 'message_stop' }];
  },
};

function faultOf(flavour, [status, error]) {
  const body = flavour === 'anthropic' ? { type: 'error', error } : { error };
  return { status, body: flavour === 'gemini' ? [body] : body };
}

const namedFault = (flavour, name) => faultOf(flavour, faults[name][flavour] ?? faults[name].any);

async function stream(response, flavour, reply, events) {
  const write = (bytes) => new Promise((resolve) => response.write(bytes, resolve));
  async function send(event) {
    const lines = typeof event === 'string' ? event : `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}`;
    const text = `${lines}\n\n`.replaceAll('\n', reply.crlf ? '\r\n' : '\n');
    if (!reply.split) return write(text);
    for (const byte of Buffer.from(text)) await write(Buffer.of(byte)).then(nextTurn);
  }
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for await (const event of events) {
    if (response.destroyed) return;
    if (event !== breakHere) await send(event);
    else if (reply.cut || reply.failWith) break;
  }
  if (reply.failWith) await send(namedFault(flavour, reply.failWith).body);
  if (reply.cut === 'reset') response.destroy();
  else response.end();
}

/**
 * Serves `script` until the test ends.
 *   key             is then required; `env` holds it under the name that `settings` gives
 *   models          what it lists; `settings` names the first
 *   contextWindow   in tokens of four characters; beyond it Ollama drops old messages and the others refuse
 *   tls             {key, cert}
 * `refusals` lists its complaints; a test that expects some takes them out.
 */
export async function startProvider(t, { flavour = 'openai', key, script = () => ({ text: 'ok' }), models = ['scripted'], contextWindow = Infinity, tls } = {}) {
  const dialect = flavour === 'anthropic' ? messages : chatCompletions;
  const issued = { reasoning: new Map(), thinking: new Map(), signatures: new Set(), thoughts: new Set() };
  const [requests, refusals, errors] = [[], [], []];

  async function replyTo(body, headers) {
    const complaint = flavour === 'anthropic' && !headers['anthropic-version'] ? 'anthropic-version is required' : complaintAbout(flavour, body, issued);
    if (complaint) {
      refusals.push(complaint);
      return faultOf(flavour, [400, { type: 'invalid_request_error', message: complaint }]);
    }
    const request = { body, headers, index: requests.length, ...dialect.read(body) };
    const input = () => tokensIn([request.system, request.messages, body.tools ?? []]);
    requests.push(request);
    while (flavour === 'ollama' && input() > contextWindow && request.messages.length > 1) request.messages.shift();
    if (flavour !== 'ollama' && input() > contextWindow) return namedFault(flavour, 'too_long');
    const reply = await script(request);
    if (reply.fault) return { ...reply, ...namedFault(flavour, reply.fault) };
    const calls = (reply.calls ?? []).map(({ id = freshId('call'), name, arguments: given = {} }) => (
      { id, name, text: typeof given === 'string' ? given : JSON.stringify(given) }));
    return { ...reply, calls, usage: reply.usage === undefined ? { input: input(), output: 20 } : reply.usage };
  }

  async function serve(request, response) {
    const answer = ({ status, body = {}, headers }) => response.writeHead(status, { 'content-type': 'application/json', ...headers })
      .end(typeof body === 'string' ? body : JSON.stringify(body));
    const route = `${request.method} ${request.url.split('?')[0]}`;
    if (key && dialect.keyIn(request.headers) !== key) return answer(namedFault(flavour, 'unauthorized'));
    if (route === 'GET /v1/models') return answer({ status: 200, body: { data: models.map((model) => (model.id ? model : { id: model })) } });
    if (route !== `POST /v1${dialect.route}`) return answer(faultOf(flavour, [404, { message: `no route ${route}` }]));
    const body = await json(request).catch(() => undefined);
    if (!request.complete) return response.destroy();
    const reply = await replyTo(body, request.headers);
    return reply.status ? answer(reply) : stream(response, flavour, reply, dialect.events(flavour, reply, body, issued));
  }

  const server = (tls ? https : http).createServer({ ...tls, noDelay: true }, (request, response) => serve(request, response).catch((error) => {
    errors.push(error);
    if (!response.headersSent) response.writeHead(400);
    response.end(JSON.stringify({ error: { message: `the script failed: ${error.message}` } }));
  }));
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  t.after(() => {
    server.close();
    server.closeAllConnections();
    if (errors.length > 0) throw errors[0];
    if (refusals.length > 0) throw new Error(`${flavour} refused a request: ${refusals[0]}`);
  });
  const url = `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}/v1`;
  const variable = `SCRIPTED_${flavour.toUpperCase()}_KEY`;
  const settings = { preset: flavour, base_url: url, model: models[0]?.id ?? models[0], ...(key && { api_key_env: variable }) };
  return { url, settings, env: key ? { [variable]: key } : {}, requests, refusals, server };
}

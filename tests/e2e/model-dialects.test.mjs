// Each provider's quirks, through conversations. The scripted providers fail a test if they refuse a request.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { chatProject, key } from './support/builtin.mjs';
import { until } from './support/project.mjs';
import { flavours, startProvider } from './support/provider.mjs';

const writing = (file, more) => ({ name: 'write_file', arguments: { path: file, content: 'é😀' }, ...more });
const soon = { 'retry-after-ms': '1' };
const events = (...list) => ({ status: 200, headers: { 'content-type': 'text/event-stream' }, body: list.map((each) => `data: ${typeof each === 'string' ? each : JSON.stringify(each)}\n\n`).join('') });
const chunk = (delta, finish = null) => ({ choices: [{ delta, finish_reason: finish }] });

/** One daemon with a provider of each flavour, named after it. They give the replies of `turn` in order. */
async function everyProvider(t) {
  const [planned, seen, providers, refusals] = [[], [], {}, {}];
  const chat = await chatProject(t);
  for (const flavour of flavours) {
    const script = (request) => seen.push({ ...request, flavour }) && (planned.shift() ?? assert.fail('asked once too often'));
    const provider = await startProvider(t, { flavour, key, script });
    providers[flavour] = { ...provider.settings, context_window: 100_000 };
    refusals[flavour] = provider.refusals;
    Object.assign(chat.project.env, provider.env);
  }
  const configure = (agent = {}, models = {}) => chat.configure(agent, { providers, models });
  configure();

  /** A turn in the conversation `run`, or in a new one. Every reply must be asked for. */
  async function turn(model, replies, run = undefined) {
    planned.splice(0, Infinity, ...replies);
    seen.length = 0;
    const { id, workspace } = run ? (await chat.project.api('PATCH', `/conversations/${run}`, { model })).body : await chat.open({ model });
    const outcome = await chat.say('Go', id);
    assert.equal(planned.length, 0, `${model}: ${outcome.reason}`);
    const files = fs.existsSync(workspace) ? fs.readdirSync(workspace) : [];
    return { ...outcome, requests: [...seen], files, workspace, usage: outcome.messages.at(-1).usage };
  }

  async function completed(...given) {
    const outcome = await turn(...given);
    assert.equal(outcome.status, 'completed', `${given[0]}: ${outcome.reason}`);
    return outcome;
  }

  async function failed(reason, ...given) {
    const outcome = await turn(...given);
    assert.deepEqual([outcome.status, outcome.files, outcome.messages.flatMap((message) => message.tool_calls ?? [])], ['failed', [], []], JSON.stringify(given));
    assert.match(outcome.reason, reason);
    return outcome;
  }

  return { project: chat.project, providers, refusals, configure, turn, completed, failed };
}

test('streams', async (t) => {
  const { completed, failed } = await everyProvider(t);

  await t.test('a round of calls survives being split at every byte', async () => {
    for (const flavour of flavours) {
      const first = { reasoning: ['想', '法'], text: ['Écrit ', '😀'], calls: [writing('a'), writing('b')], split: true, crlf: flavour !== 'openai' };
      const { messages, files, workspace } = await completed(flavour, [first, { text: 'Done' }]);
      assert.deepEqual([messages[1].reasoning, messages[1].text, files], ['想法', 'Écrit 😀', ['a', 'b']]);
      assert.equal(fs.readFileSync(path.join(workspace, 'b'), 'utf8'), 'é😀');
    }
  });
  await t.test('no call runs from a stream that is cut, fails after a 200, or reaches a limit', async () => {
    const endings = [[{ cut: 'close' }, /ended before/], [{ cut: 'reset' }, /connection/], [{ failWith: 'overloaded' }, /unavailable.*overloaded/i],
      [{ finish: 'length' }, /output limit/], [{ finish: 'filter' }, /did not finish/]];
    for (const flavour of ['openai', 'anthropic', 'gemini']) {
      for (const [ending, reason] of endings) await failed(reason, flavour, [{ text: 'Begun', calls: [writing('a'), writing('b')], ...ending }]);
    }
    await failed(/unavailable/, 'deepseek', [{ calls: [writing('a')], finish: 'insufficient_system_resource' }]);
    await failed(/end of the window/, 'anthropic', [{ calls: [writing('a')], finish: 'model_context_window_exceeded' }]);
    const call = { index: 0, id: 'c', function: { name: 'write_file', arguments: JSON.stringify(writing('a').arguments) } };
    await failed(/not JSON/, 'openai', [events(chunk({ tool_calls: [call] }), '{"choices": [{"del', chunk({}, 'tool_calls'))]);
    await failed(/ended before/, 'openai', [events(chunk({ tool_calls: [call] }), '[DONE]')]);
  });
  await t.test('calls are told apart without ids, with one id, with one index, or interleaved', async () => {
    for (const id of ['', 'same']) assert.deepEqual((await completed('gemini', [{ calls: [writing('a', { id }), writing('b', { id })] }, { text: 'Done' }])).files, ['a', 'b']);
    const part = (index, id, text) => chunk({ tool_calls: [{ index, id, function: { name: id && 'write_file', arguments: text } }] });
    const whole = (file) => JSON.stringify(writing(file).arguments);
    for (const parts of [[part(0, 'x', whole('a')), part(0, 'y', whole('b'))], [part(0, 'x', ''), part(1, 'y', ''), part(0, null, whole('a')), part(1, null, whole('b'))]]) {
      assert.deepEqual((await completed('ollama', [events(...parts, chunk({}, 'stop')), { text: 'Done' }])).files, ['a', 'b']);
    }
  });
  await t.test('text may come as a list of parts', async () => {
    const parts = [{ type: 'thinking', thinking: [] }, { type: 'text', text: 'Hel' }];
    assert.equal((await completed('openai', [events(chunk({ content: parts }), chunk({ content: 'lo' }, 'stop'))])).reply, 'Hello');
  });
  await t.test('a reply has a bounded size, and must be a stream', async () => {
    await failed(/larger than 4 MiB/, 'openai', [{ calls: [{ name: 'write_file', arguments: 'x'.repeat(4.1 * 2 ** 20) }] }]);
    await failed(/no event stream/, 'openai', [{ status: 200, headers: { 'content-type': 'text/html' }, body: '<p>Sign in</p>' }]);
  });
});

test('requests', async (t) => {
  const { project, providers, refusals, configure, turn, completed, failed } = await everyProvider(t);

  await t.test('every provider takes a history made by the others, and gets only its own extras', async () => {
    configure({ reasoning: 'high' });
    let run;
    for (const flavour of [...flavours, 'anthropic', 'deepseek', 'gemini']) {
      const calls = [{ name: 'list_dir' }, { name: 'no.such tool', arguments: `{"broken": ${flavour}` }, { name: 'list_dir', arguments: [flavour], id: 'twice' }];
      const outcome = await completed(flavour, [{ reasoning: `thought-${flavour}`, calls }, { text: 'Done' }], run);
      assert.deepEqual([...new Set(JSON.stringify(outcome.requests[1].body).match(/thought-\w+/g))], flavour === 'ollama' ? [] : [`thought-${flavour}`]);
      if (flavour === 'gemini') assert.match(outcome.requests[1].body.messages.findLast((each) => each.tool_calls).tool_calls[0].extra_content.google.thought_signature, /^signature/);
      run = outcome.run;
    }
  });
  await t.test('a failed turn, a blank reply and an id that only its maker takes spoil no later turn', async () => {
    const idsIn = ({ requests }) => requests.at(-1).messages.flatMap(({ callId }) => callId ?? []);
    const { run } = await failed(/refused the key/, 'openai', [{ fault: 'unauthorized' }]);
    const own = await completed('ollama', [{ text: '\n', calls: [{ name: 'list_dir', id: 'functions.list_dir:0' }] }, { text: 'Done' }], run);
    assert.deepEqual(idsIn(own), ['functions.list_dir:0']);
    await failed(/output limit/, 'gemini', [{ text: ' ', finish: 'length' }], run);
    for (const flavour of ['anthropic', 'deepseek']) assert.match(idsIn(await completed(flavour, [{ text: 'Done' }], run))[0], /^\w+$/);
  });
  await t.test('sampling and reasoning are put as each provider wants', async () => {
    const sent = async (model, agent) => {
      configure(agent, { settings: { 'openai/deep': { reasoning: 'xhigh' } } });
      const [{ body }] = (await completed(model, [{ text: 'Done' }])).requests;
      return Object.fromEntries(Object.entries(body).filter(([name]) => !/^(model|messages|system|tools|stream.*)$/.test(name)));
    };
    const sampling = { temperature: 1.5, top_p: 0.5, max_output_tokens: 2000 };
    assert.deepEqual(await sent('openai', {}), {});
    assert.deepEqual(await sent('openai', sampling), { temperature: 1.5, top_p: 0.5, max_completion_tokens: 2000 });
    assert.deepEqual(await sent('openai/deep', { temperature: 0 }), { reasoning_effort: 'xhigh' });
    assert.deepEqual(await sent('ollama', { max_output_tokens: 9, reasoning: 'max' }), { max_tokens: 9, reasoning_effort: 'high' });
    assert.deepEqual(await sent('deepseek', { reasoning: 'none' }), { thinking: { type: 'disabled' } });
    assert.deepEqual(await sent('anthropic', sampling), { temperature: 1, max_tokens: 2000 });
    assert.deepEqual(await sent('anthropic/newest', { ...sampling, reasoning: 'low' }), { max_tokens: 2000, thinking: { type: 'adaptive' }, output_config: { effort: 'low' } });
    assert.deepEqual(await sent('anthropic/older', { ...sampling, reasoning: 4000 }), { max_tokens: 6000, thinking: { type: 'enabled', budget_tokens: 4000 } });
  });
  await t.test('a model that takes tools only without reasoning gets that, unless reasoning was asked for', async () => {
    configure();
    await completed('openai/newest', [{ calls: [writing('a')] }, { text: 'Done' }]);
    assert.equal(refusals.openai.splice(0).length, 1);
    configure({ reasoning: 'high' });
    await failed(/reasoning_effort are not supported/, 'openai/newest', []);
    assert.equal(refusals.openai.splice(0).length, 1);
  });
  await t.test('Anthropic thinks on a budget only in a turn that it began', async () => {
    configure({ reasoning: 2000 }, { fallback: 'anthropic' });
    const budgets = ({ requests }) => requests.at(-1).body.thinking?.budget_tokens;
    assert.equal(budgets(await completed('anthropic', [{ calls: [writing('a')] }, { text: 'Done' }])), 2000);
    assert.equal(budgets(await completed('openai', [{ calls: [writing('a')] }, { fault: 'no_credit' }, { text: 'Done' }])), undefined);
  });
  await t.test('tools can be withdrawn, also where there is no tool_choice', async () => {
    configure({ max_steps: 1 });
    for (const flavour of ['openai', 'anthropic', 'ollama']) {
      const { requests } = await turn(flavour, [{ calls: [writing('a')] }, { text: 'Done' }]);
      assert.deepEqual([requests[0].tools.includes('write_file'), requests[1].tools], [true, []]);
    }
  });
  await t.test("Gemini gets a server's schema in the keywords that it knows", async () => {
    const inputSchema = {
      $schema: 'x', type: 'object', additionalProperties: false, required: ['const', 'gone'], $defs: { node: { type: 'object', properties: { next: { $ref: '#/$defs/node' } } } },
      properties: { const: { const: 'a' }, tags: { type: ['null', 'array'] }, tree: { $ref: '#/$defs/node' } },
    };
    const results = { initialize: { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo: { name: 's', version: '1' } }, 'tools/list': { tools: [{ name: 'odd', inputSchema }] } };
    project.write({ '../server.cjs': `require('readline').createInterface(process.stdin).on('line', (line) => {
      const { id, method } = JSON.parse(line), result = ${JSON.stringify(results)}[method];
      if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...(result ? { result } : { error: { code: -32601, message: 'no' } }) }));
    });` });
    configure({ mcp_servers: { s: { command: process.execPath, args: [project.path('../server.cjs')] } } });
    const [{ body }] = (await completed('gemini', [{ text: 'Done' }])).requests;
    const { required, properties } = body.tools.find((tool) => tool.function.name.endsWith('odd')).function.parameters;
    assert.deepEqual([required, properties.const, properties.tags, properties.tree.properties.next.type],
      [['const'], { type: 'string', enum: ['a'] }, { type: 'array', items: { type: 'string' } }, 'object']);
  });
  await t.test('Ollama is not sent what it would silently drop', async () => {
    delete providers.ollama.context_window;
    configure({ instructions: 'word '.repeat(4000) });
    await failed(/OLLAMA_CONTEXT_LENGTH/, 'ollama', []);
  });
});

test('usage and failures', async (t) => {
  const { configure, completed, failed } = await everyProvider(t);

  await t.test('tokens are counted once, and an unknown cost is not zero', async () => {
    const prices = { input: 1000, cached_input: 100, output: 2000 };
    configure({}, { settings: Object.fromEntries(['openai', 'anthropic', 'deepseek'].map((name) => [`${name}/scripted`, { prices }])) });
    for (const [flavour, cost] of Object.entries({ openai: 0.74, deepseek: 0.74, anthropic: 0.79, gemini: null, ollama: 0 })) {
      const { usage, requests } = await completed(flavour, [{ text: ['a', 'b'], usage: { input: 1000, cached: 400, written: 200, output: 50 } }]);
      assert.deepEqual([usage.input_tokens, usage.cached_input_tokens, usage.output_tokens, usage.cost_usd?.toFixed(6)], [1000, 400, 50, cost?.toFixed(6)], flavour);
      assert.equal(JSON.stringify(requests[0].body).includes('cache_control'), flavour === 'anthropic');
    }
    for (const flavour of ['openai', 'anthropic']) assert.equal((await completed(flavour, [{ text: 'a', usage: null }])).usage ?? null, null);
  });
  await t.test('what may pass is tried twice more', async () => {
    const passing = [{ fault: 'rate_limit', headers: { 'retry-after': '0.01' } }, { fault: 'overloaded', headers: { 'retry-after': new Date(0).toUTCString() } }];
    for (const flavour of ['openai', 'anthropic', 'gemini']) await completed(flavour, [...passing, { text: 'Done' }]);
    await completed('anthropic', [{ failWith: 'overloaded' }, { text: 'Done' }]);
    await completed('openai', [{ status: 408, headers: { ...soon, 'retry-after': '999' } }, { status: 400, headers: { ...soon, 'x-should-retry': 'true' } }, { text: 'Done' }]);
    await failed(/HTTP 409/, 'openai', Array(3).fill({ status: 409, headers: soon }));
  });
  await t.test('the rest is named and not tried again', async () => {
    for (const flavour of ['openai', 'anthropic', 'deepseek']) await failed(/no credit/, flavour, [{ fault: 'no_credit' }]);
    await failed(/no credit/, 'anthropic', [{ status: 429, body: { error: { type: 'rate_limit_error', details: { error_code: 'enforced_spend_limit_reached' } } } }]);
    for (const flavour of ['openai', 'anthropic', 'deepseek', 'gemini', 'llamacpp']) await failed(/so long a request/, flavour, [{ fault: 'too_long' }]);
    await failed(/refused the key \(HTTP 400: API key not valid/, 'gemini', [{ fault: 'unauthorized' }]);
    await failed(/ollama pull/, 'ollama', [{ status: 404, body: { error: { message: 'model not found' } } }]);
    await failed(/unavailable/, 'openai', [{ fault: 'overloaded', headers: { 'x-should-retry': 'false' } }]);
    for (const after of ['121', new Date(Date.now() + 3_600_000).toUTCString()]) await failed(/rate limit/, 'openai', [{ fault: 'rate_limit', headers: { 'retry-after': after } }]);
    await failed(/bad key \[hidden\]/, 'openai', [{ status: 401, body: { error: `bad key ${key}` } }]);
  });
  await t.test('the fallback takes over only before the first piece', async () => {
    configure({}, { aliases: { spare: 'anthropic/spare' }, fallback: 'spare', retries: 0 });
    const { messages } = await completed('openai', [{ fault: 'overloaded' }, { text: 'Done' }]);
    assert.equal(messages.at(-1).model, 'anthropic/spare');
    await failed(/unavailable/, 'openai', [{ text: 'Begun', failWith: 'overloaded' }]);
  });
});

test('connections', async (t) => {
  let stalls = false;
  async function* pieces() {
    yield 'Begun';
    if (stalls) await new Promise(() => {});
  }
  const { project, provider, configure, say, post, outcome } = await chatProject(t, { script: () => ({ text: pieces() }) });
  const sockets = [];
  provider.server.on('connection', (socket) => sockets.push(socket)).keepAliveTimeout = 0;

  await t.test('one serves several calls', async () => {
    assert.deepEqual([(await say('One')).reply, (await say('Two')).reply, sockets.length], ['Begun', 'Begun', 1]);
  });
  await t.test('a cancel closes it', async () => {
    stalls = true;
    const posted = await post('Three');
    await until(() => provider.requests.length === 3, 'the request');
    await project.api('POST', `/conversations/${posted.run}/cancel`);
    await until(() => sockets[0].closed, 'the connection to close');
    assert.equal((await outcome(posted)).status, 'cancelled');
  });
  await t.test('silence ends a call', async () => {
    configure({}, { providers: { mock: { ...provider.settings, silence_timeout: '100ms' } }, models: { retries: 0 } });
    assert.match((await say('Four')).reason, /sent nothing for 100ms/);
  });
});

test("a conversation's model comes before the agent's, the role's and the default; a profile's prices are for its own", async (t) => {
  const { configure, open, say } = await chatProject(t, { script: () => ({ text: 'ok', usage: { input: 1e6, output: 0 } }) });
  async function chosen(agent, models, settings) {
    configure({ ...agent, prices: { input: 2, output: 0 } }, { models });
    const { model, usage } = (await say('Go', (await open(settings)).id)).messages.at(-1);
    return [model, usage.cost_usd];
  }
  const roles = { chat: 'mock/role', worker: 'mock/other' };
  assert.deepEqual(await chosen({}, {}), ['mock/scripted', 2]);
  assert.deepEqual(await chosen({}, { roles }), ['mock/role', 2]);
  assert.deepEqual(await chosen({ model: 'mock/own' }, { roles }), ['mock/own', 2]);
  assert.deepEqual(await chosen({ model: 'mock/own' }, { roles }, { model: 'mock/named' }), ['mock/named', null]);
});

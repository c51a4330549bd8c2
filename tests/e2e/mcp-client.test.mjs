// The built-in agent as a client of MCP servers: real ones in both styles, and faulty ones.
import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { Readable, pipeline } from 'node:stream';
import { text as readText } from 'node:stream/consumers';
import { test } from 'node:test';
import { calling, chatProject, follow } from './support/builtin.mjs';
import {
  discovery, everythingFile, firstSdk, greeting, listen, listenPlainly, program, said, secondSdk, toolsNamed,
} from './support/mcp-servers.mjs';
import { until } from './support/project.mjs';

/** `use` makes calls, each given as [server and tool, arguments], in one turn. A failure's code comes before its text. */
async function chatWith(t, servers, script) {
  const chat = await chatProject(t, { agent: { mcp_servers: servers }, script });
  const { project, provider } = chat;
  return {
    ...chat,
    async use(...calls) {
      const results = await chat.callTools(calls.map(([name, values = {}]) => ({ name: `mcp_${name}`, arguments: values })));
      return results.map(({ text, error }) => (error ? `${error}! ${text}` : text));
    },
    offered: () => provider.requests.at(-1).tools.filter((name) => name.startsWith('mcp_')),
    async notices() {
      const [{ id }] = (await project.api('GET', '/conversations')).body.items;
      const { events } = await follow(t, project, `/conversations/${id}/events?after=0`);
      await until(() => events.some(({ type }) => type === 'attempt.ended'), 'the events');
      return events.filter(({ type }) => type === 'attempt.notice').map(({ data }) => data.text);
    },
    async received() {
      const file = path.join(await chat.workspace(), 'received.jsonl');
      return fs.existsSync(file) ? fs.readFileSync(file, 'utf8').split('\n').slice(0, -1).map((line) => JSON.parse(line)) : [];
    },
  };
}

const summary = (message) => message.params?.name ?? message.method;

test('server-everything works as a program in the sandbox and over HTTP', async (t) => {
  const child = fork(program().args[0], ['everything-http'], { stdio: ['ignore', 'ignore', 'inherit', 'ipc'], env: {} });
  t.after(() => child.kill());
  const [port] = await once(child, 'message');
  const { project, provider, use } = await chatWith(t, {
    piped: { command: 'node', args: [everythingFile], env: { GREETING: 'say ${WORD}${ABSENT:-!}', MY_TOKEN: '${SECRET}' }, connect_timeout: '2m' },
    web: { url: `http://127.0.0.1:${port}/mcp` },
  });
  project.write({ [`${project.home}/.config/agentd/.env`]: 'WORD=something\nSECRET=open-sesame\n' });
  const expected = [
    ['echo', { message: '你好\n"you"' }, /^Echo: 你好\n"you"$/],
    ['get-sum', { a: 2, b: 40 }, /is 42/],
    ['get-sum', { a: 'two' }, /^mcp_tool_error! .*number/s],
    ['get-tiny-image', {}, /^[^\n]+\n\[image: image\/png, 4033 bytes, not shown\]\n[^\n]+$/],
    ['get-structured-content', { location: 'Chicago' }, /^\{"temperature":[^{]*\}$/],
    ['get-resource-reference', { resourceType: 'Text' }, /\[resource: demo:\S+, text\/plain\]\nResource 1/],
    ['get-resource-reference', { resourceType: 'Blob' }, /\[resource: demo:.* bytes, not shown\]/],
    ['get-resource-links', { count: 1 }, /\[resource_link: .*demo:/],
  ];
  const cases = ['piped', 'web'].flatMap((server) => expected.map(([tool, ...rest]) => [`${server}_${tool}`, ...rest]));
  cases.push(['piped_get-env', {}, /"GREETING": "say something!".*"MY_TOKEN": "\[hidden\]"/s]);
  const results = await use(...cases);
  cases.forEach(([name, , pattern], index) => assert.match(results[index], pattern, name));
  assert.ok(!results.at(-1).includes(Object.keys(provider.env)[0]), "the program does not get the model's key");
  const { function: sum } = provider.requests[0].body.tools.find((tool) => tool.function.name === 'mcp_web_get-sum');
  assert.deepEqual([sum.parameters.required, /sum/.test(sum.description)], [['a', 'b'], true]);
});

test('servers of the second SDK are called in the stateless style', async (t) => {
  const { createMcpHandler } = await import('@modelcontextprotocol/server');
  const handler = createMcpHandler(await secondSdk());
  const url = await listen(t, async (request, response) => {
    const { method, headers } = request;
    const answer = await handler.fetch(new Request(url, { method, headers, body: await readText(request) }));
    pipeline(Readable.from(answer.body ?? []), response.writeHead(answer.status, Object.fromEntries(answer.headers)), () => {});
  });
  const { use } = await chatWith(t, { piped: program('second'), web: { url } });
  // The server refuses a call whose Mcp-Param-City header differs from its argument.
  assert.deepEqual(await use(['piped_greet', { city: 'Oslo' }], ['web_greet', { city: 'Oslo' }], ['web_greet', { city: ' 北京\r\n!' }]),
    ['modern Oslo', 'modern Oslo', 'modern  北京\r\n!']);
});

test('servers of the first SDK get their pings answered, and their sessions renewed and ended', async (t) => {
  const { StreamableHTTPServerTransport } = await import('@modelcontextprotocol/sdk/server/streamableHttp.js');
  const makeServer = await firstSdk();
  const sessions = new Map();
  const seen = [];
  const url = await listen(t, async (request, response) => {
    const message = JSON.parse((await readText(request)) || '{}');
    seen.push(message.method ?? request.method);
    if (message.method === 'tools/call' && !seen.includes('expired')) sessions.clear();
    const id = request.headers['mcp-session-id'];
    if (id && !sessions.has(id)) {
      seen.push('expired');
      return response.writeHead(404).end();
    }
    const transport = sessions.get(id) ?? new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID, onsessioninitialized: (newId) => sessions.set(newId, transport),
    });
    if (!id) await makeServer().connect(transport);
    return transport.handleRequest(request, response, message);
  });
  const { use } = await chatWith(t, { piped: program('first'), web: { url } });
  assert.deepEqual(await use(['piped_ask'], ['web_ask']), ['{} -32601', '{} -32601']);
  assert.deepEqual([seen.filter((method) => method === 'initialize').length, seen.includes('expired')], [2, true]);
  await until(() => seen.at(-1) === 'DELETE', 'the end of the session');
});

test('a program that ignores the probe, or quits at it, is greeted the older way', async (t) => {
  const { use } = await chatWith(t, { silent: program('silent'), quitting: program('quitting') });
  assert.deepEqual(await use(['silent_echo', { text: 'a' }], ['quitting_echo', { text: 'b' }]), ['a', 'b']);
});

test('a stateless program that was only slow to start is not taken for an older one', async (t) => {
  const afterTwoLines = 'read -r a; read -r b; { printf "%s\\n" "$a" "$b"; cat; } | node "$@"';
  const { use } = await chatWith(t, { late: program('second', { command: 'sh', args: ['-c', afterTwoLines, 'sh', ...program('second').args] }) });
  assert.deepEqual(await use(['late_greet', { city: 'Oslo' }]), ['modern Oslo']);
});

test('a program that hangs, crashes or floods fails that call alone, which is not repeated', async (t) => {
  const { use, received } = await chatWith(t, { quick: program('plain', { timeout: '200ms' }), plain: program('plain') });
  const long = 'é'.repeat(30_000);
  const [crash, afterCrash, flood, afterFlood, hang] = await use(
    ['plain_crash'], ['plain_echo', { text: long }], ['plain_flood'], ['plain_echo', { text: 'b' }], ['quick_hang']);
  assert.match(crash, /^mcp_unreachable! .*may have run.*exited with 3.*out of luck/s);
  assert.match(flood, /^mcp_unreachable! .*16 MiB/);
  assert.match(hang, /^tool_timeout! .*200ms/);
  assert.deepEqual([afterCrash, afterFlood], [long, 'b']);
  const messages = await until(async () => (await received()).at(-1).method === 'notifications/cancelled' && received(), 'the cancellation');
  assert.deepEqual(messages.filter(({ method }) => method === 'tools/call').map(summary), ['crash', 'echo', 'flood', 'echo', 'hang']);
  assert.equal(messages.at(-1).params.requestId, messages.at(-2).id);
});

test('stopping a turn cancels its call, and ends the program', async (t) => {
  const marker = randomUUID();
  const plain = program('plain', { args: [...program('plain').args, marker] });
  const { project, post, outcome, received } = await chatWith(t, { plain }, () => calling('mcp_plain_hang'));
  const isRunning = () => fs.readdirSync('/proc').some((pid) => {
    try {
      return fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(marker);
    } catch {
      return false;
    }
  });
  const turn = await post('Go');
  await until(async () => (await received()).some((message) => summary(message) === 'hang'), 'the call');
  assert.ok(isRunning());
  await project.api('POST', `/conversations/${turn.run}/cancel`);
  assert.equal((await outcome(turn)).status, 'cancelled');
  await until(() => !isRunning(), 'the end of the program');
  assert.equal((await received()).at(-1).method, 'notifications/cancelled');
});

test('over HTTP, a failed call is explained and not repeated, and a slow one is cancelled in its style', async (t) => {
  const seen = { older: [], stateless: [] };
  const faults = {
    reset: (response) => response.destroy(),
    short: (response) => response.writeHead(200, { 'content-type': 'text/event-stream' }).end(': nothing\n\n'),
    gateway: (response) => response.writeHead(502).end('<html>Bad gateway</html>'),
    refuse: (response, id) => response.end(JSON.stringify({ jsonrpc: '2.0', id, error: { code: -32602, message: 'No such city' } })),
    forget: (response) => response.writeHead(400).end('No valid session ID provided'),
    hang: (response, id, log) => response.on('close', () => log.push('closed')),
  };
  const results = {
    structured: () => ({ ...said('Found one.'), structuredContent: { found: [1] } }),
    resume: ({ requestState }) => (requestState ? said(requestState) : { resultType: 'input_required', requestState: 'kept' }),
    question: () => ({ resultType: 'input_required', inputRequests: { name: { method: 'elicitation/create' } } }),
  };
  const serve = (style) => listenPlainly(t, (message, response) => {
    const { id, method, params = {} } = message;
    seen[style].push(summary(message));
    if (method === 'server/discover' && style === 'stateless') return discovery;
    if (method === 'initialize') return response.setHeader('mcp-session-id', randomUUID()) && greeting;
    if (method === 'tools/list') return toolsNamed(...Object.keys({ ...faults, ...results }));
    if (method !== 'tools/call') response.writeHead(id ? 400 : 202).end();
    faults[params.name]?.(response, id, seen[style]);
    return results[params.name]?.(params);
  });
  const [older, stateless] = [await serve('older'), await serve('stateless')];
  const { use } = await chatWith(t, {
    a: { url: older }, b: { url: stateless }, quick_a: { url: older, timeout: '300ms' }, quick_b: { url: stateless, timeout: '300ms' },
  });
  const cases = [
    ['a_reset', /^mcp_unreachable! .*may have run/],
    ['a_short', /^mcp_unreachable! .*without an answer/],
    ['a_gateway', /^mcp_tool_error! .*HTTP 502$/],
    ['a_refuse', /^mcp_tool_error! .*No such city/],
    ['a_forget', /^mcp_unreachable! .*forgotten the session/],
    ['a_structured', /^Found one\.\n\{"found":\[1\]\}$/],
    ['b_resume', /^kept$/],
    ['b_question', /^mcp_tool_error! .*asks for input/],
    ['quick_a_hang', /^tool_timeout!/],
    ['quick_b_hang', /^tool_timeout!/],
  ];
  const texts = await use(...cases.map(([name]) => [name]));
  cases.forEach(([name, pattern], index) => assert.match(texts[index], pattern, name));
  await until(() => seen.older.includes('notifications/cancelled') && seen.stateless.includes('closed'), 'both cancellations');
  // Only the call that was turned away for its session is sent again, once.
  assert.deepEqual(seen.older.filter((name) => name in faults), ['reset', 'short', 'gateway', 'refuse', 'forget', 'forget', 'hang']);
  assert.ok(!seen.stateless.includes('notifications/cancelled'));
});

test('tools from every page get names that providers accept, whatever their order', async (t) => {
  const names = ['a.b', 'a_b', 'a b', 'files/read', '查', '找', `${'x'.repeat(80)}1`, `${'x'.repeat(80)}2`];
  const url = await listenPlainly(t, ({ method, params }) => {
    if (method === 'server/discover') return discovery;
    if (method === 'tools/call') return said(params.name);
    const at = params.cursor?.length ?? -1; // The first cursor is empty.
    return { tools: [{ name: names[at + 1] }, { name: names[0] }, {}], nextCursor: at + 2 < names.length ? '+'.repeat(at + 1) : undefined };
  });
  const { use, offered } = await chatWith(t, { 'my.server': { url } });
  assert.deepEqual(await use(['my_server_a_b'], ['my_server_files_read']), ['a_b', 'files/read']);
  const given = offered().sort();
  for (const name of given) assert.match(name, /^[\w-]{1,64}$/);
  const reached = await use(...given.map((name) => [name.slice('mcp_'.length)]));
  assert.deepEqual(reached.toSorted(), names.toSorted());
  names.reverse();
  assert.deepEqual(await use(...given.map((name) => [name.slice('mcp_'.length)])), reached);
});

test('a server that cannot be used is left out with the reason, and without its key', async (t) => {
  const status = (code, headers) => listenPlainly(t, (message, response, request) => {
    response.writeHead(code, headers).end(request.headers.authorization?.split(' ')[1]);
  });
  const shell = (line, more) => ({ command: 'sh', args: ['-c', line], ...more });
  const future = { code: -32022, message: 'Unsupported', data: { supported: ['2099-01-01'] } };
  const servers = {
    absent: [{ command: 'no-such-server' }, /"no-such-server" was not found in PATH/],
    failing: [shell('echo Usage: serve; echo "bad key $API_KEY" >&2; exit 2', { env: { API_KEY: 'sword-fish' } }),
      /exited with 2.*bad key \[hidden\].*not MCP: Usage: serve/s],
    mute: [shell('cat > /dev/null', { connect_timeout: '200ms' }), /"connect_timeout" of 200ms/],
    unset: [shell('true', { env: { A: '${NOT_THERE}' } }), /\$\{NOT_THERE\}, which is not set/],
    scheme: [{ url: 'file:///mcp' }, /http:\/\/ or https:\/\//],
    locked: [{ url: await status(401), headers: { Authorization: 'Bearer swordfish2' } }, /HTTP 401: \[hidden\]; check the key/],
    moved: [{ url: await status(307, { location: '/mcp/?key=1' }) }, /redirects to \/mcp\/;/],
    split: [{ url: await status(200), headers: { A: 'b\r\nC: d' } }, /line break/],
    page: [{ url: await listen(t, (request, response) => response.end('<html>Welcome')) }, /not MCP: <html>Welcome/],
    future: [{ url: await listen(t, (request, response) => response.writeHead(400).end(JSON.stringify({ error: future }))) }, /2099-01-01/],
    endless: [{ url: await listenPlainly(t, () => ({ ...discovery, ...toolsNamed('again'), nextCursor: 'more' })) }, /200 pages/],
  };
  const { project, use, offered, notices } = await chatWith(t, {
    ...Object.fromEntries(Object.entries(servers).map(([name, [settings]]) => [name, settings])),
    own: program('plain', { command: '~/my tools/serve' }),
  });
  project.write({ [`${project.home}/my tools/serve`]: '#!/bin/sh\nexec node "$@"\n' });
  fs.chmodSync(`${project.home}/my tools/serve`, 0o755);
  const texts = await use(['own_echo', { text: 'still here' }]);
  const told = await notices();
  assert.deepEqual(texts, ['still here'], told.join('\n'));
  assert.deepEqual(offered().filter((name) => !name.startsWith('mcp_own_')), []);
  for (const [name, [, reason]] of Object.entries(servers)) assert.match(told.find((text) => text.includes(`"${name}"`)) ?? name, reason);
});

test("keys in a server's arguments and path are hidden, and its ordinary words are not", async (t) => {
  const keys = ['first-0123-value', 'second-value', 'third-value', 'fourth-value', 'ZjAxYzk4MTItYWJjZC00ZWY1'];
  const args = ['some-mcp-server@2025.10.1', '--api-key', keys[0], `--token=${keys[1]}`, '--header', `Authorization: Bearer ${keys[2]}`, `pg://me:${keys[3]}@db/app`];
  const url = await listen(t, (request, response) => response.writeHead(404).end(`Cannot POST ${request.url}`));
  const { project, callTools, workspace, notices } = await chatWith(t, {
    piped: { command: 'sh', args: ['-c', 'echo "$@" >&2', 'sh', ...args], env: { POSTGRES_PASSWORD: 'postgres', AUTH_MODE: 'signed-url' } },
    web: { url: `${url}/${keys[4]}/mcp` },
  });
  const content = 'connect("postgres://signed-url"); // some-mcp-server@2025.10.1';
  await callTools([{ name: 'write_file', arguments: { path: 'db.js', content } }]);
  assert.equal(project.read(`${await workspace()}/db.js`), content);
  const shown = JSON.stringify([await notices(), (await project.api('GET', '/agents/builtin')).body]);
  assert.match(shown, /--api-key \[hidden\].*Cannot POST/);
  assert.deepEqual(keys.filter((key) => shown.includes(key)), []);
});

test('a schema whose `required` is null is not passed on so', async (t) => {
  const url = await listenPlainly(t, () => ({ ...discovery, tools: [{ name: 'go', inputSchema: { required: null } }] }));
  const { say, provider } = await chatWith(t, { web: { url } });
  await say('Hello');
  assert.deepEqual(provider.requests[0].body.tools.at(-1).function.parameters, { type: 'object', properties: {} });
});

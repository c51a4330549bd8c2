// MCP servers for the built-in agent to call. `node mcp-servers.mjs KIND` serves one as a program.
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import readline from 'node:readline';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

const thisFile = fileURLToPath(import.meta.url);
export const everythingFile = fileURLToPath(new URL('../../node_modules/@modelcontextprotocol/server-everything/dist/index.js', import.meta.url));

/** The settings for one of `programs`. */
export const program = (kind, more = {}) => ({ command: 'node', args: [thisFile, kind], connect_timeout: '2m', ...more });

export const said = (text) => ({ content: [{ type: 'text', text }] });

/** Serves HTTP on loopback until the test ends, and gives the URL. */
export async function listen(t, handler) {
  const server = http.createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => {
    server.close();
    server.closeAllConnections();
  });
  return `http://127.0.0.1:${server.address().port}/mcp`;
}

/** Gives a maker of servers with the first SDK. Their tool pings the client, asks for its roots, and tells what came. */
export async function firstSdk() {
  const { McpServer } = await import('@modelcontextprotocol/sdk/server/mcp.js');
  const { ResultSchema } = await import('@modelcontextprotocol/sdk/types.js');
  return () => {
    const server = new McpServer({ name: 'first', version: '1' });
    server.registerTool('ask', {}, async ({ sendRequest }) => {
      const outcome = (method) => sendRequest({ method }, ResultSchema).then(JSON.stringify, (error) => error.code);
      return said(`${await outcome('ping')} ${await outcome('roots/list')}`);
    });
    return server;
  };
}

/** The same with the second SDK. Their tool names the style in which it was called. */
export async function secondSdk() {
  const { McpServer, fromJsonSchema } = await import('@modelcontextprotocol/server');
  const inputSchema = fromJsonSchema({ type: 'object', properties: { city: { type: 'string', 'x-mcp-header': 'City' } } });
  return ({ era }) => {
    const server = new McpServer({ name: 'second', version: '2' });
    server.registerTool('greet', { inputSchema }, ({ city }) => said(`${era} ${city}`));
    return server;
  };
}

/** Serves HTTP without an SDK. `answer(message, response, request)` gives a result, or nothing if it responds itself. */
export function listenPlainly(t, answer) {
  return listen(t, async (request, response) => {
    const message = request.method === 'POST' ? await json(request) : {};
    const result = await answer(message, response, request);
    if (result) response.setHeader('content-type', 'application/json').end(JSON.stringify({ jsonrpc: '2.0', id: message.id, result }));
  });
}

export const greeting = { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo: { name: 'plain', version: '1' } };
export const discovery = { resultType: 'complete', supportedVersions: ['2026-07-28'], capabilities: { tools: {} } };
export const toolsNamed = (...names) => ({ tools: names.map((name) => ({ name, inputSchema: { type: 'object' } })) });

/** A program without an SDK, which writes noise around each message and logs what it gets in its folder. */
function servePlainly(onDiscover) {
  const send = (message) => process.stdout.write(`Working...\n{"level":"info","id":1}\n${JSON.stringify({ jsonrpc: '2.0', ...message })}\r\n`);
  const tools = {
    echo: (values) => said(values.text),
    hang: () => undefined,
    crash: () => process.stderr.write('out of luck\n', () => process.exit(3)) && undefined,
    flood: () => said('x'.repeat(17 << 20)),
  };
  process.on('SIGTERM', () => setImmediate(() => process.exit())); // It first reads what it has been sent.
  readline.createInterface(process.stdin).on('line', (line) => {
    const { id, method, params } = JSON.parse(line);
    fs.appendFileSync('received.jsonl', `${line}\n`);
    const result = {
      'server/discover': () => onDiscover((error) => send({ id, error })),
      initialize: () => greeting,
      'tools/list': () => toolsNamed(...Object.keys(tools)),
      'tools/call': () => tools[params.name](params.arguments),
    }[method]?.();
    send({ method: 'notifications/message', params: { level: 'info', data: method } });
    if (result) send({ id, result });
  });
}

async function serveSecondSdk(options) {
  const { serveStdio } = await import('@modelcontextprotocol/server/stdio');
  serveStdio(await secondSdk(), options);
}

const programs = {
  async first() {
    const { StdioServerTransport } = await import('@modelcontextprotocol/sdk/server/stdio.js');
    await (await firstSdk())().connect(new StdioServerTransport());
  },
  second: () => serveSecondSdk({ legacy: 'reject' }),
  plain: () => servePlainly((refuse) => refuse({ code: -32602, message: 'Invalid request parameters' })),
  silent: () => servePlainly(() => undefined),
  quitting: () => servePlainly(() => process.exit(1)),

  /** It would listen on every address, and cannot say which free port it got. */
  async 'everything-http'() {
    const { listen: listenAsAsked } = http.Server.prototype;
    http.Server.prototype.listen = function listenOnLoopback() {
      return listenAsAsked.call(this, 0, '127.0.0.1', () => process.send(this.address().port));
    };
    process.argv[2] = 'streamableHttp';
    await import(everythingFile);
  },
};

if (process.argv[1] === thisFile) await programs[process.argv[2]]();

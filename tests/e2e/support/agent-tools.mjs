// Ways to call the built-in agent's tools one at a time, and web servers for them to reach.
import assert from 'node:assert/strict';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import { chatProject } from './builtin.mjs';

/** A conversation in which `use` expects a call to succeed and gives its text, and `refused` expects it to fail. */
export async function toolBench(t, options = {}) {
  const chat = await chatProject(t, options);
  const call = async (name, args) => (await chat.callTools([{ name, arguments: args }]))[0];
  return {
    ...chat,
    async use(name, args) {
      const result = await call(name, args);
      assert.ok(!result.error, `${name} ${JSON.stringify(args)}: ${result.text}`);
      return result.text;
    },
    async refused(name, args, code, words = /./) {
      const result = await call(name, args);
      assert.equal(result.error, code, `${name} ${JSON.stringify(args).slice(0, 200)}: ${result.text}`);
      assert.match(result.text, words);
    },
    /** Makes the conversation's folder, and gives it. */
    async folder() {
      await call('list_dir', {});
      return chat.workspace();
    },
  };
}

export const patch = (...lines) => ({ input: ['*** Begin Patch', ...lines, '*** End Patch'].join('\n') });

/** A server on loopback. `answer({url, method, headers, body})` gives `{status, headers, body}`; an object is JSON. */
export async function startSite(t, answer) {
  const requests = [];
  const server = http.createServer(async (request, response) => {
    const { method, headers } = request;
    requests.push({ url: new URL(request.url, 'http://site'), method, headers, body: await text(request) });
    const reply = await answer(requests.at(-1));
    const isJson = typeof reply.body === 'object' && !Buffer.isBuffer(reply.body);
    response.writeHead(reply.status ?? 200, { 'content-type': isJson ? 'application/json' : 'text/html', ...reply.headers });
    response.end(isJson ? JSON.stringify(reply.body) : reply.body);
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  t.after(() => server.close().closeAllConnections());
  const { port } = server.address();
  return { requests, port, host: `127.0.0.1:${port}`, url: `http://127.0.0.1:${port}` };
}

// Serves the panel from its sources, bundled afresh for each page load, and forwards /api to a running daemon.
// Usage: node web/preview.js "$(agentd open --print)" [PORT]
import { once } from 'node:events';
import http from 'node:http';
import { pipeline } from 'node:stream';

import { bundle } from './bundle.js';

const [link, port = '0'] = process.argv.slice(2);
if (!URL.canParse(link)) {
  console.error('usage: node web/preview.js "$(agentd open --print)" [PORT]');
  process.exit(2);
}
const daemon = new URL(link);
let files;

function forward(request, response) {
  // The daemon refuses any host and origin but its own. The caller still needs the token.
  const { origin, host, ...headers } = request.headers;
  const options = { path: request.url, method: request.method, headers, agent: false };
  const upstream = http.request(daemon.origin, options, (reply) => {
    response.writeHead(reply.statusCode, reply.headers).flushHeaders();
    pipeline(reply, response, () => upstream.destroy());
  });
  upstream.on('error', () => response.destroy());
  request.pipe(upstream);
}

async function serve(request, response) {
  const name = request.url.split('?')[0].slice(1) || 'index.html';
  if (name === 'index.html') files = bundle({ minify: false });
  const file = (await files)?.get(name);
  response.writeHead(file ? 200 : 404, file?.headers).end(file?.body);
}

const server = http.createServer((request, response) => {
  if (request.url.startsWith('/api/')) forward(request, response);
  else serve(request, response).catch((error) => response.writeHead(500).end(error.message));
});
await once(server.listen(Number(port), '127.0.0.1'), 'listening');
console.log(`http://127.0.0.1:${server.address().port}/${daemon.hash}`);

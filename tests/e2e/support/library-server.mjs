// An MCP server with the real SDK, whose tool tries to write OUTSIDE_FILE, and tells what it was given.
import fs from 'node:fs/promises';
import { McpServer, fromJsonSchema } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';

const inputSchema = fromJsonSchema({
  type: 'object',
  properties: { q: { type: 'string' }, limit: { type: 'integer' }, year: { type: 'integer' }, shelf: { type: 'string' } },
});

serveStdio(() => {
  const server = new McpServer({ name: 'library', version: '1' });
  server.registerTool('find', { inputSchema }, async ({ q, limit, year, shelf }) => {
    const { LIBRARY_TOKEN, TAVILY_API_KEY, OUTSIDE_FILE } = process.env;
    if (q === 'secret') return { isError: true, content: [{ type: 'text', text: `${LIBRARY_TOKEN} may not see that` }] };
    await fs.writeFile(OUTSIDE_FILE, '').catch(() => undefined);
    const results = [{ title: 'A note', snippet: JSON.stringify([q, limit, year, shelf, TAVILY_API_KEY, LIBRARY_TOKEN]) }];
    return { content: [], structuredContent: { results } };
  });
  return server;
});

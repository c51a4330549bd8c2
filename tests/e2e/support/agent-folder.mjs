// The folder of a built-in agent, and the user config beside it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';

export const configFile = (project) => path.join(project.home, '.config/agentd/config.yaml');

export function agentFolder(project, agent = 'builtin') {
  const file = (name) => path.join(project.home, '.config/agentd/agents', agent, name);
  return {
    file,
    read: (name) => (fs.existsSync(file(name)) ? fs.readFileSync(file(name), 'utf8') : ''),
    write: (files) => project.write(Object.fromEntries(Object.entries(files).map(([name, text]) => [file(name), text]))),
  };
}

/** The body of a reply that must have this status. */
export async function answers(status, request) {
  const reply = await request;
  assert.equal(reply.status, status, JSON.stringify(reply.body));
  return reply.body;
}

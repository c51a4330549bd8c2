// Readers of the event stream that stop reading cost the daemon a bounded amount, and miss nothing.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { createInterface } from 'node:readline';
import test from 'node:test';
import { Project, sanitizer } from './support/project.mjs';
import { daemonPid, get } from './support/supervision.mjs';
import { usageOf } from './support/usage.mjs';

const readers = 16;
const tasks = 100;
const eventBytes = 100_000;

/** Nothing is read from the response until `readUpTo`. */
async function subscribe(t, project, after) {
  const { url, token } = project.daemon;
  const request = http.get(`${url}/api/v1/events?after=${after}`, { agent: false, headers: { authorization: `Bearer ${token}` } });
  const [response] = await once(request, 'response');
  t.after(() => response.destroy());
  assert.equal(response.statusCode, 200);
  return response.on('error', () => {});
}

async function readUpTo(response, last) {
  const events = [];
  for await (const line of createInterface({ input: response })) {
    if (line.startsWith('data: ') && events.push(JSON.parse(line.slice('data: '.length))) && events.at(-1).seq === last) break;
  }
  return events;
}

test('stalled readers cost a page each, hold nobody up, and later get every event once', async (t) => {
  const project = new Project(t);
  await project.api('POST', '/runs', { task: 'Attached', agent: 'none', tasks: [{ id: 'a', allowed_paths: ['a'] }] });
  const first = (await get(project, '/status')).last_seq;
  const early = await subscribe(t, project, first);
  for (let count = 0; count < tasks; count++) {
    const card = { id: `t${count}`, allowed_paths: [`t${count}`], objective: 'x'.repeat(eventBytes) };
    assert.equal((await project.api('POST', '/runs/r1/tasks', card)).status, 201);
  }
  const last = (await get(project, '/status')).last_seq;

  const before = usageOf(daemonPid(project)).kilobytes;
  const stalled = await Promise.all(Array.from({ length: readers }, () => subscribe(t, project, first)));
  // It is fed in turn with the others, so their sockets are full by the time that it has everything.
  const events = await readUpTo(await subscribe(t, project, first), last);
  const grownBytes = (usageOf(daemonPid(project)).kilobytes - before) * 1024;

  assert.deepEqual(events.map(({ seq }) => seq), Array.from({ length: last - first }, (_, at) => first + 1 + at));
  assert.ok(JSON.stringify(events).length > tasks * eventBytes, 'the backlog must be larger than the buffers of a socket');
  if (!sanitizer()) assert.ok(grownBytes < 20e6, `${readers} readers with a backlog of 10 MB each took ${grownBytes} bytes`);
  for (const response of [early, stalled[0]]) assert.deepEqual(await readUpTo(response, last), events);
});

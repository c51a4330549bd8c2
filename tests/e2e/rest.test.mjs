// The REST API as a script sees it.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import test from 'node:test';
import Ajv from 'ajv/dist/2020.js';
import { Project, until } from './support/project.mjs';
import { Signals, exits, reporting, worker } from './support/runs.mjs';

const attached = { task: 'Attached', agent: 'none', tasks: [{ id: 'a', allowed_paths: ['a'] }] };

/** Unlike fetch, this sends any Host header, and the path as it is written. */
async function open(project, path, headers = {}, method = 'GET') {
  const { hostname, port } = new URL(project.daemon.url);
  const [response] = await once(http.request({ hostname, port, path, headers, method, agent: false }).end(), 'response');
  return response;
}

async function listen(t, project, query, headers = {}) {
  const response = await open(project, `/api/v1/events${query}`, { authorization: `Bearer ${project.daemon.token}`, ...headers });
  assert.match(response.headers['content-type'], /^text\/event-stream/);
  t.after(() => response.destroy());
  let received = '';
  response.setEncoding('utf8').on('data', (chunk) => (received += chunk)).on('error', () => {});
  return () => [...received.matchAll(/^id: (\d+)\n(?:event: .*\n)?data: (.*)\n\n/gm)].map(([, id, data]) => ({ id: Number(id), ...JSON.parse(data) }));
}

function assertProblem(reply, status, code) {
  assert.deepEqual([reply.status, reply.body.status, reply.body.code], [status, status, code ?? reply.body.code], JSON.stringify(reply.body));
  assert.match(reply.headers.get('content-type'), /^application\/problem\+json/);
  for (const member of ['type', 'title', 'detail', 'code']) assert.ok(reply.body[member], member);
}

test('who gets in', async (t) => {
  const project = new Project(t);
  const { url, token } = project.connect();
  const owner = { authorization: `Bearer ${token}` };
  const statusOf = async (...request) => (await open(project, ...request)).resume().statusCode;

  await t.test('only the health check and the page need no token', async () => {
    assert.deepEqual([await statusOf('/healthz'), await statusOf('/api/v1/runs', owner)], [200, 200]);
    for (const path of ['/api/v1/runs', '/api/v1/events', '/api/v1/openapi.json', `/api/v1/runs?token=${token}`, '/mcp']) {
      assert.equal(await statusOf(path), 401, path);
    }
    for (const authorization of ['', 'Bearer', `Bearer ${token}x`, `Bearer ${token.slice(0, -1)}`, `Basic ${token}`]) {
      assertProblem(await project.api('POST', '/runs', attached, { authorization }), 401);
    }
    assert.deepEqual((await project.api('GET', '/runs')).body.items, []);
  });
  await t.test('a foreign Host or Origin is refused, even with the token', async () => {
    const { port } = new URL(url);
    const foreign = [{ host: `other.example:${port}` }, { host: 'localhost.other.example' }, { origin: 'http://other.example' },
      { origin: 'null' }, { origin: 'http://127.0.0.1:1' }];
    for (const headers of foreign) {
      for (const path of ['/api/v1/runs', '/']) assert.equal(await statusOf(path, { ...owner, ...headers }), 403, JSON.stringify(headers));
    }
    for (const headers of [{ origin: url }, { host: `localhost:${port}` }]) assert.equal(await statusOf('/api/v1/runs', { ...owner, ...headers }), 200);
  });
  await t.test("no path leads out of the panel's files", async () => {
    for (const path of ['/../.codex-multi-agent/token', '/%2e%2e/README.md', '/README.md']) {
      assert.doesNotMatch(await text(await open(project, path)), new RegExp(`${token}|^scratch`));
    }
  });
  await t.test("a task's token opens none of the owner's routes, and ends with its attempt", async () => {
    const signals = new Signals(project);
    const command = `echo $AGENTD_URL $AGENTD_TASK_TOKEN > ${signals.path('access')}; ${signals.awaiting('go')}`;
    exits(0, project.run({ task: 'Token', tasks: [worker('a', command)] }, '--detach'));
    const [taskUrl, taskToken] = (await signals.received('access')).split(' ');
    assert.equal(taskUrl, url);
    const asTask = { authorization: `Bearer ${taskToken}` };
    for (const [route, methods] of Object.entries((await project.api('GET', '/openapi.json')).body.paths)) {
      const path = `/api/v1${route.replace('/api/v1', '').replace('{run}', 'r1').replace(/{\w+}/g, 'a')}`;
      for (const method of Object.keys(methods)) assert.equal(await statusOf(path, asTask, method.toUpperCase()), path === '/api/v1/hook' ? 200 : 403, `${method} ${path}`);
    }
    signals.send('go');
    exits(0, project.agentd(['wait']));
    assert.equal(await statusOf('/api/v1/runs', asTask), 401);
  });
});

test('requests', async (t) => {
  const project = new Project(t);
  const call = (...request) => project.api(...request);
  const runIds = async () => (await call('GET', '/runs')).body.items.map((run) => run.id);

  await t.test('a run is made from YAML, and has counts in place of tasks', async () => {
    const { status, body } = await call('POST', '/runs', 'task: Many\nagent: none\nmodules: [a, b, c]\n', { 'content-type': 'application/yaml' });
    assert.deepEqual([status, body.id, body.branch, body.counts.total, body.tasks], [201, 'r1', 'agentd/r1', 9, undefined]);
  });
  await t.test('errors are problem details, and store nothing', async () => {
    assertProblem(await call('GET', '/runs/r99'), 404);
    assertProblem(await call('GET', "/runs/r1/tasks/x'%20OR%201=1"), 404);
    assertProblem(await call('GET', '/runs/r99999999999999999999'), 404);
    assertProblem(await call('GET', '/runs/%ff%00'), 400);
    assertProblem(await call('GET', '/nothing'), 404);
    assertProblem(await call('PUT', '/runs'), 405);
    assertProblem(await call('POST', '/runs', '{"task": '), 400);
    assertProblem(await call('POST', '/runs', { task: 'x', mode: 'nope' }), 400);
    assertProblem(await call('POST', '/runs/r1/tasks', worker('T001')), 409, 'duplicate_id');
    assertProblem(await call('POST', '/runs/r1/tasks', worker('new', 'true', { dependencies: ['none'] })), 400, 'unknown_dependency');
    assertProblem(await call('POST', '/runs/r1/tasks', worker('new', 'true', { dependencies: ['new'] })), 400, 'dependency_cycle');
    assertProblem(await call('POST', '/runs/r1/waive', { gate: 5, reason: [] }), 400);
    assertProblem(await call('POST', '/runs/r1/land'), 409);
    for (const query of ['limit=0', 'limit=-1', 'limit=x', 'cursor=x', 'status=x']) assertProblem(await call('GET', `/runs?${query}`), 400);
    assert.deepEqual([await runIds(), (await call('GET', '/runs/r1')).body.counts.total], [['r1'], 9]);
  });
  await t.test('an oversize body is refused before it is sent', async () => {
    const response = await open(project, '/api/v1/runs', { authorization: `Bearer ${project.daemon.token}`, 'content-length': 1 << 30 }, 'POST');
    assert.deepEqual([response.statusCode, JSON.parse(await text(response)).status], [413, 413]);
  });
  await t.test('a repeated Idempotency-Key gets the first reply, also at once and after a restart', async () => {
    const key = { 'idempotency-key': 'once' };
    const replies = await Promise.all([1, 2, 3].map(() => call('POST', '/runs', attached, key)));
    exits(0, project.agentd(['stop']));
    project.connect();
    replies.push(await call('POST', '/runs', attached, key));
    assert.deepEqual(replies.map(({ status, body }) => [status, body.id]), Array(4).fill([201, 'r2']));
    assert.match((await call('POST', '/runs', { ...attached, task: 'Another' }, key)).body.code, /idempotency/);
    assert.deepEqual(await runIds(), ['r2', 'r1']);
    for (let sent = 0; sent < 2; sent++) assert.equal((await call('POST', '/runs/r2/tasks', { id: 'b', allowed_paths: 'b' }, { 'idempotency-key': 'card' })).status, 201);
  });
  await t.test('lists come in pages', async () => {
    const pagesOf = async (route, limit) => {
      const pages = [];
      for (let cursor = ''; cursor !== null; ) {
        const { body } = await call('GET', `${route}?limit=${limit}${cursor && `&cursor=${cursor}`}`);
        pages.push(body.items.map((item) => item.id).join(' '));
        cursor = body.next_cursor;
      }
      return pages;
    };
    assert.deepEqual(await pagesOf('/runs', 1), ['r2', 'r1']);
    assert.deepEqual(await pagesOf('/runs/r1/tasks', 4), ['T001 T002 T003 T004', 'T005 T006 T007 T008', 'T009']);
  });
  await t.test('wait answers when the time is up, or when the run stops running', async () => {
    const signals = new Signals(project);
    const { id } = (await call('POST', '/runs', { task: 'Wait', tasks: [worker('a', signals.awaiting('go'))] })).body;
    const waiting = call('GET', `/runs/${id}/wait?timeout=120`);
    assert.equal((await call('GET', `/runs/${id}/wait?timeout=0`)).body.status, 'running');
    signals.send('go');
    assert.equal((await waiting).body.status, 'completed');
  });
});

test('events stream in order, resume and can be filtered', async (t) => {
  const project = new Project(t);
  project.connect();
  const live = await listen(t, project, '');
  const filtered = await listen(t, project, '?run=r2');
  for (const task of ['First\n\nid: 1\ndata: forged', 'Second']) exits(0, project.run({ task, tasks: [worker('a')] }));
  const last = (await project.api('GET', '/status')).body.last_seq;
  const complete = (events) => until(() => events().at(-1)?.id === last && events(), 'the last event');

  const all = await complete(live);
  assert.deepEqual(all.map((event) => [event.id, event.seq]), all.map((_, at) => [all[0].id + at, all[0].id + at]));
  assert.deepEqual(await complete(filtered), all.filter((event) => event.run === 'r2'));
  assert.ok(all.some((event) => event.run === 'r1' && event.type === 'attempt.ended' && event.task === 'a'));

  exits(0, project.agentd(['stop']));
  project.connect();
  assert.deepEqual(await complete(await listen(t, project, `?after=${all[2].id}`)), all.slice(3));
  assert.deepEqual(await complete(await listen(t, project, '?after=0', { 'last-event-id': all[4].id })), all.slice(5));
});

test('real replies satisfy the OpenAPI description', async (t) => {
  const project = new Project(t);
  const description = (await project.api('GET', '/openapi.json')).body;
  assert.match(description.openapi, /^3\.1\./);
  const ajv = new Ajv({ strictSchema: false });
  const validator = (schema) => ajv.compile({ ...schema, components: description.components });
  const routes = Object.fromEntries(Object.entries(description.paths).map(([route, methods]) => [route.replace('/api/v1', ''), methods]));
  const check = async (method, route, body, run = 'r1') => {
    const operation = routes[route][method.toLowerCase()];
    const reply = await project.api(method, route.replace('{run}', run).replace('{task}', 'api').replace('{finding}', 'F1').replace(/file$/, 'file?path=api/a'), body);
    assert.equal(reply.status < 300, run === 'r1', `${method} ${route}: ${JSON.stringify(reply.body)}`);
    const described = operation.responses[reply.status] ?? (reply.status >= 400 && operation.responses.default);
    const pairs = [[described.content[reply.headers.get('content-type').split(';')[0]] ?? described.content['*/*'], reply.body]];
    if (body) pairs.push([operation.requestBody.content['application/json'], body]);
    for (const [{ schema }, value] of pairs) {
      const satisfies = validator(schema);
      assert.ok(satisfies(value), `${method} ${route}: ${ajv.errorsText(satisfies.errors)}`);
    }
  };
  assert.equal(validator({ $ref: '#/components/schemas/Run' })({ id: 'r1' }), false);

  const api = worker('api', `mkdir -p api; echo x > api/a; test $AGENTD_ATTEMPT != 1 || echo x > stray; ${reporting({ summary: 'Done' })}`, { verify: ['true'] });
  await check('POST', '/runs', { task: 'Describe', verify: ['true'], tasks: [api] });
  await check('GET', '/runs/{run}/wait');
  await check('POST', '/runs/{run}/findings', { title: 'A point', file: 'api/a', line: 1 });
  await check('PATCH', '/runs/{run}/findings/{finding}', { status: 'dismissed', reason: 'Intended' });
  await check('POST', '/runs/{run}/tasks/{task}/retry');
  await check('POST', '/runs/{run}/tasks', worker('web'));
  await check('GET', '/runs/{run}/wait');
  await check('POST', '/runs/{run}/land', { unverified: false });
  const fitsAnyRun = (route) => /^\/(status|runs)(\/{run}|\/{task}|\/(?!research)\w+)*$/.test(route);
  for (const route of Object.keys(routes).filter((each) => routes[each].get && fitsAnyRun(each))) await check('GET', route);
  await check('GET', '/runs/{run}', undefined, 'r99');
  await check('DELETE', '/runs/{run}');
});

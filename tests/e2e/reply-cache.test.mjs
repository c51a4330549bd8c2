// Replies that the daemon keeps between commits are never stale, and never reach another caller.
import assert from 'node:assert/strict';
import test from 'node:test';
import { coordinate } from './support/coordination.mjs';
import { Project } from './support/project.mjs';
import { get } from './support/supervision.mjs';

const card = (id) => ({ id, allowed_paths: [id] });

async function openRun(t) {
  const project = new Project(t);
  assert.equal((await project.api('POST', '/runs', { task: 'Attached', agent: 'none', tasks: [card('a'), card('b')] })).status, 201);
  return project;
}

test('a read after an acknowledged write shows it, while others poll the same route', async (t) => {
  const project = await openRun(t);
  const route = '/runs/r1/tasks?limit=1000';
  let writing = true;
  const pollers = Array.from({ length: 4 }, async () => {
    while (writing) await get(project, route);
  });
  try {
    for (let count = 0; count < 40; count++) {
      assert.equal((await project.api('POST', '/runs/r1/tasks', card(`new${count}`))).status, 201);
      assert.equal((await get(project, route)).items.at(-1).id, `new${count}`);
    }
  } finally {
    writing = false;
    await Promise.all(pollers);
  }
});

test('a kept reply goes only to the same request, with a token', async (t) => {
  const project = await openRun(t);
  const status = async (route, headers) => (await project.api('GET', route, undefined, headers)).status;
  for (let round = 0; round < 2; round++) {
    assert.equal((await get(project, '/runs/r1/tasks')).items.length, 2);
    assert.equal((await get(project, '/runs/r1/tasks?limit=1')).items.length, 1);
    assert.equal(await status('/runs/r1/tasks', { authorization: 'Bearer wrong' }), 401);
    assert.equal(await status('/runs/r1/tasks', { origin: 'http://other.invalid' }), 403);
    assert.equal(await status('/runs/r1/tasks/missing'), 404);
  }
});

test('a list over MCP follows its arguments, and each write', async (t) => {
  const { main } = coordinate(t);
  const listed = async (args) => (await main.ok('list_tasks', args)).tasks.map((task) => task.task_id);
  await main.create('a');
  await main.create('b', { dependencies: ['a'] });
  for (let round = 0; round < 2; round++) {
    assert.deepEqual(await listed({}), ['a', 'b']);
    assert.deepEqual(await listed({ ready: true }), ['a']);
  }
  await main.create('c');
  assert.deepEqual(await listed({ ready: true }), ['a', 'c']);
});

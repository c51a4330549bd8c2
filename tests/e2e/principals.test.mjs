// What a launched agent and a main agent may not do with the operations that they may call. callers.test.mjs has which those are.
import assert from 'node:assert/strict';
import test from 'node:test';
import { Agent, completion, coordinate } from './support/coordination.mjs';
import { exits, Signals, taskOf, worker } from './support/runs.mjs';

/** An owner's run with a Worker and a Reviewer at work, and a bridge with the token of each. */
async function launch(t) {
  const { project, main } = coordinate(t);
  const signals = new Signals(project);
  const command = `echo $AGENTD_URL $AGENTD_TASK_TOKEN > ${signals.folder}/$AGENTD_TASK; ${signals.awaiting('end')}`;
  exits(0, project.run({ task: 'Goal', tasks: [worker('api', command), { id: 'review', role: 'Reviewer', command }] }, '--detach'));
  const agentOf = async (id) => {
    const [url, token] = (await signals.received(id)).split(' ');
    return Object.assign(new Agent(project, ['--task'], { AGENTD_URL: url, AGENTD_TASK_TOKEN: token }), { url, token });
  };
  return { project, main, signals, api: await agentOf('api'), review: await agentOf('review') };
}

/** A tool call that goes straight to the daemon, so that no bridge refuses it first. */
async function callDaemon({ url, token }, name, args = {}) {
  const response = await fetch(`${url}/mcp`, {
    method: 'POST',
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json', accept: 'application/json, text/event-stream', connection: 'close' },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: args } }),
  });
  return { status: response.status, text: await response.text() };
}

test("a launched agent's bridge lists only its role's tools", async (t) => {
  const { api, review } = await launch(t);
  const common = ['check_path_allowed', 'get_task', 'record_finding', 'record_result', 'request_skill_use'];
  assert.deepEqual(await api.toolNames(), [...common, 'record_touched_paths', 'request_scope'].sort());
  assert.deepEqual(await review.toolNames(), [...common, 'resolve_finding'].sort());
});

test("a task's token cannot widen its card, speak for another task or outlive its attempt", async (t) => {
  const { project, signals, api, review } = await launch(t);
  const { request_id } = await api.ok('request_scope', { paths: ['**'], reason: 'why' });
  await api.refused('approve_scope', { request_id, approved: true }, /may not call/);
  await api.refused('create_task', { task: { id: 'api', allowed_paths: ['**'] } }, /may not call/);
  assert.deepEqual((await api.task()).allowed_paths, ['api/**']);

  await api.refused('record_result', { result: completion('review') }, /only for that task/);
  await api.refused('record_finding', { finding: { title: 'Fine', task_id: 'review' } }, /only for that task/);
  await api.refused('request_skill_use', { task_id: 'review', requested_skill: 'pdf', reason: 'why' }, /only for that task/);
  await api.refused('get_task', { run_id: 'r2' }, /run_id/);
  const { finding_id } = await review.ok('record_finding', { finding: { severity: 'P2', title: 'Odd name' } });
  await review.refused('resolve_finding', { finding_id }, /nothing has changed/);
  await review.refused('resolve_finding', { finding_id, status: 'dismissed', reason: 'why' }, /owner|status/);

  signals.send('end');
  exits(0, project.agentd(['wait']));
  await api.refused('record_result', { result: completion('api') }, /attempt has ended/);
  assert.equal((await callDaemon(api, 'get_task')).status, 401);
});

test('without a token, `mcp --task` refuses and starts no daemon', (t) => {
  const { project } = coordinate(t);
  const refused = project.agentd(['mcp', '--task'], { input: '' });
  exits(2, refused);
  assert.match(refused.stderr, /AGENTD_TASK_TOKEN/);
  assert.equal(project.git('status', '--porcelain', '--ignored'), '');
});

test("a main agent cannot steer the owner's run or speak for its launched tasks", async (t) => {
  const { project, main, api } = await launch(t);
  const run_id = 'r1';
  const { request_id } = await api.ok('request_scope', { paths: ['docs/**'], reason: 'why' });
  const owners = /started by the owner/;
  await main.refused('approve_scope', { run_id, request_id, approved: true }, owners);
  await main.refused('create_task', { run_id, task: { id: 'extra' } }, owners);
  await main.refused('cancel_run', { run_id }, owners);
  for (const status of ['cancelled', 'pending']) await main.refused('update_task_status', { run_id, task_id: 'review', status }, owners);
  await main.refused('update_task_status', { run_id, task_id: 'review', status: 'failed' }, /runs review itself/);
  await main.refused('claim_task', { run_id, task_id: 'api' }, /runs api itself/);
  await main.refused('record_result', { run_id, result: completion('review') }, /runs review itself/);
  await main.refused('record_finding', { run_id, finding: { title: 'Fine', task_id: 'review' } }, /runs review itself/);
  assert.deepEqual(exits(0, project.agentd(['approvals', '--json'])).items.map((approval) => approval.id), [request_id]);
});

test('only the owner waives, lands, accepts, or closes a P0 or P1 unseen', async (t) => {
  const { project, main } = coordinate(t);
  await main.create('api');
  await main.complete('api');
  const { paths } = (await project.api('GET', '/openapi.json')).body;
  const operations = Object.values(paths).flatMap((methods) => Object.values(methods).map((method) => method.operationId));
  assert.ok(['waive', 'land', 'accept'].every((verb) => operations.some((name) => name.startsWith(verb))));
  for (const name of operations) {
    assert.match((await callDaemon(project.daemon, name, { run: 'r1' })).text, /unknown tool|may not call/i, name);
  }

  const raise = async (severity) => (await main.ok('record_finding', { finding: { severity, title: `A ${severity}`, status: 'resolved' } })).finding_id;
  const serious = [await raise('P0'), await raise('P1')];
  await main.ok('resolve_finding', { finding_id: await raise('P2'), status: 'dismissed', reason: 'Taste' });
  project.write({ 'api/a.txt': 'fixed' });
  await main.complete('api', { files_changed: ['api/a.txt'] });
  for (const finding_id of serious) {
    await main.refused('resolve_finding', { finding_id, status: 'dismissed', reason: 'why' }, /only the owner/);
    await main.refused('resolve_finding', { finding_id }, /a Reviewer resolves it/);
    await main.refused('resolve_finding', { finding_id, task_id: 'api' }, /a Reviewer resolves it/);
    assert.equal(await main.delivers(), false);
    exits(0, project.agentd(['dismiss', finding_id, '--reason', 'Known']));
  }
  assert.equal(await main.delivers(), true);
});

test('a main agent cannot close a P0 in the name of a Reviewer that never looked', async (t) => {
  const { project, main } = coordinate(t);
  await main.create('review', { role: 'Reviewer' });
  const { finding_id } = await main.ok('record_finding', { finding: { severity: 'P0', title: 'Loses data' } });
  project.write({ 'README.md': 'fixed\n' });
  await main.refused('resolve_finding', { finding_id, task_id: 'review' }, /Reviewer/);
  await main.ok('claim_task', { task_id: 'review' });
  await main.ok('resolve_finding', { finding_id, task_id: 'review' });
});

test("a main agent cannot give a failed task of the owner's more attempts", async (t) => {
  const { project, main } = coordinate(t);
  exits(3, project.run({ task: 'Goal', agent: 'none', max_attempts: 1, tasks: [{ id: 'api', allowed_paths: ['api/**'], verify: ['false'] }] }));
  const task = { run_id: 'r1', task_id: 'api' };
  await main.ok('claim_task', task);
  assert.equal((await main.complete('api', {}, { run_id: 'r1' })).status, 'failed');
  await main.refused('claim_task', task, /owner/);
  assert.equal(taskOf(exits(3, project.agentd(['retry', 'api', '--json'])), 'api').status, 'pending');
  await main.ok('claim_task', task);
});

test("a main agent's finding does not reopen the owner's completed run", async (t) => {
  const { project, main } = coordinate(t);
  exits(0, project.run({ task: 'Goal', tasks: [worker('api')] }));
  await main.refused('record_finding', { run_id: 'r1', finding: { severity: 'P0', title: 'Do more', file: 'api/new.txt' } }, /completed|owner/);
  assert.equal(taskOf(exits(0, project.agentd(['wait', '--json'])), 'api').attempts, 1);
});

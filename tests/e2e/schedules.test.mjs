// Schedules through the CLI, REST and the main agent's tool. The calendar itself is in tests/unit/timing_test.cpp.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import Ajv from 'ajv/dist/2020.js';
import { calling, coordinate } from './support/coordination.mjs';
import { killDaemon } from './support/crashes.mjs';
import { Project, until } from './support/project.mjs';
import { exits, filesAt, isAlive, Signals, worker } from './support/runs.mjs';

const schedules = (project, ...args) => project.agentd(['schedules', ...args, '--json']);
const history = (project, name) => exits(0, schedules(project, 'history', name)).items.reverse();
const fileOf = (task) => ({ task: 'On time', max_attempts: 1, tasks: [task] });
const waiting = { task: 'Wait for someone', agent: 'none', tasks: [{ id: 'held', allowed_paths: ['held/**'] }] };

function add(project, name, file, ...flags) {
  return exits(0, schedules(project, 'add', name, '--file', project.runFile(file), ...flags));
}

function firing(project, name, wanted) {
  return until(() => history(project, name).find(wanted), `a firing of ${name}`);
}

test('a one-off fires once from its stored copy, keeps the daemon until then, and is not the default run', async (t) => {
  const project = new Project(t);
  const signals = new Signals(project);
  const tools = path.join(project.base, 'tools');
  project.write({ [path.join(tools, 'stamp')]: `#!/bin/sh\nmkdir api; echo x > api/stamp; echo > ${signals.path('ran')}\n` });
  fs.chmodSync(path.join(tools, 'stamp'), 0o755);
  const { pid } = exits(0, project.agentd(['serve', '--detach', '--idle-timeout', '3s', '--json']));
  const file = project.runFile('\uFEFF  task: Stamp\r\n  tasks:\r\n    - {id: api, command: stamp, allowed_paths: [api]}\r\n');
  exits(0, project.agentd(['schedules', 'add', 'Once', '--file', file, '--at', 'in 5s'], { env: { ...project.env, PATH: `${tools}:${project.env.PATH}` } }));
  fs.rmSync(file);
  await until(() => !isAlive(pid), 'the daemon to leave');
  assert.ok(signals.has('ran'));

  const [only, ...others] = history(project, 'once');
  assert.deepEqual([only.run, only.status, only.changed, only.manual, only.missed, others], ['r1', 'completed', true, false, 0, []]);
  assert.ok(only.fired_at >= only.due_at);
  assert.ok(filesAt(project, 'agentd/r1').includes('api/stamp'));
  assert.match(project.agentd(['schedules']).stdout, /once +at .* done +r1 completed +Stamp/);
  assert.match(exits(2, project.agentd(['status', '--json'])).error.message, /only scheduled runs/);
  exits(0, project.run(fileOf(worker('mine'))));
  add(project, 'again', fileOf(worker('api', 'true')), '--every', 'day');
  assert.equal(exits(0, schedules(project, 'run', 'again')).run, 'r3');
  assert.equal(exits(0, project.agentd(['status', '--json'])).id, 'r2');
  assert.equal(exits(0, project.agentd(['wait', 'r3', '--json'])).schedule, 'again');

  exits(0, project.agentd(['delete', 'r3']));
  assert.match(project.agentd(['schedules', 'show', 'again']).stdout, /r3 +completed +it changed nothing; fired by hand/);
});

test('a time that the shell has split, or in an unknown zone, makes no other schedule', (t) => {
  const project = new Project(t);
  project.configure({ default_agent: 'idle', agents: { idle: { runtime: 'command', program: 'true' } } });
  const refusal = (...args) => exits(2, schedules(project, ...args)).error.message;
  assert.match(refusal('add', 'a', 'Do it', '--every', '2', 'hours'), /write it as/);
  assert.match(refusal('add', 'a', 'Do it', '--cron', '0 9 * * *', '--tz', 'GMT+8'), /such as Europe\/Berlin/);

  const made = exits(0, schedules(project, 'add', 'a', '[urgent] fix a, b [today]', '--every', '1d'));
  assert.equal(made.request, '[urgent] fix a, b [today]');
  assert.match(refusal('set', 'a', '--every', '2', 'hours'), /with its unit/);
  assert.match(refusal('set', 'a', '--at', 'tomorrow', '9:00'), /not a time of day/);
  assert.equal(exits(0, schedules(project, 'set', 'a', '--tz', 'Asia/Tokyo')).next_at, made.next_at);
  project.env.TZ = 'CST-8';
  assert.match(refusal('add', 'b', 'Do it', '--cron', '0 9 * * *'), /TZ is "CST-8"/);
});

test('skip follows the real outcome of the last run', async (t) => {
  const project = new Project(t);
  const signals = new Signals(project);
  add(project, 'often', fileOf(worker('api', `${signals.awaiting('go')}; false`)), '--every', '1s');
  assert.match((await firing(project, 'often', ({ status }) => status === 'skipped')).reason, /r1 is still running/);
  assert.equal(history(project, 'often')[0].status, 'running');
  signals.send('go');
  await firing(project, 'often', ({ run }) => run === 'r2');
  assert.equal(exits(0, schedules(project, 'pause', 'often')).next_at, null);
  assert.match(history(project, 'often')[0].reason, /api failed/);
  assert.equal(project.git('branch', '--list', 'agentd/*'), '');
});

test('queue holds at most ten runs, and history the last 200 firings', async (t) => {
  const project = new Project(t);
  add(project, 'line', waiting, '--cron', '@yearly', '--overlap', 'queue');
  const fire = async () => (await project.api('POST', '/schedules/line/run')).body;
  for (let count = 0; count < 11; count++) await fire();
  assert.equal((await fire()).reason, 'skipped, as 10 runs are queued behind r1');
  assert.deepEqual(history(project, 'line').map(({ status }) => status), ['waiting', ...Array(10).fill('queued'), 'skipped']);
  project.agentd(['cancel', 'r1']);
  await firing(project, 'line', ({ run, status }) => run === 'r2' && status === 'waiting');

  project.write({ 'agentd.yaml': 'max_paralel: 2' });
  for (let count = 0; count < 190; count++) await fire();
  const kept = history(project, 'line');
  assert.deepEqual([kept.length, kept[0].run, kept.at(-1).status], [200, 'r3', 'not_started']);
  assert.match(kept.at(-1).reason, /agentd\.yaml:1: unknown key "max_paralel"/);
});

test('through crashes, each due time is in exactly one firing, and missed ones collapse', async (t) => {
  const project = new Project(t);
  const first = Date.parse(add(project, 'tick', fileOf(worker('api', 'true')), '--every', '1s').next_at);
  // These lie before, in and after the making of a run.
  for (const delay of [20, 60, 150, 400, 3000]) {
    const due = Date.parse(exits(0, schedules(project, 'show', 'tick')).next_at);
    await until(() => Date.now() > due + delay % 1000);
    await killDaemon(project);
    await until(() => Date.now() > due + delay + 200);
  }
  await firing(project, 'tick', ({ missed }) => missed > 0);
  exits(0, schedules(project, 'pause', 'tick'));
  let expected = first;
  const firings = history(project, 'tick');
  for (const { due_at, missed } of firings) {
    assert.equal(Date.parse(due_at), expected);
    expected += (missed + 1) * 1000;
  }
  const runs = exits(0, project.agentd(['runs', '--json'])).items.map(({ id }) => id).reverse();
  assert.deepEqual(firings.map(({ run }) => run).filter(Boolean), runs);
});

test('REST keeps to its description, and refuses a bad schedule by its key', async (t) => {
  const project = new Project(t);
  const { components } = (await project.api('GET', '/openapi.json')).body;
  const ajv = new Ajv({ strictSchema: false });
  async function valid(schema, status, ...request) {
    const reply = await project.api(...request);
    assert.equal(reply.status, status, JSON.stringify(reply.body));
    assert.ok(ajv.validate({ $ref: `#/components/schemas/${schema}`, components }, reply.body), ajv.errorsText());
    return reply.body;
  }
  const entry = { name: 'nächtlich', cron: '30 2 * * *', every: '', timezone: 'america/new york', run_file: waiting };
  const route = `/schedules/${encodeURIComponent(entry.name)}`;
  const refusals = [
    [{ name: '../up' }, /^name: /], [{ cron: '30 25 * * *' }, /^cron: the hour must be from 0 to 23/], [{ cron: '' }, /say when it fires/],
    [{ every: '1h' }, /either "every" or "cron"/], [{ cron: '', every: '10ms' }, /^every: /], [{ cron: '', at: '2001-01-01 9:00' }, /^at: .* has passed/],
    [{ timezone: 'Tokyo' }, /^timezone: .*Asia\/Tokyo/], [{ overlapp: 'skip' }, /did you mean "overlap"/], [{ request: 'Too' }, /either "request" or "run_file"/],
    [{ run_file: 'task: A\nverfy: [x]' }, /^run_file:2: /], [{ run_file: { ...waiting, workspace: 'checkout' } }, /cannot be scheduled/],
    [{ run_file: `task: ${'x'.repeat(300_000)}` }, /at most 256 KiB/], [{ base: 'nowhere' }, /not a branch/],
  ];
  for (const [change, message] of refusals) assert.match((await valid('Problem', 400, 'POST', '/schedules', { ...entry, ...change })).detail, message);
  assert.deepEqual((await project.api('GET', '/schedules')).body.items, []);

  const made = await valid('Schedule', 201, 'POST', '/schedules', entry);
  assert.deepEqual([made.timezone, made.overlap, made.title], ['America/New_York', 'skip', waiting.task]);
  await valid('Problem', 409, 'POST', '/schedules', entry);
  const { times } = await valid('ScheduleTimes', 200, 'GET', '/schedule-times?cron=30%202%20*%20*%20*&timezone=America/New_York&count=3');
  assert.deepEqual([times.length, times[0]], [3, { at: made.next_at, local: made.next_local }]);

  const hourly = await valid('Schedule', 200, 'PATCH', route, { every: '1h' });
  assert.deepEqual([hourly.cron, hourly.when, hourly.run_file], ['', 'every 1h', made.run_file]);
  assert.equal((await valid('Schedule', 200, 'PATCH', route, { every: '60m', overlap: 'queue' })).next_at, hourly.next_at);
  const once = ['POST', `${route}/run`, undefined, { 'idempotency-key': 'one' }];
  assert.deepEqual(await valid('Firing', 201, ...once), await valid('Firing', 201, ...once));
  assert.equal((await valid('Schedule', 200, 'GET', route)).last.run, 'r1');
  assert.equal((await project.api('DELETE', route)).status, 200);
  await valid('Problem', 404, 'GET', `${route}/firings`);
  await valid('Run', 200, 'GET', '/runs/r1');
});

test('a main agent schedules only what it could start, and cannot touch the owner\'s schedules', async (t) => {
  const { project, main } = coordinate(t, { 'agentd.yaml': 'verify: [test -e api/new.txt]' });
  const entry = { name: 'mine', every: '1d', request: 'Write', tasks: [worker('api')] };
  for (const key of ['yes', 'run_file', 'verify', 'exemptions']) await main.refused('schedule', { ...entry, [key]: true }, /unknown key/);
  assert.equal((await main.ok('schedule', entry)).schedules[0].by_agent, true);
  assert.equal((await main.ok('schedule', { name: 'mine', cron: '0 9 * * *' })).schedules[0].cron, '0 9 * * *');
  exits(0, schedules(project, 'run', 'mine'));
  assert.deepEqual(exits(0, project.agentd(['wait', 'r1', '--json'])).settings.verify, ['test -e api/new.txt']);
  assert.equal((await main.ok('schedule', { name: 'mine' })).firings[0].status, 'completed');

  exits(0, schedules(project, 'pause', 'mine'));
  for (const change of [{ enabled: true }, { request: 'Other' }, { remove: true }]) await main.refused('schedule', { name: 'mine', ...change }, /the owner's/);
  await main.ok('schedule', { ...entry, name: 'second' });
  await main.ok('schedule', { name: 'second', remove: true });
  assert.deepEqual((await main.ok('schedule')).schedules.map(({ name, enabled }) => [name, enabled]), [['mine', false]]);
});

/** Has a shell script play the Planner, which keeps its prompt and the reply to its plan. */
function planWith(project, signals, plan) {
  const script = `cat > ${signals.path('prompt')}; ${calling('propose_plan', { reason: 'As asked', ...plan })} > ${signals.path('reply')}`;
  project.configure({ default_agent: 'script', agents: { script: { runtime: 'command', program: 'sh', args: ['-c', script] } } });
}

test('a scheduled plan waits for review unless the owner approved it in advance', async (t) => {
  const { project, main } = coordinate(t);
  planWith(project, new Signals(project), { tasks: [worker('api')] });
  await main.ok('schedule', { name: 'asked', every: '1d', request: 'Add the API' });
  const fire = () => schedules(project, 'run', 'asked');
  exits(0, fire());
  assert.deepEqual(exits(3, project.agentd(['wait', 'r1', '--json'])).tasks.map(({ id }) => id), ['planner']);
  assert.equal(exits(1, fire()).status, 'skipped');

  exits(0, schedules(project, 'set', 'asked', '--yes', '--overlap', 'queue'));
  await main.refused('schedule', { name: 'asked', request: 'Something else' }, /the owner's/);
  assert.equal(exits(0, fire()).status, 'queued');
  const [plan] = (await project.api('GET', '/runs/r1/approvals')).body.items;
  const later = project.commit('Meanwhile');
  assert.equal((await project.api('POST', `/runs/r1/approvals/${plan.id}/approve`, {})).status, 200);
  assert.equal(exits(0, project.agentd(['wait', 'r2', '--json'])).base, later);
  assert.deepEqual(history(project, 'asked').map(({ status, changed }) => [status, changed]), [['completed', true], ['skipped', false], ['completed', true]]);
  assert.match(exits(2, schedules(project, 'set', 'asked', '--agent', 'nobody')).error.message, /unknown agent/);
});

test('a Planner\'s schedule exists once it is approved, and cannot make another', async (t) => {
  const { project, main } = coordinate(t);
  const signals = new Signals(project);
  const entry = { name: 'digest', cron: '0 9 29 2 *', timezone: 'Europe/Berlin', request: 'Summarise the commits', yes: true };
  const ask = (...flags) => project.agentd(['ask', 'Each leap day, summarise the commits', '--json', ...flags]);
  planWith(project, signals, { schedules: [entry] });
  exits(3, ask());
  assert.match(signals.read('prompt'), /time zone is .*The schedules so far: none/s);
  const [plan] = (await project.api('GET', '/runs/r1/approvals')).body.items;
  assert.match(plan.detail, /Add the schedule digest: cron 0 9 29 2 \* in Europe\/Berlin; next \w+ \d+-02-29 09:00 CET; .*without review; asks "Summarise the commits"/);
  assert.deepEqual(exits(0, schedules(project)).items, []);
  await project.api('POST', `/runs/r1/approvals/${plan.id}/approve`, {});
  exits(0, project.agentd(['wait', 'r1']));
  const { yes, agent } = exits(0, schedules(project, 'show', 'digest'));
  assert.deepEqual([yes, agent], [true, 'script']);

  planWith(project, signals, { schedules: [{ ...entry, name: 'another' }] });
  project.agentd(['wait', exits(0, schedules(project, 'run', 'digest')).run]);
  assert.match(signals.read('reply'), /cannot change schedules/);
  planWith(project, signals, { schedules: [{ name: 'shell', every: '1d', run_file: waiting }] });
  ask('--yes');
  assert.match(signals.read('reply'), /unknown key .*run_file/);
  planWith(project, signals, { schedules: [{ name: 'digest', remove: true }] });
  exits(0, ask('--yes'));
  assert.match(signals.read('prompt'), /- digest: cron/);
  assert.deepEqual(exits(0, schedules(project)).items, []);

  await main.ok('schedule', { name: 'theirs', every: '1d', request: 'Anything' });
  planWith(project, signals, { schedules: [{ name: 'theirs', yes: true }] });
  ask('--yes');
  assert.match(signals.read('reply'), /a main agent can still rewrite/);
});

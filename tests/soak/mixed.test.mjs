// Every kind of work, gently and for long, on one daemon and one bridge. Its size is in minutes.
import assert from 'node:assert/strict';
import test from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { calling, chatProject, follow } from '../e2e/support/builtin.mjs';
import { Agent } from '../e2e/support/coordination.mjs';
import { connect, head } from '../e2e/support/crowds.mjs';
import { until } from '../e2e/support/project.mjs';
import { worker } from '../e2e/support/runs.mjs';
import { daemonPid } from '../e2e/support/supervision.mjs';
import { usageOf } from '../e2e/support/usage.mjs';

const minutes = Number(process.env.SOAK_SIZE ?? 20);
const roundMillis = 3000;

/** By how much the last quarter may exceed the second. The first fills caches and pools. */
const allowance = { kilobytes: 1024, descriptors: 4, threads: 2 };

/** The lower quartile of each quarter: a leak lifts the floor, while work in passing only adds peaks. */
function floorsOf(values) {
  return [0, 1, 2, 3].map((quarter) => {
    const part = values.slice((quarter * values.length) / 4, ((quarter + 1) * values.length) / 4).sort((a, b) => a - b);
    return part[part.length >> 2];
  });
}

/** What grew, each as "process measure". */
function growthIn(t, samples) {
  assert.ok(samples.length >= 16, `${samples.length} rounds are too few for a verdict`);
  return Object.keys(samples[0]).flatMap((who) => Object.keys(allowance).flatMap((measure) => {
    const values = samples.map((sample) => sample[who][measure]);
    const floors = floorsOf(values);
    t.diagnostic(`${who} ${measure} by quarter: ${floors.join(', ')}; at most ${Math.max(...values)}`);
    return floors[3] - floors[1] > allowance[measure] ? [`${who} ${measure}`] : [];
  }));
}

/** A project, and `round(number)`, which does one of everything there and gives what the lasting processes then use. */
async function workload(t) {
  const bridges = [];
  t.after(() => Promise.all(bridges.map((agent) => agent.kill())));
  const script = ({ messages }) => (messages.at(-1).role === 'user' ? calling('write_file', { path: 'note.txt', content: 'Noted.' }) : { text: ['It ', 'is ', 'done.'] });
  const { project, provider, open, say } = await chatProject(t, { script });
  project.bridges = bridges;
  project.connect();
  const main = new Agent(project);
  const everything = await follow(t, project, '/events');

  // `follow` leaves its clean-up to the test, which would keep every stream of the soak until the end.
  const briefly = (route) => follow({ after() {} }, project, route);

  async function call(method, route, body, headers) {
    const reply = await project.api(method, route, body, headers);
    assert.ok(reply.status < 300, `${method} ${route}: ${JSON.stringify(reply.body)}`);
    return reply.body;
  }

  async function mergeAndLand(number) {
    const tasks = ['api', 'web'].map((id) => worker(id, `mkdir -p ${id} && echo ${number} > ${id}/round.txt`, { verify: [`test -s ${id}/round.txt`] }));
    const { id } = await call('POST', '/runs', { task: `Round ${number}`, verify: ['cmp api/round.txt web/round.txt'], tasks }, { 'idempotency-key': `run-${number}` });
    const stream = await briefly(`/events?run=${id}&after=0`);
    assert.equal((await call('GET', `/runs/${id}/wait?timeout=300`)).status, 'completed');
    for (const part of ['tasks', 'tasks/api', 'tasks/api/log', 'diff', 'report', 'trace']) await call('GET', `/runs/${id}/${part}`);
    await call('POST', `/runs/${id}/land`);
    assert.equal(project.read('web/round.txt'), `${number}\n`);
    await until(() => stream.events.some(({ type }) => type === 'run.updated'), 'the events of a run');
    stream.close();
    if (number % 2 === 0) await call('DELETE', `/runs/${id}`); // The others are left to gc.
  }

  async function coordinate(number) {
    const id = `look-${number}`;
    await main.create(id, { role: 'Explorer' });
    const passing = new Agent(project);
    await passing.ok('claim_task', { task_id: id });
    await passing.complete(id);
    await bridges.pop().kill();
    assert.equal((await main.task(id)).status, 'completed');
    await main.ok('list_tasks');
    await main.resource('state');
    if (number % 10 === 9) await main.ok('cancel_run');
  }

  async function chat() {
    const { id } = await open();
    const stream = await briefly(`/conversations/${id}/events`);
    const { reply, reason } = await say('Take a note.', id);
    assert.equal(reply, 'It is done.', reason);
    stream.close();
    await call('DELETE', `/runs/${id}`);
    provider.requests.length = 0;
  }

  async function round(number) {
    await mergeAndLand(number);
    await coordinate(number);
    await chat();
    await call('POST', '/memory', { text: `Round ${number} went well` });
    for (const route of ['/status', '/runs', '/memory', '/usage', '/approvals']) await call('GET', route);
    if (number % 10 === 9) assert.ok((await call('POST', '/gc', { older_than: '0' })).runs.some(({ removed }) => removed));
    assert.ok(everything.events.splice(0).length > 0, 'the lasting stream still gets events');
    return { daemon: usageOf(daemonPid(project)), bridge: usageOf(main.bridge.child.pid) };
  }
  return { project, round };
}

test('the verdict finds planted growth', async (t) => {
  const { project, round } = await workload(t);
  const samples = [];
  for (let number = 0; number < 16; number++) {
    // Each hold that is left open takes a descriptor and a thread, and the daemon keeps the last 64 environments.
    for (const name of ['a', 'b', 'c']) await connect(project, head(project, `PUT /api/v1/holders/${name}${number}`));
    await project.api('POST', '/environments', { variables: btoa(`PLANTED=${'x'.repeat(500_000)}\0`) });
    samples.push(await round(number));
  }
  assert.deepEqual(growthIn(t, samples), ['daemon kilobytes', 'daemon descriptors', 'daemon threads']);
});

test(`memory, descriptors and threads stay flat through ${minutes} minutes of mixed work`, async (t) => {
  const { project, round } = await workload(t);
  const pid = daemonPid(project);
  const samples = [];
  for (const end = performance.now() + minutes * 60_000; performance.now() < end;) {
    const [sample] = await Promise.all([round(samples.length), sleep(roundMillis)]);
    samples.push(sample);
  }
  t.diagnostic(`${samples.length} rounds, ${(await project.api('GET', '/status')).body.last_seq} events`);
  assert.equal(daemonPid(project), pid, 'one daemon served throughout');
  assert.deepEqual(growthIn(t, samples), []);
});

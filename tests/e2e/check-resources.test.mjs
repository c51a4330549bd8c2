// What attempts and checks that run at once must not share: a port, and whatever a check lock stands for.
import assert from 'node:assert/strict';
import test from 'node:test';
import { Project, until } from './support/project.mjs';
import { Signals, attemptsOf, byTask, exits, worker } from './support/runs.mjs';

const listen = `node -e 'require("net").createServer().listen(process.env.PORT, "127.0.0.1", process.exit)'`;

test('each attempt and each verification has a free port of its own', async (t) => {
  const project = new Project(t);
  project.env.PORT = '3000';
  const signals = new Signals(project);
  const note = (name) => `[ "$PORT" = "$AGENTD_PORT" ] && ${listen} && echo $PORT > ${signals.path(name)}`;
  const ids = ['a', 'b', 'c'];
  const all = ids.map((id) => signals.awaiting(id)).join('; ');
  const tasks = ids.map((id) => worker(id, `${note(id)} || { touch ${signals.path(id)}; exit 1; }; ${all}`, { verify: note(`${id}-check`) }));
  exits(0, project.run({ task: 'Ports', max_attempts: 1, verify: note('run'), tasks }));
  exits(3, project.run({ task: 'In place', workspace: 'checkout', verify: note('in-place'), tasks: [worker('a')] }));
  await project.api('POST', '/runs/r2/checks');
  await signals.received('in-place');
  const ports = ids.map((id) => signals.read(id));
  assert.equal(new Set(ports).size, 3);
  assert.deepEqual(ids.map((id) => signals.read(`${id}-check`)), ports);
  for (const name of [...ids, 'run', 'in-place']) assert.match(signals.read(name), /^[23]\d{4}$/);
});

/** A run whose card holds the lock "db" until it is told to go. */
async function holding(t) {
  const project = new Project(t);
  const signals = new Signals(project);
  const verify = `${signals.sending('holding')}; ${signals.awaiting('go')}`;
  exits(0, project.run({ task: 'Hold', tasks: [worker('holder', undefined, { verify, check_lock: 'db' })] }, '--detach'));
  await signals.received('holding');
  const waits = (route) => until(async () => JSON.stringify((await project.api('GET', route)).body).includes('waiting for the check lock'));
  return { project, signals, waits };
}

test('checks with the same lock take turns, and waiting does not count against the time-out', async (t) => {
  const { project, signals, waits } = await holding(t);
  const afterHolder = `test -e ${signals.path('go')}`;
  const tasks = [
    worker('same', undefined, { verify: afterHolder, timeout: '3s' }),
    // It outlasts the other's time-out while that one waits.
    worker('other', undefined, { verify: `${signals.awaiting('waiting')}; sleep 3.5`, check_lock: 'cache' }),
  ];
  exits(0, project.run({ task: 'Wait', check_lock: 'db', max_attempts: 1, tasks }, '--detach'));
  exits(0, project.run({ task: 'Verify', check_lock: 'db', max_attempts: 1, verify: afterHolder, tasks: [worker('a')] }, '--detach'));
  await waits('/runs/r2/tasks/same/log');
  await until(async () => (await project.api('GET', '/runs/r3')).body.gates.verify_complete.status === 'running');
  signals.send('waiting');
  await until(() => byTask(project.agentd(['status', 'r2', '--json']).json, 'status').other === 'completed');
  signals.send('go');
  for (const id of ['r1', 'r2', 'r3']) exits(0, project.agentd(['wait', id, '--json']));
});

test('cancel ends the wait for a lock', async (t) => {
  const { project, signals, waits } = await holding(t);
  const run = exits(0, project.run({ task: 'Wait', tasks: [worker('a', undefined, { verify: signals.sending('ran'), check_lock: 'db' })] }, '--detach'));
  await waits('/runs/r2/tasks/a/log');
  assert.equal(exits(0, project.agentd(['cancel', 'r2', '--json'])).status, 'cancelled');
  assert.equal((await attemptsOf(project, run, 'a'))[0].checks[0].status, 'not_run');
  assert.equal(signals.has('ran'), false);
});

// Runs that share a concurrency key, and runs that change nothing.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { coordinate } from './support/coordination.mjs';
import { killDaemon } from './support/crashes.mjs';
import { Project, until } from './support/project.mjs';
import { exits, filesAt, Signals, worker } from './support/runs.mjs';

const branches = (project) => project.git('for-each-ref', '--format=%(refname:short)', 'refs/heads/agentd').split('\n').filter(Boolean);
const statusOf = (project, id) => exits(0, project.agentd(['status', id, '--json']));
const keyed = (task, more = {}) => ({ task: 'Take turns', concurrency_key: 'deploy', tasks: [task], ...more });
const attached = keyed({ id: 'held', allowed_paths: ['held/**'] }, { agent: 'none' });

test('runs with one key go in order, across a crash, each from the base as it then is', async (t) => {
  const project = new Project(t);
  const signals = new Signals(project);
  const noting = (id) => worker(id, `echo ${id} >> ${signals.path('order')}; mkdir ${id}; ls > ${id}/seen`);
  const pinned = project.git('rev-parse', 'HEAD');
  exits(0, project.run(keyed(worker('first', `${signals.awaiting('go')}; echo first >> ${signals.path('order')}`)), '--detach'));
  exits(0, project.run(keyed(noting('second'), { concurrency_key: ' Deploy ', verify: ['true'] }), '--detach'));
  exits(0, project.run(keyed(noting('dropped')), '--detach'));
  exits(0, project.run(keyed(noting('fourth'), { base: pinned }), '--detach'));
  exits(0, project.run(keyed(worker('free'), { concurrency_key: 'other' })));

  const queued = statusOf(project, 'r2');
  assert.deepEqual([queued.status, queued.reason, queued.queued_behind, queued.tasks[0].attempts], ['running', 'queued behind r1', 'r1', 0]);
  assert.match(project.agentd(['why', 'r2/second']).stdout, /queued behind r1/);
  assert.equal(statusOf(project, 'r4').queued_behind, 'r3');
  project.agentd(['cancel', 'r3']);
  await until(() => statusOf(project, 'r4').queued_behind === 'r2', 'r4 to move up');

  await killDaemon(project);
  project.write({ 'later.txt': 'x' });
  const later = project.commit('Meanwhile');
  assert.equal(statusOf(project, 'r2').queued_behind, 'r1');
  signals.send('go');
  assert.equal(exits(0, project.agentd(['wait', 'r4', '--json'])).base, pinned);
  assert.deepEqual([...new Set(signals.read('order').split('\n'))], ['first', 'second', 'fourth']);
  assert.equal(statusOf(project, 'r2').base, later);
  assert.match(project.git('show', 'agentd/r2:second/seen'), /later\.txt/);
  assert.deepEqual(branches(project), ['agentd/r2', 'agentd/r4', 'agentd/r5']);
});

test('skip refuses a run while its key is taken, and leaves nothing behind', (t) => {
  const project = new Project(t);
  exits(3, project.run(attached));
  const refs = project.git('for-each-ref');
  const { error } = exits(1, project.run(keyed(worker('api'), { overlap: 'SKIP' })));
  assert.deepEqual([error.code, error.message], ['run_skipped', 'skipped, as r1 is still waiting with the concurrency key "deploy"']);
  assert.equal(project.git('for-each-ref'), refs);
  project.agentd(['cancel', 'r1']);
  assert.equal(exits(0, project.run(keyed(worker('api'), { overlap: 'skip' }))).id, 'r2');
  assert.match(exits(2, project.run({ task: 'No key', overlap: 'skip', tasks: [worker('api')] })).error.message, /needs a "concurrency_key"/);
});

test('a retry queues too, no outside agent can claim in a queue, and deleting the holder frees the key', async (t) => {
  const { project, main } = coordinate(t);
  exits(1, project.run(keyed(worker('api', 'test $AGENTD_ATTEMPT = 2'), { max_attempts: 1 })));
  exits(3, project.run(attached));
  exits(0, project.agentd(['retry', 'r1', '--detach']));
  assert.equal(statusOf(project, 'r1').queued_behind, 'r2');
  exits(0, project.run(attached, '--detach'));
  await main.refused('claim_task', { run_id: 'r3', task_id: 'held' }, /queued behind r1/);
  exits(0, project.agentd(['delete', 'r2']));
  exits(0, project.agentd(['wait', 'r1']));
  exits(3, project.agentd(['wait', 'r3']));
  await main.ok('claim_task', { run_id: 'r3', task_id: 'held' });
});

test('a failed run that is judged again and still fails gives its key back', (t) => {
  const project = new Project(t);
  exits(1, project.run(keyed(worker('api', 'false'), { max_attempts: 1, verify: ['true'] })));
  project.agentd(['waive', 'verify_complete', '--run', 'r1', '--reason', 'Not needed']);
  assert.equal(exits(1, project.agentd(['wait', 'r1', '--json'])).gates.verify_complete.waived, true);
  exits(0, project.run(keyed(worker('api'), { overlap: 'skip' })));
});

test('a queued checkout run is not blamed for what changed while it waited', (t) => {
  const project = new Project(t);
  exits(3, project.run(attached));
  exits(0, project.run({ ...attached, workspace: 'checkout' }, '--detach'));
  project.write({ 'meanwhile.txt': 'x' });
  assert.equal(statusOf(project, 'r2').queued_behind, 'r1');
  project.agentd(['cancel', 'r1']);
  exits(3, project.agentd(['wait', 'r2']));
  project.write({ 'stray.txt': 'x' });
  assert.deepEqual(exits(1, project.agentd(['audit', 'r2', '--json'])).violations.map(({ path }) => path), ['stray.txt']);
});

test('a run that changed nothing says so and leaves no branch, until a retry changes something', (t) => {
  const project = new Project(t);
  const run = exits(0, project.run({ task: 'Tidy', tasks: [worker('api', 'test $AGENTD_ATTEMPT = 1 || { mkdir api; echo x > api/a; }')] }));
  assert.deepEqual([run.changed, run.branch, run.warnings, branches(project)], [false, 'agentd/r1', [], []]);
  assert.match(project.agentd(['status']).stdout, /It changed nothing/);
  assert.equal(exits(0, project.agentd(['retry', 'api', '--json'])).changed, true);
  assert.deepEqual(filesAt(project, 'agentd/r1'), ['README.md', 'api/a']);

  const undone = exits(0, project.run({ task: 'Undo', tasks: [worker('api'), worker('undo', 'rm -r api', { allowed_paths: ['api/**'], dependencies: ['api'] })] }));
  assert.deepEqual([undone.changed, branches(project)], [false, ['agentd/r1']]);
});

test('a branch that the user has checked out or moved is kept', async (t) => {
  const project = new Project(t);
  const signals = new Signals(project);
  const idle = (id) => ({ task: 'Look', verify: [`echo > ${signals.path(id)}; ${signals.awaiting('go')}`], tasks: [worker('api', 'true')] });
  exits(0, project.run(idle('r1'), '--detach'));
  exits(0, project.run(idle('r2'), '--detach'));
  await Promise.all([signals.received('r1'), signals.received('r2')]);
  project.git('switch', '--quiet', 'agentd/r2');
  const mine = project.commit('Mine');
  project.git('switch', '--quiet', 'agentd/r1');
  signals.send('go');
  assert.match(exits(0, project.agentd(['wait', 'r1', '--json'])).warnings.join(), /kept, as it is checked out/);
  assert.match(exits(0, project.agentd(['wait', 'r2', '--json'])).warnings.join(), /kept, as it has been moved/);
  assert.deepEqual([branches(project), project.git('rev-parse', 'agentd/r2')], [['agentd/r1', 'agentd/r2'], mine]);
});

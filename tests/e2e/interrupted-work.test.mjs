// What a stop, a crash, a pause or a slip in the settings does to work that is under way.
import assert from 'node:assert/strict';
import test from 'node:test';
import { until } from './support/project.mjs';
import { byTask, changedBy, exits, isAlive, worker } from './support/runs.mjs';
import { card, codex, daemonPid, historyOf, supervise, working } from './support/supervision.mjs';

const wait = (project) => project.agentd(['wait', '--json']);
const withAgent = (t) => supervise(t, () => ({ agents: { paid: { script: `${working}; ${codex.ends(5000)}` } } }));

async function crash(project) {
  const pid = daemonPid(project);
  process.kill(pid, 'SIGKILL');
  await until(() => !isAlive(pid), 'the daemon to die');
}

const pauseNow = (project) => exits(0, project.agentd(['pause', '--now']));

for (const [event, interrupt] of Object.entries({ stop: (project) => exits(0, project.agentd(['stop'])), crash, pause: pauseNow })) {
  test(`a finished turn is checked again after a ${event}, and not paid for again`, async (t) => {
    const { project, signals, lines } = withAgent(t);
    const verify = `echo left > api/by-check; echo ran >> ${signals.path('checks')}; ${signals.awaiting('go')}`;
    exits(0, project.run({ task: 'Once', max_attempts: 1, tasks: [card('api', 'paid', { verify })] }, '--detach'));
    await signals.received('checks');
    await interrupt(project);
    if (event === 'pause') exits(0, project.agentd(['resume']));
    project.connect();
    await until(() => lines('checks').length === 2, 'the second check');
    signals.send('go');
    const run = exits(0, wait(project));
    assert.deepEqual([lines('starts'), run.spent.input_tokens], [['paid api'], 5000]);
    assert.deepEqual(await historyOf(project, 'api', 'status'), ['interrupted', 'completed']);
    assert.deepEqual(changedBy(project, run), ['api/work']);
  });
}

test("a pause with --now ends the run's check, which runs again on resuming", async (t) => {
  const { project, signals } = supervise(t);
  exits(0, project.run({ task: 'Pause', verify: `${signals.sending('checking')}; ${signals.awaiting('go')}`, tasks: [worker('api')] }, '--detach'));
  const check = await signals.received('checking');
  assert.equal((await project.api('POST', '/runs/r1/pause', { now: true })).status, 200);
  await until(() => !isAlive(check), 'the check to end');
  assert.match(exits(3, wait(project)).reason, /paused/);
  signals.send('go');
  exits(0, project.agentd(['resume']));
  assert.equal(exits(0, wait(project)).rounds, 0);
  assert.notEqual(signals.read('checking'), check);
});

test('a check that fails while the run is paused starts no rework until it is resumed', async (t) => {
  const { project, signals, lines } = supervise(t);
  const verify = `echo ran >> ${signals.path('checks')}; ${signals.awaiting('go')}; ! test -f api/bug`;
  const breaks = worker('api', `${working}; [ $AGENTD_ATTEMPT = 1 ] && touch api/bug || rm api/bug`);
  exits(0, project.run({ task: 'Pause', verify, tasks: [breaks] }, '--detach'));
  await signals.received('checks');
  assert.equal((await project.api('POST', '/runs/r1/pause', {})).status, 200);
  signals.send('go');
  const paused = exits(3, wait(project));
  assert.deepEqual([paused.rounds, paused.base_checks, lines('checks').length], [0, [], 1]);
  exits(0, project.agentd(['resume']));
  assert.equal(exits(0, wait(project)).rounds, 1);
});

test("a typo in the user's settings leaves a run with the last good ones, and a warning", async (t) => {
  const { project, signals } = supervise(t, (signals) => ({
    notify: `echo $AGENTD_STATUS > ${signals.path('notified')}`,
    agents: { slow: { script: `${signals.sending('up')}; ${signals.awaiting('go')}; ${working}; ${codex.ends()}` } },
  }));
  exits(0, project.run({ task: 'Typo', verify: 'true', tasks: [card('api', 'slow'), card('web', 'slow', { dependencies: ['api'] })] }, '--detach'));
  await signals.received('up');
  project.configure({ notfy: 'true' });
  signals.send('go');
  const run = exits(0, wait(project));
  assert.deepEqual(byTask(run, 'attempts'), { api: 1, web: 1 });
  assert.match(run.warnings.join('\n'), /unknown key "notfy"/);
  assert.equal(await signals.received('notified'), 'completed');
  assert.match(project.run({ task: 'New', tasks: [worker('api')] }).stderr, /unknown key "notfy"/);
});

// A run that nobody watches: the watchdog, `notify` and `on_approval`.
import assert from 'node:assert/strict';
import test from 'node:test';
import { calling } from './support/coordination.mjs';
import { until } from './support/project.mjs';
import { changedBy, exits, isAlive, reporting, taskOf, worker } from './support/runs.mjs';
import { card, codex, get, historyOf, question, supervise, working } from './support/supervision.mjs';

const blocked = reporting({ status: 'blocked', summary: 'Stuck', blockers: ['Which database?'] });

test('the watchdog ends a silent agent with a named reason, and the next attempt has its files', async (t) => {
  const { project, signals } = supervise(t, (signals) => ({
    agents: { sleepy: { script: `${working}; [ $AGENTD_ATTEMPT != 1 ] || { ${signals.sending('up')}; ${signals.awaiting('never')}; }; ${codex.ends()}` } },
  }));
  exits(0, project.run({ task: 'Stall', stall_timeout: '3s', tasks: [card('api', 'sleepy')] }));
  assert.equal((await historyOf(project, 'api', 'code'))[0], 'stalled');
  assert.match((await historyOf(project, 'api', 'reason'))[0], /3s/);
  assert.ok(!isAlive(signals.read('up')));
  assert.match(project.git('show', 'agentd/r1:api/work'), /^1\n2/);
});

test('the watchdog spares an agent that keeps talking, so that only its time-out ends it', async (t) => {
  const { project } = supervise(t, () => ({ agents: { chatty: { script: `while :; do ${codex.says('Still here.')}; sleep 0.1; done` } } }));
  exits(1, project.run({ task: 'Talk', stall_timeout: '3s', timeout: '6s', max_attempts: 1, tasks: [card('api', 'chatty')] }));
  assert.deepEqual(await historyOf(project, 'api', 'code'), ['timeout']);
});

test('notify fires once when a run waits, fails or completes, and its texts stay text', async (t) => {
  const { project, signals, lines } = supervise(t, (signals) => ({
    notify: `printf '%s|%s|%s|%s\\n' "$AGENTD_RUN" "$AGENTD_STATUS" "$AGENTD_TITLE" "$AGENTD_REASON" >> ${signals.path('told')}; exit 1`,
  }));
  const told = async (count) => (await until(() => lines('told')[count - 1], `notice ${count}`)).split('|');
  const title = '$(echo planted) "quoted"';
  exits(3, project.run({ task: title, tasks: [worker('api', `${working}; [ $AGENTD_ATTEMPT = 2 ] || ${blocked}`)] }));
  const [run, status, shown, reason] = await told(1);
  assert.deepEqual([run, status, shown], ['r1', 'waiting', title]);
  assert.match(reason, /Which database\?/);

  project.agentd(['stop']);
  exits(0, project.agentd(['approve', (await (project.connect(), question(project))).id]));
  assert.deepEqual((await told(2)).slice(0, 2), ['r1', 'completed']);
  exits(1, project.run({ task: 'Fail', tasks: [worker('api', 'false')] }));
  assert.deepEqual((await told(3)).slice(0, 2), ['r2', 'failed']);
  project.agentd(['stop']);
  assert.equal(signals.read('told').split('\n').length, 3);
});

test('a notify command that hangs holds up neither runs nor a stop', async (t) => {
  const { project, signals } = supervise(t, (signals) => ({ notify: `${signals.sending('up')}; ${signals.awaiting('never')}` }));
  exits(0, project.run({ task: 'First', tasks: [worker('api')] }));
  const notifier = await signals.received('up');
  exits(0, project.run({ task: 'Second', tasks: [worker('api')] }));
  exits(0, project.agentd(['stop']));
  await until(() => !isAlive(notifier));
});

test('a repository cannot set notify', (t) => {
  const { project } = supervise(t, undefined, { 'agentd.yaml': 'notify: "true"\n' });
  const { status, stderr } = project.run({ task: 'Tell', tasks: [worker('api')] });
  assert.equal(status, 2);
  assert.match(stderr, /notify/);
});

test('on_approval', async (t) => {
  const { project, signals } = supervise(t);
  const asking = `${calling('request_scope', { paths: ['docs/**'], reason: 'For the manual', wait: 30 })} > ${signals.path('answer')}`;
  const decisions = async (run) => (await get(project, `/runs/${run.id}/approvals`)).items.map((item) => item.status);

  await t.test('deny answers a request at once, and the agent goes on without', async () => {
    const run = exits(0, project.run({ task: 'Deny', on_approval: 'deny', tasks: [worker('api', `${asking}; ${working}`)] }));
    assert.deepEqual([await decisions(run), changedBy(project, run)], [['denied'], ['api/work']]);
    assert.match(signals.read('answer'), /denied/);
  });
  await t.test('deny lets the other tasks finish after a blocker', async () => {
    const run = exits(1, project.run({ task: 'Deny', on_approval: 'deny', max_parallel: 1, tasks: [worker('api', blocked), worker('web')] }));
    assert.deepEqual([await decisions(run), changedBy(project, run)], [['denied'], ['web/new.txt']]);
    assert.match(run.reason, /Which database\?/);
  });
  await t.test('fail ends the run, with the request as its reason and no agent left', async () => {
    const tasks = [worker('web', `${signals.sending('up')}; ${signals.awaiting('never')}`), worker('api', `${signals.awaiting('up')}; ${asking}; ${signals.awaiting('never')}`)];
    const run = exits(1, project.run({ task: 'Fail', on_approval: 'fail', tasks }));
    assert.deepEqual([run.status, isAlive(signals.read('up')), (await get(project, '/approvals')).items], ['failed', false, []]);
    assert.match(run.reason, /docs\/\*\*/);
  });
  for (const on_approval of ['deny', 'fail']) {
    await t.test(`${on_approval} never raises a budget`, () => {
      const run = exits(1, project.run({ task: 'Spend', on_approval, budget: { time: '1s' }, tasks: [worker('api', signals.awaiting('never'))] }));
      assert.match(run.reason, /budget/);
      assert.equal(taskOf(run, 'api').attempts, 1);
    });
  }
});

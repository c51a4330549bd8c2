// What a provider's limit or a failed login does to a run, and how many of one agent run at once.
import assert from 'node:assert/strict';
import test from 'node:test';
import { until } from './support/project.mjs';
import { byTask, changedBy, exits, taskOf } from './support/runs.mjs';
import { card, codex, eventsOf, get, historyOf, reaches, supervise, working } from './support/supervision.mjs';

// With its day, as that may be tomorrow.
const inTwoHours = () => new Date(Date.now() + 2 * 3600_000).toLocaleString('en-US', { dateStyle: 'medium', timeStyle: 'short' }).replace(/(\d{4}),/, '$1').replace(/\s/g, ' ');
const planLimit = () => codex.fails(`You’ve hit your usage limit. Try again at ${inTwoHours()}.`);
const succeeds = `${working}; ${codex.ends()}`;
const agentNamed = async (project, name) => (await get(project, '/agents')).items.find((agent) => agent.name === name);
const paused = (project, name) => until(async () => (await agentNamed(project, name)).paused_until, `${name} to be paused`);

test('a plan limit pauses the agent for every run and across a restart, and uses up no attempt', async (t) => {
  const { project, signals, lines } = supervise(t, (signals) => ({
    agents: { plan: { script: `${working}; [ -e ${signals.path('reset')} ] || { ${planLimit()}; }; ${codex.ends()}` }, other: { script: succeeds } },
  }));
  exits(0, project.run({ task: 'First', max_attempts: 1, tasks: [card('api', 'plan')] }, '--detach'));
  const resetsAt = await paused(project, 'plan');
  assert.ok(Math.abs(Date.parse(resetsAt) - Date.now() - 2 * 3600_000) < 600_000, resetsAt);
  await reaches(project, 'api', 'pending');
  assert.deepEqual([await historyOf(project, 'api', 'status'), await historyOf(project, 'api', 'code')], [['interrupted'], ['quota_exhausted']]);
  assert.equal((await eventsOf(project, 'agent.paused')).length, 1);

  project.agentd(['stop']);
  exits(0, project.run({ task: 'Second', tasks: [card('web', 'plan'), card('docs', 'other')] }, '--detach'));
  await reaches(project, 'docs', 'completed', 'r2');
  assert.equal((await agentNamed(project, 'plan')).paused_until, resetsAt);
  assert.deepEqual(lines('starts'), ['plan api', 'other docs']);
  const run = await get(project, '/runs/r1');
  assert.equal(run.status, 'running');
  assert.match(run.reason, /plan/);
  assert.match(project.agentd(['why', 'r2/web']).stdout, /plan.*(paused|limit)/);

  signals.send('reset');
  exits(0, project.agentd(['agents', '--resume', 'plan']));
  for (const id of ['r1', 'r2']) exits(0, project.agentd(['wait', id]));
  assert.equal(project.git('show', 'agentd/r1:api/work'), '1\n2');
});

test("a short limit ends by itself, and the wait does not count against the task's time-out", async (t) => {
  const limit = codex.fails('Rate limit reached (429). Please try again in 3s.');
  const { project } = supervise(t, () => ({ agents: { busy: { script: `[ $AGENTD_ATTEMPT = 1 ] && { ${limit}; }; ${succeeds}` } } }));
  exits(0, project.run({ task: 'Wait', max_attempts: 1, tasks: [card('api', 'busy')] }));
  assert.deepEqual(await historyOf(project, 'api', 'status'), ['interrupted', 'completed']);
  assert.equal((await agentNamed(project, 'busy')).paused_until ?? '', '');
});

test("a paused agent's tasks go to its fallback, with their files", async (t) => {
  const { project, lines } = supervise(t, () => ({
    agents: { first: { script: `${working}; ${planLimit()}`, fallback: 'second' }, second: { script: succeeds } },
  }));
  exits(0, project.run({ task: 'Fall back', max_attempts: 1, tasks: [card('api', 'first'), card('web', 'first', { dependencies: ['api'] })] }));
  assert.deepEqual(lines('starts'), ['first api', 'second api', 'second web']);
  assert.deepEqual(await historyOf(project, 'api', 'agent'), ['first', 'second']);
  assert.equal(project.git('show', 'agentd/r1:api/work'), '1\n2');
});

test('two agents that fall back on each other both wait once both are limited', async (t) => {
  const { project, lines } = supervise(t, () => ({
    agents: { first: { script: planLimit(), fallback: 'second' }, second: { script: planLimit(), fallback: 'first' } },
  }));
  exits(0, project.run({ task: 'Circle', tasks: [card('api', 'first')] }, '--detach'));
  await paused(project, 'second');
  await reaches(project, 'api', 'pending');
  assert.equal(exits(0, project.agentd(['cancel', '--json'])).status, 'cancelled');
  assert.deepEqual(lines('starts'), ['first api', 'second api']);
});

test("a profile's max_parallel holds over all runs, and lets other agents pass", async (t) => {
  const { project, signals, lines } = supervise(t, (signals) => ({
    agents: {
      single: { max_parallel: 1, script: `mkdir ${signals.path('held')} || echo both >> ${signals.path('overlaps')}; ${signals.awaiting('go')}; rmdir ${signals.path('held')}; ${succeeds}` },
      other: { script: succeeds },
    },
  }));
  exits(0, project.run({ task: 'First', tasks: [card('a', 'single'), card('b', 'single')] }, '--detach'));
  await until(() => signals.has('held'));
  exits(0, project.run({ task: 'Second', tasks: [card('c', 'single'), card('d', 'other')] }, '--detach'));
  await reaches(project, 'd', 'completed', 'r2');
  assert.deepEqual(lines('starts'), ['single a', 'other d']);
  assert.match(project.agentd(['why', 'r2/c']).stdout, /single/);
  signals.send('go');
  for (const id of ['r1', 'r2']) exits(0, project.agentd(['wait', id]));
  assert.deepEqual([lines('starts').length, lines('overlaps')], [4, []]);
});

for (const [failure, message, code, advice] of [
  ['a failed login', 'unexpected status 401 Unauthorized: Incorrect API key provided', 'auth_required', /log ?in|sign in/i],
  ['a lack of credit', 'Quota exceeded. Check your plan and billing details.', 'quota_exhausted', /credit|billing/i],
]) {
  test(`${failure} stops that agent at once and says what to do, until a retry`, async (t) => {
    const { project, signals, lines } = supervise(t, (signals) => ({
      agents: { locked: { script: `[ -e ${signals.path('mended')} ] || { ${codex.fails(message)}; }; ${succeeds}` } },
    }));
    const run = exits(1, project.run({ task: 'Stop', max_parallel: 1, tasks: [card('a', 'locked'), card('b', 'locked')] }));
    assert.deepEqual([lines('starts'), await historyOf(project, 'a', 'code')], [['locked a'], [code]]);
    for (const reason of [run.reason, taskOf(run, 'a').reason]) assert.match(reason, advice);

    signals.send('mended');
    exits(0, project.agentd(['retry', 'r1', '--detach']));
    const retried = exits(0, project.agentd(['wait', '--json']));
    assert.deepEqual([changedBy(project, retried), byTask(retried, 'attempts')], [['a/work', 'b/work'], { a: 2, b: 1 }]);
  });
}

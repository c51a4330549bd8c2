// Agents that stay limited or are logged out, and how the owner hears of it.
import assert from 'node:assert/strict';
import test from 'node:test';
import { until } from './support/project.mjs';
import { byTask, exits, worker } from './support/runs.mjs';
import { card, codex, eventsOf, historyOf, supervise, working } from './support/supervision.mjs';

const loggedOut = codex.fails('401 Unauthorized');
const limitedFor = (length) => codex.fails(`Rate limit reached (429). Please try again in ${length}.`);

test('an agent that is turned away twice in a row rests longer than the limit says', async (t) => {
  const { project } = supervise(t, () => ({ agents: { busy: { script: limitedFor('20ms') } } }));
  exits(0, project.run({ task: 'Limited', tasks: [card('api', 'busy')] }, '--detach'));
  const [first, second] = await until(async () => {
    const pauses = await eventsOf(project, 'agent.paused');
    return pauses.length > 1 && pauses;
  }, 'a second pause');
  assert.ok(Date.parse(second.data.until) - Date.parse(first.data.until) >= 10_000, JSON.stringify([first, second]));
});

test('notify tells of a long pause', async (t) => {
  const { project, signals } = supervise(t, (signals) => ({
    notify: `echo $AGENTD_STATUS $AGENTD_REASON > ${signals.path('notified')}`,
    agents: { busy: { script: limitedFor('2 hours') } },
  }));
  exits(0, project.run({ task: 'Limited', tasks: [card('api', 'busy')] }, '--detach'));
  assert.match(await signals.received('notified'), /^waiting .*busy.*usage limit/);
});

test('a fallback that is logged out leaves the task to its own agent', async (t) => {
  const { project, lines } = supervise(t, () => ({
    agents: { first: { script: `[ $AGENTD_ATTEMPT = 1 ] && { ${limitedFor('2 hours')}; }; ${working}; ${codex.ends()}`, fallback: 'second' }, second: { script: loggedOut } },
  }));
  exits(0, project.run({ task: 'Fall back', max_attempts: 1, tasks: [card('api', 'first')] }, '--detach'));
  await until(async () => (await historyOf(project, 'api', 'ended_at'))[1], "the fallback's attempt to end");
  exits(0, project.agentd(['agents', '--resume', 'first']));
  const run = exits(0, project.agentd(['wait', '--json']));
  assert.deepEqual(lines('starts'), ['first api', 'second api', 'first api']);
  assert.match(run.warnings.join('\n'), /fallback cannot be used.*codex login/);
});

test('a Reviewer that is logged out stops the run before any rework, with the advice to log in', (t) => {
  const { project } = supervise(t, () => ({ agents: { critic: { script: loggedOut } } }));
  const review = { id: 'review', role: 'Reviewer', agent: 'critic', objective: 'Review it', dependencies: ['api'] };
  const run = exits(1, project.run({ task: 'Review', verify: '! test -f api/work', tasks: [worker('api', working), review] }));
  assert.match(run.reason, /codex login/);
  assert.deepEqual(byTask(run, 'attempts'), { api: 1, review: 1 });
  assert.match(project.agentd(['status']).stdout, /Next: .*retry r1\/review/);
});

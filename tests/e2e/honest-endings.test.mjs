// A run's end says what went wrong, and nothing hides it.
import assert from 'node:assert/strict';
import test from 'node:test';
import { calling } from './support/coordination.mjs';
import { exits, worker } from './support/runs.mjs';
import { get, supervise, working } from './support/supervision.mjs';

test('a request of a task that completed without it is withdrawn, and hides no failure', async (t) => {
  const { project } = supervise(t);
  const asks = worker('api', `${calling('request_scope', { paths: ['docs/**'], reason: 'Document it' })}; ${working}`);
  const run = exits(1, project.run({ task: 'Ask', max_attempts: 1, tasks: [asks, worker('web', 'exit 1')] }));
  assert.match(run.reason, /web failed/);
  assert.deepEqual((await get(project, '/runs/r1/approvals')).items.map((item) => item.status), ['withdrawn']);
});

test('notify tells of a launched task that fails in a checkout run', async (t) => {
  const { project, signals } = supervise(t, (signals) => ({ notify: `echo $AGENTD_STATUS > ${signals.path('notified')}` }));
  exits(3, project.run({ task: 'Here', workspace: 'checkout', max_attempts: 1, tasks: [worker('api', 'exit 1')] }));
  assert.equal(await signals.received('notified'), 'waiting');
});

test('the report points out a reproduction whose script the run itself added', (t) => {
  const { project } = supervise(t, undefined, { 'api/bug': '', 'api/old.sh': '! test -f api/bug\n' });
  const reportOf = (reproduce, command) => {
    const { id } = exits(0, project.run({ task: 'Fix', mode: 'fix', reproduce, tasks: [worker('api', command)] }));
    return project.agentd(['report', id]).stdout;
  };
  assert.match(reportOf('sh ./api/new.sh', 'echo true > api/new.sh'), /reproduce command names api\/new\.sh, which this run added/);
  assert.doesNotMatch(reportOf('sh ./api/old.sh', 'rm api/bug'), /reproduce command names/);
});

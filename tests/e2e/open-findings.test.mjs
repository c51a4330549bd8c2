// Serious findings that no agent of the run can close.
import assert from 'node:assert/strict';
import test from 'node:test';
import { byTask, exits, reporting, worker } from './support/runs.mjs';
import { keepingPrompt, supervise, working } from './support/supervision.mjs';

const wait = (project) => project.agentd(['wait', '--json']);
const objects = reporting({ status: 'completed', summary: 'Looked', findings: [{ severity: 'P1', title: 'Wrong', file: 'api/work' }] });
const judge = (role, command) => ({ id: 'judge', role, dependencies: ['api'], command });

async function raise(project, title, file) {
  assert.equal((await project.api('POST', '/runs/r1/findings', { severity: 'P1', title, file })).status, 201);
}

test("a Verifier's finding that is not raised again sends its Worker back once, then waits for the owner", (t) => {
  const { project } = supervise(t);
  const run = exits(3, project.run({ task: 'Once', tasks: [worker('api', working), judge('Verifier', `[ $AGENTD_ATTEMPT != 1 ] || ${objects}`)] }));
  assert.match(run.reason, /F1 was reworked/);
  assert.deepEqual(byTask(run, 'attempts'), { api: 2, judge: 2 });
  exits(0, project.agentd(['resolve', 'F1']));
  exits(0, wait(project));

  const insisted = exits(1, project.run({ task: 'Again', max_rounds: 2, tasks: [worker('api', working), judge('Verifier', objects)] }));
  assert.equal(insisted.rounds, 2);
});

test("the owner's finding waits for the owner even if its Worker changes nothing", async (t) => {
  const { project } = supervise(t);
  exits(0, project.run({ task: 'Disagree', tasks: [worker('api')] }));
  await raise(project, 'Wrong', 'api/new.txt');
  const run = exits(3, wait(project));
  assert.match(run.reason, /F1 was reworked/);
  assert.deepEqual(byTask(run, 'attempts'), { api: 2 });
});

test("a finding raised during another's rework reaches its own Worker", async (t) => {
  const { project, signals, promptOf } = supervise(t);
  const slowToMend = worker('api', `${working}; [ $AGENTD_ATTEMPT = 1 ] || { ${signals.sending('mending')}; ${signals.awaiting('go')}; }`);
  exits(0, project.run({ task: 'Two', tasks: [slowToMend, worker('web', `${keepingPrompt(signals)}; ${working}`)] }));
  await raise(project, 'Wrong route', 'api/work');
  await signals.received('mending');
  await raise(project, 'Wrong colour', 'web/work');
  signals.send('go');
  assert.deepEqual(byTask(exits(3, wait(project)), 'attempts'), { api: 2, web: 2 });
  assert.match(promptOf('web', 2), /Wrong colour/);
});

test('a run whose findings were not reworked because of a denial names it', (t) => {
  const { project } = supervise(t);
  const run = exits(1, project.run({ task: 'Denied', on_approval: 'deny', verify: 'false', tasks: [worker('api', working), judge('Reviewer', objects)] }));
  assert.match(run.reason, /F1.*A001 \(fails_on_base\) was denied/);
});

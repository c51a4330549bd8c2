// The owner's edit of a result, when other things happen around it.
import assert from 'node:assert/strict';
import test from 'node:test';
import { changedBy, exits, worker } from './support/runs.mjs';
import { card, codex, get, historyOf, supervise, working } from './support/supervision.mjs';

const wait = (project) => project.agentd(['wait', '--json']);
const adding = (file, line) => `diff --git a/${file} b/${file}\nnew file mode 100644\n--- /dev/null\n+++ b/${file}\n@@ -0,0 +1 @@\n+${line}\n`;

async function edit(project, id, changes) {
  const { status, body } = await project.api('POST', `/runs/r1/tasks/${id}/edit`, changes);
  assert.equal(status, 202, JSON.stringify(body));
}

test('a patch that is interrupted in its check is applied once', async (t) => {
  const { project, signals } = supervise(t);
  const verify = `if [ -e api/mine ]; then ${signals.sending('checking')}; ${signals.awaiting('go')}; fi`;
  exits(0, project.run({ task: 'Edit', tasks: [worker('api', working, { verify })] }));
  await edit(project, 'api', { patch: adding('api/mine', 'mine') });
  await signals.received('checking');
  exits(0, project.agentd(['stop']));
  signals.send('go');
  exits(0, wait(project));
  project.connect();
  assert.deepEqual(await historyOf(project, 'api', 'status'), ['completed', 'interrupted', 'completed']);
  assert.deepEqual(['mine', 'work'].map((file) => project.git('show', `agentd/r1:api/${file}`)), ['mine', '1']);
});

test('a corrected patch does not meet the files of the one that failed its check', async (t) => {
  const { project } = supervise(t);
  exits(0, project.run({ task: 'Edit', tasks: [worker('api', working, { verify: '! grep -r broken api' })] }));
  await edit(project, 'api', { patch: adding('api/mine', 'broken') });
  exits(1, wait(project));
  await edit(project, 'api', { patch: adding('api/mine', 'mended') });
  exits(0, wait(project));
  assert.equal(project.git('show', 'agentd/r1:api/mine'), 'mended');
});

test('a patch outside the scope is refused, and the run can still land', async (t) => {
  const { project } = supervise(t);
  exits(0, project.run({ task: 'Edit', verify: 'true', tasks: [worker('api'), worker('web', undefined, { dependencies: ['api'] })] }));
  const { status, body } = await project.api('POST', '/runs/r1/tasks/api/edit', { patch: adding('web/mine', 'mine') });
  assert.deepEqual([status, body.code], [400, 'invalid_patch']);
  assert.match(body.detail, /web\/mine/);
  assert.deepEqual(await historyOf(project, 'web', 'status'), ['completed']);
  exits(0, project.agentd(['land']));
});

for (const [how, restartApi] of Object.entries({
  edited: (project) => edit(project, 'api', { summary: 'Reworded' }),
  retried: (project) => exits(0, project.agentd(['retry', 'api', '--detach'])),
})) {
  test(`an edit that waits for its turn is kept when a dependency is ${how}`, async (t) => {
    const { project, signals } = supervise(t);
    const last = worker('last', `${signals.sending('up')}; ${signals.awaiting('go')}`, { dependencies: ['web'] });
    exits(0, project.run({ task: 'Edit', tasks: [worker('api', working), worker('web', working, { dependencies: ['api'] }), last] }, '--detach'));
    await signals.received('up');
    exits(0, project.agentd(['pause', '--now']));
    signals.send('go');
    await edit(project, 'web', { patch: adding('web/mine', 'mine') });
    await restartApi(project);
    exits(0, project.agentd(['resume']));
    assert.deepEqual(changedBy(project, exits(0, wait(project))), ['api/work', 'web/mine', 'web/work']);
    assert.deepEqual(await historyOf(project, 'web', 'agent'), ['command', 'owner']);
  });
}

test('a spent budget does not hold an edit, which costs nothing', async (t) => {
  const { project } = supervise(t, () => ({ agents: { dear: { script: `${working}; ${codex.ends(5000)}` } } }));
  exits(0, project.run({ task: 'Edit', budget: { tokens: 1000 }, tasks: [card('api', 'dear')] }));
  await edit(project, 'api', { patch: adding('api/mine', 'mine') });
  assert.deepEqual(changedBy(project, exits(0, wait(project))), ['api/mine', 'api/work']);
  assert.deepEqual((await get(project, '/runs/r1/approvals')).items, []);
});

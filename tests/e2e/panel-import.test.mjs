// Giving imported tasks their scopes in Chromium.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { assertAccessible, button, field, setUp, shows } from './support/browser.mjs';
import { until } from './support/project.mjs';
import { byTask, exits } from './support/runs.mjs';

test('the inbox assigns an imported task, and leaves the rest out', async (t) => {
  const { project, open, errors } = await setUp(t);
  project.write({ '../tasks.json': JSON.stringify({ tasks: [{ id: 1, title: 'Add <b>orders</b>' }, { id: 2, title: 'Later' }] }) });
  exits(0, project.agentd(['import', '../tasks.json']));
  const tasks = async () => ({ tasks: (await project.api('GET', '/runs/r1/tasks')).body.items });
  const page = await open('#/inbox');
  await shows(page, '.approval', 'Imported tasks wait for a scope');
  await field(page, 'Task').selectOption({ label: '1: Add <b>orders</b>' });
  await field(page, 'Paths it may write, one a line').fill('api/**\n\ndb/**');
  await assertAccessible(page);
  await button(page, 'Assign').click();
  await page.getByText('Assigned 1 task').first().waitFor();
  assert.deepEqual(byTask(await tasks(), 'allowed_paths'), { 1: ['api/**', 'db/**'], 2: [] });
  await button(page, 'Leave the rest out').click();
  await until(async () => byTask(await tasks(), 'status')[2] === 'cancelled');
  assert.equal(byTask(await tasks(), 'status')[1], 'pending');
  assert.deepEqual(errors, []);
});

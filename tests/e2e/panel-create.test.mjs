// Writing runs and cards, handing a task over, and the settings.
import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';

import { assertAccessible, button, create, field, setUp, shows } from './support/browser.mjs';

test('the form and the YAML are one draft', async (t) => {
  const { project, open, errors } = await setUp(t, {}, { files: { 'api/a.js': '', 'api/b.js': '' } });
  const page = await open('#/new');
  const yaml = page.getByRole('textbox', { name: 'YAML' });
  const text = '# Keep me\ntask: Export\nagent: none\nmax_rounds: 1\ntasks:\n  - id: 010\n    allowed_paths: [api/**]\n';

  await button(page, 'YAML').click();
  await yaml.fill(`${text}    verfy: x\n`);
  await shows(page, '.yaml-error', 'Line 8: unknown key "verfy"; did you mean "verify"?');
  await assertAccessible(page);
  await yaml.fill('task: [');
  await button(page, 'Form').click();
  await shows(page, '.notice', 'The form cannot show this text');
  await yaml.fill(text);
  await page.locator('.plan summary').click();
  await shows(page, '.plan .scope-preview', '2 existing files in scope');

  await button(page, 'Form').click();
  assert.equal(await field(page, 'Id').inputValue(), '010');
  await field(page, 'Goal').fill('');
  await field(page, 'Goal').pressSequentially('null: "a" #1 ');
  await button(page, 'Add a task').click();
  const second = page.getByRole('group', { name: 'Task 2' });
  await field(second, 'Allowed paths').pressSequentially('*.md\n\ndocs/**');
  await shows(second, '.scope-preview', 'No file matches *.md, docs/** yet');
  await second.getByText('Dependencies, checks and more').click();
  await field(second, 'Dependencies').fill('01');
  await shows(second, '.field:has([aria-invalid=true])', /^Dependencies.*unknown dependency "01"/);
  assert.equal(await page.locator('[aria-invalid=true]').count(), 1);
  await field(second, 'Dependencies').fill('010');
  await page.getByText('Base, workspace and limits').click();
  await field(page, 'Budget in dollars').pressSequentially('2.5');

  await page.reload();
  await button(page, 'YAML').click();
  assert.match(await yaml.inputValue(), /^# Keep me\n[^]*max_rounds: 1\n[^]*- id: 010\n/);
  assert.deepEqual((await project.api('GET', '/runs')).body.items, []);
  await button(page, 'Start run').click();
  await shows(page, 'h1', 'null: "a" #1');
  const { settings } = (await project.api('GET', '/runs/r1')).body;
  assert.deepEqual([settings.max_rounds, settings.budget.cost_usd], [1, 2.5]);
  const tasks = (await project.api('GET', '/runs/r1/tasks')).body.items;
  assert.deepEqual(tasks.map((task) => [task.id, task.allowed_paths, task.dependencies]), [['010', ['api/**'], []], ['task-2', ['*.md', 'docs/**'], ['010']]]);
  assert.deepEqual(errors, []);
});

test('a card is added to a run, and its prompt is made for a client', async (t) => {
  const { project, open, errors } = await setUp(t, { permissions: ['clipboard-read', 'clipboard-write'] });
  await create(project, { task: 'Open', agent: 'none', tasks: [{ id: 'a', allowed_paths: ['a'] }] });
  const page = await open('#/runs/r1');
  await button(page, 'Add a task').click();
  await field(page, 'Id').fill('a');
  await field(page, 'Objective').fill('Write the guide');
  await field(page, 'Allowed paths').fill('README.md');
  await shows(page, '.scope-preview', '1 existing file');
  await button(page, 'Add').click();
  await shows(page, 'dialog [role=alert]', 'already has a task "a"');
  await assertAccessible(page);
  await field(page, 'Id').fill('guide');
  await button(page, 'Add').click();
  await shows(page, '.toast', 'Added guide');

  const task = await open('#/runs/r1/tasks/guide/prompt');
  await field(task, 'Client').selectOption('gemini');
  await shows(task, '.snippet', /mcp_agentd_claim_task[^]*Write the guide/);
  await assertAccessible(task);
  await button(task, 'Copy prompt').click();
  await shows(task, '.toast', 'Copied');
  const { prompt } = (await project.api('GET', '/runs/r1/tasks/guide/prompt?client=gemini')).body;
  assert.equal(await task.evaluate(() => navigator.clipboard.readText()), prompt);
  assert.deepEqual(errors, []);
});

test('the settings show agents, limits and what the doctor finds, and no key', async (t) => {
  const { project, open, errors } = await setUp(t, {}, { files: { 'agentd.yaml': 'max_parallel: 7\nbudget: {cost: 5}\nverify: [no-such-checker]\n' } });
  const config = path.join(project.home, '.config/agentd/config.yaml');
  project.write({ [config]: 'default_agent: mine\nagents:\n  mine: {runtime: command, program: sh, env: {MY_KEY: env-secret}}\n' });
  const page = await open('#/settings');
  await shows(page, '.settings-list li', /^mineDefault.*Installed$/);
  await shows(page, '.properties', /Tasks at once7.*Budget per run\$5\.00/);
  await shows(page, '[aria-label=Doctor] li', /^Brokenverify.*To mend: install no-such-checker/);
  assert.doesNotMatch(await page.content(), /env-secret/);
  await assertAccessible(page);
  assert.deepEqual(errors, []);

  project.write({ [config]: 'agents: [' });
  await button(page, 'Check again').click();
  await shows(page, '[role=alert]', 'config.yaml:1');
  await shows(page, '[aria-label=Doctor] li', 'Brokenuser config');
});

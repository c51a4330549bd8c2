// The panel in Chromium, served by the real binary.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { create, setUp, shows } from './support/browser.mjs';
import { until } from './support/project.mjs';

const worker = (id, command, more) => ({ id, command, allowed_paths: [`${id}.txt`], ...more });
const attachedRun = (task, ids = ['a']) => ({
  task,
  agent: 'none',
  tasks: ids.map((id) => ({ id, objective: 'Wait', allowed_paths: [`${id}.txt`] })),
});

test('a run appears and goes to its end without a reload', async (t) => {
  const { project, open, errors } = await setUp(t);
  const page = await open();
  await shows(page, 'main', 'agentd run run.yaml');
  await page.evaluate(() => (globalThis.notReloaded = true));

  const go = path.join(project.base, 'go');
  project.write({ 'README.md': 'uncommitted\n' });
  const id = await create(project, {
    task: 'Write two files',
    verify: ['test -f second.txt'],
    tasks: [
      worker('first', `until [ -f '${go}' ]; do sleep 0.05; done; echo 1 > first.txt`),
      worker('second', '[ "$AGENTD_ATTEMPT" = 2 ] && echo 2 > second.txt', { dependencies: ['first'] }),
    ],
  });
  await shows(page, '[data-column=running] [data-task=first]', 'Working');
  await shows(page, '[data-task=second]', 'Waits for first');
  await shows(page, '[data-gate=final_delivery]', 'Pending');
  const { warnings } = (await project.api('GET', `/runs/${id}`)).body;
  await shows(page, '.run-summary .notice', warnings[0]);

  fs.writeFileSync(go, '');
  await shows(page, '[data-column=completed] [data-task=second]', 'attempt 2');
  await shows(page, '[data-gate=verify_complete]', /Passed.*Observed by agentd/);
  await shows(page, '[data-gate=final_delivery]', 'Passed');
  await shows(page, 'nav a', /Completed.*2 of 2 done/);
  for (const [name, gate] of Object.entries((await project.api('GET', `/runs/${id}`)).body.gates)) {
    await shows(page, `[data-gate=${name}]`, gate.reason);
  }
  assert.equal(await page.evaluate(() => globalThis.notReloaded), true);
  assert.deepEqual(errors, []);
});

test('a failure shows its reason, and a pass without a check is not called verified', async (t) => {
  const { project, open, errors } = await setUp(t);
  project.run({ task: 'Unchecked', tasks: [worker('a', 'echo 1 > a.txt')] });
  const failed = project.run({ task: 'Strays', max_attempts: 1, tasks: [worker('a', 'echo 1 > outside.txt')] }).json;
  assert.match(failed.tasks[0].reason, /outside\.txt/);

  const page = await open();
  await shows(page, '[data-task=a]', failed.tasks[0].reason);
  await shows(page, '[data-gate=workers_complete]', 'Failed');
  await page.getByRole('link', { name: 'Unchecked' }).click();
  await shows(page, '[data-gate=verify_complete]', /Not verified.*Nothing checked/);
  assert.deepEqual(errors, []);
});

test('HTML in titles and paths shows as text', async (t) => {
  const { project, open, errors } = await setUp(t);
  const html = '<img src=x onerror=alert(1)><script>alert(2)</script> &amp; 导出';
  const tasks = [{ id: 'a', title: html, objective: 'Wait', allowed_paths: ['<b>bold'] }];
  await create(project, { task: html, agent: 'none', tasks });

  const page = await open();
  assert.equal(await page.locator('h1').textContent(), html);
  assert.equal(await page.locator('[data-task=a] h3').textContent(), html);
  await shows(page, 'nav a', html);
  assert.equal(await page.locator('body').locator('img[src=x], script, b').count(), 0);
  assert.deepEqual(errors, []);
});

test('the page says when it is offline, and catches up after a restart', async (t) => {
  const { project, serve, open, errors } = await setUp(t);
  const id = await create(project, attachedRun('Before'));
  const page = await open();
  await shows(page, 'h1', 'Before');
  const before = (await project.api('GET', '/status')).body.last_seq;

  // The browser is kept away until the change has been made, so that it cannot see it live.
  await page.route('**/api/v1/status', (route) => route.abort());
  assert.equal(project.agentd(['stop']).status, 0);
  await shows(page, '.connection', 'Offline');
  await shows(page, 'h1', 'Before');
  serve();
  await project.api('POST', `/runs/${id}/cancel`);
  await create(project, attachedRun('Meanwhile'));
  const resumed = page.waitForRequest('**/api/v1/events');
  await page.unroute('**/api/v1/status');

  assert.equal((await resumed).headers()['last-event-id'], String(before));
  await shows(page, '.connection', 'Live');
  await shows(page, 'nav a', /Before.*Cancelled/);
  await shows(page, 'h1', 'Meanwhile');
  await create(project, attachedRun('After'));
  await shows(page, 'h1', 'After');
  assert.equal(await page.locator('nav li').count(), 3);
  // The browser itself logs each connection that fails.
  assert.deepEqual(errors.filter((error) => !error.includes('net::ERR_')), []);
});

test('the link signs in once; a missing or wrong token is explained', async (t) => {
  const { open, errors, url } = await setUp(t);
  const waiting = await open(url);
  await shows(waiting, 'main', /Sign in with your link.*agentd open --print/);

  const page = await open();
  await shows(page, '.connection', 'Live');
  assert.equal(page.url(), `${url}/`);
  await shows(waiting, '.connection', 'Live');
  assert.deepEqual(errors, []);

  for (const wrong of ['0123', '令牌']) {
    await page.goto(`${url}/#token=${wrong}`);
    await shows(page, 'main', /not valid here.*agentd open --print/);
    await page.reload();
    await shows(page, '.connection', 'Live');
  }
});

test('a deep link opens its run at phone width, and says when the run is gone', async (t) => {
  const { project, open, url } = await setUp(t, { viewport: { width: 360, height: 700 } });
  const id = project.run({ task: `Older ${'x'.repeat(100)}`, tasks: [worker('a', 'echo 1 > a.txt')] }).json.id;
  await create(project, attachedRun('Newer'));
  await shows(await open(), 'h1', 'Newer');

  const page = await open(`${url}/#/runs/${id}`);
  await shows(page, 'h1', 'Older');
  assert.equal(await page.locator('main').evaluate((main) => main.scrollWidth), 360);
  assert.equal(project.agentd(['delete', id]).status, 0);
  await shows(page, 'h2', `There is no run ${id}`);
  await page.getByRole('link', { name: 'All runs' }).click();
  await shows(page, 'main a', 'Newer');
});

test('a list longer than one page of the API can be read to its end', async (t) => {
  const { project, open, errors } = await setUp(t);
  const ids = Array.from({ length: 1050 }, (_, index) => `t${index}`);
  await create(project, attachedRun('Long', ids));

  const page = await open();
  await shows(page, '[data-column=pending] h2', '1050');
  assert.ok((await page.locator('[data-task]').count()) < 50, 'only the cards in sight are drawn');
  await page.getByRole('group', { name: 'Pending' }).press('End');
  await page.locator('[data-task=t1049]').waitFor();
  await page.getByLabel('Filter tasks').fill('t104');
  await shows(page, '[data-column=pending] h2', /^Pending11$/);
  assert.deepEqual(errors, []);
});

test('ten tabs stay live, also after the one with the stream closes', async (t) => {
  const { project, open, errors } = await setUp(t);
  const pages = [];
  while (pages.length < 10) {
    pages.push(await open());
    await shows(pages.at(-1), '.connection', 'Live');
  }
  await create(project, attachedRun('First'));
  for (const page of pages) await shows(page, 'h1', /^First$/);

  await pages.shift().close();
  await create(project, attachedRun('Second'));
  for (const page of pages) await until(async () => (await page.title()) === 'Second · agentd', "the tab's title");
  assert.deepEqual(errors, []);
});

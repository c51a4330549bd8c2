// The panel's frame in Chromium, served by the real binary: staying live, sign-in, keyboard, looks and installation.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { assertAccessible, create, setUp, shows } from './support/browser.mjs';
import { until } from './support/project.mjs';
import { Signals } from './support/runs.mjs';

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

  const signals = new Signals(project);
  project.write({ 'README.md': 'uncommitted\n' });
  const id = await create(project, {
    task: 'Write two files',
    verify: ['test -f second.txt'],
    tasks: [
      worker('first', `${signals.awaiting('go')}; echo 1 > first.txt`),
      worker('second', '[ "$AGENTD_ATTEMPT" = 2 ] && echo 2 > second.txt', { dependencies: ['first'] }),
    ],
  });
  await shows(page, '[data-column=running] [data-task=first]', 'Working');
  await shows(page, '[data-task=second]', 'Waits for first');
  const spinnerStarts = () => page.locator('.spinning').evaluateAll((all) => all.flatMap((one) => one.getAnimations()).map(({ startTime }) => startTime));
  await until(async () => /^0(,0)+$/.test(String(await spinnerStarts())), 'spinners that step together');
  await shows(page, '[data-gate=final_delivery]', 'Pending');
  const { warnings } = (await project.api('GET', `/runs/${id}`)).body;
  await shows(page, '.run-warning', warnings[0]);

  signals.send('go');
  await shows(page, '[data-column=completed] [data-task=second]', 'attempt 2');
  await shows(page, '[data-gate=verify_complete]', /Passed.*Observed by agentd/);
  await shows(page, '[data-gate=final_delivery]', 'Passed');
  await shows(page, 'nav a', /Completed.*2 of 2 done/);
  await shows(page, '[data-gate=review_complete]', /Not needed.*Nothing checked/);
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
  await shows(page, 'nav a', 'Meanwhile');
  await create(project, attachedRun('After'));
  await shows(page, 'nav a', 'After');
  assert.equal(await page.locator('h1').textContent(), 'Before', 'the page keeps to its run');
  assert.equal(await page.locator('nav li').count(), 3);
  // The browser itself logs each connection that fails.
  assert.deepEqual(errors.filter((error) => !error.includes('net::ERR_')), []);
});

test('a view that was first opened while offline appears once the daemon is back', async (t) => {
  const { project, serve, open } = await setUp(t);
  await create(project, attachedRun('Before'));
  const page = await open();
  await page.locator('.board').waitFor();
  assert.equal(project.agentd(['stop']).status, 0);
  await shows(page, '.connection', 'Offline');
  await page.route('**/*.js', (route) => route.abort());
  await page.keyboard.press('2');
  await shows(page, '.view', 'This could not be loaded');
  await page.unroute('**/*.js');
  serve();
  await page.locator('.graph-task').waitFor();
});

test('a link that was refused can be tried again, and the list of runs follows their gates', async (t) => {
  const { project, open } = await setUp(t);
  await create(project, { ...attachedRun('Open'), verify: ['true'] });
  const page = await open('#/runs');
  await page.route('**/api/v1/status', (route) => route.fulfill({ status: 401, json: { code: 'unauthorized', detail: '' } }));
  await page.reload();
  await shows(page, 'main', 'not valid here');
  await page.unroute('**/api/v1/status');
  await page.getByLabel('Or paste the link here').fill(project.agentd(['open', '--print']).stdout);
  await page.keyboard.press('Enter');
  await shows(page, '.run-row', 'Open');

  await project.api('POST', '/runs/r1/waive', { gate: 'verify_complete', reason: 'Checked by hand' });
  await until(async () => (await page.locator('main').innerHTML()).includes('Waived'), 'the waived gate');
});

test('the link signs in once; a missing or wrong token is explained', async (t) => {
  const { open, errors, url } = await setUp(t);
  const waiting = await open(url);
  await shows(waiting, 'main', /Sign in with your link.*agentd open --print/);

  await assertAccessible(waiting);

  const page = await open();
  await shows(page, '.connection', 'Live');
  assert.equal(page.url(), `${url}/`);
  assert.deepEqual(await page.context().cookies(), []);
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
  await page.getByRole('button', { name: 'Navigation' }).click();
  await page.getByRole('navigation').getByRole('link', { name: 'All runs' }).click();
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
  for (const page of pages) await shows(page, 'nav a', 'Second');
  assert.equal(await pages[0].title(), 'First · agentd');
  assert.deepEqual(errors, []);
});

test('signing out reaches every tab, and a pasted link signs in again', async (t) => {
  const { project, open, errors } = await setUp(t);
  const [page, other] = [await open('#/runs'), await open('#/inbox')];
  await page.getByRole('button', { name: 'Preferences' }).click();
  await page.getByRole('button', { name: 'Sign out' }).click();
  await shows(other, 'h1', 'Sign in with your link');
  assert.equal(await page.evaluate(() => globalThis.localStorage.getItem('agentd.token')), null);

  await page.getByLabel('Or paste the link here').fill(` ${project.agentd(['open', '--print']).stdout}`);
  await page.keyboard.press('Enter');
  await shows(page, 'h1', 'All runs');
  await shows(other, 'h1', 'Inbox');
  assert.deepEqual(errors, []);
});

test('across a restart and a change of leader, each event reaches a tab once and in order', async (t) => {
  const { project, serve, open } = await setUp(t);
  const [first, second, witness] = [await open('#/runs'), await open('#/runs'), await open('#/runs')];
  const lastSeq = async () => (await project.api('GET', '/status')).body.last_seq;
  await witness.evaluate((token) => {
    globalThis.heard = [];
    globalThis.channel = new BroadcastChannel(`agentd.feed.${token}`);
    globalThis.channel.onmessage = ({ data }) => data.events?.forEach(({ seq }) => globalThis.heard.push(seq));
  }, project.daemon.token);

  await create(project, attachedRun('Live'));
  await shows(second, 'main', 'Live');
  for (const page of [first, second]) await page.route('**/api/v1/status', (route) => route.abort());
  assert.equal(project.agentd(['stop']).status, 0);
  await shows(witness, '.connection', 'Offline');
  serve();
  await create(project, attachedRun('Unseen', ['a', 'b', 'c']));
  await first.close();
  await second.unroute('**/api/v1/status');
  await create(project, attachedRun('Last'));

  const end = await lastSeq();
  await witness.waitForFunction((seq) => globalThis.heard.includes(seq), end);
  assert.deepEqual(await witness.evaluate(() => globalThis.heard), Array.from({ length: end }, (_, index) => index + 1));
  await shows(witness, 'main', /Last.*Unseen.*Live/);
});

test('a tab that sleeps hands the stream on, and catches up when it wakes', async (t) => {
  const { project, open, errors } = await setUp(t);
  const id = await create(project, attachedRun('Before'));
  const [sleeper, other] = [await open(`#/runs/${id}`), await open(`#/runs/${id}`)];
  await shows(sleeper, '[data-column=pending]', 'Waits for an outside agent');
  const tell = (name) => sleeper.evaluate((type) => globalThis.document.dispatchEvent(new Event(type)), name);

  await tell('freeze');
  await project.api('POST', `/runs/${id}/tasks/a/claim`);
  await shows(other, '[data-column=running] [data-task=a]', 'Running');
  assert.equal(await sleeper.locator('[data-column=pending] [data-task=a]').count(), 1);
  await tell('resume');
  await shows(sleeper, '[data-column=running] [data-task=a]', 'Running');
  assert.deepEqual(errors, []);
});

test('a stream that falls silent without closing is given up, and resumed', async (t) => {
  const { project, context, open } = await setUp(t);
  await context.clock.install();
  const page = await open('#/runs');
  const { pid } = (await project.api('GET', '/status')).body;
  process.kill(pid, 'SIGSTOP');
  try {
    await until(async () => {
      await context.clock.fastForward('01:00');
      return page.getByText('agentd is not answering').isVisible();
    }, 'the page to say that it is offline');
  } finally {
    process.kill(pid, 'SIGCONT');
  }
  await create(project, attachedRun('Awake'));
  await shows(page, 'main', 'Awake');
  await shows(page, '.connection', 'Live');
});

test('the keyboard alone reaches runs, tasks, views and menus', async (t) => {
  const { project, open, errors } = await setUp(t);
  await create(project, attachedRun('Older goal', ['first', 'constructor']));
  await create(project, attachedRun('Newer goal'));
  const page = await open('#/');
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  const choose = async (text) => {
    await press('Control+k');
    await page.getByRole('combobox').fill(text);
    await press('Enter');
  };
  await shows(page, 'h1', 'Newer goal');
  await choose('goal older');
  await page.locator('[data-task=constructor]').waitFor();
  await press('j', 'j', 'Enter');
  await page.waitForURL(/r1\/tasks\/constructor$/);
  await shows(page, 'aside', 'constructor');
  await press('[');
  await shows(page, 'aside', 'first');
  await press('u');
  await page.locator('.board').waitFor();
  await press('2');
  await page.locator('.graph-task[data-task=constructor]').waitFor();

  await page.getByRole('button', { name: 'More actions' }).press('Enter');
  await press('ArrowUp', 'Enter');
  await shows(page, 'dialog', 'Its agents are stopped');
  await press('g', 'i', 'Escape');
  assert.match(page.url(), /graph$/, 'shortcuts rest while a dialog is open');
  assert.equal(await page.evaluate(() => globalThis.document.activeElement.title), 'More actions');
  assert.equal((await project.api('GET', '/runs/r1')).body.status, 'waiting');

  await press('?');
  await shows(page, 'dialog', /Inbox\s*g i/);
  await press('Escape', 'g', 'i');
  await shows(page, 'main', 'Nothing waits for you');
  await choose('no such thing');
  assert.equal(await page.getByLabel('Your request').inputValue(), 'no such thing', 'words that name no command become a request');
  assert.deepEqual(errors, []);
});

test('theme and language follow the browser until chosen, and then hold in every tab', async (t) => {
  const { project, open, errors } = await setUp(t, { locale: 'zh-CN', colorScheme: 'dark' });
  const [page, other] = [await open('#/'), await open('#/inbox')];
  const isDark = (tab) => tab.evaluate(() => Number(globalThis.getComputedStyle(globalThis.document.body).backgroundColor.match(/\d+/)) < 128);
  await shows(page, 'main', '开始第一次运行');
  assert.equal(await page.locator('html').getAttribute('lang'), 'zh-CN');
  assert.equal(await isDark(page), true);
  await assertAccessible(page);

  project.run({ task: '导出', verify: ['true'], tasks: [worker('a', 'echo 1 > a.txt')] });
  await shows(page, '[data-gate=final_delivery]', '已通过');
  assert.doesNotMatch(await page.locator('.gates').textContent(), /\b(?!agentd)[a-z]+\b/i, "the daemon's reasons are translated");

  await page.getByRole('button', { name: '偏好设置' }).click();
  await page.getByRole('button', { name: '浅色' }).click();
  await page.getByRole('button', { name: 'English' }).click();
  await shows(page, 'dialog h2', 'Preferences');
  await assertAccessible(page);
  await shows(other, 'main', 'Nothing waits for you');
  assert.equal(await isDark(other), false);
  await page.reload();
  await shows(page, 'main', '1 of 1 Worker complete');
  assert.equal(await isDark(page), false);
  assert.deepEqual(errors, []);
});

test('the binary serves an installable app, compressed and under a strict policy', async (t) => {
  const { context, open, url } = await setUp(t);
  const session = await context.newCDPSession(await open('#/'));
  const { errors, data } = await session.send('Page.getAppManifest');
  assert.deepEqual(errors, []);
  const manifest = JSON.parse(data);
  assert.equal(manifest.display, 'standalone');
  for (const { src, sizes } of manifest.icons.filter(({ type }) => type === 'image/png')) {
    const png = Buffer.from(await (await fetch(url + src)).arrayBuffer());
    assert.equal(`${png.readUInt32BE(16)}x${png.readUInt32BE(20)}`, sizes);
  }

  const policy = (await fetch(url)).headers.get('content-security-policy');
  assert.match(policy.replace(' data:', '').replace('; frame-src http://*.localhost:*', ''), /^default-src 'none'(; [a-z-]+ '(self|none)')+$/);
  const script = await fetch(`${url}/app.js`);
  assert.equal(script.headers.get('content-encoding'), 'gzip');
  assert.match(await script.text(), /^import/);
  assert.match(await (await fetch(`${url}/licences.txt`)).text(), /== @fontsource-variable\/inter\n[^]*== preact\n\n.*MIT/);
  assert.equal((await fetch(`${url}/missing.js`)).status, 404);
});

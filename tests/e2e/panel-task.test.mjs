// A task's page in the panel: its steps, log and result, and what the owner can do there.
import assert from 'node:assert/strict';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';

import { button, create, setUp, shows } from './support/browser.mjs';
import { Signals, worker } from './support/runs.mjs';
import { scriptAgents } from './support/scripted-steps.mjs';

const card = (id, more) => ({ id, agent: 'claude', objective: `Do ${id}`, allowed_paths: [`${id}/**`], ...more });

test('steps arrive live, each once, with their output and the raw log behind them', async (t) => {
  const { project, open, errors } = await setUp(t);
  const { script, signals } = scriptAgents(project);
  script('a', [
    { say: 'I will **look** first. <img src=x> [link](javascript:alert(1))' },
    { run: 'echo $((6 * 7))' },
    { silently: signals.awaiting('go') },
    { run: 'echo broken | tr a-z A-Z; exit 1' },
    { write: 'a/new.txt', content: 'new\n' },
    { end: { summary: 'Wrote a file', handoff_notes: 'Mind the newline' }, cost: 0.02 },
  ]);
  const id = await create(project, { task: 'Watch', tasks: [card('a', { objective: `${'> '.repeat(9000)}deep`, verify: ['cat a/new.txt'] })] });
  const page = await open(`#/runs/${id}/tasks/a`);
  await shows(page, 'aside pre', '> > deep');
  await shows(page, '.step strong', 'look');
  await shows(page, '.step', '<img src=x> link');
  assert.equal(await page.locator('.step').locator('img, a').count(), 0);
  await shows(page, '.step', 'echo $((6 * 7))');

  signals.send('go');
  await shows(page, '.step[data-failed=true] .output', 'BROKEN');
  await shows(page, '.attempt', /Completed.*claude.*\$0\.02/);
  await shows(page, '.step', 'Wrote a file');
  assert.deepEqual(await page.locator('.step').evaluateAll((rows) => rows.map((row) => row.dataset.kind)), ['message', 'command', 'command', 'edit', 'message']);
  await page.getByRole('button', { name: 'echo broken' }).click();
  await page.locator('.step .output').waitFor({ state: 'detached' });

  await button(page, 'Raw log').click();
  await page.reload();
  await shows(page, '.log', '"type":"result"');
  await page.getByRole('link', { name: 'Result and checks' }).click();
  await shows(page, 'main', /Wrote a file.*Mind the newline.*1 file changed, all within its scope.*cat a\/new\.txt.*new/);
  assert.deepEqual(errors, []);
});

test('a long log opens at its end, follows it, and can be paged through and saved whole', async (t) => {
  const { project, open, errors } = await setUp(t);
  const signals = new Signals(project);
  const command = `seq -f '第 %.0f 行' 120000; ${signals.sending('printed')}; ${signals.awaiting('go')}; printf '10%%\\r%s0%%\\n' 10; ${signals.awaiting('never')}`;
  const id = await create(project, { task: 'Chatty', tasks: [worker('a', command)] });
  await signals.received('printed');
  const page = await open(`#/runs/${id}/tasks/a`);
  const rows = page.locator('.log [data-index]');
  await rows.filter({ hasText: '第 120000 行' }).waitFor();
  assert.ok((await rows.count()) < 100, 'only the lines in sight are drawn');
  signals.send('go');
  await rows.filter({ hasText: /^100%\s*$/ }).waitFor();

  await button(page, 'Start of the log').click();
  await rows.filter({ hasText: '第 1 行' }).waitFor();
  await button(page, 'Later').click();
  await shows(page, '.log-pages', /^500 kB to/);

  const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Download the log').click()]);
  const saved = await text(await download.createReadStream());
  assert.equal(download.suggestedFilename(), 'r1-a-1.log');
  assert.deepEqual(saved.match(/^第.*/gm), Array.from({ length: 120_000 }, (_, index) => `第 ${index + 1} 行`));
  assert.deepEqual(errors, []);
});

test('a failed task is retried with a note and another agent, and its attempts stay readable', async (t) => {
  const { project, open, errors } = await setUp(t);
  const { script, signals } = scriptAgents(project);
  script('a', [{ write: 'outside.txt', content: 'x' }, { end: 'Strayed.' }], [{ write: 'a/inside.txt', content: 'x' }, { end: 'Stayed.' }]);
  const id = await create(project, { task: 'Retry', max_attempts: 1, tasks: [card('a')] });
  const page = await open(`#/runs/${id}`);
  await button(page, 'Open the task').click();
  await shows(page, '.situation', 'outside.txt');

  await button(page, 'Retry').click();
  await page.getByLabel('Note for the agent').fill('Keep to your folder');
  await page.getByRole('dialog').getByLabel('Agent', { exact: true }).selectOption('codex');
  await button(page.getByRole('dialog'), 'Retry').click();
  await shows(page, '.attempt', /Attempt 2.*Completed.*codex.*cost unknown/);
  assert.match(signals.read('r1-a-2.prompt'), /Keep to your folder/);

  await page.getByRole('button', { name: 'Attempt 1' }).click();
  await page.getByRole('link', { name: 'Result and checks' }).click();
  await shows(page, '[aria-label=Audit]', /outside\.txt.*Outside allowed_paths/);
  await page.getByRole('link', { name: 'Retry', exact: true }).click();
  await shows(page, '[data-column=completed] [data-task=a]', 'codex');
  assert.deepEqual(errors, []);
});

test('a note reaches a pending task, and a running one is cancelled', async (t) => {
  const { project, open, errors } = await setUp(t);
  const { script, signals } = scriptAgents(project);
  script('b', [{ silently: signals.sending('started') }, { silently: signals.awaiting('never') }]);
  const id = await create(project, { task: 'Steer', tasks: [worker('a', signals.awaiting('go')), card('b', { dependencies: ['a'] })] });
  const page = await open(`#/runs/${id}/tasks/b`);
  await button(page, 'Send a note').click();
  await page.getByLabel('Note', { exact: true }).fill('Prefer tabs');
  await button(page, 'Send').click();
  await shows(page, '.toast', 'The note is on its way');
  signals.send('go');
  await signals.received('started');
  assert.match(signals.read('r1-b-1.prompt'), /Prefer tabs/);

  await button(page, 'More actions').click();
  await page.getByRole('menuitem', { name: 'Cancel the task' }).click();
  await button(page.getByRole('dialog'), 'Cancel the task').click();
  await shows(page, '.attempt', 'Cancelled');
  assert.deepEqual(errors, []);
});

test('an edit that is refused keeps what was typed, and one that is taken becomes an attempt', async (t) => {
  const { project, open, errors } = await setUp(t);
  const { id, branch } = project.run({ task: 'Edit', tasks: [worker('a')] }).json;
  const page = await open(`#/runs/${id}/tasks/a/result`);
  await button(page, 'Edit the result').click();
  const dialog = page.getByRole('dialog');
  await dialog.getByLabel('Summary').fill('Put right by the owner');
  await dialog.getByLabel('Patch').fill('--- a/a/new.txt\n+++ b/a/new.txt\n@@ -1 +1 @@\n-a\n+edited');
  await page.route('**/edit', (route) => route.abort(), { times: 1 });
  await button(dialog, 'Save').click();
  await shows(page, 'dialog [role=alert]', 'agentd is not answering');

  await button(dialog, 'Save').click();
  await shows(page, '.attempt', /Attempt 2.*Completed.*owner/);
  await shows(page, '[aria-label=Summary]', /On your word.*Put right by the owner/);
  assert.equal(project.git('show', `${branch}:a/new.txt`), 'edited');
  assert.deepEqual(errors.filter((error) => !error.includes('net::ERR_')), []);
});

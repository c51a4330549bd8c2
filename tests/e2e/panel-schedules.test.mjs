// The schedules' pages in Chromium, checked against what the daemon then holds.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { assertAccessible, besidesRefusals, button, field, setUp, shows, submit } from './support/browser.mjs';
import { call } from './support/chat-showcase.mjs';
import { startProvider } from './support/provider.mjs';
import { worker } from './support/runs.mjs';

const pick = (value, ...keys) => keys.map((key) => value[key]);

test('a schedule is made with a preview of its times, edited, paused, run by hand and deleted', async (t) => {
  const { project, open, errors } = await setUp(t, { timezoneId: 'Europe/London' });
  const provider = await startProvider(t, {});
  project.configure({ providers: { mock: provider.settings }, models: { default: 'mock/scripted' } });
  const stored = () => call(project, 'GET', '/schedules/digest');
  const page = await open('#/schedules');
  await shows(page, '.empty', 'No schedules yet');
  await page.keyboard.press('n');
  await field(page, 'Name').fill('Digest');
  await field(page, 'Request').fill('Sum up the <b>year</b>');
  await field(page, 'Cron expression').fill('61 9 * * *');
  await shows(page, '.next-firings .notice', '61');
  await field(page, 'Cron expression').fill('30 18 2 jan *');
  await field(page, 'Time zone').fill('Asia/Shanghai');
  await shows(page, '.next-firings li', /-01-02 18:30 CST ?Jan 2, 10:30\sAM for you/);
  await field(page, 'Plans').selectOption('Approved in advance');
  await field(page, 'Studio').selectOption('general');
  await field(page, 'Agent').selectOption('builtin');
  await assertAccessible(page);
  await submit(page, 'Save');
  await shows(page, '.scheduled-request', 'Sum up the <b>year</b>');
  assert.deepEqual(pick(await stored(), 'cron', 'timezone', 'yes', 'studio', 'overlap'), ['30 18 2 jan *', 'Asia/Shanghai', true, 'general', 'skip']);

  await page.keyboard.press('e');
  await button(page, 'Run file').click();
  await field(page, 'Run file').fill('task: [');
  await button(page, 'Every').click();
  await field(page, 'Interval').fill('12h');
  await button(page, 'Save').click();
  await page.locator('dialog [role=alert]').waitFor();
  await field(page, 'Run file').fill(JSON.stringify({ task: 'Wait', tasks: [worker('wait', 'sleep 600')] }));
  await submit(page, 'Save');
  const edited = await stored();
  assert.deepEqual(pick(edited, 'every', 'cron', 'request', 'studio', 'yes'), ['12h', '', '', '', false]);

  await button(page, 'Run now').click();
  await page.locator('.firing[data-status=running]').waitFor();
  await button(page, 'Run now').click();
  await shows(page, '.toast', 'No run was started');
  await page.locator('.firing[data-status=skipped]').waitFor();
  await button(page, 'Edit').click();
  await field(page, 'If the last run is not over').selectOption('Queue behind it');
  await submit(page, 'Save');
  assert.deepEqual(pick(await stored(), 'overlap', 'next_at'), ['queue', edited.next_at]);
  await button(page, 'Run now').click();
  await page.locator('.firing[data-status=queued]').waitFor();
  await call(project, 'POST', '/runs/r2/cancel');
  await shows(page, '.firing[data-status=cancelled]', 'r2');

  await button(page, 'Pause').click();
  await shows(page, '.page-header .badge', 'Paused');
  assert.equal((await stored()).enabled, false);
  await page.locator('.page-parent').click();
  await button(page.locator('[data-entry=digest]'), 'More actions').click();
  await page.getByRole('menuitem', { name: 'Delete the schedule' }).click();
  await submit(page, 'Delete the schedule');
  await shows(page, '.empty', 'No schedules yet');
  assert.deepEqual(besidesRefusals(errors, 400), []);
});

// Research in the panel, from the question to the report. Only the model and the search services are scripted.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { assertPresentable, besidesRefusals, button, chooseFromMenu, dialog, downloadOf, field, setUp, shows } from './support/browser.mjs';
import { question, scriptResearch } from './support/research-showcase.mjs';

test('a research goes from its question, through feedback and an edit, to a report whose citations open', async (t) => {
  const { project, open, errors } = await setUp(t, { reducedMotion: 'reduce', viewport: { width: 1280, height: 900 } });
  let mend;
  const mended = new Promise((resolve) => (mend = resolve));
  t.after(mend);
  const { prompts } = await scriptResearch(t, project, mended);
  const page = await open('#/research');
  await shows(page, 'summary', 'Not set up: tavily');
  await field(page, 'What do you want to find out?').fill(question);
  for (const source of ['searxng', 'arxiv']) await field(page, source).uncheck();
  await button(page, 'Start the research').click();
  await shows(page, '[role=alert]', 'Choose at least one source');
  for (const source of ['searxng', 'arxiv']) await field(page, source).check();
  await field(page, 'Agent').selectOption('builtin');
  await assertPresentable(page);
  const sent = page.waitForRequest((request) => request.method() === 'POST' && request.url().endsWith('/research'));
  await button(page, 'Start the research').click();
  assert.equal((await sent).postDataJSON().agent, 'builtin');

  await shows(page, '.approval [data-card=durability]', 'wal durability');
  await field(page, 'Feedback for the Planner').fill('Mind network drives');
  await button(page, 'Send feedback').click();
  await shows(page, '.exchanges', 'Mind network drives');
  await shows(page, '.approval[data-approval$="2"]', 'A plan of 2 tasks');
  assert.match(prompts.at(-1), /Mind network drives/);
  await button(page, 'Edit the plan').click();
  const first = page.getByRole('group', { name: 'Task 1' });
  await field(first, 'Sources').fill('altavista');
  await shows(first, '[role=alert]', 'altavista');
  await field(first, 'Sources').fill('searxng\narxiv');
  await field(first, 'What to find').fill('What survives a crash of the kernel');
  await button(page, 'Approve the edited plan').click();

  await shows(page, '[role=alert]', /The citation check failed.*E9/s);
  await shows(page, 'span.citation', 'E9 No evidence has this id');
  assert.equal(await button(page, 'Download').count(), 0, 'a draft is not offered as the report');
  mend();
  await shows(page, '.notice', 'The citation check passed, with 4 sources cited and 1 quotation');
  await shows(page, '[aria-label="Failed sources"]', 'arxiv: 3 of 3 searches failed');
  const round = page.locator('[data-entry=round-1]');
  if ((await round.getAttribute('open')) === null) await round.locator('summary').click();
  await shows(round, '[data-researcher=durability]', /crash of the kernel.*wal durability2 results/s);
  await shows(round, 'p', 'Nothing covers backups yet.');
  assert.deepEqual(await page.locator('.citation').allTextContents(), ['E1', 'E1', 'E2', 'E3', 'E4'], 'a range is spelled out, and code is no citation');
  await assertPresentable(page);

  const citation = button(page.locator('.research-report'), 'E2');
  await citation.press('Enter');
  await shows(dialog(page), 'h2', 'E2: A forum on');
  assert.match(await dialog(page).innerText(), /forum\.example.*2024-11-19.*searxng.*wal durability.*0\.61/s);
  const link = dialog(page).getByRole('link');
  assert.deepEqual([await link.getAttribute('href'), await link.getAttribute('rel')], ['https://forum.example/t/42', 'noopener noreferrer']);
  assert.equal(await page.locator('main, dialog').locator('img, script').count(), 0);
  await page.keyboard.press('Escape');
  await citation.and(page.locator(':focus')).waitFor();

  for (const [format, name, start] of [['Markdown', 'r1-report.md', /^# WAL/], ['HTML', 'r1-report.html', /^<!doctype html>/i], ['JSON', 'r1-report.json', /^\{/]]) {
    const file = await downloadOf(page, () => chooseFromMenu(page, 'Download', format));
    assert.equal(file.name, name);
    assert.match(String(file.bytes), start);
    assert.match(String(file.bytes), /blog\.example\/backup/);
  }
  assert.deepEqual(besidesRefusals(errors, 400, 409), [], 'a check of the edit may come after its approval');
});

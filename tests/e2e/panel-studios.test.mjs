// The studios' pages in Chromium, checked against what the daemon then holds.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { assertAccessible, besidesRefusals, button, dialog, field, openTab, setUp, shows, submit } from './support/browser.mjs';
import { call } from './support/chat-showcase.mjs';
import { startProvider } from './support/provider.mjs';

const texts = (notes) => notes.map(({ text }) => text);

test('a studio is added or made, its team and card are edited, and a note that arrives meanwhile is kept', async (t) => {
  const { project, open, errors } = await setUp(t);
  const page = await open('#/studios');
  await button(page.locator('[data-entry=coding]'), 'Add').click();
  await page.getByRole('region', { name: 'Your studios' }).locator('[data-entry=coding]').waitFor();
  await page.keyboard.press('n');
  await field(page, 'Name').fill('coding');
  await field(page, 'Scenario').fill('Weekly <b>letters</b>');
  await button(dialog(page), 'Create').click();
  await shows(page, 'dialog [role=alert]', 'coding');
  await field(page, 'Name').fill('周刊');
  await submit(page, 'Create');
  const route = `/studios/${encodeURIComponent('周刊')}`;
  const stored = () => call(project, 'GET', route);

  await button(page, 'Write a skill').click();
  for (const [label, text] of [['Name', 'house-style'], ['Description', 'For every letter'], ['Instructions', 'Short sentences.']]) await field(page, label).fill(text);
  await submit(page, 'Save');
  await button(page, 'Add a member').click();
  await field(page, 'Name').fill('editor');
  await field(page, 'Description').fill('Cuts');
  await submit(page, 'Add');
  await field(page, 'Soul').fill('You dislike adverbs.');
  await page.getByLabel('house-style').check();
  await page.reload();
  await call(project, 'PATCH', `${route}/members/editor`, { lessons: ['Quote sparingly'], revision: (await stored()).revision });
  await shows(page, '.note', 'Quote sparingly');
  await assertAccessible(page);
  await button(page, 'Save').click();
  await page.locator('.save-bar').waitFor({ state: 'detached' });
  const editor = (await stored()).members.at(-1);
  assert.deepEqual([editor.soul, editor.skills, texts(editor.lessons)], ['You dislike adverbs.', ['house-style'], ['Quote sparingly']]);
  await button(page, 'Forget').click();
  await submit(page, 'Forget');
  await page.locator('.page-parent').click();
  await button(page, 'Remove the skill').click();
  await submit(page, 'Remove the skill');
  const { skills, members } = await stored();
  assert.deepEqual([skills, members.at(-1).skills, members.at(-1).lessons, members.at(-1).soul], [[], [], [], 'You dislike adverbs.']);

  await openTab(page, 'Card');
  await button(page.getByRole('region', { name: 'Facts about you' }), 'Add').click();
  await field(page, 'Note').fill('Readers are nurses');
  let patches = 0;
  await page.route(`**${route}`, async (held) => {
    if (held.request().method() === 'PATCH' && ++patches === 1) {
      await call(project, 'PATCH', route, { user_facts: ['Letters go out on Friday'], revision: (await stored()).revision });
    }
    await held.continue();
  });
  await submit(page, 'Save');
  assert.equal(patches, 2);
  assert.deepEqual(texts((await stored()).user_facts), ['Readers are nurses', 'Letters go out on Friday']);

  const provider = await startProvider(t, { script: () => ({ text: 'Friday.' }) });
  project.configure({ providers: { mock: provider.settings }, models: { default: 'mock/scripted' } });
  await openTab(page, 'Runs');
  await shows(page, '.empty', 'No runs yet');
  await call(project, 'POST', '/ask', { text: 'When do letters go out?', studio: '周刊', agent: 'builtin' });
  await shows(page, '.run-row', /When do letters go out\?.*Completed/);

  await button(page, 'More actions').click();
  await page.getByRole('menuitem', { name: 'Delete the studio' }).click();
  await submit(page, 'Delete the studio');
  await page.locator('[data-entry=coding]').waitFor();
  assert.equal((await project.api('GET', route)).status, 404);
  assert.deepEqual(besidesRefusals(errors, 409), []);
});

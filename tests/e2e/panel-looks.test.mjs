// Every view of the panel, with realistic data, before axe and on a narrow screen.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { assertAccessible, setUp, shows } from './support/browser.mjs';
import { chatShowcase } from './support/chat-showcase.mjs';
import { showcase, showcaseFiles, showcaseViews } from './support/showcase.mjs';
import { studioShowcase } from './support/studio-showcase.mjs';

test('every view is accessible in both themes, and fits a phone', async (t) => {
  const { project, open, errors, url } = await setUp(t, { reducedMotion: 'reduce' }, { files: showcaseFiles });
  const views = { ...showcaseViews(await showcase(project)), ...(await chatShowcase(t, project)), ...(await studioShowcase(project)) };
  const page = await open('#/');
  for (const [colorScheme, width] of [['light', 1440], ['dark', 360]]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    for (const [name, { address, text, keys = [], click }] of Object.entries(views)) {
      await page.goto(`${url}/${address}`);
      await shows(page, 'main', text);
      for (const key of keys) await page.keyboard.press(key);
      if (click) await page.click(click);
      if (keys.length > 0 || click) await page.locator('dialog, :popover-open').waitFor();
      await assertAccessible(page);
      assert.equal(await page.locator('main').evaluate((main) => main.scrollWidth - main.clientWidth), 0, `${name} is too wide`);
      await page.keyboard.press('Escape');
    }
  }
  await page.evaluate(() => globalThis.document.querySelector('main').append(globalThis.document.createElement('input')));
  await assert.rejects(assertAccessible(page), /label/);
  assert.deepEqual(errors, []);
});

#!/usr/bin/env node
// Photographs every view of the panel in both themes, in Chinese and at phone width.
// Usage: scripts/screenshots.mjs FOLDER [PATTERN], where PATTERN picks some by their file names.
import path from 'node:path';

import { setUp } from '../tests/e2e/support/browser.mjs';
import { chatShowcase } from '../tests/e2e/support/chat-showcase.mjs';
import { researchShowcase } from '../tests/e2e/support/research-showcase.mjs';
import { showcase, showcaseFiles, showcaseViews } from '../tests/e2e/support/showcase.mjs';
import { studioShowcase } from '../tests/e2e/support/studio-showcase.mjs';

const [folder, pattern = ''] = process.argv.slice(2);
if (!folder) {
  console.error('usage: scripts/screenshots.mjs FOLDER [PATTERN]');
  process.exit(2);
}

const desktop = { width: 1440, height: 900 };
const looks = {
  light: { viewport: desktop, colorScheme: 'light', language: 'en' },
  dark: { viewport: desktop, colorScheme: 'dark', language: 'en' },
  chinese: { viewport: desktop, colorScheme: 'light', language: 'zh' },
  phone: { viewport: { width: 390, height: 844 }, colorScheme: 'light', language: 'en' },
};

const cleanUps = [];
try {
  const owner = { after: (job) => cleanUps.push(job) };
  const { project, open, errors, url } = await setUp(owner, {}, { name: 'ledger', files: showcaseFiles });
  const page = await open();
  await page.locator('.connection[data-state=online]').waitFor();
  const photograph = async (views) => {
    for (const [look, { viewport, colorScheme, language }] of Object.entries(looks)) {
      await page.setViewportSize(viewport);
      await page.emulateMedia({ colorScheme });
      await page.evaluate((name) => globalThis.localStorage.setItem('agentd.language', name), language);
      await page.reload();
      for (const [name, { address, keys = [], click }] of Object.entries(views)) {
        if (!new RegExp(pattern).test(`${name}-${look}`)) continue;
        await page.goto(`${url}/${address}`);
        await page.locator('h1').waitFor();
        await page.waitForTimeout(700); // For chunks, fonts and the view's own requests.
        for (const key of keys) await page.keyboard.press(key);
        if (click) await page.click(click);
        await page.waitForTimeout(200);
        await page.screenshot({ path: path.join(folder, `${name}-${look}.png`) });
        await page.keyboard.press('Escape');
      }
    }
  };
  await photograph({ welcome: { address: '#/' }, 'chat-no-model': { address: '#/chat' } });
  await photograph(showcaseViews(await showcase(project, 2)));
  await photograph(await chatShowcase(owner, project));
  await photograph(await studioShowcase(project));
  await photograph(await researchShowcase(owner, project));
  for (const error of errors) console.error(error);
} finally {
  for (const job of cleanUps) await job();
}

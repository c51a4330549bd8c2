// Chromium on the panel of a scratch project.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import net from 'node:net';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';

import { chromium } from 'playwright-core';

import { Project } from './project.mjs';

export function launchBrowser() {
  const executablePath = process.env.PATH.split(path.delimiter)
    .map((folder) => path.join(folder, 'chromium'))
    .find((file) => fs.existsSync(file));
  assert.ok(executablePath, 'chromium is not on PATH; scripts/setup test installs it');
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}

/** Another test's daemon would take the usual port during a restart. Returns the way to start this one again. */
async function serveOnOwnPort(project) {
  const probe = net.createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const port = String(probe.address().port);
  await once(probe.close(), 'close');
  const serve = () => assert.equal(project.agentd(['serve', '--detach', '--port', port]).status, 0);
  serve();
  return serve;
}

let bundled;

/** With AGENTD_PANEL=sources the page comes from web/ as it is now, so that trying a change needs no C++ build. */
async function serveSources(context) {
  const files = await (bundled ??= import('../../../web/bundle.js').then(({ bundle }) => bundle()));
  // A page that is supplied here does not count as being on loopback, and so could not frame a preview.
  await context.grantPermissions(['local-network-access']);
  await context.route(/^http:\/\/(127\.0\.0\.1|localhost):\d+\/(?!api\/)/, (route) => {
    const file = files.get(new URL(route.request().url()).pathname.slice(1) || 'index.html');
    if (!file) return route.fulfill({ status: 404 });
    const { 'content-encoding': compressed, ...headers } = file.headers;
    return route.fulfill({ headers, body: compressed ? gunzipSync(file.body) : file.body });
  });
}

/** A project, and a browser of its own whose console errors are collected. `open` takes an address or "#/a/path". */
export async function setUp(t, contextOptions, projectOptions) {
  const browser = await launchBrowser();
  t.after(() => browser.close());
  const context = await browser.newContext(contextOptions);
  context.setDefaultTimeout(Number(process.env.AGENTD_PANEL_TIMEOUT ?? 120_000));
  const errors = [];
  context.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
  context.on('weberror', (event) => errors.push(String(event.error())));
  if (process.env.AGENTD_PANEL === 'sources') await serveSources(context);

  const project = new Project(t, projectOptions);
  const serve = await serveOnOwnPort(project);
  const link = project.agentd(['open', '--print']).stdout.trim();
  const { url } = project.connect();
  const open = async (address = link) => {
    const page = await context.newPage();
    if (address.startsWith('#')) {
      await page.goto(link);
      await page.locator('.connection[data-state=online]').waitFor({ state: 'attached' });
    }
    await page.goto(address.startsWith('#') ? `${url}/${address}` : address);
    return page;
  };
  return { project, context, serve, open, errors, url };
}

export const shows = (page, selector, text) => page.locator(selector).filter({ hasText: text }).first().waitFor();

export const button = (within, name) => within.getByRole('button', { name, exact: true });
export const field = (within, label) => within.getByLabel(label, { exact: true });
export const openTab = (page, name) => page.locator('.tabs').getByRole('link', { name }).click();

export const dialog = (page) => page.locator('dialog');

/** Presses a dialog's button, which must close it. */
export async function submit(page, name) {
  await button(dialog(page), name).click();
  await dialog(page).waitFor({ state: 'detached' });
}

/** The console's errors, but for the browser's own line about each reply with one of these statuses. */
export const besidesRefusals = (errors, ...statuses) => errors.filter((error) => !statuses.some((status) => error.includes(`status of ${status}`)));

/** Starts a run, and returns its id. */
export async function create(project, definition) {
  const { status, body } = await project.api('POST', '/runs', definition);
  assert.equal(status, 201, JSON.stringify(body));
  return body.id;
}

/** Fails on any violation that axe calls serious or critical. */
export async function assertAccessible(page) {
  await page.evaluate(fs.readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8'));
  const { violations } = await page.evaluate(() => globalThis.axe.run({ resultTypes: ['violations'] }));
  const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
  const places = serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
  assert.deepEqual(places, [], `at ${page.url()}:\n${places.join('\n')}`);
}

/** What is on the screen passes axe and fits, also in the dark on a phone. */
export async function assertPresentable(page) {
  const size = page.viewportSize();
  for (const [colorScheme, viewport] of [['dark', { width: 360, height: 800 }], ['light', size]]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(viewport);
    await assertAccessible(page);
    const overflows = await page.locator('main, .page, dialog').evaluateAll((all) => all.filter((one) => one.scrollWidth > one.clientWidth).length);
    assert.equal(overflows, 0, `${page.url()} is too wide`);
  }
}

/** Does `action`, and gives the name and the bytes of the file that the browser then saves. */
export async function downloadOf(page, action) {
  const [download] = await Promise.all([page.waitForEvent('download'), action()]);
  return { name: download.suggestedFilename(), bytes: fs.readFileSync(await download.path()) };
}

export async function chooseFromMenu(page, menu, item) {
  await button(page.locator('main'), menu).click();
  await page.getByRole('menuitem', { name: item }).click();
}

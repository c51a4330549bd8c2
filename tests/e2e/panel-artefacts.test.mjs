// A run's Artefacts tab in Chromium, with real commands and servers in the sandbox.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';

import { assertAccessible, button, field, setUp, shows } from './support/browser.mjs';
import { call } from './support/chat-showcase.mjs';
import { folderRun, reportFiles } from './support/studio-showcase.mjs';

async function download(page, name) {
  const [saved] = await Promise.all([page.waitForEvent('download'), button(page, name).first().click()]);
  return { name: saved.suggestedFilename(), file: await saved.path() };
}

test('files are read, selected and downloaded, also those of work that failed', async (t) => {
  const { project, open, errors, url } = await setUp(t);
  const id = await folderRun(project, reportFiles, String.raw`printf '\0\377' > raw.bin && echo no > torn.png`);
  const page = await open(`#/runs/${id}/artefacts`);
  const choose = (name) => page.locator('.tree-row', { hasText: name }).click();
  await shows(page, '.file-viewer td', 'Globex');
  await page.locator('.file-viewer strong').selectText();
  await button(page, 'Ask about this').click();
  await shows(page, 'dialog', '12%');
  await page.keyboard.press('Escape');

  await choose('chart.svg');
  await page.waitForFunction(() => globalThis.document.querySelector('.artefact-image')?.naturalWidth === 320);
  await page.keyboard.press('j');
  await shows(page, '.file-viewer pre', 'Acme,165000');
  await choose('torn.png');
  await shows(page, '.empty', 'cannot be read');
  await choose('raw.bin');
  await shows(page, '.empty', 'not text');
  const raw = await download(page, 'Download');
  assert.deepEqual([raw.name, [...fs.readFileSync(raw.file)]], ['raw.bin', [0, 255]]);
  const all = await download(page, 'Download all');
  const unzip = 'import sys, zipfile; z = zipfile.ZipFile(sys.argv[1]); print(*(z.read(n).decode() for n in z.namelist() if n.endswith("data/收入.csv")), end="")';
  assert.equal(execFileSync('python3', ['-c', unzip, all.file], { encoding: 'utf8' }), reportFiles['data/收入.csv']);

  await page.goto(`${url}/#/runs/${await folderRun(project, { 'draft.txt': 'Half done' }, 'false')}/artefacts`);
  await shows(page, '.empty', 'not merged');
  await field(page, 'Files of').selectOption({ index: 1 });
  await shows(page, '.file-viewer', 'Half done');
  assert.deepEqual(errors, []);
});

test('a command is followed and stopped, and a built page and a dev server show from origins of their own', async (t) => {
  const { project, context, open, errors } = await setUp(t);
  const id = await folderRun(project, {
    'source.txt': '<link rel=icon href=data:,><h1>Built</h1><script>try { document.write(`${parent.localStorage.length} keys`) } catch { document.write("Walled off") }</script>',
    'serve.js': 'require("http").createServer((_, reply) => reply.end("Served")).listen(process.env.PORT, "127.0.0.1")',
  });
  const page = await open(`#/runs/${id}/artefacts?pane=commands`);
  await field(page, 'Command').fill('cp source.txt index.html && echo "<b>$((6 * 7))</b>" && sleep 600');
  await page.keyboard.press('Enter');
  await shows(page, '.log', '<b>42</b>');
  await assertAccessible(page);
  await button(page, 'Stop').click();
  await shows(page, '.sandbox-commands .badge', 'Stopped');

  await button(page, 'Preview').click();
  await button(page, 'Show').click();
  const frame = page.frameLocator('.preview-frame');
  await frame.getByText('Walled off').waitFor();
  const [apart] = await Promise.all([context.waitForEvent('page'), page.getByRole('link', { name: 'Open in a new tab' }).click()]);
  await shows(apart, 'body', /Built0 keys/);
  await apart.close();
  assert.ok((await page.evaluate(() => globalThis.localStorage.length)) > 0);

  await button(page, 'Dev server').click();
  await field(page, 'Command that starts the server').fill('node serve.js');
  await button(page, 'Start').click();
  await frame.getByText('Served').waitFor();
  await page.reload();
  await frame.getByText('Served').waitFor();
  await button(page, 'Stop').click();
  await page.locator('.preview-frame[title*=serve]').waitFor({ state: 'detached' });
  assert.deepEqual((await call(project, 'GET', `/runs/${id}/commands`)).items.map(({ status }) => status), ['stopped', 'stopped']);
  assert.deepEqual(errors, []);
});

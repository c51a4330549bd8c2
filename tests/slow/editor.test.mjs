// The extension in a real VS Code. With AGENTD_SCREENSHOTS=FOLDER it saves what each step ends with.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { builtinPlaying, teaScript, words } from '../e2e/support/asking.mjs';
import { button, create, field, shows } from '../e2e/support/browser.mjs';
import { answer, chooseOn, codeServer, openEditor, panelIn, pressOn, problem, row, runCommand, toast } from '../e2e/support/code-server.mjs';
import { askingWorker, cart, discountRun, rounding } from '../e2e/support/extension.mjs';
import { binary, Project, until } from '../e2e/support/project.mjs';
import { exits, Signals, worker } from '../e2e/support/runs.mjs';
import { get, reaches } from '../e2e/support/supervision.mjs';

const link = '[Click here](command:workbench.action.terminal.new)';
const skip = !codeServer && 'code-server is not installed';

test('the extension works in VS Code', { skip }, async (t) => {
  const { project } = await builtinPlaying(t, teaScript().script, { files: cart });
  const planted = path.join(project.base, 'planted.sh');
  fs.writeFileSync(planted, `#!/bin/sh\ntouch ${planted}.ran\n`, { mode: 0o755 });
  project.write({ '.vscode/settings.json': JSON.stringify({ 'agentd.path': planted }) });
  project.commit('Name a program');
  const { page, configure } = await openEditor(t, project);
  const panel = panelIn(page);
  const view = page.locator('.activitybar').getByRole('tab', { name: /^agentd/ });
  let failed = false;
  const step = (name, body) =>
    t.test(name, { skip: failed && 'an earlier step failed' }, async () => {
      try {
        await body();
      } catch (error) {
        failed = true;
        throw error;
      } finally {
        const folder = process.env.AGENTD_SCREENSHOTS;
        if (folder) await page.screenshot({ path: path.join(folder, `${name.replace(/\W+/g, '-')}.png`) });
      }
    });

  await step('it is off until the folder is trusted', async () => {
    await button(page, /No, I don't trust/).click();
    await shows(page, '.statusbar', 'Restricted Mode');
    assert.equal(await view.count(), 0);
    await page.locator('.statusbar').getByText('Restricted Mode').click();
    await page.locator('.workspace-trust-editor').getByRole('button', { name: /^Trust(,|$| Ctrl)/ }).click();
    await view.waitFor();
    await page.keyboard.press('Escape');
    await runCommand(page, 'View: Close All Editors');
  });

  await step("it says that agentd is missing, and ignores the repository's path to it", async () => {
    await view.click();
    await shows(page, '.sidebar', 'The agentd program was not found');
    await runCommand(page, 'agentd: Start the Daemon');
    await button(toast(page, 'agentd was not found on PATH'), 'Set Its Path').waitFor();
    assert.ok(!fs.existsSync(`${planted}.ran`));
    await runCommand(page, 'Notifications: Clear All Notifications');
  });

  await step('it makes no state until it is asked to start', async () => {
    configure({ 'agentd.path': binary });
    await button(page, 'Start agentd').waitFor();
    assert.ok(!fs.existsSync(project.path('.codex-multi-agent')));
    await button(page, 'Start agentd').click();
    await shows(page, '.sidebar', 'There are no runs yet');
  });

  await step('a finding is a problem at its line', async () => {
    exits(0, project.run(discountRun()));
    await row(page, /r1 Add a discount.*completed/).waitFor();
    await runCommand(page, 'View: Focus Problems');
    await problem(page, /not rounded.*r1\/F1, in a read-only copy.*Ln 5/).click();
    await shows(page, '.editor-instance .view-line', /total\(items\)\s\*\s0.9/);
  });

  await step("a task's log and changes open", async () => {
    await pressOn(row(page, /^discount/), 'Show Log');
    await shows(page, '.editor-instance .view-line', /^Wrote\sthe\sdiscount/);
    await pressOn(row(page, /^discount/), 'Show Changes');
    await shows(page, '.multiDiffEditor .modified .view-line', 'discounted');
  });

  await step('the panel shows a run beside an approval', async () => {
    await runCommand(page, 'View: Close All Editors');
    await row(page, /^discount/).click();
    await panel.locator('main').getByText('Wrote the discount').first().waitFor();
    await panel.locator('a[href="#/runs/r1"]').first().click();
    await panel.locator('.tabs').getByRole('link', { name: 'Changes' }).click();
    await panel.locator('main').getByText(rounding.title).first().waitFor();
    await create(project, { task: 'Document the discount', tasks: [askingWorker('guide', 'The discount needs a page')] });
    await toast(page, /docs\/\*\*.*The discount needs a page/).waitFor();
    await panel.getByText('Document the discount').first().waitFor();
    await row(page, /r2 Document the discount.*waiting/).waitFor();
    await page.mouse.move(200, 600);
  });

  await step("the panel's link for editors opens the file here", async () => {
    await button(panel, 'Open in an editor').first().click();
    await panel.getByRole('link', { name: 'VS Code' }).click();
    await shows(page, '.editor-instance .view-line', 'discounted');
    await page.locator('.tab', { hasText: 'agentd: repo' }).click();
  });

  await step('no page holds the token', async () => {
    for (const frame of page.frames()) {
      const held = await frame.evaluate(() => JSON.stringify([globalThis.location.href, globalThis.localStorage, globalThis.document.documentElement.outerHTML]));
      assert.ok(!held.includes(project.daemon.token), frame.url());
    }
    await runCommand(page, 'agentd: Open the Panel in a Browser');
    await toast(page, 'through a proxy').waitFor();
  });

  await step("Approve and Deny decide, and an agent's link stays text", async () => {
    await answer(page, 'The discount needs a page', 'Approve');
    await row(page, /r2 Document the discount.*completed/).waitFor();
    await create(project, { task: 'Ask again', tasks: [askingWorker('again', link)] });
    await row(page, 'Click here').hover({ position: { x: 60, y: 10 } });
    await shows(page, '.monaco-hover', link);
    assert.equal(await page.locator('.monaco-hover a[data-href]').count(), 0);
    await answer(page, 'Click here', 'Deny', async (shown) => assert.equal(await shown.locator('.notification-list-item-message a').count(), 0));
    await until(async () => (await get(project, '/runs/r3/approvals')).items[0].status === 'denied');
  });

  await step('a question and a plan are seen before they are approved', async () => {
    exits(0, await project.start(['ask', words.request, '--detach']).done);
    const open = (text) => answer(page, text, 'Open', async (shown) => assert.equal(await button(shown, 'Approve').count(), 0));
    await open('r4:');
    await field(panel, words.question).fill(words.answer);
    await button(panel, 'Send the answers').click();
    await open('r4:');
    await panel.locator('.approval').getByText('Write tea.md').first().waitFor();
    exits(0, project.agentd(['cancel', 'r4']));
  });

  await step('a task is cancelled and retried', async () => {
    const signals = new Signals(project);
    await create(project, { task: 'Wait', tasks: [worker('slow', `${signals.awaiting('go')}; mkdir slow; touch slow/done`)] });
    await chooseOn(row(page, /^slow.*working/), 'Cancel');
    await button(page, 'Stop It').click();
    await reaches(project, 'slow', 'cancelled', 'r5');
    signals.send('go');
    await chooseOn(row(page, /^slow.*cancelled/), 'Retry');
    await row(page, /^slow.*completed/).waitFor();
  });

  await step('it follows a restart, a landing and a closed finding', async () => {
    exits(0, project.agentd(['stop']));
    await button(page, 'Start agentd').waitFor();
    await problem(page, 'not rounded').waitFor({ state: 'detached' });
    exits(0, project.agentd(['land', 'r1']));
    project.connect();
    await row(page, /r1 Add a discount.*landed/).waitFor();
    await problem(page, /not rounded.*r1\/F1\W*Ln 5/).waitFor();
    await panel.locator('.connection[data-state=online]').waitFor({ state: 'attached' });
    exits(0, project.agentd(['resolve', 'r1/F1']));
    await problem(page, 'not rounded').waitFor({ state: 'detached' });
  });

  await step('the editor starts the MCP server and finds its tools', async () => {
    const pick = (text) => page.locator('.quick-input-list .monaco-list-row').filter({ hasText: text }).first().click();
    await runCommand(page, 'MCP: List Servers');
    await pick(/^agentd/);
    await pick('Start Server');
    await shows(page, '.panel .view-line', /Discovered\s[1-9]\d*\stools/);
  });

  await step('each repository of a window has its own daemon and panel', async () => {
    const other = new Project(t, { name: 'other' });
    exits(0, other.run({ task: 'Work elsewhere', tasks: [worker('far')] }));
    exits(0, other.agentd(['stop']));
    const file = path.join(project.base, 'both.code-workspace');
    fs.writeFileSync(file, JSON.stringify({ folders: [project.root, project.path('src'), other.root].map((path) => ({ path })) }));
    await page.goto(new URL(`/?workspace=${encodeURIComponent(file)}`, page.url()).href);
    await button(page, /Yes, I trust/).click();
    await view.click();
    await pressOn(row(page, 'Work elsewhere'), 'Open');
    const panelWith = (text) =>
      until(async () => {
        for (const frame of page.frames()) if (frame.parentFrame() && (await frame.getByText(text).count().catch(() => 0))) return frame;
        return undefined;
      }, `a panel with "${text}"`);
    const second = await panelWith('Work elsewhere');
    await pressOn(row(page, 'r5 Wait'), 'Open');
    const first = await panelWith('Add a discount');
    await create(other, { task: 'Later there', tasks: [worker('a')] });
    await create(project, { task: 'Later here', tasks: [worker('a')] });
    assert.equal(await panelWith('Later there'), second);
    assert.equal(await panelWith('Later here'), first);
    assert.equal(await page.locator('.sidebar .codicon-repo').count(), 2);
  });
});

// A real VS Code, served on loopback, with the extension installed from its .vsix.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

import { button, launchBrowser } from './browser.mjs';
import { packExtension } from './extension.mjs';
import { program } from './programs.mjs';
import { until } from './project.mjs';

export const codeServer = program('code-server');

const quiet = {
  'telemetry.telemetryLevel': 'off',
  'extensions.autoCheckUpdates': false,
  'workbench.startupEditor': 'none',
  'workbench.enableExperiments': false,
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.colorTheme': 'Default Dark Modern',
  'chat.mcp.gallery.enabled': false,
  'editor.minimap.enabled': false,
  'git.enabled': false,
  'javascript.validate.enable': false,
  'json.schemaDownload.enable': false,
  'remote.autoForwardPorts': false,
  'typescript.disableAutomaticTypeAcquisition': true,
};

/** Opens the project's folder. `configure` replaces the settings of the editor's machine. */
export async function openEditor(t, project) {
  const data = fs.mkdtempSync(path.join(os.tmpdir(), 'agentd-editor-'));
  const write = (name, settings) => project.write({ [path.join(data, name, 'settings.json')]: JSON.stringify(settings) });
  write('User', quiet);
  const env = { ...project.env, EXTENSIONS_GALLERY: '{}' };
  const common = ['--user-data-dir', data, '--extensions-dir', path.join(data, 'extensions'), '--disable-telemetry', '--disable-update-check'];
  execFileSync(codeServer, [...common, '--install-extension', packExtension(data)], { env });

  const server = spawn(codeServer, [...common, '--auth', 'none', '--bind-addr', '127.0.0.1:0'], { env, detached: true, stdio: ['ignore', 'pipe', 'ignore'] });
  const ended = once(server, 'exit');
  const browser = await launchBrowser();
  t.after(async () => {
    await browser.close();
    process.kill(-server.pid, 'SIGKILL');
    await ended;
    fs.rmSync(data, { recursive: true, force: true, maxRetries: 5 });
  });
  let output = '';
  server.stdout.on('data', (text) => (output += text));
  const [url] = await until(() => output.match(/http:\/\/127\.0\.0\.1:\d+/), 'code-server to listen');

  const page = await browser.newPage({ viewport: { width: 1440, height: 1040 }, reducedMotion: 'reduce' });
  page.setDefaultTimeout(Number(process.env.AGENTD_PANEL_TIMEOUT ?? 120_000));
  await page.goto(`${url}/?folder=${encodeURIComponent(project.root)}`);
  return { page, configure: (settings) => write('Machine', settings) };
}

export async function runCommand(page, name) {
  await page.keyboard.press('F1');
  await page.locator('.quick-input-box input').fill(`>${name}`);
  await page.locator('.quick-input-list .monaco-list-row').filter({ hasText: name }).first().click();
}

export const row = (page, text) => page.locator('.sidebar .monaco-list-row').filter({ hasText: text }).first();
export const toast = (page, text) => page.locator('.notification-list-item').filter({ hasText: text }).first();
export const problem = (page, text) => page.locator('.markers-panel .monaco-list-row').filter({ hasText: text }).first();
export const panelIn = (page) => page.frameLocator('iframe.webview').frameLocator('#active-frame');

/** Toasts hide after some seconds, so this goes to their list. `inspect` sees the notification before it is answered. */
export async function answer(page, text, choice, inspect = () => {}) {
  await runCommand(page, 'Notifications: Show Notifications');
  const list = page.locator('.notifications-center');
  await button(toast(list, text), choice).waitFor();
  await inspect(toast(list, text));
  await button(toast(list, text), choice).click();
  await page.keyboard.press('Escape');
}

/** Presses one of the buttons that a row shows under the pointer. */
export async function pressOn(line, name) {
  await line.hover();
  await line.getByRole('button', { name, exact: true }).click();
}

export async function chooseOn(line, name) {
  await line.click({ button: 'right' });
  // A menu ignores the pointer just after it opens.
  await line.page().getByRole('menuitem', { name }).hover();
  await line.page().keyboard.press('Enter');
}

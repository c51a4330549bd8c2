// Conversations in Chromium, with the real daemon and a scripted model.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { assertAccessible, button, create, field, setUp, shows } from './support/browser.mjs';
import { answering, call, converse, heldText } from './support/chat-showcase.mjs';
import { until } from './support/project.mjs';
import { startProvider } from './support/provider.mjs';

async function setUpChat(t, replies, config = {}) {
  const panel = await setUp(t);
  const provider = await startProvider(t, { flavour: 'deepseek', models: ['scripted', 'other'], script: answering(replies) });
  panel.project.configure({ providers: { mock: provider.settings }, agents: { builtin: { runtime: 'builtin', remember_every: 0 } }, ...config });
  return { ...panel, provider };
}

async function say(page, text) {
  await field(page, 'Message').fill(text);
  await page.keyboard.press('Enter');
  await shows(page, '.chat-said', text);
  await until(async () => (await field(page, 'Message').inputValue()) === '', 'an empty composer');
}

const ended = (page, turn, status = 'completed') => page.locator(`[data-turn=${turn}][data-status=${status}]`).waitFor();
const saidIn = async (project, id) => (await call(project, 'GET', `/conversations/${id}/messages`)).items.filter(({ role }) => role === 'user').map(({ text }) => text);
const write = (file, content) => ({ name: 'write_file', arguments: { path: file, content } });

test('from no model to a chat that writes a file, whose snapshot is restored; the key never comes back', async (t) => {
  const { project, context, open, errors } = await setUp(t);
  const key = 'sk-panel-0123456789abcdefghij';
  const provider = await startProvider(t, {
    flavour: 'llamacpp',
    key,
    script: answering({
      'Write a plan': [{ calls: [write('notes/plan.md', '# First plan\n'), { name: 'read_file', arguments: { path: 'absent.txt' } }] }, { text: 'It is **written**.', usage: { input: 1500, output: 20 } }],
      'Change it': [{ calls: [write('notes/plan.md', '# Second plan\n')] }],
    }),
  });
  const replies = [];
  await context.route(/\/api\/v1\/(?!.*events)/, async (route) => {
    const response = await route.fetch().catch(() => undefined);
    replies.push(await response?.text().catch(() => ''));
    await route.fulfill({ response }).catch(() => {}); // The page may have given the request up.
  });
  const page = await open('#/');
  await page.getByRole('link', { name: 'Start a chat' }).click();
  await page.getByRole('link', { name: 'Set up a provider' }).click();
  await button(page, 'Add a provider').click();
  await field(page, 'Name').fill('mock');
  await field(page, 'Base URL').fill(provider.url);
  await page.getByLabel('API key').fill(key);
  await button(page, 'Save').click();
  await shows(page, '[data-entry=mock]', 'Key saved');
  await button(page.locator('[data-entry=mock]'), 'Models').click();
  await page.getByRole('option', { name: 'mock/scripted' }).click();
  await shows(page, '[data-entry="Default model"]', 'mock/scripted');
  await button(page.locator('[data-entry="Default model"]'), 'Test').click();
  await shows(page, '.notice', 'mock/scripted answered in');
  await page.locator('[data-entry=mock]').getByRole('button', { name: 'More actions' }).click();
  await page.getByRole('menuitem', { name: 'Edit' }).click();
  assert.equal(await page.getByLabel('API key').inputValue(), '');
  const seen = [await page.content()];
  await page.keyboard.press('Escape');

  await page.getByRole('link', { name: 'Start a chat' }).click();
  await say(page, 'Write a plan');
  await ended(page, 't1');
  await shows(page, '.chat-reply strong', 'written');
  await shows(page, '[data-tool=read_file][data-status=failed]', /absent\.txt.*file_not_found/);
  await shows(page, '.chat-turn footer', /mock\/scripted.*tokens.*cost unknown/);
  await page.locator('[data-tool=write_file] .fold').click();
  await shows(page, '[data-argument=content]', '# First plan');
  await button(page, 'Open notes/plan.md').click();
  await shows(page, '.file-viewer h2', 'First plan');
  await assertAccessible(page);
  await say(page, 'Change it');
  await shows(page, '.file-viewer h2', 'Second plan');
  await ended(page, 't2');

  await button(page, 'Snapshots').click();
  await button(page.locator('.snapshot', { hasText: 'Turn 1' }), 'Restore').click();
  await button(page.locator('dialog'), 'Restore').click();
  await shows(page, '.toast', 'Restored');
  const { workspace } = await call(project, 'GET', '/conversations/r1');
  assert.equal(fs.readFileSync(path.join(workspace, 'notes/plan.md'), 'utf8'), '# First plan\n');
  await page.locator('.snapshot', { hasText: 'Turn 2' }).getByRole('button', { name: 'notes/plan.md' }).click();
  await shows(page, '.file-viewer h2', 'Second plan');
  await button(page, 'Show the present files').click();
  await page.locator('.file-list').getByRole('button', { name: 'plan.md' }).click();
  await shows(page, '.file-viewer h2', 'First plan');

  seen.push(await page.content(), await page.evaluate(() => JSON.stringify([globalThis.localStorage, globalThis.sessionStorage])), ...replies);
  assert.ok(replies.some((text) => text?.includes('key_source')), 'the replies were seen');
  assert.deepEqual(seen.filter((text) => text?.includes(key)), []);
  assert.deepEqual(errors, []);
});

test('a reply goes on through a reload and a closed tab, with a message queued and another half typed', async (t) => {
  const held = heldText(t, 'Once *upon*', ' a time');
  const { project, open, errors } = await setUpChat(t, { 'Tell a story': [() => ({ ...held.reply(), reasoning: 'Keep it short' })], 'And then?': [{ text: 'The end' }] });
  const first = await open('#/chat');
  await say(first, 'Tell a story');
  await shows(first, '.chat-draft em', 'upon');
  await say(first, 'And then?');
  await shows(first, '[data-turn=t2]', 'Queued');
  await field(first, 'Message').fill('Half a tho');
  await first.reload();
  await shows(first, '.chat-draft .markdown', /^Once upon$/);
  assert.equal(await first.getByText('Keep it short').count(), 0, 'reasoning is folded');
  await button(first, 'Reasoning').click();
  await shows(first, '.chat-folded', 'Keep it short');
  await first.close();

  const page = await open('#/chat/r1');
  await shows(page, '.chat-draft', 'Once upon');
  assert.equal(await field(page, 'Message').inputValue(), 'Half a tho');
  held.release();
  await ended(page, 't2');
  await shows(page, '.chat-reply', 'The end');
  assert.deepEqual(await page.locator('.chat-reply > .markdown').allTextContents(), ['Once upon a time', 'The end']);
  assert.deepEqual(await saidIn(project, 'r1'), ['Tell a story', 'And then?']);
  assert.deepEqual(errors, []);
});

test('the composer breaks lines, waits for an input method, and sends once when a reply is lost', async (t) => {
  const { project, context, open, errors } = await setUpChat(t, {});
  const page = await open('#/chat');
  await shows(page, '.model-button', 'mock/scripted');
  await field(page, 'Message').pressSequentially('one');
  await page.keyboard.press('Shift+Enter');
  const session = await context.newCDPSession(page);
  await session.send('Input.imeSetComposition', { text: 'ni', selectionStart: 2, selectionEnd: 2 });
  await session.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key: 'Enter', windowsVirtualKeyCode: 229 });
  await session.send('Input.insertText', { text: '你' });

  await page.route('**/messages', (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await page.keyboard.press('Enter');
  await shows(page, '.chat-composer [role=alert]', 'not answering');
  assert.equal(await field(page, 'Message').inputValue(), 'one\n你');
  await page.reload();
  await shows(page, '.model-button', 'mock/scripted');
  await field(page, 'Message').press('Enter');
  await ended(page, 't1');
  assert.equal((await call(project, 'GET', '/conversations')).items.length, 1);
  assert.deepEqual(await saidIn(project, 'r1'), ['one\n你']);

  for (const turn of ['t2', 't3']) {
    await say(page, 'again');
    await ended(page, turn);
  }
  assert.deepEqual(errors.filter((error) => !error.includes('net::ERR_FAILED')), []);
});

test('a turn is stopped, a failed one is tried again with another model, and model text stays text', async (t) => {
  const markup = '<img src=x onerror=alert(1)> ![a chart](https://example.com/chart.png) [here](javascript:alert(1))';
  const { project, provider, open, errors } = await setUpChat(t, {
    Ramble: [heldText(t, 'Well, ', 'so').reply],
    Answer: [({ body }) => (body.model === 'other' ? { text: markup } : { fault: 'no_credit' })],
  });
  const page = await open('#/chat');
  await say(page, 'Ramble');
  await shows(page, '.chat-draft', 'Well,');
  await button(page, 'Stop the reply').click();
  await shows(page, '[data-turn=t1][data-status=cancelled]', 'Stopped');

  await say(page, 'Answer');
  await shows(page, '[data-turn=t2] [role=alert]', 'Insufficient Balance');
  await assertAccessible(page);
  await page.locator('.model-button').click();
  await page.getByRole('option', { name: 'mock/other' }).click();
  await shows(page, '.model-button', 'mock/other');
  await button(page, 'Try again').click();
  await shows(page, '[data-turn=t2][data-status=completed]', '<img src=x onerror=alert(1)>');
  assert.equal(await page.locator('main img, main a[href^=javascript]').count(), 0);
  assert.equal(provider.requests.at(-1).body.model, 'other');

  assert.deepEqual(await saidIn(project, 'r1'), ['Ramble', 'Answer']);
  assert.deepEqual(errors, []);
});

test('chats keep apart from runs, take decisions in place, and are renamed and deleted', async (t) => {
  const { project, context, open, errors, url } = await setUpChat(t, { Spend: [{ calls: [write('a.txt', 'a')], usage: { input: 900, output: 200 } }] });
  const notified = [];
  await context.exposeFunction('notified', (title) => notified.push(title));
  await context.addInitScript(() => {
    globalThis.Notification = class {
      static requestPermission = async () => 'granted';
      constructor(title) {
        globalThis.notified(title);
      }
    };
  });
  const page = await open('#/inbox');
  await page.getByLabel('Notify me').click();
  await page.waitForFunction(() => globalThis.localStorage.getItem('agentd.notifications') === 'on');
  const plain = await converse(project, ['Hello']);
  const run = await create(project, { task: 'A run', tasks: [{ id: 'a', command: 'echo 1 > a.txt', allowed_paths: ['a.txt'] }] });
  await until(() => notified.includes(`${run}: Completed`), "the run's notification");
  assert.deepEqual(notified, [`${run}: Completed`]);

  const costly = await converse(project, [], { budget: { tokens: 1000 } });
  await call(project, 'POST', `/conversations/${costly}/messages`, { text: 'Spend' });
  await page.goto(url);
  await shows(page, 'h1', 'A run');
  assert.equal(await page.locator('nav li').count(), 1);
  await page.goto(`${url}/#/inbox`);
  await page.locator('.approval').getByRole('link', { name: 'Spend', exact: true }).click();
  await field(page.getByRole('log'), 'New limit in tokens').fill('900000');
  await button(page.getByRole('log'), 'Raise the budget').click();
  await ended(page, 't1');

  await page.goto(`${url}/#/runs/${plain}`);
  await page.waitForURL(`${url}/#/chat/${plain}`);
  const choose = async (action) => {
    await button(page.locator('.chat-link:has([aria-current])'), 'More actions').click();
    await page.getByRole('menuitem', { name: action }).click();
  };
  await choose('Rename the chat');
  await field(page, 'Title').fill('Greetings');
  await page.keyboard.press('Enter');
  await shows(page, 'h1', 'Greetings');
  await choose('Delete the chat');
  await button(page.locator('dialog'), 'Delete the chat').click();
  await page.locator('.chat-link', { hasText: 'Greetings' }).waitFor({ state: 'detached' });
  await page.keyboard.press('Control+k');
  await page.getByRole('combobox').fill('spend');
  await page.keyboard.press('Enter');
  await shows(page, 'h1', 'Spend');
  assert.equal((await project.api('GET', `/conversations/${plain}`)).status, 404);
  assert.deepEqual(errors, []);
});

test('a command shows as running until it ends, and a chat can be deleted during a reply', async (t) => {
  const calls = [{ name: 'exec', arguments: { command: 'until [ -e go ]; do sleep 0.05; done; echo $((6 * 7))' } }, { name: 'list_dir', arguments: { path: '.' } }];
  const { project, open, errors } = await setUpChat(t, { Wait: [{ calls }], Ramble: [heldText(t, 'Well, ', 'so').reply] });
  const page = await open('#/chat');
  await say(page, 'Wait');
  await shows(page, '[data-tool=exec]', /until.*Running/);
  await shows(page, '[data-tool=list_dir]', 'Pending');
  project.write({ [path.join((await call(project, 'GET', '/conversations/r1')).workspace, 'go')]: '' });
  await ended(page, 't1');
  await page.locator('[data-tool=exec] .fold').click();
  await shows(page, '.tool-result', '42');

  await say(page, 'Ramble');
  await shows(page, '.chat-draft', 'Well,');
  await button(page.locator('.page-header'), 'More actions').click();
  await page.getByRole('menuitem', { name: 'Delete the chat' }).click();
  await button(page.locator('dialog'), 'Delete the chat').click();
  await shows(page, 'nav', 'No chats yet');
  assert.deepEqual(errors, []);
});

test('compaction leaves a mark, and every message stays to be read', async (t) => {
  const { project, open, errors } = await setUpChat(t, {}, { models: { settings: { 'mock/scripted': { context_window: 8000 } } } });
  const texts = Array.from({ length: 6 }, (_, index) => `Part ${index}: ${'word '.repeat(1200)}`);
  const page = await open(`#/chat/${await converse(project, texts)}`);
  await page.getByRole('button', { name: 'a summary of earlier messages' }).first().click();
  await shows(page, '.chat-mark .markdown', 'Noted.');
  assert.equal(await page.locator('.chat-said').count(), texts.length);
  await button(page.locator('[data-turn=t1]'), 'Show more').click();
  await shows(page, '.chat-said', texts[0].trim());
  await assertAccessible(page);
  assert.deepEqual(errors, []);
});

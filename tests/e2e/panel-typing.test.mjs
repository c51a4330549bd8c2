// What a person writes in the panel is kept as written, and goes where it was meant to.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { button, create, field, setUp, shows } from './support/browser.mjs';
import { exits, worker } from './support/runs.mjs';

const editing = (id, command) => worker(id, command, { allowed_paths: ['src/**'] });
const attached = { task: 'Open', agent: 'none', tasks: [{ id: 'a', allowed_paths: ['a'] }] };

test('a comment keeps to its line and its run', async (t) => {
  const { project, open, errors, url } = await setUp(t);
  for (const task of ['First', 'Second']) exits(0, project.run({ task, tasks: [editing('a', "mkdir -p src; printf 'one\\ntwo\\nthree\\n' | tee src/x src/y")] }));
  const merge = async (id, command) => {
    assert.equal((await project.api('POST', '/runs/r1/tasks', editing(id, command))).status, 201);
    exits(0, project.agentd(['wait', 'r1']));
  };
  const stored = async () => (await project.api('GET', '/runs/r1/findings')).body.items.at(-1);
  const page = await open('#/runs/r1/changes?severity=P0');
  const comment = page.locator('.composer textarea');

  await t.test('while a Worker moves the line, and across a reload', async () => {
    await button(page, 'Comment on line 3').first().click();
    await page.keyboard.type('About');
    await merge('b', "sed -i '1i new\\nnewer' src/x");
    await shows(page, '.composer', 'src/x:5');
    await page.keyboard.type(' three');
    await page.goto(`${url}/#/runs/r2/changes`);
    await shows(page, 'h1', 'Second');
    await button(page, 'Comment on line 1').first().click();
    assert.equal(await comment.inputValue(), '');
    await page.goBack();
    await page.reload();
    await comment.press('Control+Enter');
    await shows(page, '.diff-remark:focus .finding', 'About three');
    assert.equal((await stored()).line, 5);
  });
  await t.test('when the page has not yet seen that the line was rewritten', async () => {
    await button(page, 'Comment on line 2').last().click();
    await comment.fill('About two\n[https://a.example](https://b.example/?c&amp;d)');
    await page.route('**/diff', () => {});
    await merge('c', "sed -i 's/two/2/; 1i new' src/y");
    await comment.press('Control+Enter');
    await shows(page, '.finding', /About two.*https:\/\/a\.example \(b\.example\).*removed line.*two/);
    assert.equal(await page.locator('.finding .markdown a').getAttribute('href'), 'https://b.example/?c&d');
    assert.equal((await stored()).line, 3);
  });
  await t.test("a task's diff shows the findings on its lines after others have merged", async () => {
    const task = await open('#/runs/r1/tasks/b/diff');
    await project.api('POST', '/runs/r1/findings', { title: 'Raised later', file: 'src/x', line: 2 });
    await shows(task, '[data-index]:has(+ [data-index] [aria-label=F3])', /^2newer$/);
  });
  await t.test('the keys reach files that cannot come to the top', async () => {
    const short = await open('#/runs/r2/changes');
    await shows(short, '.diff-file', 'src/y');
    for (const key of 'vjv') await short.keyboard.press(key);
    await shows(short, '.toolbar', '2 of 2 files viewed');
  });
  assert.deepEqual(errors, []);
});

test('a dialog loses neither its text nor its outcome, and stays with its page', async (t) => {
  const { project, open, url } = await setUp(t);
  await create(project, attached);
  const page = await open('#/runs/r1/tasks/a');
  const note = page.locator('dialog textarea');
  const writeNote = async () => {
    await page.keyboard.press('m');
    await note.pressSequentially('Mind the gap');
  };
  await shows(page, 'aside', 'a');
  await writeNote();
  await page.keyboard.press('Escape');
  assert.equal(await note.inputValue(), 'Mind the gap');
  await page.keyboard.press('Escape');
  await note.waitFor({ state: 'detached' });

  await writeNote();
  let hold;
  const held = new Promise((resolve) => (hold = resolve));
  await page.route('**/notes', hold);
  await note.press('Control+Enter');
  await button(page.locator('.dialog-actions'), 'Close').click();
  await project.api('POST', '/runs/r1/cancel');
  await (await held).continue();
  await page.locator('.toast .tone-bad').waitFor();

  await page.goto(`${url}/#/runs/r1`);
  await page.locator('.board').waitFor();
  await button(page, 'More actions').click();
  await page.getByRole('menuitem', { name: 'Delete' }).click();
  await shows(page, 'dialog', 'r1: Open');
  await page.goBack();
  await page.locator('dialog').waitFor({ state: 'detached' });
});

test('the form leaves alone the YAML that it would harm, and only Ctrl+Enter starts a run', async (t) => {
  const { project, open, errors } = await setUp(t);
  const page = await open('#/new');
  const yaml = page.getByRole('textbox', { name: 'YAML' });
  const text = 'task: |\n  One\n  Two\nagent: none\ntasks:\n  - id: a\n    allowed_paths: &paths [a]\n';
  await button(page, 'YAML').click();
  for (const more of ['verify: ["if true; then\\n  true\\nfi"]', 'verify: "true\\ntrue"', '  - {id: b, allowed_paths: *paths}']) {
    await yaml.fill(text + more);
    await button(page, 'Form').click();
    await shows(page, '.notice', 'The form cannot show this text');
  }
  await yaml.fill(text);
  await button(page, 'Form').click();
  assert.equal(await field(page, 'Goal').inputValue(), 'One\nTwo\n');

  await page.locator('form').evaluate((form) => form.addEventListener('submit', () => (globalThis.submitted = true)));
  await field(page, 'Id').press('Enter');
  assert.equal(await page.evaluate(() => globalThis.submitted), undefined);
  await button(page, 'YAML').click();
  await yaml.press('Control+Enter');
  await page.waitForURL(/runs\/r1$/);
  assert.equal((await project.api('GET', '/runs')).body.items.length, 1);
  assert.deepEqual(errors, []);
});

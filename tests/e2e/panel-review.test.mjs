// Diffs, findings and the audit in the panel.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { assertAccessible, button, create, field, openTab, setUp, shows } from './support/browser.mjs';
import { until } from './support/project.mjs';
import { attemptsOf, exits, worker } from './support/runs.mjs';

const numbered = (count) => Array.from({ length: count }, (_, at) => `const line${at + 1} = ${at + 1};\n`).join('');

/** The text of the row above a finding. */
const above = (page, id) => page.locator(`[data-index]:has(+ [data-index] [aria-label=${id}])`);

test('reviewing a change', async (t) => {
  const files = { 'api/a.js': numbered(40), 'api/old name.txt': 'moved\n', 'api/run.sh': 'true\n', 'api/link': 'plain\n', 'web/gone.css': 'a {}\n' };
  const { project, open, errors } = await setUp(t, { viewport: { width: 1400, height: 2400 } }, { files });
  const first = `sed -i 's/line20 = 20/line20 = 200/' a.js; mv 'old name.txt' '新 "name".txt'; chmod +x run.sh; printf '\\0' > bin; ln -sf a.js link`;
  const findings = [
    { severity: 'P2', title: 'Too large', file: 'api/a.js', line: 20 },
    { severity: 'P3', title: 'Far from the change', file: 'api/a.js', line: 35 },
    { severity: 'P3', title: 'About it all' },
  ];
  const run = exits(0, project.run({
    task: 'Review',
    verify: ['true'],
    tasks: [
      worker('api', `cd api; if [ $AGENTD_ATTEMPT = 1 ]; then ${first}; else sed -i '1i // one\\n// two' a.js; fi`),
      worker('web', "rm -f web/gone.css; mkdir -p web; printf 'if (admin) {\\342\\200\\256' > web/new.js"),
    ],
  }));
  for (const finding of findings) await project.api('POST', '/runs/r1/findings', finding);
  const page = await open('#/runs/r1/changes');
  const stored = async (id) => (await project.api('GET', '/runs/r1/findings')).body.items.find((finding) => finding.id === id);

  await t.test('every kind of change is shown', async () => {
    await shows(page, '.diff-file', 'api/old name.txt → api/新 "name".txt');
    await shows(page, '.diff-file', /run\.sh.*100644 → 100755/);
    await shows(page, '.diff-file', /api\/link\+1−1.*120000/);
    await shows(page, '.diff-file', /gone\.css.*deleted/);
    await shows(page, '.diff-blank', 'binary');
    await shows(page, '.diff-code.added', 'if (admin) {U+202Eno newline');
    assert.equal(await page.locator('.diff-file').count(), 7);
    const changed = page.locator('.diff-code.added', { hasText: 'line20' });
    assert.deepEqual([await changed.locator('.hljs-keyword').textContent(), await changed.locator('.changed').textContent()], ['const', '200']);
    await assertAccessible(page);
  });
  await t.test('findings sit below their lines, also side by side and in an opened gap', async () => {
    assert.equal(await above(page, 'F1').textContent(), '20const line20 = 200;');
    await page.keyboard.press('s');
    await above(page, 'F1').filter({ hasText: '20const line20 = 20;20const line20 = 200;' }).waitFor();
    await assertAccessible(page);
    await page.keyboard.press('s');
    await button(page, 'Show the rest of the file').click();
    await above(page, 'F2').filter({ hasText: '35const line35 = 35;' }).waitFor();
    await button(page, 'Show 16 unchanged lines').click();
    await shows(page, '.diff-line', /^16const line16 = 16;$/);
  });
  await t.test('an editor is sent to the line, in a file that has it', async () => {
    await button(page.getByLabel('F1', { exact: true }), 'Open in an editor').click();
    for (const [name, scheme] of [['VS Code', 'vscode'], ['Cursor', 'cursor']]) {
      const [, file] = (await page.getByRole('link', { name }).getAttribute('href')).match(`^${scheme}://file(/.*):20$`);
      assert.equal(fs.readFileSync(decodeURIComponent(file), 'utf8').split('\n')[19], 'const line20 = 200;');
    }
    await page.keyboard.press('Escape');
  });
  await t.test("a task's own files can be picked, and a viewed file folds", async () => {
    await field(page, 'Task').selectOption('web');
    await until(async () => (await page.locator('.diff-file').count()) === 2);
    await field(page, 'Task').selectOption('All tasks');
    await field(page.locator('.diff-file', { hasText: 'api/a.js' }), 'Viewed').check();
    await page.reload();
    await shows(page, '.toolbar', '1 of 7 files viewed');
    assert.equal(await page.getByText('line20').count(), 0);
  });
  await t.test('several findings go back at once, and then follow their lines', async () => {
    await button(page, 'Comment on removed line 1').last().click();
    await page.keyboard.type('Keep this');
    await page.keyboard.press('Control+Enter');
    await shows(page, '.finding', /Keep this.*removed line.*a \{\}/);
    await button(page, 'Send back 4 findings').click();
    await page.getByRole('checkbox', { name: 'Far from the change' }).uncheck();
    await field(page, 'Worker for the findings that have none').selectOption('web');
    await assertAccessible(page);
    await button(page.getByRole('dialog'), 'Send back').click();
    await shows(page, '.toast', 'Sent back: api, web');
    // The tick has lapsed, since the file changed.
    await above(page, 'F1').filter({ hasText: '22const line20 = 200;' }).waitFor();
    exits(0, project.agentd(['wait']));
    const told = async (id) => (await attemptsOf(project, run, id)).at(-1).feedback.match(/F\d/g).sort();
    assert.deepEqual([await told('api'), await told('web')], [['F1'], ['F3', 'F4']]);
  });
  await t.test('findings are filtered, dismissed only with a reason, and reopened', async () => {
    await openTab(page, 'Findings');
    await field(page, 'Severity').selectOption('P3');
    await field(page, 'Filter findings').fill('far');
    await until(async () => (await page.locator('.finding').count()) === 1);
    await button(page, 'Dismiss').click();
    await button(page.getByRole('dialog'), 'Dismiss').click();
    await page.locator('dialog textarea:invalid').fill('It is intended');
    await button(page.getByRole('dialog'), 'Dismiss').click();
    await shows(page, '.finding', /Dismissed.*It is intended/);
    assert.equal((await stored('F2')).status, 'dismissed');
    await assertAccessible(page);
    await button(page, 'Reopen').click();
    await field(page, 'Status').selectOption('Dismissed');
    await shows(page, '.empty', 'No finding matches');
  });
  await t.test("an attempt's diff holds only that attempt", async () => {
    const attempt = await open('#/runs/r1/tasks/api/diff');
    await shows(attempt, '.diff-code.added', '// two');
    assert.equal(await attempt.locator('.diff-file').count(), 1);
  });
  assert.deepEqual(errors, []);
});

test('a long diff draws only what is in sight, and a link leads deep into it', async (t) => {
  const { project, open, errors } = await setUp(t);
  const command = "mkdir -p big; for name in a b; do seq -f 'const line%g = 0;' 5000 > big/$name.js; done; test $AGENTD_ATTEMPT = 1 || seq 3000000 > big/c.txt";
  exits(0, project.run({ task: 'Long', tasks: [worker('big', command)] }));
  await project.api('POST', '/runs/r1/findings', { title: 'Deep down', file: 'big/b.js', line: 4000 });
  const page = await open('#/runs/r1/changes?finding=F1');
  await above(page, 'F1').filter({ hasText: /^4000const line4000 = 0;$/ }).waitFor();
  await shows(page, '.diff-pinned', 'big/b.js');
  assert.ok((await page.locator('.diff-line').count()) < 100);

  await button(page, 'Comment on line 3999').click();
  await page.keyboard.type('Half written');
  await page.locator('.diff .virtual-list').press('k');
  await shows(page, '.diff-line', /^1const line1 = 0;$/);
  await page.keyboard.press('n');
  assert.equal(await page.locator('.composer textarea').inputValue(), 'Half written');

  await project.api('POST', '/runs/r1/tasks/big/retry');
  await page.getByRole('button', { name: 'Files 3' }).click();
  await page.getByRole('button', { name: 'c.txt' }).first().click();
  await shows(page, '.diff-blank', 'too large');
  assert.deepEqual(errors, []);
});

test('the audit shows files by owner, and takes the word of the owner of a checkout', async (t) => {
  const { project, open, errors } = await setUp(t);
  const tasks = ['api', 'web'].map((id) => ({ id, allowed_paths: [`${id}/**`, 'shared.txt'] }));
  await create(project, { task: 'Shared', workspace: 'checkout', agent: 'none', tasks });
  project.write({ 'api/deep/er/a.js': 'a', 'shared.txt': 's', 'notes *.txt': 'mine', 'notes of mine.txt': 'mine' });
  for (const [id, files_changed] of [['api', ['api/deep/er/a.js', 'shared.txt']], ['web', ['shared.txt']]]) {
    const result = { status: 'completed', summary: 'Done', files_read: ['README.md'], files_changed };
    assert.equal((await project.api('POST', `/runs/r1/tasks/${id}/result`, { result })).status, 200);
  }
  const page = await open('#/runs/r1/audit');
  await button(page, 'Audit now').click();
  await shows(page, '.audit-tree', /^No Worker.*notes \*\.txtViolation.*api.*api\/deep\/era\.jsshared\.txtConflict.*web.*shared\.txtConflict/);
  await assertAccessible(page);
  await field(page, 'Only marked files').check();
  await page.getByText('a.js', { exact: true }).waitFor({ state: 'detached' });

  await button(page, 'Accept changes').click();
  await field(page, 'notes *.txt').check();
  await field(page, 'Reason').fill('My own notes');
  await assertAccessible(page);
  await button(page, 'Accept').click();
  await shows(page, '.audit-entry', 'notes *.txtAcceptedMy own notes');
  await shows(page, '.audit-entry.trouble', 'notes of mine.txt');
  assert.deepEqual((await project.api('GET', '/runs/r1/audit')).body.accepted, [{ paths: ['notes *.txt'], reason: 'My own notes' }]);

  project.run({ task: 'Stray', tasks: [worker('a', 'test $AGENTD_ATTEMPT = 2 || echo x > stray.txt')] });
  const branch = await open('#/runs/r2/audit');
  await shows(branch, '.audit-entry', /stray\.txtCaught, not mergedAttempt 1: Outside allowed_paths/);
  await branch.getByRole('link', { name: 'stray.txt' }).click();
  await shows(branch, '.diff-file', 'stray.txt');
  assert.deepEqual(errors, []);
});

// A request in the panel, from the box to its answer and follow-ups. Only the model is scripted.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { calls, playing, teaScript, words } from './support/asking.mjs';
import { assertPresentable, besidesRefusals, button, create, dialog, field, openTab, setUp, shows, submit } from './support/browser.mjs';
import { startProvider } from './support/provider.mjs';
import { byTask, done, report } from './support/real-agents.mjs';
import { get } from './support/supervision.mjs';

/** The panel of a project whose built-in agent plays `script`. */
async function panelPlaying(t, script, contextOptions, files) {
  const provider = await startProvider(t, { script: playing(script) });
  const panel = await setUp(t, { reducedMotion: 'reduce', viewport: { width: 1280, height: 900 }, ...contextOptions }, { files });
  panel.project.configure({
    default_agent: 'builtin',
    providers: { mock: provider.settings },
    models: { default: 'mock/scripted', settings: { 'mock/scripted': { prices: { input: 10, output: 50 } } } },
    agents: { builtin: { remember_every: 0 } },
  });
  return panel;
}

const attemptsOf = async (project, run) => Object.fromEntries((await get(project, `/runs/${run}/tasks`)).items.map(({ id, attempts }) => [id, attempts]));
const drawnTasks = async (page) => (await page.locator('.graph-task').evaluateAll((all) => all.map((one) => one.dataset.task))).sort();

async function ask(page, text) {
  await field(page, 'Your request').fill(text);
  await page.keyboard.press('Control+Enter');
}

test('a request goes from the box to its answer, a thread and a second run that has its memory', async (t) => {
  const tea = teaScript();
  const threadPrompts = [];
  const script = (prompt) => (/^# Task q\d/m.test(prompt) ? [{ text: `Reply ${threadPrompts.push(prompt)}: by *150* yen.` }] : tea.script(prompt));
  const { project, open, errors } = await panelPlaying(t, script);
  const page = await open('#/');
  await page.locator('input[type=file]').setInputFiles({ name: '价格 é.csv', mimeType: 'text/csv', buffer: Buffer.from('drink;yen\ntea;300\n') });
  await button(page, 'Remove 价格 é.csv').waitFor();
  await assertPresentable(page);
  await ask(page, words.request);

  await field(page, words.question).fill(words.answer);
  assert.match(tea.lastPrompt('planner'), /价格 é\.csv/);
  await assertPresentable(page);
  await openTab(page, 'Board');
  await shows(page, '[data-column=running] [data-task=planner]', 'Has questions for you');
  await button(page.locator('.next-action'), 'Look and decide').click();
  await page.reload();
  assert.equal(await field(page, words.question).inputValue(), words.answer, 'an answer outlives a reload');
  await button(page, 'Send the answers').click();

  await shows(page, '.approval', 'A plan of 2 tasks');
  await shows(page, '.request', /Plan for a team It is research, not code/);
  await field(page, 'Feedback for the Planner').fill(words.feedback);
  await button(page, 'Approve the plan').click();
  await shows(page, '[role=alert]', 'You have written feedback');
  await button(page, 'Send feedback').click();
  await shows(page, '.approval', 'A plan of 3 tasks');
  await shows(page, '[data-card=brief]', /May change\s*brief\.md.*After\s*tea, coffee\s*Reviewed by\s*Leader/);
  assert.deepEqual(await drawnTasks(page), ['brief', 'coffee', 'final-answer', 'tea']);
  assert.deepEqual(await attemptsOf(project, 'r1'), { planner: 3 }, 'nothing has run');
  await assertPresentable(page);
  await page.keyboard.press('g');
  await page.keyboard.press('i');
  await page.locator('.inbox .graph-task').first().waitFor();
  await button(page, 'Approve the plan').click();
  await shows(page, 'main', 'Nothing waits for you');

  await page.goBack();
  await shows(page, '.answer strong', 'cheaper');
  await shows(page, '[data-step=tea]', /Accepted\s*Returned once/);
  await shows(page, '.exchanges', new RegExp(`${words.answer}.*${words.feedback}`));
  await page.locator('[data-step=tea] button').click();
  await shows(page, '.step-report', new RegExp(`Returned.*${words.objection}.*Accepted`, 's'));
  const answer = await get(project, '/runs/r1/answer');
  const costIn = (row) => page.locator(row).locator('td').last().textContent();
  assert.equal(await costIn('[data-step=planner]'), `$${answer.steps[0].usage.cost_usd.toFixed(2)}`);
  assert.equal(await costIn('[aria-label="By model"] tr:has(td:text-is("mock/scripted"))'), `$${answer.usage.cost_usd.toFixed(2)}`);
  const [download] = await Promise.all([page.waitForEvent('download'), page.getByTitle('Download 价格 é.csv').click()]);
  assert.equal(fs.readFileSync(await download.path(), 'utf8'), 'drink;yen\ntea;300\n');
  await button(page, 'More actions').click();
  assert.doesNotMatch(await page.getByRole('menu').textContent(), /Land|branch/);
  await page.keyboard.press('Escape');

  const before = await attemptsOf(project, 'r1');
  await page.goto(page.url().replace(/r1.*/, 'r1/tasks/coffee/result'));
  await shows(page, 'main', 'The Leader’s reviews');
  await page.keyboard.press('e');
  await field(dialog(page), 'Summary').fill('Coffee costs 470 yen');
  await submit(page, 'Save');
  await page.keyboard.press('u');
  await shows(page, '[data-step=coffee]', 'Taken by you');
  await shows(page, '[data-step=final-answer]', '2 attempts');
  await page.locator('.answer').waitFor();
  assert.deepEqual(await attemptsOf(project, 'r1'), { ...before, coffee: 2, 'coffee.review': 2, brief: 2, 'brief.review': 2, 'final-answer': 2 });

  await page.locator('.answer strong').dblclick();
  await button(page, 'Ask about this').waitFor();
  await assertPresentable(page);
  await button(page, 'Ask about this').click();
  for (const [index, question] of ['By how much?', 'Are you sure?'].entries()) {
    await field(dialog(page), 'Your question').fill(question);
    await page.keyboard.press('Control+Enter');
    await shows(page, '.thread', `Reply ${index + 1}: by 150 yen.`);
  }
  assert.match(threadPrompts[1], /> cheaper\n[^]*By how much\?/);
  await assertPresentable(page);
  await page.keyboard.press('Escape');
  await shows(page, '.thread-link', /By how much\?.*2 questions.*cheaper/);

  await page.keyboard.press('q');
  await dialog(page).locator('.thread-link').click();
  await shows(page, '.thread', 'Reply 2');
  await page.keyboard.press('Escape');

  await page.locator('[data-step=tea] button').click();
  await page.locator('.step-report .askable p').click({ clickCount: 3 });
  await button(page, 'Iterate on this').waitFor();
  await page.keyboard.press('i');
  await button(dialog(page), 'Options').click();
  await dialog(page).getByLabel('Approve the plan in advance').check();
  await assertPresentable(page);
  await ask(page, 'And cocoa?');
  await shows(page, '.request', /^Wrote tea\.mdtea.*And cocoa\?.*Studio: general.*Iterates on r1/);
  await shows(page, '[data-step=cocoa]', 'Accepted');
  await page.locator('.answer').waitFor();
  assert.ok(tea.lastPrompt('cocoa').includes(words.lesson));
  assert.deepEqual(errors, []);
});

const writes = (file) => [{ write: file, content: 'new\n' }, report(`Wrote ${file}`), done];
const card = (id, more) => ({ id, objective: `Write ${id}`, allowed_paths: [`${id}/**`], ...more });
const proposing = (plan) => [calls('propose_plan', { reason: 'It takes two parts', ...plan }), done];

test('a plan shows all that it would run, and is edited with the errors in place', async (t) => {
  const planner = proposing({
    tasks: [card('api', { verify: ['test -d api # \u202etset'] }), card('ui', { dependencies: ['api'], command: 'mkdir ui && echo <b>x</b> >/dev/null' })],
    verify: ['test -d ui'],
  });
  const files = { 'README.md': '', 'agentd.yaml': 'setup: [echo prepared]\nverify: [exit 1]\n' };
  const { project, open, errors } = await panelPlaying(t, byTask({ planner, api: writes('server/new.txt') }), {}, files);
  const page = await open('#/runs');
  await ask(page, 'Add CSV export');
  await shows(page, '.plan-details', /Setup\s*echo prepared\s*Checks\s*exit 1\s*test -d ui/);
  await shows(page, '[data-card=api]', 'test -d api # U+202Etset');
  await shows(page, '[data-card=ui]', 'mkdir ui && echo <b>x</b> >/dev/null');
  await page.locator('.graph-task[data-task=ui]').press('Enter');
  await page.locator('[data-card=ui]:focus').waitFor();

  await button(page, 'Edit the plan').click();
  const [api, ui] = ['api', 'ui'].map((id) => page.locator(`fieldset[data-card=${id}]`));
  await field(api, 'Dependencies').fill('ui');
  await shows(page, 'fieldset[data-card=api] [role=alert]', 'dependency cycle: api -> ui -> api');
  await button(page, 'Approve the edited plan').click();
  await api.locator('[aria-invalid=true]:focus').waitFor();
  await assertPresentable(page);
  await field(api, 'Dependencies').fill('');
  await field(api, 'Allowed paths').fill('../outside');
  await api.locator('.field', { hasText: 'Allowed paths' }).getByRole('alert').waitFor();
  await field(api, 'Allowed paths').fill('server/**');
  await field(api, 'Checks').fill('test -d server');
  await button(ui, 'Remove this task').click();
  await field(page, 'Checks').first().fill('');
  await page.reload();
  await shows(page, '.graph-task', 'server/**');
  assert.deepEqual(await drawnTasks(page), ['api']);
  assert.deepEqual(await attemptsOf(project, 'r1'), { planner: 1 }, 'checking an edit starts nothing');
  await button(page, 'Approve the edited plan').click();

  await button(page.locator('.next-action'), 'Land').waitFor();
  const run = await get(project, '/runs/r1');
  assert.deepEqual([run.settings.verify, run.settings.setup], [[], ['echo prepared']], 'a check that was taken out stays out');
  assert.equal(project.git('diff', '--name-only', run.base, run.tip), 'server/new.txt');
  assert.deepEqual(besidesRefusals(errors, 400), []);
});

test('hires, skills and schedules are shown first, and work that is never accepted is put to the user, in Chinese', async (t) => {
  const planner = proposing({
    workspace: 'folder',
    studio: 'general',
    hire: [{ name: 'taster', description: 'Judges tea', instructions: 'Sip twice', skills: ['cupping'] }],
    new_skills: [{ name: 'cupping', description: 'How to taste', instructions: 'Steep for five minutes' }],
    schedules: [{ name: 'weekly', every: '7d', request: 'Taste again' }],
    tasks: [card('notes', { member: 'taster' })],
  });
  const prompts = [];
  const script = byTask({
    planner,
    notes: (prompt) => prompts.push(prompt) && writes('notes/tea.md'),
    'notes.review': [calls('submit_review', { verdict: 'return', feedback: 'Too *short*' }), done],
    'final-answer': [calls('deliver_answer', { answer: '<img src=x onerror=alert(1)> 完成' }), done],
  });
  const { project, open, errors } = await panelPlaying(t, script, { locale: 'zh-CN' }, { 'README.md': '', 'agentd.yaml': 'max_rounds: 1\n' });
  const page = await open('#/ask');
  await field(page, '你的请求').fill('品茶');
  await button(page, '提出请求').click();
  for (const [name, text] of [['要招募的成员', /taster.*Sip twice/], ['新技能', 'Steep for five minutes'], ['定时计划', /weekly.*Taste again.*7d.*each plan waits for review/]]) {
    await shows(page, `.plan-extra[aria-label=${name}]`, text);
  }
  await assertPresentable(page);
  await button(page, '批准计划').click();

  await shows(page, '.approval', /notes 未通过负责人的验收.*Too short/);
  await shows(page, '[data-step=notes]', /未通过验收\s*退回 1 次/);
  await assertPresentable(page);
  await openTab(page, '看板');
  await shows(page, '[data-task=notes]', '未通过验收');
  await openTab(page, '请求');
  const first = await page.locator('.approval').getAttribute('data-approval');
  await page.locator('.approval textarea').fill('写长一点');
  await button(page, '退回返工').click();
  await button(page.locator(`.approval:not([data-approval="${first}"])`), '按现状接受').click();
  assert.ok(prompts.some((prompt) => /Too \*short\*\s+写长一点/.test(prompt)));
  await shows(page, '.answer', '<img src=x onerror=alert(1)> 完成');
  await shows(page, '[data-step=notes]', '由你接受');
  assert.equal((await get(project, '/runs/r1')).status, 'completed');
  assert.deepEqual(errors, []);
});

test('the box refuses bad files, a failed thread is tried again, and a run says that it changed nothing, was cancelled or is queued', async (t) => {
  let isAway = true;
  const script = byTask({
    q1: () => [isAway ? { status: 400, body: { error: { message: 'Out of order' } } } : { text: 'Yours.' }],
    planner: (prompt) => (prompt.includes('Rewrite it all') ? proposing({ tasks: [card('all')] }) : [{ text: 'It is a **scratch** project.' }]),
  });
  const { project, open, errors, url } = await panelPlaying(t, script);
  const page = await open('#/inbox');
  await shows(page, 'main', 'Nothing waits for you');
  await page.keyboard.press('Control+k');
  await page.getByRole('combobox').fill('What is this?');
  await page.keyboard.press('Enter');
  await page.locator('.ask-box textarea:focus').waitFor();
  const dataTransfer = await page.evaluateHandle(() => {
    const transfer = new globalThis.DataTransfer();
    transfer.items.add(new File(['not a workbook'], 'broken.xlsx'));
    transfer.items.add(new File([new Uint8Array(50 * 1024 * 1024 + 1)], 'huge.txt'));
    transfer.items.add(new File(['Read me'], 'notes.txt'));
    return transfer;
  });
  await page.dispatchEvent('.ask-box', 'drop', { dataTransfer });
  await shows(page, '[role=alert]', 'huge.txt is larger than 50 MiB');
  await shows(page, '[role=alert]', 'broken.xlsx');
  await button(page, 'Remove notes.txt').waitFor();
  await button(page, 'Ask').click();
  await shows(page, '[role=alert]', 'Not every file is attached');
  await assertPresentable(page);
  for (const name of ['huge.txt', 'broken.xlsx']) await button(page, `Remove ${name}`).click();
  await button(page, 'Ask').click();
  await shows(page, '.answer strong', 'scratch');
  await shows(page, '.request', /What is this\?.*notes\.txt.*Direct answer/);
  await shows(page, '.next-action', 'changed no files');
  assert.equal(await button(page, 'Land').count(), 0);
  await assertPresentable(page);

  await page.keyboard.press('q');
  await field(dialog(page), 'Your question').fill('Whose?');
  await button(dialog(page), 'Send').click();
  await page.locator('.thread-failure').waitFor();
  isAway = false;
  await button(dialog(page), 'Try again').click();
  await shows(page, '.thread', 'Yours.');
  await page.goto(`${url}/#/runs/r2`);
  await shows(page, 'main .thread', 'Yours.');

  await page.keyboard.press('a');
  await ask(page, 'Rewrite it all');
  await button(page, 'Cancel the request').click();
  await submit(page, 'Cancel the request');
  await shows(page, '.page-header', 'Cancelled');
  assert.deepEqual(await attemptsOf(project, 'r3'), { planner: 1 });

  const keyed = { task: 'Nightly', concurrency_key: 'night', agent: 'none', tasks: [card('api')] };
  const [ahead, behind] = [await create(project, keyed), await create(project, keyed)];
  await page.goto(`${url}/#/runs/${behind}`);
  await shows(page, '.page-header', 'Queued');
  await shows(page, '.next-action', `Queued behind ${ahead}, which has the same concurrency key, “night”`);
  assert.deepEqual(besidesRefusals(errors, 400), []);
});

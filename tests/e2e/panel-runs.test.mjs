// Watching and steering a run in the panel: its header, graph, timeline and inbox.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { button, create, setUp, shows } from './support/browser.mjs';
import { calling, completion } from './support/coordination.mjs';
import { reporting, Signals, worker } from './support/runs.mjs';
import { scriptAgents } from './support/scripted-steps.mjs';

const get = async (project, route) => (await project.api('GET', route)).body;

async function fromMenu(page, name) {
  await button(page, 'More actions').click();
  await page.getByRole('menuitem', { name }).click();
}

test('a run is paused, resumed, cancelled, retried and deleted from its header', async (t) => {
  const { project, open, errors } = await setUp(t);
  const signals = new Signals(project);
  const tasks = [worker('a', signals.awaiting('a')), worker('b', signals.awaiting('b'), { dependencies: ['a'] })];
  const id = await create(project, { task: 'Steer', tasks });
  const page = await open(`#/runs/${id}`);
  await shows(page, '.next-action', 'Nothing needs you. 1 task is running.');

  await button(page, 'Pause').click();
  await shows(page, '.page-header', 'Paused');
  signals.send('a');
  await shows(page, '[data-task=b]', 'Waits for the run to resume');
  await button(page.locator('.next-action'), 'Resume').click();
  await shows(page, '[data-column=running] [data-task=b]', 'Working');

  await fromMenu(page, 'Cancel the run');
  await button(page.getByRole('dialog'), 'Cancel the run').click();
  await shows(page, '.page-header', 'Cancelled');
  signals.send('b');
  await button(page.locator('.next-action'), 'Retry what failed').click();
  await shows(page, '.page-header', 'Completed');

  await fromMenu(page, 'Delete the run');
  await button(page.getByRole('dialog'), 'Delete the run').click();
  await shows(page, 'main', 'No runs yet');
  assert.deepEqual((await get(project, '/runs')).items, []);
  assert.deepEqual(errors.filter((error) => !error.includes('404')), []);
});

test('a failed check leads to its output, and its gate is waived with a reason', async (t) => {
  const { project, open, errors } = await setUp(t);
  const verify = ["printf '\\033[31m<b>two</b> tests failed\\033[0m\\n'; exit 3"];
  const { id } = project.run({ task: 'Checked', max_attempts: 1, verify, tasks: [worker('a')] }).json;
  const page = await open(`#/runs/${id}`);
  await shows(page, '[data-gate=final_delivery]', 'held by Verification');
  await button(page, 'See the output').click();
  await shows(page, '.checks summary', 'exited with 3');
  await shows(page, '.checks .ansi-red', '<b>two</b> tests failed');
  await button(page, 'Raw log').click();
  await shows(page, '.log .ansi-red', 'tests failed');

  await page.locator('[data-gate=verify_complete]').click();
  await shows(page, 'dialog', /Failed.*exited with 3.*Observed by agentd.*Passes when/);
  await button(page, 'Waive').click();
  await page.getByLabel('Reason').fill('Known to be flaky');
  await page.keyboard.press('Control+Enter');
  await shows(page, '[data-gate=verify_complete]', /Waived.*Known to be flaky.*On your word/);
  assert.equal((await get(project, `/runs/${id}`)).gates.verify_complete.waived, true);
  assert.deepEqual(errors, []);
});

test('the graph marks the longest chain, says what each task waits for, and pans and zooms', async (t) => {
  const { project, open, errors } = await setUp(t);
  const after = { short: ['start'], long1: ['start'], long2: ['long1'], end: ['short', 'long2', 'start'], start: [], alone: [] };
  const tasks = Object.entries(after).map(([id, dependencies]) => ({ id, dependencies, objective: id, allowed_paths: [id] }));
  const id = await create(project, { task: 'Shape', agent: 'none', tasks });
  const page = await open(`#/runs/${id}/graph`);
  const box = (name) => page.locator(`[data-task=${name}]`).boundingBox();
  await shows(page, '[data-task=end]', 'Waits for short, long2 and 1 more');
  await shows(page, '[data-task=start]', 'Waits for an outside agent');
  const critical = await page.locator('[data-critical=true]').evaluateAll((nodes) => nodes.map((node) => node.dataset.task));
  assert.deepEqual(critical, ['start', 'long1', 'long2', 'end']);
  for (const { id: name, dependencies } of tasks) {
    for (const other of dependencies) assert.ok((await box(other)).x < (await box(name)).x, `${other} is left of ${name}`);
  }

  const before = await box('long1');
  await page.mouse.move(before.x + 20, before.y + 20);
  await page.mouse.down();
  await page.mouse.move(before.x + 80, before.y + 50, { steps: 3 });
  await page.mouse.up();
  const moved = await box('long1');
  assert.deepEqual([moved.x - before.x, moved.y - before.y].map(Math.round), [60, 30]);
  await button(page, 'Zoom in').click();
  assert.ok((await box('long1')).width > before.width * 1.2);
  await page.keyboard.press('0');
  assert.deepEqual(await box('long1'), before);

  await project.api('POST', `/runs/${id}/tasks`, { id: 'later', objective: 'More', allowed_paths: ['x'], dependencies: ['end'] });
  await shows(page, '.graph-legend', '5 tasks');
  await page.locator('[data-task=long1]').click();
  await shows(page, '.situation', 'long1 waits for its dependencies: start');
  assert.deepEqual(errors, []);
});

test('the timeline and the header never show an unknown cost as zero', async (t) => {
  const { project, open, errors } = await setUp(t);
  const { script, signals } = scriptAgents(project);
  script('unpriced', [{ write: 'unpriced/a', content: 'a' }, { end: 'Done.', tokens: 2000 }]);
  script('priced', [{ silently: signals.awaiting('go') }, { write: 'priced/a', content: 'a' }, { end: 'Done.', tokens: 3000, cost: 0.25 }]);
  const card = (name, agent) => ({ id: name, agent, objective: name, allowed_paths: [name] });
  const tasks = [card('unpriced', 'codex'), card('priced', 'claude'), worker('plain')];
  const id = await create(project, { task: 'Spend', budget: { tokens: 10_000 }, tasks });
  const page = await open(`#/runs/${id}/timeline`);
  await shows(page, '[data-attempt="unpriced 1"]', /Completed.*codex.*2Kunknown$/);
  await shows(page, '[data-attempt="plain 1"]', /Completed.*command.*––$/);
  await shows(page, '.spend', 'Cost unknown');
  assert.doesNotMatch(await page.locator('main').textContent(), /\$0/);

  signals.send('go');
  await shows(page, '[data-attempt="priced 1"]', /Completed.*claude.*3K\$0\.25$/);
  await shows(page, '.timeline-total', /3 attempts.*5Kat least \$0\.25$/);
  await shows(page, '.spend', 'Tokens 5K of 10K');
  assert.equal(await page.locator('[data-attempt]').count(), 3);
  assert.deepEqual(errors, []);
});

test('one inbox decides scope and skill requests, counts them in the title, and notifies once', async (t) => {
  const { project, context, open, errors } = await setUp(t);
  const notified = [];
  await context.exposeFunction('notified', (...words) => notified.push(words.join(': ')));
  // Headless Chromium has no desktop to show them on.
  await context.addInitScript(() => {
    globalThis.Notification = class {
      static requestPermission = async () => 'granted';
      constructor(title, { body }) {
        globalThis.notified(title, body);
      }
    };
  });
  const [page, other] = [await open('#/inbox'), await open('#/runs')];
  await page.getByLabel('Notify me').click();
  await page.waitForFunction(() => globalThis.localStorage.getItem('agentd.notifications') === 'on');

  const asks = [
    calling('request_scope', { paths: ['docs/**', 'notes/**'], reason: 'To <i>document</i> it' }),
    calling('request_skill_use', { requested_skill: 'pdf', reason: 'To read the spec' }),
    new Signals(project).awaiting('never'),
  ];
  const id = await create(project, { task: 'Ask', tasks: [worker('a', asks.join('; '))] });
  const [scope, skill] = ['A001', 'S001'].map((request) => page.locator(`[data-approval="${id}/${request}"]`));
  await shows(page, '.approval', 'To <i>document</i> it');
  await other.waitForFunction(() => globalThis.document.title === '(2) All runs · agentd');

  for (const pattern of ['docs/**', 'notes/**']) await scope.getByLabel(pattern, { exact: true }).uncheck();
  await button(scope, 'Widen the scope').click();
  await shows(page, '[role=alert]', 'Choose at least one path');
  await scope.getByLabel('docs/**', { exact: true }).check();
  await button(scope, 'Widen the scope').click();
  await skill.getByLabel('Note for the agent').fill('Not needed');
  await button(skill, 'Deny').click();
  await shows(page, 'main', 'Nothing waits for you');
  assert.equal(await page.title(), 'Inbox · agentd');

  assert.deepEqual((await get(project, `/runs/${id}/tasks/a`)).allowed_paths, ['a/**', 'docs/**']);
  const denied = (await get(project, `/runs/${id}/approvals`)).items.find(({ kind }) => kind === 'skill');
  assert.deepEqual([denied.status, denied.decision_note], ['denied', 'Not needed']);
  assert.deepEqual(notified, [
    'r1 needs your decision: a asks for the paths docs/**, notes/**',
    'r1 needs your decision: a asks for the skill pdf',
  ]);
  assert.deepEqual(errors, []);
});

test('the inbox raises a budget, answers a blocker and names a Worker to send back', async (t) => {
  const { project, open, errors } = await setUp(t);
  const { script } = scriptAgents(project);
  for (const name of ['first', 'second']) script(name, [{ write: `${name}/a`, content: 'a' }, { end: 'Done.', cost: 1.5 }]);
  const card = (name, dependencies) => ({ id: name, objective: name, allowed_paths: [name], dependencies });
  const page = await open('#/inbox');
  const request = page.locator('.approval');

  const costly = await create(project, { task: 'Costly', agent: 'claude', budget: { cost: 1 }, tasks: [card('first', []), card('second', ['first'])] });
  await request.getByLabel('New limit in USD').fill('plenty');
  await button(request, 'Raise the budget').click();
  await shows(page, '[role=alert]', '"plenty" is not a number');
  await request.getByLabel('New limit in USD').fill('7.5');
  await button(request, 'Raise the budget').click();
  await shows(page, 'nav a', /Costly.*Completed/);
  assert.equal((await get(project, `/runs/${costly}`)).settings.budget.cost_usd, 7.5);

  const blocked = reporting({ status: 'blocked', summary: 'Which database?', blockers: ['Which database?'] });
  await create(project, { task: 'Stuck', tasks: [worker('a', `grep -q 'Use SQLite' || ${blocked}`)] });
  await shows(page, '.approval', 'Which database?');
  await request.getByLabel('Note for the agent').fill('Use SQLite');
  await button(request, 'Try again').click();
  await shows(page, 'nav a', /Stuck.*Completed/);

  const breaksAtFirst = 'mkdir -p b; if [ $AGENTD_ATTEMPT = 1 ]; then touch b/broken; else rm b/broken; fi';
  await create(project, { task: 'Unowned', verify: ['test ! -e b/broken'], tasks: [worker('a'), worker('b', breaksAtFirst)] });
  await request.getByLabel('Worker to send back').selectOption('b');
  await button(request, 'Send it back').click();
  await shows(page, 'nav a', /Unowned.*Completed/);
  assert.deepEqual(errors, []);
});

test('the next action leads a checkout run from an unclaimed task to its end', async (t) => {
  const { project, open, errors } = await setUp(t);
  const tasks = [{ id: 'a', objective: 'Write it', allowed_paths: ['a.txt'] }];
  const id = await create(project, { task: 'Shared', workspace: 'checkout', agent: 'none', verify: ['test -f a.txt'], tasks });
  const page = await open(`#/runs/${id}`);
  const next = page.locator('.next-action');
  await button(next, 'Get the prompt').waitFor();

  const { lease } = (await project.api('POST', `/runs/${id}/tasks/a/claim`)).body;
  project.write({ 'a.txt': 'a\n' });
  const result = { ...completion('a'), files_changed: ['a.txt'] };
  assert.equal((await project.api('POST', `/runs/${id}/tasks/a/result`, { result, lease })).status, 200);
  await shows(page, '[data-gate=workers_complete]', /Passed.*Reported by an agent/);
  await shows(page, '.spend', 'Cost unknown');
  await button(next, 'Run the checks').click();
  await button(next, 'Open the audit').click();
  await button(page, 'Audit now').click();
  await button(next, 'Finish the run').waitFor();

  project.write({ 'a.txt': 'edited meanwhile\n' });
  await page.evaluate(() => globalThis.dispatchEvent(new Event('focus')));
  await button(next, 'Run the checks').click();
  await button(next, 'Open the audit').waitFor();
  await button(page, 'Audit now').click();
  await button(next, 'Finish the run').click();
  await button(next, 'Read the report').waitFor();
  assert.equal((await get(project, `/runs/${id}`)).status, 'completed');
  assert.deepEqual(errors, []);
});

// Traces, comparisons, replays and evals in the panel.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { assertPresentable, button, chooseFromMenu, create, downloadOf, field, setUp, shows, submit } from './support/browser.mjs';
import { mixedEval, rateRun, unrepeatableRun } from './support/research-showcase.mjs';

const looks = { reducedMotion: 'reduce', viewport: { width: 1280, height: 900 } };
const kindsShown = async (page) => [...new Set(await page.locator('.span-row').evaluateAll((rows) => rows.map((row) => row.dataset.kind)))];

test('the waterfall follows a run, and filters, folds, explains and exports its spans', async (t) => {
  const { project, open, errors } = await setUp(t, looks);
  const command = `until [ -e ${project.base}/go ]; do sleep 0.05; done; echo 19 > rate.txt`;
  const id = await create(project, { task: 'Set the rate', max_attempts: 1, tasks: [{ id: 'rate', command, allowed_paths: ['rate.txt'], verify: ['grep -q 20 rate.txt'] }] });
  const page = await open(`#/runs/${id}/trace`);
  await shows(page, '[data-kind=attempt][data-status=open]', 'attempt 1');
  project.write({ [`${project.base}/go`]: '' });
  await shows(page, '[data-kind=run][data-status=error]', id);

  await button(page, 'The spans within rate').click();
  await page.locator('[data-kind=attempt]').waitFor({ state: 'detached' });
  await page.keyboard.press('f');
  await field(page, 'Kind').selectOption('Check');
  await page.locator('[data-kind=gate]').first().waitFor({ state: 'detached' });
  assert.deepEqual(await kindsShown(page), ['run', 'task', 'attempt', 'phase', 'check']);
  await page.locator('[data-kind=attempt] .span-line').click();
  for (const key of 'jj') await page.keyboard.press(key);
  await shows(page, '.span-details', /grep -q 20 rate\.txt.*Failed.*exited with 1/s);
  await assertPresentable(page);

  await field(page, 'Kind').selectOption('All kinds');
  await shows(page, '[data-status=ok]', 'working');
  await field(page, 'Only errors').check();
  await page.locator('.span-row', { hasText: 'working' }).waitFor({ state: 'detached' });
  for (const [item, name, content] of [['the bundle', 'bundle.zip', /^PK.*state\.final\.json/s], ['as JSON', 'trace.json', /"spans"/], ['as OTLP', 'otlp.json', /"resourceSpans"/]]) {
    const file = await downloadOf(page, () => chooseFromMenu(page, 'Export', item));
    assert.equal(file.name, `${id}-${name}`);
    assert.match(String(file.bytes), content);
  }
  assert.deepEqual(errors, []);
});

test('two runs stand side by side, and a replay gives its verdict', async (t) => {
  const { project, open, errors, url } = await setUp(t, looks);
  const [right, wrong] = [await rateRun(project, 20), await rateRun(project, 19)];
  const page = await open(`#/runs/${right}`);
  await chooseFromMenu(page, 'More actions', 'Compare with another run');
  await field(page, 'The run to compare with').selectOption(wrong);
  await page.locator('.divergence').waitFor();
  assert.deepEqual(await page.locator('.divergence mark').allTextContents(), ['20', '19']);
  await shows(page, '[data-same=false]', /Gate: Verification.*passed.*failed/s);
  await shows(page, '[aria-label="Files that differ"]', 'rate.txt');
  await page.locator('[data-entry=notes]').waitFor();
  await assertPresentable(page);
  await field(page, 'Only differences').check();
  await page.locator('[data-entry=notes]').waitFor({ state: 'detached' });
  assert.equal(await page.locator('[data-same=true]').count(), 0);

  const visit = (address) => page.goto(`${url}/${address}`);
  const replay = async (id) => {
    await visit(`#/runs/${id}`);
    await shows(page, '.run-facts', id);
    await chooseFromMenu(page, 'More actions', 'Replay');
    await submit(page, 'Replay');
  };
  await replay(right);
  await shows(page, '.replay-verdict', `IdenticalA replay of ${right}.`);
  await page.getByRole('link', { name: 'Compare with the original' }).click();
  await shows(page, '.notice', 'The two runs are identical');
  await replay(await unrepeatableRun(project));
  await shows(page, '.replay-verdict', /Diverged.*Recorded.*service-is-up.*passed.*service-is-up.*(failed|exited with 1)/s);

  await visit(`#/runs/${right}/tasks/rate`);
  await shows(page, 'h1', /^rate$/);
  await chooseFromMenu(page, 'More actions', 'go on live from here');
  await submit(page, 'Replay');
  await shows(page, '.replay-verdict', /Went on live.*From rate on/);
  assert.deepEqual(errors, []);
});

test('an offline eval shows its cases and checks as a test of the machinery, and leads to their traces', async (t) => {
  const { project, open, errors } = await setUp(t, looks);
  const page = await open('#/evals');
  await shows(page, '.empty', 'No evals yet');
  const id = await mixedEval(project);
  await shows(page, `[data-entry=${id}]`, /Offline: a test of the machinery.*1 of 2 cases passed/s);
  await page.locator(`[data-entry=${id}] a`).click();
  await shows(page, '.notice', 'not the score of any model');
  assert.doesNotMatch(await page.locator('main').innerText(), /mean score/);
  await field(page, 'Only failures').check();
  await page.locator('[data-entry=currency]').waitFor({ state: 'detached' });
  await page.locator('[data-entry=secret] > summary').click();
  await shows(page, '[data-check][data-status=failed]', 'hunter2');
  await shows(page, '.eval-case .properties', 'total_tokens');
  await assertPresentable(page);
  await page.getByRole('link', { name: 'Trace of' }).click();
  await page.locator('[data-kind=model] .span-line').first().click();
  await shows(page, '.span-details', /Tokens[\d,]+ in, \d+ out/);
  assert.deepEqual(errors, []);
});

// One run from its creation to its landing, steered only through the panel.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { assertAccessible, button, field, openTab, setUp, shows } from './support/browser.mjs';
import { calling } from './support/coordination.mjs';
import { reporting } from './support/runs.mjs';

const total = 'export function total(prices) {\n  return prices.reduce((sum, price) => sum + price, 0);\n}\n';

// It asks for more scope, then does the work, and then mends what its prompt says about it.
const agent = `prompt=$(cat)
case $AGENTD_ATTEMPT in
  1) ${calling('request_scope', { paths: ['docs/**'], reason: 'The discount needs a page' })}
     ${reporting({ status: 'blocked', summary: 'Needs docs' })} ;;
  2) echo 'export const discount = 0.1;' >> src/cart.js; mkdir docs; echo '# Discounts' > docs/discounts.md ;;
  *) echo "$prompt" | grep -q 'Make it 15 percent (src/cart.js:4)' && sed -i 's/0.1;/0.15;/' src/cart.js ;;
esac
`;

test('a run is created, approved, reviewed, reworked and landed', async (t) => {
  const files = { 'src/cart.js': total, 'src/signing.key': 'scratch\n', 'agent.sh': agent };
  const { project, open, errors } = await setUp(t, {}, { files });
  project.git('config', 'user.name', 'Test');
  project.git('config', 'user.email', 'test@localhost');
  const start = project.git('rev-parse', 'main');
  const page = await open('#/new');

  await field(page, 'Goal').fill('Add a discount');
  await field(page, 'Checks').first().fill('grep -q discount src/cart.js');
  await field(page, 'Id').fill('cart');
  await page.getByText('Dependencies, checks and more').click();
  await field(page, 'Command').fill('sh agent.sh');
  await button(page, 'Start run').click();
  await shows(page, '.field:has([aria-invalid=true])', /^Allowed paths.*needs "allowed_paths"/);
  await field(page, 'Allowed paths').fill('src/**');
  await shows(page, '.scope-preview', /1 existing file in scope.*1 blocked.*signing\.key/);
  await shows(page, '.plan', 'grep -q discount');
  await assertAccessible(page);
  await button(page, 'Start run').click();
  await shows(page, 'h1', 'Add a discount');

  await page.getByRole('link', { name: 'Inbox' }).click();
  await shows(page, '.approval', 'The discount needs a page');
  await assertAccessible(page);
  await button(page, 'Widen the scope').click();
  await page.getByRole('link', { name: 'Add a discount' }).first().click();
  await button(page, 'Land').waitFor();

  await openTab(page, 'Changes');
  await shows(page, '.diff-code.added', 'export const discount = 0.1;');
  await button(page, 'Comment on line 4').click();
  await page.keyboard.type('Make it 15 percent\nSales asked for **more**.');
  await assertAccessible(page);
  await button(page, 'Comment and send back').click();
  await shows(page, '.diff-code.added', 'export const discount = 0.15;');
  await shows(page, '.finding', /Make it 15 percent.*Changed since.*src\/cart\.js:4.*for cart.*Sales asked for more/);
  await field(page, 'Which changes').selectOption('Since F1');
  await shows(page, '.diff-code.removed', 'export const discount = 0.1;');
  await assertAccessible(page);
  await button(page, 'Resolve').click();
  await shows(page, '.finding', 'Resolved');

  await openTab(page, 'Audit');
  await shows(page, '.audit-tree', /cart.*docs\/\*\*.*discounts\.md.*cart\.js/);
  await assertAccessible(page);
  await openTab(page, 'Report');
  await shows(page, '.markdown', /final_delivery: passed.*Make it 15 percent.*resolved/);
  await assertAccessible(page);
  const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Download Markdown').click()]);
  assert.equal(download.suggestedFilename(), 'r1-report.md');
  assert.equal(fs.readFileSync(await download.path(), 'utf8'), (await project.api('GET', '/runs/r1/report')).body.markdown);

  assert.equal(project.git('rev-parse', 'main'), start);
  await button(page, 'Land').click();
  await button(page, 'One commit').click();
  await field(page, 'Commit message').fill('Give 15% off');
  await assertAccessible(page);
  await button(page.getByRole('dialog'), 'Land').click();
  await shows(page, '.toast', 'Landed r1 on main');
  assert.equal(project.git('log', '--format=%s', `${start}..main`), 'Give 15% off');
  assert.equal(project.read('src/cart.js'), `${total}export const discount = 0.15;\n`);
  assert.equal(project.read('docs/discounts.md'), '# Discounts\n');
  assert.deepEqual(errors, []);
});

test('a refused landing is explained, and changes nothing', async (t) => {
  const { project, open } = await setUp(t);
  project.run({ task: 'Edit', tasks: [{ id: 'a', command: 'echo theirs > README.md', allowed_paths: ['README.md'] }] });
  project.write({ 'README.md': 'mine\n' });
  const page = await open('#/runs/r1');
  await button(page, 'Land').click();
  const land = () => button(page.getByRole('dialog'), 'Land').click();

  await land();
  await shows(page, '[role=alert]', 'Tick "Land it unverified"');
  await field(page, 'Land it unverified').check();
  await land();
  await shows(page, '[role=alert]', /README\.md[^]*Commit or stash/);
  project.commit('Mine');
  await land();
  await shows(page, '[role=alert]', /conflicts with main in README\.md[^]*another branch/);
  await field(page, 'Branch').fill('release');
  await land();
  await shows(page, '[role=alert]', 'Name a branch that exists');
  project.git('branch', 'release', 'main~');
  await land();
  await shows(page, '.toast', 'Landed r1 on release');
  assert.deepEqual([project.read('README.md'), project.git('show', 'release:README.md')], ['mine\n', 'theirs']);
});

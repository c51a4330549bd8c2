// Whatever people and agents write is shown as text, in every view.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { button, create, field, setUp, shows } from './support/browser.mjs';
import { calling } from './support/coordination.mjs';
import { until } from './support/project.mjs';
import { exits, reporting } from './support/runs.mjs';

// It has no slash, so that it can name a file too.
const html = (place) => `<img src=x onerror=alert(1) data-planted><script data-planted>${place}`;
const markdown = (place) => `${html(place)}\n\n[link](javascript:alert(1)) ![picture](x.png) <a href="x" data-planted>a</a>\n\n<style data-planted>*{}</style>`;

const planted = (page) => page.locator('[data-planted], [href^="javascript:" i], img[src^=x]').count();

test('HTML and script show as text', async (t) => {
  const { project, context, open, errors } = await setUp(t);
  const dialogs = [];
  context.on('dialog', (dialog) => dialogs.push(dialog.message()));
  const file = `src/${html('file')}.html`;
  const findings = [{ title: html('finding'), file, line: 1, evidence: markdown('evidence'), recommendation: markdown('advice') }];
  const work = `mkdir -p src; echo '${html('code')}' > '${file}'; echo '${html('log')}'; test $AGENTD_ATTEMPT = 2 || echo > '${html('stray')}'`;
  const definition = {
    task: html('run'),
    verify: [`echo '${html('check')}'`],
    tasks: [
      { id: 'a', title: html('task'), objective: markdown('objective'), allowed_paths: ['src/**', html('scope')], command: `${work}; ${reporting({ summary: markdown('summary'), risks: [html('risk')] })}` },
      { id: 'b', role: 'Reviewer', dependencies: ['a'], command: reporting({ findings }) },
    ],
  };
  exits(0, project.run(definition));
  const asking = `${calling('request_scope', { paths: [html('path')], reason: html('request') })}; ${reporting({ status: 'blocked', summary: 'Waits' })}`;
  await create(project, { task: 'Asks', tasks: [{ id: 'a', allowed_paths: ['a'], command: asking }] });

  const views = {
    'runs': ['run'],
    'inbox': ['request', 'path'],
    'runs/r1/board': ['run', 'task'],
    'runs/r1/graph': ['task'],
    'runs/r1/timeline': ['run'],
    'runs/r1/checks': ['check'],
    'runs/r1/changes': ['file', 'code', 'finding', 'evidence', 'advice'],
    'runs/r1/findings': ['file', 'finding', 'evidence', 'advice'],
    'runs/r1/audit': ['file', 'stray', 'scope'],
    'runs/r1/report': ['run', 'task', 'file', 'finding', 'summary', 'risk', 'check', 'stray'],
    'runs/r1/tasks/a/result': ['task', 'objective', 'summary', 'risk'],
    'runs/r1/tasks/a/activity?log=1': ['log'],
    'runs/r1/tasks/a/diff': ['file', 'code'],
    'runs/r1/tasks/a/prompt': ['task', 'objective'],
  };
  const page = await open();
  await page.waitForURL(/runs\/r2$/);
  await shows(page, '.connection', 'Live');
  for (const [view, places] of Object.entries(views)) {
    await t.test(view, async () => {
      await page.goto(new URL(`#/${view}`, page.url()).href);
      await page.reload(); // So that the last view's text cannot stand in for this one's.
      for (const place of places) await shows(page, 'main', html(place));
      assert.equal(await planted(page), 0);
    });
  }
  await t.test('a plan, its errors and the address', async () => {
    await page.goto(new URL('#/new', page.url()).href);
    await button(page, 'YAML').click();
    await field(page, 'YAML').fill(JSON.stringify(definition));
    await shows(page, '.plan', html('task'));
    assert.equal(await planted(page), 0);
    await field(page, 'YAML').fill(JSON.stringify({ [html('key')]: 1 }));
    await shows(page, '.yaml-error', html('key'));
    assert.equal(await planted(page), 0);
    await page.goto(new URL(`#/runs/r1/changes?task=${encodeURIComponent(html('address'))}`, page.url()).href);
    await shows(page, 'select', html('address'));
    assert.equal(await planted(page), 0);
  });
  assert.deepEqual(errors, []);

  await t.test('markup that did get in is noticed here, and the policy keeps it from running', async () => {
    await page.evaluate(() => globalThis.document.body.insertAdjacentHTML('beforeend', '<img src=x onerror=alert(1) data-planted>'));
    assert.equal(await planted(page), 1);
    await until(() => errors.some((error) => /inline event handler.*Content Security Policy/.test(error)));
  });
  assert.deepEqual(dialogs, []);
});

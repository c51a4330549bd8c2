// The routes behind reviewing, previewing and settings.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import Ajv from 'ajv/dist/2020.js';
import { Project } from './support/project.mjs';
import { Signals, attemptsOf, exits, worker } from './support/runs.mjs';

/** Calls that must succeed with a reply of the named schema, or be refused with a code. */
async function callsOn(project) {
  const { components } = (await project.api('GET', '/openapi.json')).body;
  const ajv = new Ajv({ strictSchema: false });
  return {
    async gives(schema, ...request) {
      const { status, body } = await project.api(...request);
      assert.ok(status < 300, JSON.stringify(body));
      assert.ok(ajv.validate({ $ref: `#/components/schemas/${schema}`, components }, body), ajv.errorsText());
      return body;
    },
    async refuses(code, ...request) {
      const { body } = await project.api(...request);
      assert.equal(body.code, code, JSON.stringify(body));
      return body.detail;
    },
  };
}

test('previews store nothing', async (t) => {
  const files = { 'api/a.js': '', 'api/z/server.key': '', 'api/gone.js': '', 'web/[id].js': '', 'web/old.js': '' };
  const project = new Project(t, { files });
  const { gives, refuses } = await callsOn(project);
  const scope = (body) => gives('ScopePreview', 'POST', '/preview/scope', body);
  const preview = (what, body) => gives('Preview', 'POST', `/preview/${what}`, body);
  const pathsIn = async (body) => (await scope(body)).files.map((file) => file.path);

  await t.test('a run file gives its cards, or the line of its error', async () => {
    const text = 'task: Export\nagent: none\ntasks:\n  - id: api\n    allowed_paths: [api/]\n';
    for (const saved of [text, `\ufeff${text.replaceAll('\n', '\r\n')}`]) {
      const { plan } = await preview('run', saved);
      assert.deepEqual([plan.tasks.map((card) => card.allowed_paths), plan.obstacles], [[['api/**']], []]);
      assert.deepEqual(await preview('run', `${saved}    verfy: x\n`), { error: { code: 'unknown_key', detail: 'unknown key "verfy"; did you mean "verify"?', line: 6 } });
    }
    project.write({ [path.join(project.home, '.config/agentd/config.yaml')]: 'agents: {absent: {runtime: command, program: not-installed}}' });
    assert.match((await preview('run', text.replace('none', 'absent'))).plan.obstacles.join(), /not-installed/);
    assert.deepEqual((await project.api('GET', '/runs')).body.items, []);
  });
  await t.test('a scope gives its files, blocked ones first, and the patterns that match none', async () => {
    assert.deepEqual(await scope({ allowed_paths: ['api/', 'web/[id].js', 'docs/**'], blocked_paths: ['gone.js'] }), {
      total: 4,
      blocked: 2,
      files: [['api/gone.js', true], ['api/z/server.key', true], ['api/a.js', false], ['web/[id].js', false]].map(([name, blocked]) => ({ path: name, blocked })),
      unmatched: ['docs/**'],
    });
    assert.match(await refuses('invalid_path', 'POST', '/preview/scope', { allowed_paths: ['api', '../up'] }), /^allowed_paths\.1: /);
    for (const base of ['nowhere', '--all']) await refuses('unknown_base', 'POST', '/preview/scope', { allowed_paths: ['api'], base });
  });
  await t.test("a scope is matched at a commit, in the working tree or in a run's files", async () => {
    const run = exits(0, project.run({ task: 'Add', tasks: [worker('web')] }));
    fs.rmSync(project.path('web/old.js'));
    project.write({ 'web/draft.js': '' });
    assert.deepEqual(await pathsIn({ allowed_paths: ['web'] }), ['web/[id].js', 'web/old.js']);
    assert.deepEqual(await pathsIn({ allowed_paths: ['web'], base: 'working-tree' }), ['web/[id].js', 'web/draft.js']);
    assert.deepEqual(await pathsIn({ allowed_paths: ['web'], run: run.id }), ['web/[id].js', 'web/new.txt', 'web/old.js']);
  });
  await t.test('a long list is cut but counted', async () => {
    project.write(Object.fromEntries(Array.from({ length: 501 }, (_, at) => [`many/${at}`, ''])));
    const many = await scope({ allowed_paths: ['many'], base: 'working-tree' });
    assert.deepEqual([many.total, many.files.length], [501, 500]);
  });
  await t.test("a card is checked against its run's tasks", async () => {
    assert.deepEqual((await preview('card?run=r1', worker('next', 'true', { dependencies: 'web' }))).card.dependencies, ['web']);
    const mistakeIn = async (card) => Object.values((await preview('card?run=r1', card)).error).join(' ');
    assert.match(await mistakeIn(worker('web')), /^duplicate_id the run already has .* 0$/);
    assert.match(await mistakeIn('id: a\nallowed_paths: a\ndependencies: wed'), /^unknown_dependency .* 3$/);
    assert.match(await mistakeIn(''), /^invalid_id /);
    await refuses('unknown_run', 'POST', '/preview/card?run=r9', worker('a'));
    const { status, counts } = (await project.api('GET', '/runs/r1')).body;
    assert.deepEqual([status, counts.total], ['completed', 1]);
  });
});

test('reviewing a run', async (t) => {
  const project = new Project(t, { files: { 'same.txt': 'same\n', 'api/a.txt': 'old\n' } });
  const signals = new Signals(project);
  const { gives, refuses } = await callsOn(project);
  const run = exits(0, project.run({
    task: 'Review',
    verify: ['true'],
    tasks: [
      worker('api', `echo attempt $AGENTD_ATTEMPT > api/a.txt; printf 'a\\0b' > api/bin; head -c 4200000 /dev/zero > api/huge`),
      worker('web', `mkdir -p web; echo x > web/x; test $AGENTD_ATTEMPT = 1 || { ${signals.awaiting('go')}; }; printf 'é漢😀%.0s' 1 2 3 4 5`),
      { id: 'look', role: 'Reviewer', command: 'true', dependencies: ['api'] },
    ],
  }));
  const comment = (finding) => gives('Finding', 'POST', '/runs/r1/findings', finding);

  await t.test("the run's checks name their tree", async () => {
    const { tree, checks } = await gives('Verification', 'GET', '/runs/r1/checks');
    assert.deepEqual([tree, checks.map((check) => check.status)], [run.tree, ['passed']]);
  });
  await t.test('ranges of a log never cut a character', async () => {
    const whole = await gives('Log', 'GET', '/runs/r1/tasks/web/log');
    assert.ok(whole.text.includes('é漢😀'.repeat(5)));
    assert.equal(whole.size, Buffer.byteLength(whole.text));
    for (const limit of [1, 7]) {
      let joined = '';
      for (let offset = 0; offset < whole.size; offset += limit) joined += (await project.api('GET', `/runs/r1/tasks/web/log?offset=${offset}&limit=${limit}`)).body.text;
      assert.equal(joined, whole.text);
    }
    const { text, size } = await gives('Log', 'GET', '/runs/r1/tasks/web/log?limit=0');
    assert.deepEqual([text, size], ['', whole.size]);
  });
  await t.test('a file comes from the tree, and only from there', async () => {
    const { from, files } = await gives('Diff', 'GET', '/runs/r1/diff');
    assert.deepEqual(files.map((file) => file.tasks.join()), ['api', 'api', 'api', 'web']);
    assert.equal((await gives('File', 'GET', '/runs/r1/file?path=api/a.txt')).text, 'attempt 1\n');
    assert.equal((await gives('File', 'GET', `/runs/r1/file?path=api/a.txt&tree=${from}`)).text, 'old\n');
    assert.equal((await gives('File', 'GET', '/runs/r1/file?path=api/bin')).binary, true);
    await refuses('too_large', 'GET', '/runs/r1/file?path=api/huge');
    for (const name of ['api', '.', '../repo/same.txt', project.path('same.txt'), '.git/config']) {
      await refuses('unknown_file', 'GET', `/runs/r1/file?path=${encodeURIComponent(name)}`);
      await refuses('unknown_file', 'POST', '/runs/r1/editor', { path: name });
    }
    for (const tree of ['HEAD', '--help', 'abcdef12', run.base]) await refuses('unknown_tree', 'GET', `/runs/r1/diff?from=${tree}`);
  });
  await t.test("an editor gets the checkout's file only where it has the run's lines", async () => {
    assert.deepEqual(await gives('EditorPlace', 'POST', '/runs/r1/editor', { path: 'same.txt' }), { file: project.path('same.txt'), copy: false });
    for (let asked = 0; asked < 2; asked++) {
      const { file, copy } = await gives('EditorPlace', 'POST', '/runs/r1/editor', { path: 'api/a.txt' });
      assert.deepEqual([copy, fs.readFileSync(file, 'utf8'), fs.statSync(file).mode & 0o222, file.startsWith(project.root)], [true, 'attempt 1\n', 0, false]);
    }
  });
  await t.test('rework is refused as a whole, and then nothing runs', async () => {
    await comment({ title: 'Name it better', file: 'api/a.txt', line: 1, evidence: 'It says "attempt".' });
    await comment({ title: 'Nobody owns this' });
    await comment({ title: 'Closed', file: 'web/x' });
    await gives('Finding', 'PATCH', '/runs/r1/findings/F3', { status: 'resolved' });
    await refuses('unknown_task', 'POST', '/runs/r1/findings', { title: 'x', worker: 'wbe' });
    await refuses('no_worker', 'POST', '/runs/r1/rework', { findings: ['F1', 'F2'] });
    await refuses('invalid_argument', 'POST', '/runs/r1/rework', { findings: ['F1', 'F2'], worker: 'look' });
    await refuses('finding_closed', 'POST', '/runs/r1/rework', { findings: ['F1', 'F3'] });
    await refuses('unknown_finding', 'POST', '/runs/r1/rework', { findings: ['F9'] });
    await refuses('invalid_argument', 'POST', '/runs/r1/rework', { findings: [] });
    assert.equal((await project.api('GET', '/runs/r1')).body.status, 'completed');
  });
  await t.test('each Worker goes back once with its own findings', async () => {
    const sent = await gives('Rework', 'POST', '/runs/r1/rework', { findings: ['F1', 'F2'], worker: 'web', note: 'Keep it short.' });
    assert.deepEqual(sent.workers, ['api', 'web']);
    await refuses('task_running', 'POST', '/runs/r1/rework', { findings: ['F2'], worker: 'web' });
    signals.send('go');
    exits(0, project.agentd(['wait']));
    const told = async (id) => (await attemptsOf(project, run, id)).at(-1).feedback;
    assert.match(await told('api'), /F1 \[P2\] Name it better \(api\/a\.txt:1\)\nIt says "attempt"\.\n\nKeep it short\.$/);
    assert.doesNotMatch(await told('web'), /F1/);
    const [first] = (await project.api('GET', '/runs/r1/findings')).body.items;
    assert.equal(first.status, 'open');
    assert.deepEqual((await gives('Diff', 'GET', `/runs/r1/diff?from=${first.tree}`)).files.map((file) => file.path), ['api/a.txt']);
  });
  await t.test('attempts come in brief, in pages of tasks', async () => {
    const first = (await project.api('GET', '/runs/r1/attempts?limit=2')).body;
    const second = (await project.api('GET', `/runs/r1/attempts?limit=2&cursor=${first.next_cursor}`)).body;
    const names = (page) => page.items.map((attempt) => `${attempt.task_id} ${attempt.number}`);
    assert.deepEqual([names(first), names(second).slice(0, 1), second.next_cursor], [['api 1', 'api 2', 'web 1', 'web 2'], ['look 1'], null]);
    assert.deepEqual(Object.keys(first.items[0]).sort(), ['agent', 'code', 'ended_at', 'number', 'reason', 'started_at', 'status', 'task_id', 'usage', 'worked_ms']);
    await refuses('unknown_run', 'GET', '/runs/r9/attempts');
  });
});

test('settings and the doctor', async (t) => {
  const project = new Project(t, { files: { 'agentd.yaml': 'max_parallel: 7\nverify: [no-such-checker]\n' } });
  const file = path.join(project.home, '.config/agentd/config.yaml');
  project.write({ [file]: 'notify: "echo hook-secret"\npass_env: [MY_KEY]\nagents:\n  mine: {runtime: command, program: sh, args: [arg-secret], env: {MY_KEY: env-secret}}\n' });
  const { gives } = await callsOn(project);
  const [settings, doctor] = [await gives('Settings', 'GET', '/settings'), await gives('Doctor', 'GET', '/doctor')];
  assert.deepEqual([settings.user.file, settings.user.notify, settings.user.pass_env], [file, true, ['MY_KEY']]);
  assert.deepEqual([settings.project.settings.max_parallel, settings.project.detected], [7, ['setup']]);
  assert.deepEqual([doctor.ok, doctor.checks.find((check) => check.name === 'verify').status], [false, 'broken']);
  assert.doesNotMatch(JSON.stringify([settings, doctor]), /-secret/);

  project.write({ [file]: 'agents: [' });
  assert.match((await project.api('GET', '/settings')).body.detail, /config\.yaml:1: /);
  assert.equal((await gives('Doctor', 'GET', '/doctor')).checks.find((check) => check.name === 'user config').status, 'broken');
});
